"""The colour image: lamps, soft shadows, glare, reflections, and a cheap camera's faults."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter.meshes import Body, joined
from rgbd_segmentation.simulation.clutter.rasteriser import rasterise
from rgbd_segmentation.simulation.clutter.surfaces import Surfaces
from rgbd_segmentation.simulation.clutter.textures import smooth_noise
from rgbd_segmentation.simulation.paths import look_at

_LAMP_SIDE = 320  # pixels across the depth image that a lamp sees
_GAMMA = 2  # near enough to sRGB's, and a square root is fast


class Lamp(NamedTuple):
    """A point of light, as a camera: whatever lies behind what it sees is in shadow."""

    pose: np.ndarray
    focal: float
    nearness: np.ndarray


def random_lamp(casters: Body, span: float, random: Generator) -> Lamp:
    """A lamp above the origin, whose shadows cover `span` metres."""
    position = np.array([*random.normal(0, 0.6, 2), 1]) * span * random.uniform(1.2, 3)
    pose, focal = look_at(position, (0, 0, 0)), _LAMP_SIDE * float(np.linalg.norm(position)) / span
    vertices, triangles = joined(casters)
    vertices = (vertices - position) @ pose[:3, :3]
    return Lamp(pose, focal, rasterise(vertices, triangles, focal, (_LAMP_SIDE,) * 2).nearness)


def per_pixel(parts: Body, surfaces: Surfaces, name: str) -> np.ndarray:
    """An HxW float32 image of one field of the parts' materials."""
    values = np.array([*(getattr(part.material, name) for part in parts), 0], np.float32)
    return values.take(surfaces.parts)


def illuminate(
    parts: Body,
    surfaces: Surfaces,
    rays: np.ndarray,
    pose: np.ndarray,
    lamps: list[Lamp],
    random: Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """The 3xHxW linear radiance along 3xHxW `rays`, and the HxW glare within it."""
    shape, normals = surfaces.parts.shape, surfaces.normals
    points, gaze = rays / np.maximum(surfaces.nearness, 0.03), _unit(rays)
    mirrored = gaze - 2 * _dot(gaze, normals) * normals
    sky = 1 + 0.4 * _dot(_column(pose[2, :3] + random.normal(0, 0.4, 3)), normals)
    ambient = (
        random.uniform(0.15, 0.9) * np.maximum(sky, 0.2) * _openness(surfaces.nearness, random)
    )
    light, glare = ambient * _column(random.uniform(0.88, 1.12, 3)), np.zeros(shape, np.float32)
    for lamp in lamps:
        to_lamp = (np.linalg.inv(lamp.pose) @ pose).astype(np.float32)
        towards = _unit(_column((lamp.pose[:3, 3] - pose[:3, 3]) @ pose[:3, :3]) - points)
        lit = _lit_share(lamp, to_lamp, points, normals, random.choice([0.6, 1.5, 3, 5]))
        lit *= random.uniform(0.2, 0.9)
        light += (
            lit * np.maximum(_dot(towards, normals), 0) * _column(random.uniform(0.88, 1.12, 3))
        )
        sharpness = random.choice([8, 25, 80, 250]).item()
        glare += lit * np.exp(np.maximum(sharpness * (_dot(towards, mirrored) - 1), -20))
    glare *= per_pixel(parts, surfaces, "gloss") * random.uniform(0.3, 1.5)
    room = np.sin(_dot(_column(random.normal(0, 5, 3)), mirrored) + smooth_noise(shape, 6, random))
    light *= 1 + 0.9 * per_pixel(parts, surfaces, "metal") * room
    return surfaces.albedo**_GAMMA * light + glare + 0.004, glare


def through_glass(
    radiance: np.ndarray, glass: Surfaces, is_glass: np.ndarray, random: Generator
) -> np.ndarray:
    """Bend and dim what lies behind clear things, and give them rims and streaks."""
    shape = is_glass.shape
    rows, columns = np.indices(shape, np.float32) + 3 * glass.normals[1::-1]
    behind = np.array(
        [
            cv2.remap(c, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
            for c in radiance
        ]
    )
    creases = sum(np.abs(cv2.Laplacian(axis, cv2.CV_32F)) for axis in glass.normals)
    rim = np.minimum(0.25 * creases + (1 - np.abs(glass.normals[2])) ** 3, 1) * random.uniform(
        0.3, 0.9
    )
    streaks = np.sin(
        _dot(_column(random.normal(0, 6, 3)), glass.normals) + smooth_noise(shape, 5, random)
    )
    shine = np.maximum(streaks, 0) ** 6 * float(radiance.mean())
    seen = behind * glass.albedo * (1 - rim) + shine * (2 * rim + random.uniform(0.05, 0.5))
    return np.where(is_glass, seen + random.uniform(0, 0.15) * float(radiance.mean()), radiance)


def expose(radiance: np.ndarray, random: Generator) -> np.ndarray:
    """HxWx3 uint8 RGB, with uneven light, a colour cast, clipping, blur, sharpening and noise."""
    shape = radiance.shape[1:]
    gain = random.uniform(0.06, 0.55) / (0.7 * float(radiance[:, ::4, ::4].mean()) + 0.08)
    uneven = np.exp(random.uniform(0, 0.3) * smooth_noise(shape, random.uniform(70, 250), random))
    signal = np.sqrt(
        np.maximum(radiance * uneven * _column(gain * random.lognormal(0, 0.09, 3)), 0)
    )
    picture = cv2.GaussianBlur(
        cv2.merge(list(signal.astype(np.float32))), (5, 5), random.uniform(0.45, 0.9)
    )
    halo, contrast = random.uniform(0, 0.6), random.uniform(0.9, 1.3)
    picture = cv2.addWeighted(picture, 1 + halo, cv2.blur(picture, (3, 3)), -halo, 0)
    noise = cv2.merge([smooth_noise(shape, 2, random) for _ in range(3)])
    picture = contrast * (picture - 0.4) + 0.4 + random.uniform(0.002, 0.016) * noise
    return cv2.convertScaleAbs(np.maximum(picture, 0), alpha=255)


def _lit_share(
    lamp: Lamp, to_lamp: np.ndarray, points: np.ndarray, normals: np.ndarray, softness: float
) -> np.ndarray:
    texel = float(np.linalg.norm(lamp.pose[:3, 3])) / lamp.focal
    lifted = (points + 1.2 * texel * normals).reshape(3, -1)
    x, y, z = (to_lamp[:3, :3] @ lifted + to_lamp[:3, 3:]).reshape(points.shape)
    z = np.maximum(z, 0.01)
    u, v = (axis * lamp.focal / z + (_LAMP_SIDE - 1) / 2 for axis in (x, y))
    is_lit = cv2.remap(lamp.nearness, u, v, cv2.INTER_NEAREST) * z < 1.0003
    return cv2.GaussianBlur(is_lit.astype(np.float32), (0, 0), softness)


def _openness(nearness: np.ndarray, random: Generator) -> np.ndarray:
    """Ambient light is weaker in creases, and beside whatever stands nearer."""
    shade = np.zeros_like(nearness)
    for side in (3, 9, 27):
        rise = cv2.blur(nearness, (side, side)) / np.maximum(nearness, 0.03) - 1
        shade += np.clip(rise * (700 / side), 0, 1) / (1 + np.maximum(rise, 0) * 25)
    return np.exp(-random.uniform(0.1, 0.8) * shade)


def _column(vector: np.ndarray) -> np.ndarray:
    return vector.astype(np.float32)[:, None, None]


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors))

"""Triangle meshes, all made by sweeping a profile around a rounded rectangle."""

import functools
from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.simulation.clutter.materials import Material

Triple = Sequence[float] | np.ndarray  # x, y and z
Profile = Sequence[tuple[float, float]] | np.ndarray  # (radius, height), as shares of the size

PRISM = ((0, 0), (1, 0), (1, 1), (0, 1))
_HALF_TURN = np.linspace(0, np.pi, 11)
BALL = np.column_stack([np.sin(_HALF_TURN), (1 - np.cos(_HALF_TURN)) / 2])
_SHARP = 0.1  # a corner that is less round than this needs only a bevel


class Part(NamedTuple):
    """A mesh of one material."""

    vertices: np.ndarray  # Nx3 metres, in the part's own frame, where its texture is laid out
    triangles: np.ndarray  # Mx3 int32
    size: np.ndarray  # metres along x, y and z. The base is centred on the origin.
    material: Material
    pose: np.ndarray  # 4x4, from the part's frame to the world


Body = list[Part]


def sweep(profile: Profile, size: Triple, material: Material, roundness: float = 1.0) -> Part:
    """A solid of revolution if `roundness` is 1, and one with square corners if it is 0."""
    extent, steps = np.array(size, float), 2 if roundness < _SHARP else 7
    radius = roundness * extent[:2].min() / 2
    corners, arcs = _outline(steps)
    outline = corners * (extent[:2] / 2 - radius) + radius * arcs
    radii, heights = np.transpose(profile)
    vertices = np.empty((len(radii), len(outline), 3))
    vertices[..., :2] = radii[:, None, None] * outline
    vertices[..., 2] = heights[:, None] * extent[2]
    triangles = _triangles(len(radii), len(outline))
    return Part(vertices.reshape(-1, 3), triangles, extent, material, np.eye(4))


def block(size: Triple, material: Material, at: Triple = (0, 0, 0)) -> Part:
    """A box whose base is centred on `at`."""
    return moved([sweep(PRISM, size, material, 0.0)], at)[0]


def ring(width: float, length: float, thickness: float, material: Material) -> Part:
    """A torus that lies flat."""
    turn, share = np.linspace(0, 2 * np.pi, 7), thickness / min(width, length)
    profile = np.column_stack([1 - share + share * np.cos(turn), (1 + np.sin(turn)) / 2])
    return sweep(profile, (width, length, thickness), material)


def moved(body: Body, at: Triple = (0, 0, 0), **degrees: float) -> Body:
    """A body turned about the axes `x`, `y` or `z`, in the order given, and then shifted."""
    motion = np.eye(4)
    for axis, angle in degrees.items():
        turn = np.radians(angle) * np.eye(3)["xyz".index(axis)]
        motion[:3, :3] = cv2.Rodrigues(turn)[0] @ motion[:3, :3]
    motion[:3, 3] = at
    return [part._replace(pose=motion @ part.pose) for part in body]


def joined(parts: Body) -> tuple[np.ndarray, np.ndarray]:
    """The vertices in the world, and the triangles, of all these parts."""
    starts = np.cumsum([0] + [len(part.vertices) for part in parts[:-1]]).tolist()
    vertices = [part.vertices @ part.pose[:3, :3].T + part.pose[:3, 3] for part in parts]
    triangles = [part.triangles + start for part, start in zip(parts, starts, strict=True)]
    return np.concatenate(vertices), np.concatenate(triangles)


@functools.cache
def _outline(steps: int) -> tuple[np.ndarray, np.ndarray]:
    """For each point around a rounded square, its corner and its direction from there."""
    angles = (np.arange(4)[:, None] + np.linspace(0, 1, steps)).ravel() * np.pi / 2
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1)], steps, axis=0)
    return corners, np.column_stack([np.cos(angles), np.sin(angles)])


@functools.cache
def _triangles(rings: int, around: int) -> np.ndarray:
    here = np.arange(rings * around, dtype=np.int32).reshape(rings, around)
    beside = np.roll(here, -1, axis=1)
    corners = here[:-1], beside[:-1], beside[1:], here[:-1], beside[1:], here[1:]
    return np.stack(corners, axis=-1).reshape(-1, 3)

"""What each pixel sees of a scene, before any light or sensor: its part, normal and colour."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.simulation.clutter.meshes import Body, joined
from rgbd_segmentation.simulation.clutter.rasteriser import NOTHING, rasterise

_PAINT = np.dtype(
    [
        ("to_part", np.float32, (3, 4)),  # from the optical frame
        ("pace", np.float32, 3),  # textures a metre, along each of the part's axes
        ("base", np.float32, 3),
        ("tint", np.float32, 3),
        ("texture", np.int32),
    ]
)


class Surfaces(NamedTuple):
    """HxW images, and 3xHxW ones for vectors. All but the first are float32."""

    parts: np.ndarray  # int32 indices, or NOTHING
    nearness: np.ndarray  # inverse depth, 0 for nothing
    normals: np.ndarray  # in the optical frame, facing the camera
    albedo: np.ndarray  # RGB from 0 to 1


def see(
    parts: Body, textures: np.ndarray, pose: np.ndarray, focal: float, shape: tuple[int, int]
) -> Surfaces:
    """Look at these parts through a centred pinhole, from a camera-to-world `pose`."""
    vertices, triangles = joined(parts)
    vertices = (vertices - pose[:3, 3]) @ pose[:3, :3]
    nearness, seen = rasterise(vertices, triangles, focal, shape)
    owners = np.repeat(np.arange(len(parts), dtype=np.int32), [len(p.triangles) for p in parts])
    paints = np.zeros(len(parts), _PAINT)
    paints["to_part"] = (np.linalg.inv([part.pose for part in parts]) @ pose)[:, :3]
    paints["pace"] = [1 / (part.material.period or part.size) * np.ones(3) for part in parts]
    for name in ("base", "tint", "texture"):
        paints[name] = [getattr(part.material, name) for part in parts]
    normals, albedo = np.zeros((2, 3, *shape), np.float32)
    surfaces = Surfaces(np.append(owners, np.int32(NOTHING))[seen], nearness, normals, albedo)
    _paint(vertices, triangles, seen, paints, textures, focal, surfaces)
    return surfaces


@kernel
def _paint(
    vertices: np.ndarray,
    triangles: np.ndarray,
    seen: np.ndarray,
    paints: np.ndarray,
    textures: np.ndarray,
    focal: float,
    out: Surfaces,
) -> None:
    """Each face takes its texture along whichever of its part's axes it faces most."""
    height, width = seen.shape
    last, normal, across, down = NOTHING, (0.0, 0.0, 0.0), 0, 0
    for row in range(height):
        for column in range(width):
            if seen[row, column] == NOTHING:
                continue
            paint, z = paints[out.parts[row, column]], 1 / out.nearness[row, column]
            if seen[row, column] != last:
                last = seen[row, column]
                normal = _normal(vertices, triangles[last])
                x, y = abs(_along(paint, 0, normal)), abs(_along(paint, 1, normal))
                is_level = abs(_along(paint, 2, normal)) > max(x, y)
                across, down = (0, 1) if is_level else (1, 2) if x > y else (0, 2)
            point = (column - (width - 1) / 2) * z / focal, (row - (height - 1) / 2) * z / focal, z
            u, right = _texel(paint, across, point, textures.shape[1])
            v, lower = _texel(paint, down, point, textures.shape[1])
            texture = textures[paint.texture]
            for axis in range(3):
                above = texture[v, u, axis] * (1 - right) + texture[v, u + 1, axis] * right
                below = texture[v + 1, u, axis] * (1 - right) + texture[v + 1, u + 1, axis] * right
                ink = above * (1 - lower) + below * lower
                out.albedo[axis, row, column] = max(paint.base[axis] + paint.tint[axis] * ink, 0.0)
                out.normals[axis, row, column] = normal[axis]


Triple = tuple[float, float, float]


@inline
def _normal(vertices: np.ndarray, corners: np.ndarray) -> Triple:
    a, b, c = vertices[corners[0]], vertices[corners[1]], vertices[corners[2]]
    x = (b[1] - a[1]) * (c[2] - a[2]) - (b[2] - a[2]) * (c[1] - a[1])
    y = (b[2] - a[2]) * (c[0] - a[0]) - (b[0] - a[0]) * (c[2] - a[2])
    z = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
    scale = (-1 if x * a[0] + y * a[1] + z * a[2] > 0 else 1) / np.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


@inline
def _along(paint: np.record, axis: int, vector: Triple) -> float:
    turn = paint.to_part
    return turn[axis, 0] * vector[0] + turn[axis, 1] * vector[1] + turn[axis, 2] * vector[2]


@inline
def _texel(paint: np.record, axis: int, point: Triple, side: int) -> tuple[int, float]:
    """The texel before a point and how far past it, in a texture that repeats as in mirrors."""
    place = (_along(paint, axis, point) + paint.to_part[axis, 3]) * paint.pace[axis]
    place = (place + (0.5 if axis < 2 else 0.0)) / 2
    texel = abs(place - np.floor(place + 0.5)) * 2 * (side - 1.001)
    return int(texel), texel - int(texel)

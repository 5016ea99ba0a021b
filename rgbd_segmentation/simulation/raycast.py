"""Which face of which solid each pixel sees, and how far away."""

import itertools
import math
from typing import Any

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.simulation.solids import (
    BOTTOM,
    CUP_FLOOR,
    CUP_HOLLOW,
    CURVED,
    FACES_PER_SOLID,
    TOP,
    Shape,
)

Single = Any  # a float32, which Numba mixes freely with other numbers
Triple = tuple[Single, Single, Single]

NOTHING = -1
_MISS = np.float32(np.inf)
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))


class Rays:
    """The (x/z, y/z) of every pixel, and which pixels a solid can cover."""

    def __init__(self, rays: np.ndarray) -> None:
        self.x, self.y = np.ascontiguousarray(rays.transpose(2, 0, 1), np.float32)
        self._column_spans = self.x.min(axis=0), self.x.max(axis=0)
        self._row_spans = self.y.min(axis=1), self.y.max(axis=1)

    def cast(self, solids: np.ndarray, indices: list[int]) -> tuple[np.ndarray, np.ndarray]:
        """Depth (inf for none) and solid * FACES_PER_SOLID + face, among `solids[indices]`."""
        depth = np.full(self.x.shape, _MISS, np.float32)
        faces = np.full(self.x.shape, NOTHING, np.int32)
        local = _CORNERS * solids["half"][:, None] - solids["eye"][:, None]
        corners = local @ solids["turn"]
        for index in indices:
            if (corners[index, :, 2] > 0).any():
                _cast(solids, index, self._window(corners[index]), self.x, self.y, depth, faces)
        return depth, faces

    def _window(self, corners: np.ndarray) -> tuple[int, int, int, int]:
        if (corners[:, 2] <= 0).any():
            return 0, self.x.shape[0], 0, self.x.shape[1]
        x, y = corners[:, :2].T / corners[:, 2]
        return *_overlap(*self._row_spans, y), *_overlap(*self._column_spans, x)


def _overlap(lows: np.ndarray, highs: np.ndarray, values: np.ndarray) -> tuple[int, int]:
    inside = np.flatnonzero((highs >= values.min()) & (lows <= values.max()))
    return (int(inside[0]), int(inside[-1]) + 1) if len(inside) else (0, 0)


@inline
def turned(turn: np.ndarray, x: Single, y: Single) -> Triple:
    """The ray (x, y, 1) after a rotation."""
    return (
        turn[0, 0] * x + turn[0, 1] * y + turn[0, 2],
        turn[1, 0] * x + turn[1, 1] * y + turn[1, 2],
        turn[2, 0] * x + turn[2, 1] * y + turn[2, 2],
    )


@kernel
def _cast(
    solids: np.ndarray,
    index: int,
    window: tuple[int, int, int, int],
    rays_x: np.ndarray,
    rays_y: np.ndarray,
    depth: np.ndarray,
    faces: np.ndarray,
) -> None:
    solid = solids[index]
    form, half = solid.form, solid.half
    # In units of the half size, every solid fills the cube from -1 to 1.
    eye = (solid.eye[0] / half[0], solid.eye[1] / half[1], solid.eye[2] / half[2])
    along_x = (solid.turn[0, 0] / half[0], solid.turn[1, 0] / half[1], solid.turn[2, 0] / half[2])
    along_y = (solid.turn[0, 1] / half[0], solid.turn[1, 1] / half[1], solid.turn[2, 1] / half[2])
    ahead = (solid.turn[0, 2] / half[0], solid.turn[1, 2] / half[1], solid.turn[2, 2] / half[2])
    top, bottom, left, right = window
    for row in range(top, bottom):
        xs, ys = rays_x[row, left:right], rays_y[row, left:right]
        depths, seen = depth[row, left:right], faces[row, left:right]
        # Boxes cover most pixels, and a loop of their own vectorises.
        if form <= Shape.BOX.value:
            for i in range(len(xs)):
                ray = _mix(along_x, xs[i], along_y, ys[i], ahead)
                z, face = _hit_cube(eye, ray, form == Shape.ROOM.value)
                nearer = (z > 0) & (z < depths[i])
                depths[i] = z if nearer else depths[i]
                seen[i] = index * FACES_PER_SOLID + face if nearer else seen[i]
        else:
            for i in range(len(xs)):
                z, face = _hit_round(form, eye, _mix(along_x, xs[i], along_y, ys[i], ahead))
                if 0 < z < depths[i]:
                    depths[i], seen[i] = z, index * FACES_PER_SOLID + face


@inline
def _mix(a: Triple, x: Single, b: Triple, y: Single, c: Triple) -> Triple:
    return a[0] * x + b[0] * y + c[0], a[1] * x + b[1] * y + c[1], a[2] * x + b[2] * y + c[2]


@inline
def _slab(start: Single, step: Single) -> tuple[Single, Single]:
    """When a coordinate enters and leaves the range from -1 to 1."""
    pace = np.float32(1) / (step if step != 0 else np.float32(1e-20))
    return -start * pace - abs(pace), -start * pace + abs(pace)


@inline
def _hit_cube(eye: Triple, ray: Triple, from_inside: bool) -> tuple[Single, int]:
    in_x, out_x = _slab(eye[0], ray[0])
    in_y, out_y = _slab(eye[1], ray[1])
    in_z, out_z = _slab(eye[2], ray[2])
    enters, leaves = max(in_x, in_y, in_z), min(out_x, out_y, out_z)
    on_x = leaves == out_x if from_inside else enters == in_x
    on_y = leaves == out_y if from_inside else enters == in_y
    step = ray[0] if on_x else ray[1] if on_y else ray[2]
    face = (0 if on_x else 2 if on_y else 4) + ((step > 0) == from_inside)
    return _MISS if enters > leaves else leaves if from_inside else enters, face


@inline
def _hit_round(form: int, eye: Triple, ray: Triple) -> tuple[Single, int]:
    if form == Shape.CYLINDER.value:
        return _hit_cylinder(eye, ray)
    if form == Shape.CUP.value:
        return _hit_cup(eye, ray)
    if form == Shape.SPHERE.value:
        return _through_ball(eye[0], eye[1], eye[2], ray[0], ray[1], ray[2])[0], CURVED
    # A bowl is the lower half of a ball that is twice its height.
    height, climb = (eye[2] - 1) / 2, ray[2] / 2
    enters, leaves = _through_ball(eye[0], eye[1], height, ray[0], ray[1], climb)
    if height + enters * climb <= 0:
        return enters, CURVED
    return leaves if height + leaves * climb <= 0 else math.inf, CURVED


@inline
def _hit_cylinder(eye: Triple, ray: Triple) -> tuple[Single, int]:
    enters, leaves = _through_ball(eye[0], eye[1], 0.0, ray[0], ray[1], 0.0)
    cap_in, cap_out = _slab(eye[2], ray[2])
    if max(enters, cap_in) > min(leaves, cap_out):
        return math.inf, CURVED
    return (enters, CURVED) if enters > cap_in else (cap_in, TOP if ray[2] < 0 else BOTTOM)


@inline
def _hit_cup(eye: Triple, ray: Triple) -> tuple[Single, int]:
    z, face = _hit_cylinder(eye, ray)
    scale = 1 / CUP_HOLLOW
    enters, leaves = _through_ball(
        eye[0] * scale, eye[1] * scale, 0.0, ray[0] * scale, ray[1] * scale, 0.0
    )
    if face != TOP or not enters < z < leaves:
        return z, face
    floor = (-CUP_HOLLOW - eye[2]) / ray[2]
    return (leaves, CURVED) if leaves < floor else (floor, CUP_FLOOR)


@inline
def _through_ball(
    x: float, y: float, z: float, dx: float, dy: float, dz: float
) -> tuple[float, float]:
    """When a ray enters and leaves the unit ball; inf twice if it misses."""
    speed = dx * dx + dy * dy + dz * dz + 1e-30
    nearest = -(x * dx + y * dy + z * dz) / speed
    gap = (x + nearest * dx) ** 2 + (y + nearest * dy) ** 2 + (z + nearest * dz) ** 2
    if gap > 1:
        return math.inf, math.inf
    reach = math.sqrt((1 - gap) / speed)
    return nearest - reach, nearest + reach

"""Which planes are floor, wall or furniture, and which cells lie on them."""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.gmm.cells import Cells
from rgbd_segmentation.gmm.groups import NONE
from rgbd_segmentation.jit import inline, kernel
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.regions.vectors import add_to, dot, scaled, vector

_LONG = 0.8  # metres: no face of an object is longer
_WIDE = 0.25  # square metres: nor larger
_SHORT = 0.3  # metres: a plane this long is structure if nothing shows it to be a thing's face
_FEW_DROPS = 0.12  # share of a rim
_MOSTLY_UNSEEN = 0.35  # share of a rim
_RIM_REACH = 3  # cells
_ON_PLANE = 0.004  # metres at a depth of 1 m, growing with its square as a sensor's noise does
_PARALLEL = 0.9  # cosine

# Sums over a plane's cells, and over its rim by what lies beyond.
_COUNT, _AREA, _DROPS, _RISES, _LEVEL, _UNSEEN = range(6)
_POINT, _OUTER, _COLUMNS = 6, 9, 18


class Structure(NamedTuple):
    """The S planes that are not part of any object, and the frame that they define."""

    planes: np.ndarray  # S indices into FoundPlanes
    equations: np.ndarray  # Sx4 float32: normal and offset
    supports: np.ndarray  # N int32: each cell's index among the S, or NONE
    upright: np.ndarray  # 3x4 float32, into a frame whose z is height over the main support


def find_structure(cells: Cells, cell_planes: np.ndarray, planes: FoundPlanes) -> Structure:
    """Tell structure from objects' faces. `cell_planes` holds indices into `planes`, or NONE.

    A face of an object is small, and at its rim the scene drops away behind it.
    """
    equations = np.column_stack([planes.normals, planes.offsets]).astype(np.float32)
    sums = np.zeros((len(equations), _COLUMNS))
    _measure(cells, cell_planes, equations, sums)
    count = np.maximum(sums[:, _COUNT, None], 1)
    mean = sums[:, _POINT:_OUTER] / count
    spread = (sums[:, _OUTER:] / count).reshape(-1, 3, 3) - mean[:, None] * mean[..., None]
    extent = np.sqrt(12 * np.abs(np.linalg.eigvalsh(spread)[:, 2]))
    rim = np.maximum(sums[:, _DROPS:_POINT].sum(axis=1), 1)
    is_backdrop = (sums[:, _DROPS] < _FEW_DROPS * rim) | (sums[:, _UNSEEN] > _MOSTLY_UNSEEN * rim)
    is_large = (extent > _LONG) | (sums[:, _AREA] > _WIDE)
    chosen = np.flatnonzero(is_large | (is_backdrop & (extent > _SHORT)))

    support_of_plane = np.full(len(equations) + 1, NONE, np.int32)
    support_of_plane[chosen] = np.arange(len(chosen))
    supports = support_of_plane.take(cell_planes)
    _claim_level_cells(cells, equations[chosen], supports)
    upright = _upright(equations[chosen], sums[chosen, _COUNT])
    return Structure(chosen, equations[chosen], supports, upright)


def _upright(equations: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The main support is large, and faces up the image or, failing that, the camera."""
    if len(equations) == 0:
        return np.array([[1, 0, 0, 0], [0, -1, 0, 0], [0, 0, -1, 1]], np.float32)
    levelness = np.maximum(-equations[:, 1] - 0.3 * equations[:, 2], 0.01)
    x, y, z, offset = equations[np.argmax(np.sqrt(counts) * levelness**2)].tolist()
    # Two unit vectors at right angles to (x, y, z), without a branch near the poles (Duff et al.).
    sign = 1 if z >= 0 else -1
    a = -1 / (sign + z)
    across = [1 + sign * x * x * a, sign * x * y * a, -sign * x, 0]
    return np.array([across, [x * y * a, sign + y * y * a, -y, 0], [x, y, z, offset]], np.float32)


@inline
def height_over(equations: np.ndarray, plane: int, points: np.ndarray, cell: int) -> float:
    """A cell's distance in front of a plane."""
    return dot(vector(equations, plane, 0), vector(points, cell, 0)) + equations[plane, 3]


@inline
def tolerance(z: float) -> float:
    """How far from its plane a cell at this depth may be measured."""
    return _ON_PLANE * max(z * z, 0.5)


@kernel
def _measure(cells: Cells, planes: np.ndarray, equations: np.ndarray, sums: np.ndarray) -> None:
    columns = cells.columns
    rows = len(planes) // columns
    for row in range(rows):
        for column in range(columns):
            cell = row * columns + column
            plane, point = planes[cell], vector(cells.points, cell, 0)
            if plane == NONE or point[2] == 0:
                continue
            sums[plane, _COUNT] += 1
            sums[plane, _AREA] += cells.angle**2 * point[2] ** 3 / equations[plane, 3]
            add_to(sums, plane, _POINT, point)
            for axis in range(3):
                add_to(sums, plane, _OUTER + 3 * axis, scaled(point, point[axis]))
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                y, x, step = row + _RIM_REACH * down, column + _RIM_REACH * right, down * columns
                if not (0 <= y < rows and 0 <= x < columns):
                    sums[plane, _UNSEEN] += 1 / _RIM_REACH
                elif planes[cell + step + right] != plane != planes[y * columns + x]:
                    sums[plane, _beyond(cells, y * columns + x, equations, plane)] += 1


@inline
def _beyond(cells: Cells, cell: int, equations: np.ndarray, plane: int) -> int:
    donor = cells.donors[cell]
    if donor == NONE:
        return _UNSEEN
    height = height_over(equations, plane, cells.points, donor)
    if abs(height) < tolerance(cells.points[donor, 2]):
        return _LEVEL
    return _RISES if height > 0 else _DROPS


@kernel
def _claim_level_cells(cells: Cells, equations: np.ndarray, supports: np.ndarray) -> None:
    """A support also shows in gaps between objects, which are planes of their own or none."""
    for cell in range(len(supports)):
        z = cells.points[cell, 2]
        if z == 0:
            supports[cell] = NONE
        elif supports[cell] == NONE:
            for plane in range(len(equations)):
                is_level = abs(height_over(equations, plane, cells.points, cell)) < tolerance(z)
                normal = vector(equations, plane, 0)
                if is_level and dot(normal, vector(cells.normals, cell, 0)) > _PARALLEL:
                    supports[cell] = plane
                    break

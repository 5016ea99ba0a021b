"""Which planes are floor, wall or furniture, and which cells lie on them."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel, stage
from rgbd_segmentation.geometry.vectors import Vector, add_to, dot, scaled, vector
from rgbd_segmentation.gmm.casts import single
from rgbd_segmentation.gmm.realtime.cells import Cells, is_marginal
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.regions.found import FoundPlanes

_LONG = 0.85  # metres: no face of an object has a longer diagonal
_WIDE = 0.25  # square metres: nor larger
_SHORT = 0.3  # metres: a shorter plane is a face, unless it leads out of view
_MANY_CELLS, _SOME_CELLS, _FEW_CELLS = 400, 120, 40
_FEW_DROPS, _SOME_DROPS = 0.12, 0.3  # shares of a rim
_MOSTLY_UNSEEN, _PARTLY_UNSEEN = 0.35, 0.08
_VOID = 0.25  # of a drop: what it counts for if nothing at all lies beyond, within the view
_PAD = 0.025  # metres
_FAMILIAR = 1.25  # how far past each limit a plane keeps the role that it had before
_RIM_REACH = 2  # cells
_DROP = 0.008  # metres; a lower step is a sheet's
_ON_PLANE = single(0.004)  # metres at a depth of 1 m, growing with its square as noise does
_PARALLEL = 0.9  # cosine
_PITCH = 0.3  # the tangent of the angle by which a camera is expected to look down

# Sums over a plane's cells, and over its rim by what lies beyond.
_COUNT, _AREA, _RIM, _DROPS, _UNSEEN, _LEANING = range(6)
_POINT, _SQUARES, _COLUMNS = 6, 9, 10
_SUPPORT, _BENEATH = range(2)  # the rows of `homes`


class Structure(NamedTuple):
    """The S planes that are not part of any object, and the frame that they define."""

    planes: np.ndarray  # S indices into FoundPlanes
    equations: np.ndarray  # Sx4 float32: normal and offset
    all_equations: np.ndarray  # the same for every plane
    support_of_plane: np.ndarray  # each plane's index among the S, or NONE
    supports: np.ndarray  # N int32: each cell's index among the S, or NONE
    beneath: np.ndarray  # N int32: the same, but also for cells that lie just above a support
    upright: np.ndarray  # 3x4 float32, into a frame whose z is height over the main support


def find_structure(
    cells: Cells, cell_planes: np.ndarray, planes: FoundPlanes, past: np.ndarray, past_supports: int
) -> Structure:
    """Tell structure from objects' faces. `cell_planes` holds indices into `planes`, or NONE.

    A face of an object is small, and at its rim the scene drops away behind it. `past` holds
    each cell's previous label, or NONE; the first `past_supports` labels were structure.
    """
    equations = np.empty((len(planes.ids), 4), np.float32)
    equations[:, :3], equations[:, 3] = planes.normals, planes.offsets
    sums, is_structure = np.zeros((len(equations), _COLUMNS)), np.zeros(len(equations), bool)
    _measure(cells, cell_planes, equations, past, past_supports, sums)
    main = _choose(sums, equations, is_structure)
    chosen, support_of_plane = np.flatnonzero(is_structure), np.full(len(equations), NONE, np.int32)
    support_of_plane[chosen] = np.arange(len(chosen))
    supports, beneath = np.empty((2, len(cell_planes)), np.int32)
    upright = _upright(equations, main)
    structure = Structure(
        chosen, equations[chosen], equations, support_of_plane, supports, beneath, upright
    )
    _claim(cells, cell_planes, sums, np.full((2, len(equations)), NONE, np.int32), structure)
    return structure


def _upright(equations: np.ndarray, main: int) -> np.ndarray:
    """With no support in view, the camera is taken to look down."""
    x, y, z, offset = (0, 0, -1, 1) if main == NONE else equations[main].tolist()
    # Two unit vectors at right angles to (x, y, z), without a branch near the poles (Duff et al.).
    sign = 1 if z >= 0 else -1
    a = -1 / (sign + z)
    across = [1 + sign * x * x * a, sign * x * y * a, -sign * x, 0]
    return np.array([across, [x * y * a, sign + y * y * a, -y, 0], [x, y, z, offset]], np.float32)


@inline
def height_over(equations: np.ndarray, plane: int, point: Vector) -> float:
    """A point's distance in front of a plane."""
    return dot(vector(equations, plane, 0), point) + equations[plane, 3]


@inline
def tolerance(z: float) -> float:
    """How far from its plane a cell at this depth may be measured."""
    return _ON_PLANE * max(z * z, single(0.5))


@stage
def _measure(
    cells: Cells,
    planes: np.ndarray,
    equations: np.ndarray,
    past: np.ndarray,
    past_supports: int,
    sums: np.ndarray,
) -> None:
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
            if past[cell] != NONE:
                sums[plane, _LEANING] += 1 if past[cell] < past_supports else -1
            add_to(sums, plane, _POINT, point)
            sums[plane, _SQUARES] += dot(point, point)
            for down, right in ((0, 1), (0, -1), (1, 0), (-1, 0)):
                y, x = row + _RIM_REACH * down, column + _RIM_REACH * right
                if not (0 <= y < rows and 0 <= x < columns):
                    add_to(sums, plane, _RIM, (1 / _RIM_REACH, 0.0, 1 / _RIM_REACH))
                elif planes[cell + down * columns + right] != plane != planes[y * columns + x]:
                    add_to(sums, plane, _RIM, _beyond(cells, y * columns + x, equations, plane))


@inline
def _beyond(cells: Cells, cell: int, equations: np.ndarray, plane: int) -> Vector:
    """What a cell past a plane's rim adds to its sums: rim, drops and unseen."""
    donor = cells.donors[cell]
    if donor == NONE:
        return (1.0, 0.0, 1.0) if is_marginal(cells, cell) else (1.0, _VOID, 0.0)
    height = height_over(equations, plane, vector(cells.points, donor, 0))
    margin = tolerance(cells.points[donor, 2])
    return 1.0 * (abs(height) > margin), 1.0 * (height < -max(margin, _DROP)), 0.0


@kernel
def _choose(sums: np.ndarray, equations: np.ndarray, is_structure: np.ndarray) -> int:
    """Mark the structure, and name the main support: large, and facing up or else the camera."""
    main, best = NONE, 0.0
    for plane in range(len(sums)):
        cells = max(sums[plane, _COUNT], 1)
        favour = _FAMILIAR ** (sums[plane, _LEANING] / cells)
        centre = scaled(vector(sums, plane, _POINT), 1 / cells)
        # A filled rectangle has this diagonal, given the variance of its points.
        diagonal = favour * math.sqrt(12 * abs(sums[plane, _SQUARES] / cells - dot(centre, centre)))
        levelness = max(-equations[plane, 1] - _PITCH * equations[plane, 2], 0.01)
        rim, drops, unseen = vector(sums, plane, _RIM)
        is_large = diagonal > _LONG or favour * sums[plane, _AREA] > _WIDE
        is_backdrop = drops < favour**2 * _FEW_DROPS * rim
        is_cut_off = favour * unseen > max(_MOSTLY_UNSEEN * rim, 2 * drops)
        is_broad = diagonal > _SHORT or (is_cut_off and favour * cells > _MANY_CELLS)
        # From close by, a table shows only between and before the things on it.
        is_table = levelness > _PARALLEL and favour * cells > _SOME_CELLS
        is_table &= drops < favour * _SOME_DROPS * rim and favour * unseen > _PARTLY_UNSEEN * rim
        if is_large or is_table or (is_broad and (is_backdrop or is_cut_off)):
            is_structure[plane] = True
            if math.sqrt(cells) * levelness**2 > best:
                main, best = plane, math.sqrt(cells) * levelness**2
    for plane in range(len(sums) if main != NONE else 0):
        centre = scaled(vector(sums, plane, _POINT), 1 / max(sums[plane, _COUNT], 1))
        height = height_over(equations, main, centre)
        is_parallel = dot(vector(equations, main, 0), vector(equations, plane, 0)) > _PARALLEL
        if plane == main or not is_parallel or abs(height) > _PAD:
            continue
        if height < 0:  # The main support is a pad or a book, with the table in pieces round it.
            is_structure[plane] |= sums[plane, _COUNT] > _FEW_CELLS
        elif sums[plane, _AREA] < _WIDE and sums[plane, _UNSEEN] == 0:  # a large sheet
            is_structure[plane] = False
    return main


@stage
def _claim(
    cells: Cells, planes: np.ndarray, sums: np.ndarray, homes: np.ndarray, structure: Structure
) -> None:
    """Fill in `supports` and `beneath`. `homes` has room for the same two values for each plane.

    A support also shows in gaps between objects, as a plane of its own or as none.
    """
    equations, supports, beneath = structure.equations, structure.supports, structure.beneath
    for plane in range(len(sums)):
        homes[_SUPPORT, plane] = homes[_BENEATH, plane] = structure.support_of_plane[plane]
        centre = scaled(vector(sums, plane, _POINT), 1 / max(sums[plane, _COUNT], 1))
        normal = vector(structure.all_equations, plane, 0)
        is_sunken = sums[plane, _DROPS] <= 2 * _FEW_DROPS * sums[plane, _RIM]
        for support in range(len(equations)):
            clearance = _clearance(equations, support, centre, normal)
            if homes[_SUPPORT, plane] == NONE and is_sunken and clearance < _DROP:
                homes[_BENEATH, plane] = support
                homes[_SUPPORT, plane] = support if clearance < 0 else NONE
    for cell in range(len(supports)):
        supports[cell] = beneath[cell] = NONE
        plane, point = planes[cell], vector(cells.points, cell, 0)
        if point[2] > 0 and plane != NONE:
            supports[cell], beneath[cell] = homes[_SUPPORT, plane], homes[_BENEATH, plane]
        elif point[2] > 0:
            for before in (cell - 1, cell - cells.columns):
                if before >= 0 and beneath[before] != NONE and supports[cell] == NONE:
                    normal = vector(cells.normals, cell, 0)
                    clearance = _clearance(equations, beneath[before], point, normal)
                    if clearance < _DROP:
                        beneath[cell] = beneath[before]
                        supports[cell] = beneath[before] if clearance < 0 else NONE


@inline
def _clearance(equations: np.ndarray, support: int, point: Vector, normal: Vector) -> float:
    """How much farther than noise explains a piece of surface is from lying in a support."""
    if dot(vector(equations, support, 0), normal) < _PARALLEL:
        return np.inf
    return abs(height_over(equations, support, point)) - tolerance(point[2])

"""Which cells of a mask measure its object, and which the background.

A mask follows the colour image. Depth lies a little beside that, and passes through glass.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.gmm.realtime.sampling import place_of
from rgbd_segmentation.gmm.realtime.support import CellPlanes
from rgbd_segmentation.regions.disjoint_sets import join, root
from rgbd_segmentation.sensor.continuity import jump_limit
from rgbd_segmentation.sensor.noise import Noise, level_deviation, pixel_deviation

_ON_PLANE = 3.0  # deviations of a pixel
_RAISED = 1.5  # deviations of a mean, by which a card stands above its support
_SLIVER_WIDTH = 2  # cells; as far as depth and colour lie apart
_STRAY_SHARE = 0.12  # of an object; less of it on another's face is an overhang of its mask
_LEVELS = np.dtype([(name, np.float32) for name in ("measured", "on_plane", "rise")])
_PIECE = np.dtype([("area", np.int32), ("contact", np.int32)])


class Masks(NamedTuple):
    """Images of cells, each from the first of its samples."""

    labels: np.ndarray  # uint16
    depth: np.ndarray  # float32 metres
    rays: np.ndarray  # rows x columns x 2 float32


class _Owners(NamedTuple):
    """Whose each plane is."""

    shared: np.ndarray  # its cells under each label
    is_structure: np.ndarray  # most of it is on no object
    is_foreign: np.ndarray  # for each label: it is another object's face


class _Room(NamedTuple):
    listed: np.ndarray  # the labelled cells
    parents: np.ndarray  # These two are by cell,
    pieces: np.ndarray
    levels: np.ndarray  # and these by label.
    largest: np.ndarray


def own_depth(
    masks: Masks, planes: CellPlanes, noise: Noise, label_count: int, slope: float
) -> np.ndarray:
    """A bool image of cells. `slope` is the steepest change in depth from one to the next."""
    is_own, plane_count = np.zeros(masks.labels.shape, bool), len(planes.areas)
    owners = _Owners(
        np.zeros((plane_count, label_count), np.int32),
        np.empty(plane_count, bool),
        np.zeros((plane_count, label_count), bool),
    )
    room = _Room(
        np.empty(is_own.size + 1, np.int32),
        np.empty(is_own.size, np.int32),
        np.empty(is_own.size, _PIECE),
        np.zeros(label_count, _LEVELS),
        np.zeros(label_count, np.int32),
    )
    _find(masks, planes, noise, slope, owners, room, is_own)
    return is_own


@stage
def _find(
    masks: Masks,
    planes: CellPlanes,
    noise: Noise,
    slope: float,
    owners: _Owners,
    room: _Room,
    is_own: np.ndarray,
) -> None:
    """In one call, so that a second thread need not wait for Python's lock."""
    (rows, columns), size = is_own.shape, 0
    for row in range(rows):
        for column in range(columns):
            room.listed[size] = row * columns + column
            size += masks.labels[row, column] > 0
    listed = room.listed[:size]
    for cell in listed:
        place = place_of(cell, is_own)
        owners.shared[planes.numbers[place], masks.labels[place]] += 1
    _name_owners(owners, planes.areas)
    _drop_planes(masks, listed, planes, owners, noise, room.levels, is_own)
    _drop_slivers(masks, listed, noise, slope, room, is_own)


@inline
def _name_owners(owners: _Owners, areas: np.ndarray) -> None:
    shared = owners.shared
    for plane in range(len(areas)):
        covered = most = 0
        for cells in shared[plane]:
            covered, most = covered + cells, max(most, cells)
        owners.is_structure[plane] = 2 * covered < areas[plane]
        for label in range(shared.shape[1] if plane else 0):
            if 0 < 4 * shared[plane, label] < most:
                area = 0
                for cells in shared[:, label]:
                    area += cells
                owners.is_foreign[plane, label] = shared[plane, label] < _STRAY_SHARE * area


@inline
def _drop_planes(
    masks: Masks,
    listed: np.ndarray,
    planes: CellPlanes,
    owners: _Owners,
    noise: Noise,
    levels: np.ndarray,
    is_own: np.ndarray,
) -> None:
    """Depth on a table or a wall is theirs, unless much of an object lies evenly just above it."""
    for cell in listed:
        row, column = place_of(cell, is_own)
        z, plane, label = (
            masks.depth[row, column],
            planes.numbers[row, column],
            masks.labels[row, column],
        )
        if z == 0:
            continue
        below = plane if owners.is_structure[plane] else planes.support
        equation, ray, level = planes.equations[below], masks.rays[row, column], levels[label]
        height = (equation[0] * ray[0] + equation[1] * ray[1] + equation[2]) * z + equation[3]
        along_ray = height * z / equation[3]  # which is how noise runs
        is_near = plane == below or abs(along_ray) < _ON_PLANE * pixel_deviation(noise, z)
        level.measured += 1
        if is_near and owners.is_structure[below]:
            level.on_plane += 1
            level.rise += along_ray / level_deviation(noise, z)
        else:
            is_own[row, column] = not owners.is_foreign[plane, label]
    for cell in listed:
        place = place_of(cell, is_own)
        level = levels[masks.labels[place]]
        if 3 * level.on_plane > level.measured and level.rise > _RAISED * level.on_plane:
            is_own[place] = masks.depth[place] > 0


@inline
def _drop_slivers(
    masks: Masks,
    listed: np.ndarray,
    noise: Noise,
    slope: float,
    room: _Room,
    is_own: np.ndarray,
) -> None:
    """Jump edges part a mask into pieces. Drop the specks, and the strips that go on outside it."""
    rows, columns = is_own.shape
    parents, pieces, largest = room.parents, room.pieces, room.largest
    for cell in listed:
        row, column = place_of(cell, is_own)
        parents[cell], pieces[cell].area, pieces[cell].contact = cell, 1, 0
        if not is_own[row, column]:
            continue
        z, label = masks.depth[row, column], masks.labels[row, column]
        limit = jump_limit(noise, z, slope)
        for down, right in ((0, -1), (-1, 0), (0, 1), (1, 0)):
            y, x = row + down, column + right
            if 0 <= y < rows and 0 <= x < columns and abs(masks.depth[y, x] - z) < limit:
                if masks.labels[y, x] != label:
                    pieces[cell].contact += 1
                elif down + right < 0 and is_own[y, x]:
                    join(parents, cell, y * columns + x)
    for cell in listed:
        first, label = root(parents, cell), masks.labels[place_of(cell, is_own)]
        if first != cell:
            pieces[first].area += 1
            pieces[first].contact += pieces[cell].contact
        largest[label] = max(largest[label], pieces[first].area)
    for cell in listed:
        piece, place = pieces[parents[cell]], place_of(cell, is_own)
        if piece.area < min(_SLIVER_WIDTH * (piece.contact + 2), largest[masks.labels[place]]):
            is_own[place] = False

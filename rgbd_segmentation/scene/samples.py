"""A few hundred samples of each object's surface and silhouette, which stand in for its pixels."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import Vector, plus, scaled, store
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.extents import NO_MASK
from rgbd_segmentation.sensor.continuity import is_solid, jump_limit, steepest_slope
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import Noise, level_deviation, pixel_deviation

_SURFACE_SAMPLES = 300
_EDGE_SAMPLES = 100
# These two are in pixels, at a width of 640 or less.
_SLIP = 4  # by which a mask that follows colour may miss the edge in depth
_SHADOW = 64  # the widest hole beside an object: a Kinect's at 0.6 m, before a far wall

EDGE = np.dtype(
    [
        ("ray", "f8", 3),  # that grazes the object, with a z of 1
        ("depth", "f8"),  # of the object just inside; 0 if it has none
        ("beyond", "f8", 3),  # the first point outside; zeros if there is none
        ("plane", "i8"),  # the id of the plane outside, or 0
        ("is_by_object", "?"),  # whether what is outside is another object
        ("is_cut", "?"),  # by the image's edge, or by ignored pixels
    ],
    align=True,
)


class Samples(NamedTuple):
    """What one frame shows of one object. It holds no image alive."""

    points: np.ndarray  # Nx3, spread evenly over its pixels that have depth of their own
    edges: np.ndarray  # EDGE records around its silhouette
    middle: np.ndarray  # the points' mean, or with none, a guess from what lies around it
    coverage: float  # the share of its pixels that give a point
    deviation: float  # of a point's depth, in metres
    pixel_angle: float  # radians


class _Images(NamedTuple):
    rays: np.ndarray
    labels: np.ndarray
    planes: np.ndarray
    has_own_depth: np.ndarray  # empty if all pixels have
    ignore: np.ndarray  # empty if none is
    noise: Noise
    slope: float
    zoom: int


class ObjectSampler:
    """Samples the objects of one frame, on request."""

    def __init__(self, frame: Frame, planes: FoundPlanes, objects: FoundObjects) -> None:
        camera = frame.camera
        self._depth, self._pixel_angle = frame.metres, 1 / math.sqrt(abs(camera.fx * camera.fy))
        self._images = _Images(
            camera.rays,
            objects.labels,
            planes.labels,
            NO_MASK if objects.has_own_depth is None else objects.has_own_depth,
            NO_MASK if frame.ignore is None else frame.ignore,
            planes.noise,
            steepest_slope(camera),
            max(round(camera.width / 640), 1),
        )

    def sample(self, label: int, pixel_count: int, extent: np.record) -> Samples:
        """The samples of the object with this id and `EXTENT`."""
        points, edges = np.empty((3 * _SURFACE_SAMPLES, 3)), np.zeros(_EDGE_SAMPLES + 4, EDGE)
        stride = max(round(math.sqrt(pixel_count / _SURFACE_SAMPLES)), 1)
        inputs = self._depth, self._images, label, extent
        count, mean, deviation = _sample_surface(*inputs, stride, points)
        points, edges = points[:count], edges[: _sample_edges(*inputs, edges)]
        middle = np.array(mean) if count else _middle_by_surroundings(edges)
        coverage = count * stride**2 / pixel_count
        return Samples(points, edges, middle, coverage, deviation, self._pixel_angle)


def _middle_by_surroundings(edges: np.ndarray) -> np.ndarray:
    depths = edges["beyond"][:, 2]
    return edges["ray"].mean(axis=0) * (np.median(depths[depths > 0]) if depths.any() else 1.0)


@stage
def _sample_surface(
    depth: np.ndarray,
    images: _Images,
    label: int,
    extent: np.record,
    stride: int,
    points: np.ndarray,
) -> tuple[int, Vector, float]:
    """Fill `points`, without flying pixels. Returns their count, mean and depth's deviation."""
    height, width = depth.shape
    count, total = 0, (0.0, 0.0, 0.0)
    for row in range(max(extent.top, 1), min(extent.bottom + 1, height - 1), stride):
        # Rows are staggered, so that a narrow upright face is not missed.
        first = max(extent.left, 1) + row // stride * 3 % stride
        for column in range(first, min(extent.right + 1, width - 1), stride):
            if images.labels[row, column] != label or not _is_own(images, row, column):
                continue
            z = np.float64(depth[row, column])
            if z == 0 or count == len(points):
                continue
            limit = jump_limit(images.noise, z, images.slope)
            if is_solid(depth, row, column, limit) and not _is_spill(
                depth, images, row, column, z, limit
            ):
                ray = images.rays[row, column]
                point = ray[0] * z, ray[1] * z, z
                store(points[count], point)
                count, total = count + 1, plus(total, point)
    mean, noise = scaled(total, 1 / max(count, 1)), images.noise
    away = mean[2] or 1.0
    return count, mean, math.hypot(pixel_deviation(noise, away), level_deviation(noise, away))


@inline
def _is_spill(
    depth: np.ndarray, images: _Images, row: int, column: int, z: float, limit: float
) -> bool:
    """Whether a pixel near the mask's border goes with what is outside, behind what is inside."""
    slip = _SLIP * images.zoom
    for outward in ((0.0, 1.0), (0.0, -1.0), (1.0, 0.0), (-1.0, 0.0)):
        r, c, _ = _stepped(depth, row, column, outward, slip)
        if images.labels[r, c] != images.labels[row, column]:
            is_joined = abs(depth[r, c] - z) < limit
            r, c, _ = _stepped(depth, row, column, outward, -slip)
            is_inside = images.labels[r, c] == images.labels[row, column]
            if is_joined and is_inside and depth[r, c] < z - limit:
                return True
    return False


@stage
def _sample_edges(
    depth: np.ndarray, images: _Images, label: int, extent: np.record, edges: np.ndarray
) -> int:
    """Fill `edges` with where evenly spaced rows and columns enter the object, from both ends."""
    top, bottom, left, right = extent.top, extent.bottom, extent.left, extent.right
    rows, columns = bottom - top + 1, right - left + 1
    spacing = 2 * (rows + columns) // _EDGE_SAMPLES + 1
    count = 0
    for down, across in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        lines, length = (columns, rows) if down else (rows, columns)
        for line in range(0, lines, spacing):  # The first always meets the object.
            row = (top if down > 0 else bottom) if down else top + line
            column = left + line if down else (left if across > 0 else right)
            for _ in range(length):
                if images.labels[row, column] == label:
                    outward = _outward(images.labels, row, column, -down, -across)
                    _describe_edge(depth, images, row, column, outward, edges[count])
                    count += 1
                    break
                row, column = row + down, column + across
    return count


@inline
def _outward(
    labels: np.ndarray, row: int, column: int, down: int, across: int
) -> tuple[float, float]:
    """The silhouette's normal, as a step of one pixel. `down` and `across` are a first guess."""
    height, width = labels.shape
    y, x = down / 2, across / 2
    for i in range(-1, 2):
        for j in range(-1, 2):
            r, c = row + 2 * i, column + 2 * j
            if not (0 <= r < height and 0 <= c < width) or labels[r, c] != labels[row, column]:
                y, x = y + i, x + j
    longer = max(abs(y), abs(x))
    return y / longer, x / longer


@inline
def _describe_edge(
    depth: np.ndarray,
    images: _Images,
    row: int,
    column: int,
    outward: tuple[float, float],
    edge: np.record,
) -> None:
    slip = _SLIP * images.zoom
    last, edge.depth = _last_step(depth, images, row, column, outward, slip)
    inner_row, inner_column, _ = _stepped(depth, row, column, outward, last)
    outer_row, outer_column, _ = _stepped(depth, row, column, outward, last + 1)
    inner, outer = images.rays[inner_row, inner_column], images.rays[outer_row, outer_column]
    store(edge.ray, ((inner[0] + outer[0]) / 2, (inner[1] + outer[1]) / 2, 1.0))
    # The pixel next to an edge often flies, and a plane's label begins a few pixels further on.
    step, stop = last + 2, last + _SHADOW * images.zoom
    while step < stop:
        r, c, is_in_view = _stepped(depth, row, column, outward, step)
        if not is_in_view or (images.ignore.size and images.ignore[r, c]):
            edge.is_cut = edge.beyond[2] == 0 and step <= last + 3 * slip
            return
        z = np.float64(depth[r, c])
        if z and edge.beyond[2] == 0:
            store(edge.beyond, (images.rays[r, c, 0] * z, images.rays[r, c, 1] * z, z))
            edge.is_by_object = 0 != images.labels[r, c] != images.labels[row, column]
            stop = step + slip
        if z:
            edge.plane = images.planes[r, c] or edge.plane
        step += 1


@inline
def _last_step(
    depth: np.ndarray,
    images: _Images,
    row: int,
    column: int,
    outward: tuple[float, float],
    slip: int,
) -> tuple[int, float]:
    """How many steps outside its mask the object ends, and its depth there or 0.

    It ends at a jump to the background if one is near, and else where its mask does. A side
    that is seen at a grazing angle jumps too, so the background is what runs on level from there.
    """
    last, own, landing = 0, 0.0, 0.0
    previous, previous_step, is_past_jump = 0.0, 0, False
    for step in range(-slip, slip + 2):
        r, c, _ = _stepped(depth, row, column, outward, step)
        z = np.float64(depth[r, c])
        if z == 0:
            continue
        limit = jump_limit(images.noise, z, images.slope)
        if previous and z < previous - limit and step > 0:
            return last, own  # Something nearer begins.
        if previous and z > previous + limit and not (is_past_jump and step > 1):
            is_flying = is_past_jump and previous_step == last + 1 == step - 1
            if not is_flying:
                # A hole between the two may be a shadow, or a rim that gave no depth.
                last = min(max(previous_step, previous_step // 2), step - 1)
                own = own if own and previous_step <= 0 else previous
            landing, is_past_jump = z, True
        elif is_past_jump and step <= 1 and abs(z - landing) > limit:
            last, is_past_jump = 0, False
        if not is_past_jump and step <= 0 and _is_own(images, r, c):
            # A flying pixel lies behind the one inside it.
            nearer = previous if z - limit < previous < z else z
            own = nearer if images.labels[r, c] == images.labels[row, column] else own
        previous, previous_step = z, step
    if previous and not is_past_jump and previous_step < slip:  # The hole goes on.
        last = max(previous_step, previous_step // 2)
    return last, own


@inline
def _stepped(
    image: np.ndarray, row: int, column: int, outward: tuple[float, float], steps: int
) -> tuple[int, int, bool]:
    """The pixel so many steps away, or the nearest in the image; and whether it was in it."""
    height, width = image.shape
    r, c = math.floor(row + steps * outward[0] + 0.5), math.floor(column + steps * outward[1] + 0.5)
    is_in_view = 0 <= r < height and 0 <= c < width
    return min(max(r, 0), height - 1), min(max(c, 0), width - 1), is_in_view


@inline
def _is_own(images: _Images, row: int, column: int) -> bool:
    return images.has_own_depth.size == 0 or images.has_own_depth[row, column]

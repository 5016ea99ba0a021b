"""Whether an object still looks as it did in its snapshot, once the camera's motion is allowed for.

That is judged from its mask and its mean depth, so it never depends on which boxes were read.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.motions import moved, multiply, set_identity, travel
from rgbd_segmentation.geometry.vectors import as_vector, dot, rotated, store
from rgbd_segmentation.scene.extents import AROUND, WAYS
from rgbd_segmentation.scene.samples import Samples
from rgbd_segmentation.scene.supports import LEAST_NEIGHBOURS, height_of, tolerance_of

# Growing, moving, stretching and turning show in these harmonics of how far a mask reaches each
# way, and a ragged edge mostly in the others.
_HARMONICS = np.exp(1j * np.outer((0, 1, 2, 4), np.arctan2(AROUND[1], AROUND[0], dtype=float)))
_HARMONICS *= np.array([[1], [2], [2], [4]]) / WAYS
_GROWING, _STRETCHING = 0, 2  # The second and those after it also show a turn.
# The tolerance for a change is the larger of these. A still, simulated stereo camera's masks pass
# it in one frame of ten.
_CHANGE_PIXELS, _CHANGE_METRES = 2.0, 0.002
_RELIEF = 0.05  # share of the range of its depths
_PLAIN_CHANGE = 2.5  # tolerances; a smaller change may be a flicker of the mask
_PATIENCE = 3  # frames for which a smaller one must last
_TURNED = 0.5  # tolerances
# A moving camera's colour and depth are out of step. The tolerance grows by this share of the
# distance that the object sweeps across the image in a frame.
_OUT_OF_STEP = 0.25
_PLAIN_STEP = math.radians(0.5)  # a turn of the camera in one frame that is not noise
_NEW_VIEW = math.radians(8)  # a turn of the camera that may show more of an object
_SAME_AXIS = math.cos(math.radians(2.5))

# How an object should look by now.
_LOOK = np.dtype(
    [
        ("motion", "f8", (4, 4)),  # from the snapshot's frame to this one
        ("reach", "f8", WAYS),  # of its mask, as rays
        ("depth", "f8"),
    ]
)
WATCH = np.dtype(
    [
        # Of the snapshot:
        ("landmarks", "f8", (WAYS, 3)),  # the mask's outermost point each way
        ("middle", "f8", 3),
        ("x_axis", "f8", 3),
        ("first_depth", "f8"),
        *((name, "f8") for name in ("ray_tolerance", "depth_tolerance", "contact_tolerance")),
        ("neighbour", "i8"),  # the id of the support that borders it most, or 0
        ("height", "f8"),  # of its middle above that
        # Of this frame:
        ("look", _LOOK),
        ("moved_look", _LOOK),  # if the camera's last step was no noise
        ("doubts", "i8"),  # frames in a row in which it has looked a little different
    ],
    align=True,
)


@stage
def start_watch(
    watch: np.record, samples: Samples, extent: np.record, x_axis: np.ndarray, supports: np.ndarray
) -> None:
    """Set up a `WATCH` of the object that these are of. `supports` are `SUPPORT` records."""
    look, middle = watch.look, as_vector(samples.middle)
    set_identity(look.motion)
    look.depth = watch.first_depth = extent.depth
    for way in range(WAYS):
        look.reach[way] = extent.reach[way]
        _set_landmark(watch.landmarks[way], samples, way, look.reach[way])
    store(watch.middle, middle)
    store(watch.x_axis, as_vector(x_axis))
    watch.ray_tolerance = max(_CHANGE_PIXELS * samples.pixel_angle, _CHANGE_METRES / middle[2])
    # Its mean depth varies as its steep sides come and go.
    watch.depth_tolerance = _CHANGE_METRES + samples.deviation + _RELIEF * _relief(samples.points)
    watch.contact_tolerance, watch.doubts, watch.neighbour = tolerance_of(samples), 0, 0
    most = LEAST_NEIGHBOURS - 1
    for support in supports:
        border = 0
        for edge in samples.edges:
            border += edge.plane == support.id
        if border > most:
            watch.neighbour, most = support.id, border
            watch.height = height_of(middle, support)


@stage
def follow(
    watch: np.record, extent: np.record, x_axis: np.ndarray, supports: np.ndarray, step: np.ndarray
) -> tuple[bool, bool]:
    """Take a watch into the next frame, after a step of the camera.

    Returns whether the object has changed, and whether the camera is where it was for the snapshot.
    """
    change, leeway, has_moved = _change(watch, watch.look, extent), 1.0, False
    _move_look(watch, step)
    # A still camera's measured steps are noise, which must not add up.
    is_turning = travel(step)[1] > _PLAIN_STEP
    if is_turning or change > 0.5:
        change_if_moved = _change(watch, watch.moved_look, extent)
        has_moved = change_if_moved < max(change, 1.0 * is_turning)
        if has_moved:
            leeway = 1 + _OUT_OF_STEP * _sweep(watch)
            watch.look, change = watch.moved_look, change_if_moved / leeway
    watch.doubts = watch.doubts + 1 if change > 1 else 0
    has_changed = (
        change > _PLAIN_CHANGE
        or watch.doubts >= _PATIENCE
        or (change > _TURNED and _has_turned(watch, extent, x_axis, leeway))
        or (has_moved and travel(watch.look.motion)[1] > _NEW_VIEW)
        or _has_lost_support(watch, supports)
    )
    return has_changed, _is_identity(watch.moved_look.motion)


@inline
def _set_landmark(landmark: np.ndarray, samples: Samples, way: int, reach: float) -> None:
    """The outermost edge sample, moved out to where the mask reaches."""
    x, y, outermost, most = AROUND[0, way], AROUND[1, way], 0, -math.inf
    for index, edge in enumerate(samples.edges):
        if edge.ray[0] * x + edge.ray[1] * y > most:
            outermost, most = index, edge.ray[0] * x + edge.ray[1] * y
    edge, rest = samples.edges[outermost], reach - most
    z = edge.depth or samples.middle[2]
    store(landmark, ((edge.ray[0] + rest * x) * z, (edge.ray[1] + rest * y) * z, z))


@inline
def _relief(points: np.ndarray) -> float:
    near, far = math.inf, 0.0
    for row in range(len(points)):
        near, far = min(near, points[row, 2]), max(far, points[row, 2])
    return max(far - near, 0.0)


@inline
def _move_look(watch: np.record, step: np.ndarray) -> None:
    look = watch.moved_look
    multiply(step, watch.look.motion, look.motion)
    for way in range(WAYS):
        x, y, z = moved(look.motion, as_vector(watch.landmarks[way]))
        look.reach[way] = (x * AROUND[0, way] + y * AROUND[1, way]) / max(z, _CHANGE_METRES)
    retreat = moved(look.motion, as_vector(watch.middle))[2] - watch.middle[2]
    look.depth = watch.first_depth and watch.first_depth + retreat


@inline
def _sweep(watch: np.record) -> float:
    """The tolerances by which the camera's step moves the object across the image."""
    most = 0.0
    for way in range(WAYS):
        most = max(most, abs(watch.moved_look.reach[way] - watch.look.reach[way]))
    return most / watch.ray_tolerance


@inline
def _change(watch: np.record, look: np.record, extent: np.record) -> float:
    """By how many tolerances the object differs from a look."""
    across = _deformation(look, extent, _GROWING) / watch.ray_tolerance
    along = abs(extent.depth - look.depth) / watch.depth_tolerance
    return max(across, along) if extent.depth and look.depth else across


@inline
def _deformation(look: np.record, extent: np.record, first_harmonic: int) -> float:
    """The largest of the harmonics of the mask's change, from this one on."""
    largest = 0.0
    for harmonic in range(first_harmonic, len(_HARMONICS)):
        total = 0j
        for way in range(WAYS):
            total += (extent.reach[way] - look.reach[way]) * _HARMONICS[harmonic, way]
        largest = max(largest, math.sqrt(total.real**2 + total.imag**2))
    return largest


@inline
def _has_turned(watch: np.record, extent: np.record, x_axis: np.ndarray, leeway: float) -> bool:
    """Mask and axis are each too noisy to tell a small turn, so both must show it."""
    expected = rotated(as_vector(watch.x_axis), watch.look.motion)
    twist = _deformation(watch.look, extent, _STRETCHING) / leeway
    return dot(as_vector(x_axis), expected) < _SAME_AXIS and twist > _TURNED * watch.ray_tolerance


@inline
def _has_lost_support(watch: np.record, supports: np.ndarray) -> bool:
    """Whether the plane beside it is gone, or has sunk, as when a gripper lifts it."""
    middle = moved(watch.look.motion, as_vector(watch.middle))
    for support in supports:
        if support.id == watch.neighbour:
            return abs(height_of(middle, support) - watch.height) > watch.contact_tolerance
    return watch.neighbour != 0


@inline
def _is_identity(motion: np.ndarray) -> bool:
    is_near = True
    for row in range(3):
        for column in range(4):
            is_near &= abs(motion[row, column] - (row == column)) <= _CHANGE_METRES
    return is_near

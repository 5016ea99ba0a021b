"""Why the floor is unknown or doubtful, in one sentence that names the fix."""

import math
from functools import lru_cache

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, dot, length
from rgbd_segmentation.scene.levels import PARALLEL, SQUARE, Planes, is_at_height, normal_of

(
    FINE,
    NO_UP,
    NO_EVIDENCE,
    NOT_UNDERFOOT,
    NOT_AT_HEIGHT,
    WRONG_HEIGHT,
    BODY_FRAME,
    WRONG_UP,
) = range(8)

_UNKNOWN = "The floor is unknown, so everything is an obstacle"
_GIVE_HEIGHT = "set camera_height, or publish TF from base_footprint (base_frame) to the camera"
_SENTENCES = {
    FINE: "",
    NO_UP: f"{_UNKNOWN}: the scene does not show which way is up; {_GIVE_HEIGHT}.",
    NO_EVIDENCE: f"{_UNKNOWN}: no level surface is surely the floor; {_GIVE_HEIGHT}.",
    NOT_UNDERFOOT: f"{_UNKNOWN}: the robot may stand on either of two levels; {_GIVE_HEIGHT}.",
    NOT_AT_HEIGHT: "No floor has been seen {stated:.2f} m below the camera; tilt the camera "
    "down, or correct camera_height or the camera's height in TF.",
    WRONG_HEIGHT: "The camera is said to be {stated:.2f} m above the floor, but the nearest level "
    "to that is {measured:.2f} m below it; correct camera_height or the camera's height in TF.",
    BODY_FRAME: "The given up fits the scene only if the camera's frame has x forward; stamp the "
    "depth with the optical frame (z forward, y down), or give up in that frame.",
    WRONG_UP: "Up is {measured:.0f} degrees from what looks like the floor's normal; "
    "correct up, or the camera's orientation in TF.",
}
_LARGE = 0.1  # of the planes' pixels, for a plane to contradict what was given


@lru_cache(maxsize=16)
def sentence(problem: int, stated_height: float, measured: float) -> str:
    """`measured` is the figure that `diagnose` gave with the problem."""
    return _SENTENCES[problem].format(stated=stated_height, measured=measured)


@inline
def from_body_frame(up: Vector) -> Vector:
    """The optical frame's up, if `up` was meant for a frame with x forward and z up."""
    return -up[1], -up[2], up[0]


@inline
def is_in_body_frame(planes: Planes, up: Vector, stated_height: float) -> bool:
    """Whether nothing is level by `up`, while it would give a floor if its frame had x forward."""
    has_floor = False
    for row in range(len(planes.offsets)):
        if planes.pixel_counts[row] > _LARGE / 2 * planes.pixels:
            if dot(normal_of(planes, row), up) > PARALLEL:
                return False
            is_level = dot(normal_of(planes, row), from_body_frame(up)) > PARALLEL
            fits = is_at_height(planes, row, stated_height) or stated_height == 0
            has_floor |= is_level and fits
    # A true up that points at the image's top can also fit: a level camera beside a wall.
    return has_floor and up[1] > -0.5


@inline
def diagnose(
    planes: Planes, up: Vector, stated_height: float, is_beyond_a_level: bool
) -> tuple[int, float]:
    """Why no floor was found underfoot, and the figure for that problem's sentence."""
    if not length(up):
        return NOT_AT_HEIGHT if stated_height else NO_UP, 0.0
    if is_beyond_a_level:
        return NOT_UNDERFOOT, 0.0
    nearest = math.inf
    for row in range(len(planes.offsets)):
        is_level, offset = dot(normal_of(planes, row), up) > PARALLEL, planes.offsets[row]
        is_nearer = abs(offset - stated_height) < abs(nearest - stated_height)
        if is_level and is_nearer and planes.pixel_counts[row] > _LARGE * planes.pixels:
            nearest = offset
    if nearest < math.inf:
        return (WRONG_HEIGHT, nearest) if stated_height else (NO_EVIDENCE, 0.0)
    cosine = _cosine_to_likely_floor(planes, up, stated_height)
    if cosine < PARALLEL:
        return WRONG_UP, math.degrees(math.acos(max(cosine, -1.0)))
    return NOT_AT_HEIGHT if stated_height else NO_EVIDENCE, 0.0


@inline
def _cosine_to_likely_floor(planes: Planes, up: Vector, stated_height: float) -> float:
    """Between up and a large plane that looks like the floor, though it is not level; else 1."""
    askew = 1.0
    for row in range(len(planes.offsets)):
        normal = normal_of(planes, row)
        cosine = dot(normal, up)
        if planes.pixel_counts[row] < _LARGE * planes.pixels:
            break
        # A wall straight ahead is often at the floor's distance, as the robot drives up to it.
        if is_at_height(planes, row, stated_height) and (abs(cosine) > SQUARE or normal[2] > -0.7):
            return cosine
        if (
            SQUARE < abs(cosine) < PARALLEL
            and planes.pixel_counts[row] > 3 * _LARGE * planes.pixels
        ):
            askew = cosine if askew == 1 else max(askew, cosine)
    return askew

"""What is remembered of each plane or object, and how a sighting renews it."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import as_vector, dot, length, minus, plus, scaled, store
from rgbd_segmentation.tracking.sightings import LOOK, SAMPLES

LATEST, FULLEST = range(2)  # a track's looks
TRACK = np.dtype(
    [
        # The fullest look is kept while something hides a part of the region, or merges with it.
        ("looks", LOOK, 2),
        ("is_held", np.bool_),  # whether the two differ much
        ("swollen", np.int64),  # frames for which the region has been more than the fullest look
        ("center", np.float64, 3),  # of a sphere round all that was seen since it last moved
        ("reach", np.float64),  # its radius
        ("id", np.uint16),  # 0 until it is shown
        ("age", np.int64),  # frames since it was first seen
        ("seen", np.int64),  # frames in which it was
        ("steady", np.int64),  # frames in a row, before the latest
        ("credit", np.float64),  # from 0 to 1: how its sightings have lately been judged
        ("missed", np.int64),  # frames since it last was
        ("absent", np.float64),  # those of them that showed its place without it
        ("slack", np.float64),  # metres that the map may have drifted since the fullest look
        ("is_adrift", np.bool_),  # a scene cut has passed, so its place may mean nothing
        # What this frame shows:
        ("is_disturbed", np.bool_),  # some of its place is empty, or holds something else
        ("is_vacated", np.bool_),  # most of it is
        ("is_taken", np.bool_),  # a sighting continues it
        # The samples of the latest look, and then those of the fullest:
        *((name, np.float32, (3, 2 * SAMPLES)) for name in ("points", "colors")),
    ],
    align=True,
)
SAME_SIZE = 1.6  # the ratio of two areas; a box's changes this much as one walks round it
_MUCH_THE_SAME = 0.8  # the ratio of the two looks' areas, above which one serves for both
_FADING = 0.996  # of the fullest look's area, each frame, so that it is renewed in time
_BENEFIT_OF_DOUBT = 3.0  # the doubt that a track with full credit outlasts
_CREDIT_FRAMES = 15  # of full view, in which that credit is earned or spent
_MAX_SWOLLEN = 15  # frames, after which a merger is taken to be the truth


@inline
def start_track(track: np.record, sighting: np.record) -> None:
    track.id = track.age = track.seen = track.missed = track.swollen = 0
    track.credit, track.is_disturbed = 0.0, True
    renew_track(track, sighting)


@inline
def renew_track(track: np.record, sighting: np.record) -> None:
    """Take in a sighting."""
    fullest, stays = track.looks[FULLEST], not (track.is_disturbed or track.is_adrift)
    look, is_plane = sighting.look, has_normal(sighting.look)
    is_part = look.area < fullest.area
    is_swollen = not is_plane and not is_part and not looks_alike(look, fullest)
    track.swollen = track.swollen + 1 if is_swollen else 0
    _keep(track, LATEST, sighting)
    if stays and (is_part or 0 < track.swollen <= min(track.seen // 2, _MAX_SWOLLEN)):
        fullest.area *= _FADING
    else:
        _keep(track, FULLEST, sighting)
        track.swollen, track.slack = 0, 0.0
    track.is_held = size_likeness(look, fullest) < _MUCH_THE_SAME or track.swollen > 0
    if stays and is_plane:
        _widen(track, look)
    else:
        store(track.center, as_vector(fullest.center))
        track.reach = fullest.radius
    track.steady = track.steady + 1 if track.missed == 1 else 0
    track.seen, track.missed, track.absent = track.seen + 1, 0, 0.0
    track.is_adrift, track.is_taken = False, True


@inline
def _keep(track: np.record, which: int, sighting: np.record) -> None:
    track.looks[which] = sighting.look
    for axis in range(3):
        for sample in range(SAMPLES):
            track.points[axis, which * SAMPLES + sample] = sighting.points[axis, sample]
            track.colors[axis, which * SAMPLES + sample] = sighting.colors[axis, sample]


@inline
def judge(track: np.record, doubt: float) -> bool:
    """Whether a renewed track is shown. A glimpse between two people does not undo a wall."""
    share = track.looks[LATEST].area / max(track.looks[FULLEST].area, 1e-9)
    is_shown = doubt < _BENEFIT_OF_DOUBT**track.credit
    change = min(share, 1.0) / _CREDIT_FRAMES
    track.credit = min(max(track.credit + (change if doubt < 1 else -change), 0.0), 1.0)
    return is_shown


@inline
def has_normal(look: np.record) -> bool:
    """Whether it is a plane's."""
    return dot(as_vector(look.normal), as_vector(look.normal)) > 0


@inline
def faces_alike(look: np.record, other: np.record, degrees: float) -> bool:
    return dot(as_vector(look.normal), as_vector(other.normal)) > math.cos(math.radians(degrees))


@inline
def color_distance(look: np.record, other: np.record) -> float:
    """Beyond the errors of the two means. 0 if either was seen without a picture."""
    distance = length(minus(as_vector(look.color), as_vector(other.color)))
    distance -= look.color_error + other.color_error
    return 0.0 if math.isnan(distance) else max(distance, 0.0)


@inline
def size_likeness(look: np.record, other: np.record) -> float:
    """From 0 to 1."""
    return min(look.area, other.area) / max(look.area, other.area, 1e-9)


@inline
def looks_alike(look: np.record, other: np.record) -> bool:
    """Whether two objects have the same colour, size and elongation."""
    is_as_long = max(look.radius / other.radius, other.radius / look.radius) ** 2 < SAME_SIZE + 0.4
    is_as_large = size_likeness(look, other) > 1 / SAME_SIZE
    return is_as_long and is_as_large and color_distance(look, other) < 1


@inline
def _widen(track: np.record, look: np.record) -> None:
    """Make the track's sphere the smallest that holds both it and the look's."""
    towards = minus(as_vector(look.center), as_vector(track.center))
    apart = length(towards) + 1e-9
    reach = max((apart + track.reach + look.radius) / 2, track.reach, look.radius)
    share = min((reach - track.reach) / apart, 1.0)
    store(track.center, plus(as_vector(track.center), scaled(towards, share)))
    track.reach = reach

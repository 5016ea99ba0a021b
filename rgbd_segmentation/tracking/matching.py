"""Which track each sighting continues. A new id is a nuisance, and a wrong id is a fault.

A pair that shares a place scores its common area. One that shares none may still be recognised,
by its plane or by its looks, and then scores less than any that does.
"""

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import as_vector, dot, length, minus
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.tracking.tracks import (
    FULLEST,
    LATEST,
    SAME_SIZE,
    color_distance,
    faces_alike,
    has_normal,
    looks_alike,
    size_likeness,
)

_RECOGNISED = 1e-6  # the most that such a pair scores
_OVERLAP_DEGREES = 30.0  # between a plane and its old self, where they overlap
_FARTHEST_STEP = 0.025  # of the distance, by which it may have moved along its normal
_PLACE_DEGREES = 15.0  # where they do not
_COPLANAR = 0.012  # of the distance, between the two planes
# Wider than any table, a plane is a wall or a floor, and may be met again at its other end.
_WALL_REACH, _WALL_RADII = 1.2, 4.0
_SAME_VIEW = 0.6  # of the larger area, that two looks must share
_IN_PLACE = 0.3  # of the smaller area, that an object which has not moved shares with its old self
_SETTLED = (
    3  # frames, before which an object is often a sliver at the image's edge, and still grows
)
_MAX_GROWTH = 2.5  # of an object's area; more is something else that has merged with it
_FARTHEST_MOVE = 0.3  # metres that an object may be moved between two sightings
_CLEARLY_NEARER = 2.0  # times, than anything that looks the same
_YOUNG = 90  # frames for which an object may give its id up for the one that it had before
_HEIR_SHARE = 0.3  # of its area, that it must have had in common with the whole


@inline
def score_pair(sighting: np.record, track: np.record, latest: float, fullest: float) -> float:
    """0 rules a pair out. `latest` and `fullest` are the areas shared with the track's looks."""
    look = sighting.look
    if (sighting.cells == 0) | ((latest + fullest == 0) & _is_out_of_reach(look, track)):
        return 0.0
    # After a scene cut, only the very same view shows that the camera was merely covered.
    if track.is_adrift and fullest < _SAME_VIEW * max(look.area, track.looks[FULLEST].area):
        return 0.0
    if has_normal(look):
        return _score_plane(look, track, latest, fullest)
    return _score_object(look, track, max(latest, fullest))


@inline
def _is_out_of_reach(look: np.record, track: np.record) -> bool:
    """A quick test that rules out most pairs which share no place."""
    if not has_normal(look):
        return _apart(look, track) > track.looks[FULLEST].radius + track.slack + _FARTHEST_MOVE
    apart = minus(as_vector(look.center), as_vector(track.center))
    is_far = dot(apart, apart) > (plane_reach(track) + track.slack) ** 2
    return is_far | track.is_vacated | ~faces_alike(look, track.looks[FULLEST], _PLACE_DEGREES)


@inline
def _score_plane(look: np.record, track: np.record, latest: float, fullest: float) -> float:
    old = track.looks[FULLEST]
    is_unbroken = track.missed == 1 and not track.is_adrift
    if is_unbroken and latest > 0 and faces_alike(look, track.looks[LATEST], _OVERLAP_DEGREES):
        # Beside a hole in the depth, whatever passes in front seems to share the place.
        allowed = _FARTHEST_STEP * look.distance + track.slack
        return latest * (_gap(look, track.looks[LATEST]) < allowed)
    coplanarity = _coplanarity(look, track)
    if coplanarity > 0 and max(latest, fullest) > 0:
        # Halved, so that a region that is followed frame by frame is not taken from its track.
        return min(max(latest, fullest), look.area) / 2
    apart = length(minus(as_vector(look.center), as_vector(track.center)))
    nearness = max(1 - apart / (plane_reach(track) + track.slack), 0)
    return _RECOGNISED * coplanarity * nearness * size_likeness(look, old) * (not track.is_vacated)


@inline
def _coplanarity(look: np.record, track: np.record) -> float:
    """1 in a track's plane, falling to 0 off it."""
    old = track.looks[FULLEST]
    if not faces_alike(look, old, _PLACE_DEGREES):
        return 0.0
    return max(1 - _gap(look, old) / (_COPLANAR * look.distance + track.slack), 0)


@inline
def _gap(look: np.record, other: np.record) -> float:
    """The metres between two planes, along the larger one's normal, which is the surer."""
    normal = as_vector(look.normal if look.radius > other.radius else other.normal)
    return abs(dot(minus(as_vector(look.center), as_vector(other.center)), normal))


@inline
def plane_reach(track: np.record) -> float:
    """How far from a track's middle its surface may go on."""
    return track.reach * (_WALL_RADII if track.reach > _WALL_REACH else 1.0)


@inline
def _score_object(look: np.record, track: np.record, shared: float) -> float:
    old = track.looks[FULLEST]
    is_alike = looks_alike(look, old)
    likeness = size_likeness(look, old) / (1 + color_distance(look, old) ** 2)
    is_in_place = not track.is_disturbed and shared > _IN_PLACE * min(look.area, old.area)
    if is_in_place and (is_alike or not (_has_swallowed(look, track) or _is_replaced(look, track))):
        return shared * likeness
    apart, reach = _apart(look, track), old.radius + track.slack
    is_alike |= track.missed == 1 and looks_alike(look, track.looks[LATEST])
    could_be_a_part = look.area < old.area and color_distance(look, old) < 1
    if not (is_alike or (could_be_a_part and not track.is_disturbed)):
        return 0.0
    if track.is_disturbed:
        reach += _FARTHEST_MOVE
    return _RECOGNISED * likeness * max(1 - apart / reach, 0)


@inline
def _has_swallowed(look: np.record, track: np.record) -> bool:
    """Whether a region is something much larger that has merged with an object."""
    largest = max(track.looks[FULLEST].area, track.looks[LATEST].area)
    return look.area > _MAX_GROWTH * largest and track.seen >= _SETTLED


@inline
def _is_replaced(look: np.record, track: np.record) -> bool:
    """Whether the colour has changed at a stroke, with no change of outline to explain it."""
    latest = track.looks[LATEST]
    return color_distance(look, latest) > 1 and size_likeness(look, latest) > 1 / SAME_SIZE


@inline
def _apart(look: np.record, track: np.record) -> float:
    """The metres that an object has moved. One that the robot carries stays put in the image."""
    in_map = length(minus(as_vector(look.center), as_vector(track.looks[FULLEST].center)))
    in_view = length(minus(as_vector(look.in_view), as_vector(track.looks[LATEST].in_view)))
    return min(in_map, in_view) if track.missed == 1 else in_map


@inline
def prefer_own_looks(
    look: np.record, tracks: np.ndarray, nearby: np.ndarray, scores: np.ndarray
) -> None:
    """An object that looks like one that has just left is that one, whoever stood here before."""
    has_moved = False
    for column, slot in enumerate(nearby):
        is_alike = scores[column] > 0 and looks_alike(look, tracks[slot].looks[FULLEST])
        has_moved |= is_alike and tracks[slot].is_vacated
    for column, slot in enumerate(nearby):
        if has_moved and not looks_alike(look, tracks[slot].looks[FULLEST]):
            scores[column] = 0


@inline
def drop_doubtful(
    sightings: np.ndarray,
    tracks: np.ndarray,
    nearby: np.ndarray,
    scores: np.ndarray,
    matches: np.ndarray,
) -> None:
    """Undo the matches of objects that could as well be their doubles."""
    for row, column in enumerate(matches):
        look = sightings[row].look
        if column == NONE or has_normal(look) or scores[row, column] > _RECOGNISED:
            continue
        track, is_doubtful = tracks[nearby[column]], False
        apart = _CLEARLY_NEARER * _apart(look, track)
        for other, match in enumerate(matches):
            is_loose = match == NONE or scores[other, match] <= _RECOGNISED
            if other != row and is_loose and scores[other, column] > 0:
                is_doubtful |= _apart(sightings[other].look, track) < apart
        for other, slot in enumerate(nearby):
            if other != column and scores[row, other] > 0 and scores[row, other] <= _RECOGNISED:
                is_doubtful |= _apart(look, tracks[slot]) < apart and _is_loose(other, scores)
        if is_doubtful:
            matches[row] = NONE
    _drop_shifted_rows(sightings, tracks, nearby, scores, matches)


@inline
def _is_loose(column: int, scores: np.ndarray) -> bool:
    """Whether no sighting is in a track's place."""
    best = 0.0
    for score in scores[:, column]:
        best = max(best, score)
    return best <= _RECOGNISED


@inline
def _drop_shifted_rows(
    sightings: np.ndarray,
    tracks: np.ndarray,
    nearby: np.ndarray,
    scores: np.ndarray,
    matches: np.ndarray,
) -> None:
    """Where one of a row of doubles goes as another comes, the map may have slipped along."""
    for column, slot in enumerate(nearby):
        gone = tracks[slot].looks[FULLEST]
        if has_normal(gone) or not tracks[slot].is_vacated:
            continue
        if not _is_loose(column, scores):
            continue
        doubles = newcomers = strangers = 0
        for row, match in enumerate(matches):
            if looks_alike(sightings[row].look, gone):
                doubles += 1
                newcomers += match == NONE or scores[row, match] <= _RECOGNISED
                strangers += match == NONE
        has_slipped = 0 < newcomers < doubles or 0 < strangers < doubles
        for row in range(len(matches)):
            if has_slipped and looks_alike(sightings[row].look, gone):
                if matches[row] != NONE:
                    tracks[nearby[matches[row]]].id = 0  # so that it is forgotten
                matches[row] = NONE


@inline
def is_heir(look: np.record, own: np.record, elder: np.record, latest: float, whole: float) -> bool:
    """Whether a sighting should leave its own track for an older one.

    `latest` and `whole` are the areas that it shares with the elder's looks. As someone walks past
    a wall, the wall shrinks on one side of them and grows as a new plane on the other.
    """
    old = elder.looks[FULLEST]
    if elder.age <= own.age or elder.id == 0 or elder.is_disturbed or elder.is_adrift:
        return False
    if not has_normal(look):
        return own.age < _YOUNG and looks_alike(look, old) and 2 * whole > look.area
    has_joined = elder.missed == 1 and 2 * latest > elder.looks[LATEST].area
    was_cut_off = whole > _HEIR_SHARE * look.area
    is_comparable = old.area > _HEIR_SHARE * look.area
    return (has_joined or was_cut_off) and is_comparable and _coplanarity(look, elder) > 0

"""The one tracker, which gives planes and objects ids that last."""

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline
from rgbd_segmentation.geometry.motions import invert, moved
from rgbd_segmentation.geometry.vectors import as_vector, length
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.sensor.noise import Noise
from rgbd_segmentation.tracking.evidence import weigh_track
from rgbd_segmentation.tracking.ids import match_by_overlap, next_id
from rgbd_segmentation.tracking.map_pose import MapPose
from rgbd_segmentation.tracking.matching import (
    drop_doubtful,
    is_heir,
    plane_reach,
    prefer_own_looks,
    score_pair,
)
from rgbd_segmentation.tracking.sightings import SIGHTING, View, describe
from rgbd_segmentation.tracking.tracks import (
    FULLEST,
    LATEST,
    TRACK,
    has_normal,
    judge,
    renew_track,
    start_track,
)

MAX_LOST = 2000  # tracks that are out of sight; beyond that, the least seen are forgotten
# Shares of the way that the camera has moved: as wheel odometry drifts, and as our estimate does.
POSE_DRIFT, ESTIMATE_DRIFT = 0.03, 0.06
MAX_SLACK = 0.3  # metres
# Without a pose, a track is forgotten once it has been lost this long and may be this far off.
MEMORY_FRAMES, MEMORY_SLACK = 90, 0.1
GONE_FRAMES = 3  # that show its place empty, after which a thing is forgotten
_UNSURE_ABSENCE = 0.1  # of such a frame, if drift alone could have emptied the place
_LARGER_PART = 1.5  # times, so that two halves do not swap back and forth
_MEMORY_PER_SIGHTING = 30  # frames, so that what flickered up once is soon forgotten


class Tracker:
    """Follows one kind of region. `last_id` is an `id_counter`, which outlives the tracker."""

    def __init__(self, last_id: np.ndarray) -> None:
        self._last_id = last_id
        self._tracks, self._size = np.zeros(0, TRACK), 0
        self._sightings = np.zeros(0, SIGHTING)

    def blank_sightings(self, count: int) -> np.ndarray:
        """Room for a frame's sightings, which lasts until the next call."""
        if count > len(self._sightings):
            self._sightings = np.zeros(2 * count, SIGHTING)
        return self._sightings[:count]

    def identify(self, view: View, sightings: np.ndarray, pose: MapPose, noise: Noise) -> None:
        """Set each sighting's `is_shown`, `id`, `age` and `steady`."""
        if self._size + len(sightings) > len(self._tracks):
            room = np.zeros(self._size + 2 * len(sightings), TRACK)
            self._tracks = np.concatenate([self._tracks[: self._size], room])
        self._size = _identify(
            view, sightings, pose, noise, self._tracks, self._size, self._last_id
        )


@allocating_stage
def _identify(
    view: View,
    sightings: np.ndarray,
    pose: MapPose,
    noise: Noise,
    room: np.ndarray,
    size: int,
    last_id: np.ndarray,
) -> int:
    """Returns the new count of the tracks, which are the first in `room`."""
    from_map, nearby = np.empty((4, 4)), np.empty(size, np.int64)
    invert(pose.to_map, from_map)
    describe(view, pose.to_map, from_map, sightings)
    nearby = nearby[: _age_tracks(room[:size], pose, from_map, nearby)]

    shared = np.zeros((len(nearby), 2, len(sightings)), np.float32)
    scores = np.empty((len(sightings), len(nearby)), np.float32)
    _score(view, sightings, noise, from_map, room, nearby, shared, scores)
    matches = match_by_overlap(scores)
    drop_doubtful(sightings, room, nearby, scores, matches)
    _prefer_elders(sightings, room, nearby, shared, matches)

    size = _continue_tracks(sightings, room, size, nearby, matches, last_id)
    return _forget(room[:size], pose.is_anchored, len(sightings))


@inline
def _age_tracks(tracks: np.ndarray, pose: MapPose, from_map: np.ndarray, nearby: np.ndarray) -> int:
    """List the tracks that are not wholly behind the camera, and count them."""
    count, share = 0, POSE_DRIFT if pose.is_anchored else ESTIMATE_DRIFT
    for slot, track in enumerate(tracks):
        center = moved(from_map, as_vector(track.center))
        drift = share * (pose.shift + pose.turn * length(center))
        track.slack = min(max(track.slack + drift, pose.jolt), MAX_SLACK)
        track.age, track.missed = track.age + 1, track.missed + 1
        track.is_adrift |= pose.is_lost
        track.is_taken = track.is_disturbed = track.is_vacated = False
        nearby[count] = slot
        count += center[2] + plane_reach(track) + track.slack > 0
    return count


@inline
def _score(
    view: View,
    sightings: np.ndarray,
    noise: Noise,
    from_map: np.ndarray,
    tracks: np.ndarray,
    nearby: np.ndarray,
    shared: np.ndarray,
    scores: np.ndarray,
) -> None:
    for column, slot in enumerate(nearby):
        weigh_track(tracks[slot], view, noise, from_map, shared[column])
        for row, sighting in enumerate(sightings):
            latest, fullest = shared[column, LATEST, row], shared[column, FULLEST, row]
            scores[row, column] = score_pair(sighting, tracks[slot], latest, fullest)
    for row, sighting in enumerate(sightings):
        if not has_normal(sighting.look):
            prefer_own_looks(sighting.look, tracks, nearby, scores[row])


@inline
def _prefer_elders(
    sightings: np.ndarray,
    tracks: np.ndarray,
    nearby: np.ndarray,
    shared: np.ndarray,
    matches: np.ndarray,
) -> None:
    """A surface that was cut in two goes back to the id that it had as a whole."""
    for row, sighting in enumerate(sightings):
        for column, slot in enumerate(nearby):
            latest, whole = shared[column, LATEST, row], shared[column, FULLEST, row]
            own = matches[row]
            if own == NONE or latest + whole == 0:
                continue
            if is_heir(sighting.look, tracks[nearby[own]], tracks[slot], latest, whole):
                _take_over(sightings, matches, row, column)


@inline
def _take_over(sightings: np.ndarray, matches: np.ndarray, row: int, column: int) -> None:
    """A track that is in use passes only to a much larger part of its plane, in exchange."""
    look = sightings[row].look
    for other, match in enumerate(matches):
        if match == column:
            if not has_normal(look) or look.area < _LARGER_PART * sightings[other].look.area:
                return
            matches[other] = matches[row]
    matches[row] = column


@inline
def _continue_tracks(
    sightings: np.ndarray,
    room: np.ndarray,
    size: int,
    nearby: np.ndarray,
    matches: np.ndarray,
    last_id: np.ndarray,
) -> int:
    """Renew the matched tracks, and start the others. Returns the new count of the tracks."""
    for row, sighting in enumerate(sightings):
        column = matches[row]
        if column == NONE:
            track, size = room[size], size + 1
            start_track(track, sighting)
        else:
            track = room[nearby[column]]
            renew_track(track, sighting)
        sighting.is_shown = judge(track, sighting.doubt)
        if sighting.is_shown and track.id == 0:
            track.id = next_id(last_id, room[:size]["id"])
        sighting.id, sighting.age, sighting.steady = track.id, track.age, track.steady
    return size


@inline
def _forget(tracks: np.ndarray, is_anchored: bool, sighted: int) -> int:
    """Close up the tracks that are still worth keeping, and count them."""
    size = len(tracks)
    for slot in range(size - 1, -1, -1):
        track = tracks[slot]
        if track.is_vacated and not track.is_taken:
            track.absent += 1 if track.slack < track.reach else _UNSURE_ABSENCE
        is_stale = not is_anchored and _is_stale(track)
        if not track.is_taken and (track.id == 0 or track.absent >= GONE_FRAMES or is_stale):
            tracks[slot], size = tracks[size - 1], size - 1
    while size > sighted + MAX_LOST:
        tracks[_least_seen(tracks[:size])], size = tracks[size - 1], size - 1
    return size


@inline
def _is_stale(track: np.record) -> bool:
    is_misplaced = track.slack > MEMORY_SLACK or track.is_adrift
    is_glimpse = track.missed > _MEMORY_PER_SIGHTING * track.seen
    return is_glimpse or (is_misplaced and track.missed >= MEMORY_FRAMES)


@inline
def _least_seen(tracks: np.ndarray) -> int:
    """The lost track that has been seen least for the time that it has been lost."""
    found, least = 0, np.inf
    for slot, track in enumerate(tracks):
        worth = track.seen * track.looks[FULLEST].area / max(track.missed, 1)
        if not track.is_taken and worth < least:
            found, least = slot, worth
    return found

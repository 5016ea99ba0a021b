"""Which of this frame's planes are planes seen before, lately or a moment ago.

A track is a plane as it was when last seen in full, so that an occluder does not shrink it.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline, stage
from rgbd_segmentation.geometry.motions import bring_plane_forward, bring_point_forward
from rgbd_segmentation.geometry.planes import (
    is_within,
)
from rgbd_segmentation.planar.assemble.assembler import MAX_PLANES
from rgbd_segmentation.planar.assemble.planes import PLANE
from rgbd_segmentation.tracking.ids import id_counter, match_by_overlap, next_id
from rgbd_segmentation.tracking.motion import CameraMotion

MEMORY_FRAMES = 90
YOUNG_FRAMES = 15  # a new plane starts as a sliver, too small to tell what it belongs to
MAX_TURN_DEGREES = 30.0  # of a plane that overlaps its old self
PLACE_DEGREES = 15.0  # of one that is recognised by its place alone
PLACE_GAP = 0.012  # of the depth, between it and its old plane
PLACE_RADII = 1.5  # between their middles
ADRIFT_LIKENESS = 0.6  # of their radii, after a scene cut
FADING = 0.996  # of a track's radius, each frame in which its plane is seen smaller
REMNANT = 0.35  # of that radius; so little of a plane says nothing against the full view
CURVATURE_MEMORY = 0.7  # weight of earlier measurements in the verdict on a curve
CURVATURE_MARGIN = 1.3  # by which that verdict must pass 1 to change
SAME_SHARE = (
    0.6  # of its pixels that a plane must share with its track, to keep its curvature_score
)
_UNMATCHED = -1


class PlaneIds:
    """`tracks` are the previous frame's planes, in their order, and then the lost ones."""

    def __init__(self, warm_start: bool) -> None:
        self._warm_start, self._last_id = warm_start, id_counter()
        self._table, self._old_table = np.zeros((2, 2 * MAX_PLANES), PLANE)
        self.tracks = self._table[:0]

    def identify(self, planes: np.ndarray, overlaps: np.ndarray, motion: CameraMotion) -> None:
        """Set each plane's `id` and `is_shown`."""
        self._table, self._old_table = self._old_table, self._table
        is_cut = motion.forward is None
        is_warm = self._warm_start and not is_cut
        size = update_tracks(
            planes, self.tracks, overlaps, motion.back, is_cut, is_warm, self._last_id, self._table
        )
        self.tracks = self._table[:size]


@stage
def recall_curvature(planes: np.ndarray, tracks: np.ndarray, overlaps: np.ndarray) -> None:
    """Give each plane that is much as it was its old curvature_score.

    Until the labels are revised a curve stays cut in the same way, so measuring adds nothing.
    """
    for new, plane in enumerate(planes):
        for old, track in enumerate(tracks):
            if overlaps[new][old] > SAME_SHARE * max(plane.pixels, track.pixels):
                plane.curvature_score, plane.is_recalled = track.curvature_score, True


@allocating_stage
def update_tracks(
    planes: np.ndarray,
    tracks: np.ndarray,
    overlaps: np.ndarray,
    back: np.ndarray,
    is_cut: bool,
    is_warm: bool,
    last_id: np.ndarray,
    next_tracks: np.ndarray,
) -> int:
    """Give each plane its track's id, and decide whether it is shown.

    `next_tracks` gets the planes' tracks, then those that no plane continues. Returns their count.
    """
    if is_warm:
        for new, plane in enumerate(planes):
            _steady_curvature(plane, tracks, overlaps[new])
    for track in tracks:
        bring_plane_forward(track, back)
        bring_point_forward(track, back)
        track.missed, track.is_continued = track.missed + 1, False
        track.is_adrift |= is_cut
    for new, plane in enumerate(planes):
        _score_tracks(plane, tracks, overlaps[new])
    matches = match_by_overlap(overlaps)
    for match in matches:
        if match != _UNMATCHED:
            tracks[match].is_continued = True
    for new, plane in enumerate(planes):
        match = _prefer_elder(plane, matches[new], tracks)
        next_tracks[new] = plane
        if match == _UNMATCHED:
            plane.is_shown = next_tracks[new].is_shown = plane.curvature_score < 1
            plane.id = next_tracks[new].id = next_id(last_id, tracks["id"])
        else:
            _continue(plane, tracks[match], is_warm, next_tracks[new])
    size = len(planes)
    for track in tracks:
        is_lost = track.is_shown and not track.is_continued
        if is_lost and track.missed < MEMORY_FRAMES and size < len(next_tracks):
            next_tracks[size] = track
            size += 1
    return size


@inline
def _steady_curvature(plane: np.record, tracks: np.ndarray, shared_pixels: np.ndarray) -> None:
    """Blend in the bends of what lay there before, since a curve is cut differently each frame."""
    pixels = bends = 0.0
    for old, track in enumerate(tracks):
        pixels, bends = (
            pixels + shared_pixels[old],
            bends + shared_pixels[old] * track.curvature_score,
        )
    if pixels > 0:
        share = min(2 * pixels / plane.pixels, 1)
        plane.curvature_score += CURVATURE_MEMORY * share * (bends / pixels - plane.curvature_score)


@inline
def _score_tracks(plane: np.record, tracks: np.ndarray, scores: np.ndarray) -> None:
    """Keep the counts of shared pixels. A track that shares none scores below 1, by its place."""
    is_sure = False
    for old, track in enumerate(tracks):
        if scores[old] > 0 and (track.is_adrift or not is_within(plane, track, MAX_TURN_DEGREES)):
            scores[old] = 0
        is_sure |= 2 * scores[old] > max(plane.pixels, track.pixels)
    if is_sure:
        return
    for old, track in enumerate(tracks):
        if scores[old] == 0:
            place = _in_place(plane, track)
            scores[old] = place and place * _likeness(plane, track)


@inline
def _in_place(plane: np.record, track: np.record) -> float:
    """1 in the middle of the track, falling to 0 beyond its edge or off its plane."""
    reach = PLACE_RADII * max(plane.radius, track.radius)
    apart = (plane.x - track.x) ** 2 + (plane.y - track.y) ** 2 + (plane.z - track.z) ** 2
    if not (apart < reach**2) & _is_coplanar(plane, track):
        return 0.0
    if track.is_adrift and _likeness(plane, track) < ADRIFT_LIKENESS:
        return 0.0
    return 1 - math.sqrt(apart) / reach


@inline
def _likeness(plane: np.record, other: np.record) -> float:
    return min(plane.radius, other.radius) / max(plane.radius, other.radius)


@inline
def _is_coplanar(plane: np.record, other: np.record) -> bool:
    """Judged at the smaller one's middle, since its normal is the less sure."""
    small, large = (plane, other) if plane.radius < other.radius else (other, plane)
    gap = large.a * small.x + large.b * small.y + large.c * small.z - 1
    is_near = gap**2 < (PLACE_GAP * small.z) ** 2 * (large.a**2 + large.b**2 + large.c**2)
    return is_near and is_within(plane, other, PLACE_DEGREES)


@inline
def _prefer_elder(plane: np.record, match: int, tracks: np.ndarray) -> int:
    """The track whose id the plane takes: its match, or the plane that it lately split from.

    As someone walks past a wall, the wall shrinks on one side of them and grows as a new plane on
    the other. The new one takes over the id when the old one ends.
    """
    if match != _UNMATCHED:
        track = tracks[match]
        plane.has_returned = track.missed > 1 or track.has_returned
        plane.age = 0 if track.missed > 1 else track.age + 1
        plane.elder = track.elder if 0 < plane.age < MEMORY_FRAMES else 0
    if plane.elder == 0 and plane.age < YOUNG_FRAMES:
        widest = plane.radius
        for old, track in enumerate(tracks):
            is_older = old != match and track.age >= plane.age
            if is_older and track.radius > widest and _in_place(plane, track) > 0:
                plane.elder, widest = track.id, track.radius
    if plane.elder == 0:
        return match
    for old, track in enumerate(tracks):
        if track.id == plane.elder and not track.is_continued and _is_coplanar(plane, track):
            plane.elder, plane.age, track.is_continued = 0, track.age + 1, True
            return old
    return match


@inline
def _continue(plane: np.record, track: np.record, is_warm: bool, next_track: np.record) -> None:
    limit = 1.0
    if is_warm:
        limit = CURVATURE_MARGIN if track.is_shown else 1 / CURVATURE_MARGIN
    plane.id, plane.is_shown = track.id, plane.curvature_score < limit
    next_track.id, next_track.is_shown, next_track.curvature_score = (
        plane.id,
        plane.is_shown,
        plane.curvature_score,
    )
    is_remnant = plane.radius < REMNANT * track.radius
    if is_remnant or (plane.radius < FADING * track.radius and _in_place(plane, track) > 0):
        next_track.a, next_track.b, next_track.c = track.a, track.b, track.c
        next_track.x, next_track.y, next_track.z = track.x, track.y, track.z
        next_track.radius = FADING * track.radius

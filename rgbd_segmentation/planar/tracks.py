"""Which of this frame's planes are planes seen before, lately or a moment ago."""

import math

import numpy as np

from rgbd_segmentation.jit import allocating_kernel, inline
from rgbd_segmentation.planar.motion import bring_plane_forward, bring_point_forward
from rgbd_segmentation.planar.surfaces import cosine, nearness
from rgbd_segmentation.regions.ids import match_by_overlap

MEMORY_FRAMES = 60
MAX_TURN_DEGREES = 30.0  # of a plane that overlaps its old self
LOST_TURN_DEGREES = 15.0  # of one that is recognised by its place alone
LOST_GAP = 0.02  # of the depth, between it and its old plane
BEND_MEMORY = 0.75  # weight of earlier frames in the verdict on a curve
BEND_MARGIN = 1.3  # by which that verdict must pass 1 to change


@allocating_kernel
def update_tracks(
    planes: np.ndarray,
    tracks: np.ndarray,
    overlaps: np.ndarray,
    back: np.ndarray,
    is_warm: bool,
    next_tracks: np.ndarray,
) -> tuple[int, bool]:
    """Give each plane its track's id, and decide whether it is shown.

    `next_tracks` gets the planes, then the tracks that none continues. Returns their count, and
    whether any plane is new, and so has id 0.
    """
    for old in range(len(tracks)):
        track = tracks[old]
        bring_plane_forward(track, back)
        bring_point_forward(track, back)
        track.missed += 1
        for new in range(len(planes)):
            overlaps[new, old] = _affinity(planes[new], track, overlaps[new, old])
    matches, has_new = match_by_overlap(overlaps), False
    for new in range(len(planes)):
        plane, limit = planes[new], 1.0
        if matches[new] >= 0:
            track = tracks[matches[new]]
            plane.id, track.missed = track.id, MEMORY_FRAMES
            if is_warm:
                plane.bend += BEND_MEMORY * (track.bend - plane.bend)
                limit = BEND_MARGIN if track.is_shown else 1 / BEND_MARGIN
        plane.is_shown = plane.bend < limit
        next_tracks[new] = plane
        has_new |= plane.id == 0
    size = len(planes)
    for track in tracks:
        if track.missed < MEMORY_FRAMES and size < len(next_tracks):
            next_tracks[size] = track
            size += 1
    return size, has_new


@inline
def _affinity(plane: np.record, track: np.record, shared_pixels: float) -> float:
    """Shared pixels, or else a score below 1 for lying where the track should be."""
    if shared_pixels > 0 and cosine(plane, track) > math.cos(math.radians(MAX_TURN_DEGREES)):
        return shared_pixels
    reach = max(plane.radius, track.radius)
    apart = (plane.x - track.x) ** 2 + (plane.y - track.y) ** 2 + (plane.z - track.z) ** 2
    if not apart < reach**2 or cosine(plane, track) < math.cos(math.radians(LOST_TURN_DEGREES)):
        return 0.0
    gap = abs(track.a * plane.x + track.b * plane.y + track.c * plane.z - 1) / nearness(track)
    similarity = (1 - math.sqrt(apart) / reach) * min(plane.radius, track.radius) / reach
    return similarity if gap < LOST_GAP * plane.z else 0.0

"""What a frame shows at the places where a track was: the same thing, something else, or nothing.

A sample that is hidden or out of view says nothing either way.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.motions import moved
from rgbd_segmentation.geometry.vectors import as_vector, length, minus
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.sensor.noise import Noise, level_deviation
from rgbd_segmentation.tracking.cell_lookup import OUTSIDE, cell_seeing
from rgbd_segmentation.tracking.sightings import SAMPLES, View, color_of
from rgbd_segmentation.tracking.tracks import FULLEST, LATEST, has_normal

_DEVIATIONS = 4.0  # of a cell's depth, within which a sample is on the surface that is seen
_WARP_SHARE = 0.01  # of the depth, on top: how far a sensor bends a surface across the image
# One sample's colour may differ this much on a printed thing, where it lands a cell off.
_SAMPLE_COLOR = 2.0
_DISTURBED, _VACATED = 0.3, 0.6  # shares of the samples that show anything
_MIN_VERDICTS = 4


class Verdicts(NamedTuple):
    """Counts of one look's samples."""

    present: int
    absent: int


@inline
def weigh_track(
    track: np.record, view: View, noise: Noise, from_map: np.ndarray, shared: np.ndarray
) -> None:
    """Fill `shared`, which is by look and sighting, with the area that they have in common."""
    present, absent = _weigh_look(track, LATEST, view, noise, from_map, shared[LATEST])
    if track.is_held:
        whole = _weigh_look(track, FULLEST, view, noise, from_map, shared[FULLEST])
        # A sliver says little, and an arm that had merged with a box may leave it undisturbed.
        if whole.present + whole.absent > _MIN_VERDICTS:
            present, absent = whole
    else:
        for row in range(shared.shape[1]):
            shared[FULLEST, row] = shared[LATEST, row]
    track.is_disturbed = absent > max(_DISTURBED * (present + absent), _MIN_VERDICTS)
    track.is_vacated = absent > max(_VACATED * (present + absent), _MIN_VERDICTS)


@inline
def _weigh_look(
    track: np.record, which: int, view: View, noise: Noise, from_map: np.ndarray, shared: np.ndarray
) -> Verdicts:
    look, present, absent = track.looks[which], 0, 0
    slack = track.slack if has_normal(look) else 0.0  # A drifted object is sought as a moved one.
    # In inverse depth, where it changes little over one region.
    z = max(look.distance, 1e-3)
    margin = _DEVIATIONS * level_deviation(noise, z) / z**2 + _WARP_SHARE / z
    for sample in range(SAMPLES):
        point = moved(from_map, as_vector(look.points[sample]))
        cell, w = cell_seeing(view.lookup, point), 1 / point[2]
        if cell == OUTSIDE or w < view.farthest[cell] - margin:
            continue
        has_depth, region = view.nearest[cell] > 0, view.regions[cell]
        if has_depth and w > view.nearest[cell] + margin:
            absent += w > view.nearest[cell] + margin + slack * w * w
        elif len(view.colors) and _is_recolored(view, cell, look.colors[sample]):
            absent += w > view.nearest[cell] - margin  # or else the colour is an occluder's
        else:
            present += has_depth or region != NONE
            if region != NONE:
                shared[region] += look.area / SAMPLES
    return Verdicts(present, absent)


@inline
def _is_recolored(view: View, cell: int, color: np.ndarray) -> bool:
    return length(minus(color_of(view, cell), as_vector(color))) > _SAMPLE_COLOR

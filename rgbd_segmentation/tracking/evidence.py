"""What a frame shows at the places where a track was: the same thing, something else, or nothing.

A sample that is hidden or out of view says nothing either way.
"""

from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import read, take
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.masks import FULL
from rgbd_segmentation.compiler.simd.tiles import Mask, Tile, count, first, pixel, where
from rgbd_segmentation.geometry.motions import moved
from rgbd_segmentation.geometry.vectors import as_vector, length, minus
from rgbd_segmentation.regions.disjoint_sets import NONE
from rgbd_segmentation.sensor.noise import Noise, level_deviation
from rgbd_segmentation.tracking.cell_lookup import OUTSIDE, cells_seeing
from rgbd_segmentation.tracking.sightings import SAMPLES, View, color_of
from rgbd_segmentation.tracking.tracks import FULLEST, LATEST, has_normal

_DEVIATIONS = 4.0  # of a cell's depth, within which a sample is on the surface that is seen
_WARP_SHARE = 0.01  # of the depth, on top: how far a sensor bends a surface across the image
# One sample's colour may differ this much on a printed thing, where it lands a cell off.
_SAMPLE_COLOR = 2.0
_DISTURBED, _VACATED = 0.3, 0.6  # shares of the samples that show anything
_MIN_VERDICTS = 4
_OF_LATEST = (1 << SAMPLES) - 1  # the mask of its samples


class _Verdicts(NamedTuple):
    """Masks of a track's samples."""

    present: Mask
    absent: Mask
    regions: Tile  # that the present ones lie in, or NONE


@inline
def weigh_track(
    track: np.record, view: View, noise: Noise, from_map: np.ndarray, shared: np.ndarray
) -> None:
    """Fill `shared`, which is by look and sighting, with the area that they have in common."""
    points = read(track.points[0], 0), read(track.points[1], 0), read(track.points[2], 0)
    points = moved(from_map, points)
    cells = cells_seeing(view.lookup, points)
    in_view = (cells != OUTSIDE) & (FULL if track.is_held else _OF_LATEST)
    if not in_view:
        return
    verdicts = _judge_samples(track, view, noise, cells, 1 / points[2], in_view)
    _share_areas(track, verdicts, shared)
    # A sliver says little, and an arm that had merged with a box may leave it undisturbed.
    judged = verdicts.present | verdicts.absent
    judged &= ~_OF_LATEST if count(judged & ~_OF_LATEST) > _MIN_VERDICTS else _OF_LATEST
    absent = count(verdicts.absent & judged)
    track.is_disturbed = absent > max(_DISTURBED * count(judged), _MIN_VERDICTS)
    track.is_vacated = absent > max(_VACATED * count(judged), _MIN_VERDICTS)


@inline
def _judge_samples(
    track: np.record, view: View, noise: Noise, cells: Tile, w: Tile, in_view: Mask
) -> _Verdicts:
    latest, fullest = track.looks[LATEST], track.looks[FULLEST]
    margin = where(_OF_LATEST, _margin(latest, noise), _margin(fullest, noise))
    slack = track.slack if has_normal(latest) else 0.0  # A drifted object is sought as a moved one.
    nearest, regions = take(view.nearest, cells), take(view.regions, cells)
    unhidden = in_view & (w >= take(view.farthest, cells) - margin)
    in_front = unhidden & (nearest > 0) & (w > nearest + margin)
    recolored = _recolored(track, view, cells, unhidden & ~in_front if len(view.colors) else 0)
    absent = in_front & (w > nearest + margin + slack * w * w)
    absent |= recolored & (w > nearest - margin)  # or else the colour is an occluder's
    present = unhidden & ~in_front & ~recolored & ((nearest > 0) | (regions != NONE))
    return _Verdicts(present, absent, regions)


@inline
def _margin(look: np.record, noise: Noise) -> float:
    """In inverse depth, where it changes little over one region."""
    z = max(look.distance, 1e-3)
    return _DEVIATIONS * level_deviation(noise, z) / z**2 + _WARP_SHARE / z


@inline
def _recolored(track: np.record, view: View, cells: Tile, samples: Mask) -> Mask:
    recolored = 0
    for sample in each(samples):
        color = color_of(view, int(pixel(cells, sample)))
        change = length(minus(color, as_vector(track.colors[:, sample])))
        recolored |= (change > _SAMPLE_COLOR) << sample
    return recolored


@inline
def _share_areas(track: np.record, verdicts: _Verdicts, shared: np.ndarray) -> None:
    samples = verdicts.present & (verdicts.regions != NONE)
    while samples:
        region = pixel(verdicts.regions, first(samples))
        same, row = samples & (verdicts.regions == region), int(region)
        latest = count(same & _OF_LATEST) * track.looks[LATEST].area / SAMPLES
        fullest = count(same & ~_OF_LATEST) * track.looks[FULLEST].area / SAMPLES
        shared[LATEST, row], shared[FULLEST, row] = latest, fullest if track.is_held else latest
        samples &= ~same

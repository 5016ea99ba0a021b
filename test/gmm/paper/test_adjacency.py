"""A boundary runs down the middle of the image, with the near side on its left."""

import numpy as np

from rgbd_segmentation.gmm.paper.adjacency import (
    MOST_LABELS,
    dilated,
    largest_labels,
    seed_labels,
    side_labels,
)
from rgbd_segmentation.regions.disjoint_sets import NONE

ROWS, COLUMNS = np.indices((60, 41))
DEPTH = np.float32(1 + (COLUMNS > 20))


def seeds_of(segments, rows=60):
    band = dilated((COLUMNS == 20) & (rows > ROWS))
    return seed_labels(segments.astype(np.int32), band, side_labels(band, DEPTH))


def test_the_boundary_is_dilated_by_three_pixels():
    assert (dilated(COLUMNS == 20) == (np.abs(COLUMNS - 20) <= 3)).all()


def test_pattern_1_segments_on_one_side_share_its_label():
    seeds = seeds_of(2 * (COLUMNS > 21) + (ROWS > 30))
    assert (seeds[:, :17] == seeds[0, 0]).all()
    assert (seeds[:, 24:] == seeds[0, 40]).all()
    assert {seeds[0, 0], seeds[0, 40]} == {0, 1}
    assert (seeds[:, 17:24] == NONE).all()


def test_pattern_2_a_segment_cut_in_two_seeds_only_its_larger_side():
    across = (np.abs(ROWS - 30) < 8) & (COLUMNS > 2) & (COLUMNS < 28)
    seeds = seeds_of(np.where(across, 2, COLUMNS > 20))
    assert seeds[30, 10] == seeds[0, 0] != NONE
    assert seeds[30, 26] == NONE != seeds[0, 40]


def test_pattern_3_a_segment_that_reaches_round_the_end_is_left_to_the_cut():
    seeds = seeds_of(np.where(ROWS < 20, COLUMNS > 20, 2), rows=40)
    assert (seeds[20:] == NONE).all()
    assert {seeds[0, 0], seeds[0, 40]} == {0, 1}


def test_a_segment_that_touches_no_boundary_is_left_to_the_cut():
    assert (seeds_of(np.where(COLUMNS < 5, 2, COLUMNS > 20))[:, :5] == NONE).all()
    assert (seeds_of(COLUMNS > 20, rows=0) == NONE).all()


def test_only_the_largest_labels_are_kept():
    sizes = np.arange(1, MOST_LABELS + 3)
    kept = largest_labels(np.repeat(np.arange(len(sizes)), sizes))
    assert np.bincount(kept + 1).tolist() == [3, *sizes[:1:-1]]

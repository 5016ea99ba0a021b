import numpy as np
import pytest

from rgbd_segmentation.evaluation.objects import object_scores


def bars(*spans):
    """Objects 20 rows tall, each over a span of columns."""
    labels = np.zeros((30, 100), np.uint16)
    for label, (left, right) in enumerate(spans, start=1):
        labels[5:25, left:right] = label
    return labels


def test_ids_do_not_matter():
    truth = bars((0, 20), (20, 40))
    assert set(object_scores(truth, truth * 300)) == {1}


def test_a_merged_pair_matches_only_the_larger():
    scores = object_scores(bars((0, 30), (30, 40)), bars((0, 40)))
    assert (scores.overlap_precision, scores.overlap_recall, scores.share_75) == (0.75, 0.75, 0.5)


def test_a_false_object_costs_precision_only():
    scores = object_scores(bars((0, 20)), bars((0, 20), (50, 70)))
    assert scores == pytest.approx((2 / 3, 2 / 3, 1, 0.5, 1, 0.5, 1))


def test_outlines_agree_within_three_pixels():
    truth = bars((10, 30))
    assert object_scores(truth, bars((13, 33))).boundary_f == 1
    # Of 76 outline pixels, the outer side's 20 are too far, and the inner side's middle 12.
    assert object_scores(truth, bars((14, 34))).boundary_f == pytest.approx(44 / 76)


def test_f_must_be_above_three_quarters():
    assert object_scores(bars((0, 20)), bars((5, 25))).share_75 == 0
    assert object_scores(bars((0, 20)), bars((4, 24))).share_75 == 1


def test_matching_is_best_overall_and_not_greedy():
    scores = object_scores(bars((0, 30), (30, 44)), bars((0, 12), (12, 44)))
    assert scores.overlap_recall == pytest.approx((12 + 14) / 44)


def test_empty_images():
    assert object_scores(bars(), bars())[:3] == (1, 1, 1)
    assert object_scores(bars((0, 9)), bars())[:3] == (0, 0, 0)
    assert object_scores(bars(), bars((0, 9)))[:3] == (0, 0, 0)


def test_objects_outside_the_labelled_area_are_ignored():
    assert object_scores(bars((0, 20)), bars((0, 20), (60, 80)), bars((0, 50))).overlap_f == 1

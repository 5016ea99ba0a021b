import itertools

import numpy as np
import pytest

from rgbd_segmentation.evaluation.partitions import partition_scores


@pytest.mark.parametrize(
    ("truth", "found", "scores"),
    [
        ([0, 0, 1, 1], [9, 9, 4, 4], (1, 0, 0)),
        ([0, 0, 1, 1], [5, 5, 5, 5], (1 / 3, 1, 0)),
        ([0, 0, 1, 1], [0, 1, 0, 1], (1 / 3, 2, 0.5)),
        ([0, 0, 0, 0], [0, 1, 2, 3], (0, 2, 0)),
        ([3], [4], (1, 0, 0)),
    ],
)
def test_known_scores(truth, found, scores):
    assert partition_scores(np.array(truth), np.array(found)) == pytest.approx(scores)


def test_scores_follow_their_definitions_pixel_by_pixel():
    a, b = np.random.default_rng(0).integers(4, size=(2, 40))
    agreeing = [(a[i] == a[j]) == (b[i] == b[j]) for i, j in itertools.combinations(range(40), 2)]
    errors = [
        np.mean([np.mean(y[x == x[i]] != y[i]) for i in range(40)]) for x, y in ((a, b), (b, a))
    ]

    def entropy(labels):
        return -np.mean([np.log2(np.mean(labels == label)) for label in labels])

    variation = 2 * entropy(4 * a + b) - entropy(a) - entropy(b)
    assert partition_scores(a, b) == pytest.approx((np.mean(agreeing), variation, min(errors)))


def test_a_mask_leaves_pixels_out():
    truth, found, counted = np.array([[1, 1, 2, 2], [1, 1, 2, 1], [1, 1, 1, 0]])
    assert partition_scores(truth, found, counted) == (1, 0, 0)

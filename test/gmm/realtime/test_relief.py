import numpy as np
import pytest

from rgbd_segmentation.gmm.realtime.relief import is_flush


@pytest.mark.parametrize("slant", [0, 0.008])
@pytest.mark.parametrize(("thickness", "expected"), [(0, True), (0.004, False), (-0.05, False)])
def test_a_print_is_flush_and_a_card_or_a_hollow_is_not(slant, thickness, expected):
    labels = np.zeros((50, 60), np.int32)
    labels[15:35, 15:45] = 1
    depth = 1 / (1 + slant * (np.indices(labels.shape)[0] - 25)) - thickness * labels
    depth += np.random.default_rng(0).normal(0, 0.001, labels.shape)
    assert is_flush(labels, np.float32(1 / depth), 2)[1] == expected


def test_what_is_not_seen_against_the_background_on_every_side_is_not_flush():
    labels = np.zeros((50, 60), np.int32)
    labels[15:35, 15:45], labels[15:35, 45:] = 1, 2
    assert not is_flush(labels, np.ones(labels.shape, np.float32), 3).any()

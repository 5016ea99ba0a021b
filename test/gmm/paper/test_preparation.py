import numpy as np
import pytest

from rgbd_segmentation.gmm.paper.colors import luv
from rgbd_segmentation.gmm.paper.preparation import cross_bilateral, filtered_depth, presegment


def test_the_cross_bilateral_filter_by_hand():
    depth, colors = np.ones((5, 5), np.float32), np.zeros((5, 5, 3), np.float32)
    depth[2, 3], colors[2, 3, 0] = 1.02, 10
    weights = np.exp(-((np.indices((5, 5)) - 2) ** 2).sum(axis=0) / (2 * 1.5**2))
    weights[2, 3] *= np.exp(-0.5)
    assert cross_bilateral(depth, colors)[2, 2] == pytest.approx(np.average(depth, weights=weights))


def test_a_hole_across_a_jump_is_filled_up_to_the_colour_edge():
    true = np.where(np.arange(30) < 17, 1, 2) * np.ones((9, 1), np.float32)
    measured = (true * (np.abs(np.arange(30) - 14) > 5)).astype(np.float32)
    colors = np.repeat(30 * true[..., None], 3, axis=2).astype(np.float32)
    assert filtered_depth(measured, colors) == pytest.approx(true)


def test_the_bandwidth_decides_which_colours_are_one_and_specks_vanish():
    rgb = np.full((80, 90, 3), 100, np.uint8)
    rgb[:, 30:60], rgb[:, 60:], rgb[40, 10] = 115, (220, 30, 30), 255
    assert (presegment(luv(rgb), 4) == np.arange(90) // 30).all()
    assert (presegment(luv(rgb), 40) == np.arange(90) // 60).all()

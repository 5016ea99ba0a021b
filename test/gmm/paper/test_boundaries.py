import numpy as np

from rgbd_segmentation.gmm.paper.boundaries import (
    THRESHOLD,
    color_probability,
    depth_probability,
    reliable_boundaries,
)


def test_a_depth_boundary_is_kept_whole_if_the_product_anchors_it_anywhere():
    color, depth = np.full((2, 50, 9), 0.1)
    depth[:, 1], color[7, 1] = 0.6, 0.7  # anchored at one pixel: 0.42
    depth[:, 4], color[:, 4] = 0.6, 0.5  # likely in each, but not in their product: 0.3
    color[:, 6] = 1.0  # print
    depth[:5, 8] = color[:5, 8] = 1.0  # too short
    assert (reliable_boundaries(color, depth) == (np.arange(9) == 1)).all()


def test_a_jump_is_a_thin_depth_boundary_and_a_slope_is_none():
    columns = np.arange(60) * np.ones((30, 1))
    depth = (1 + 0.002 * columns + 0.1 * (columns >= 40)).astype(np.float32)
    is_boundary = depth_probability(depth) > THRESHOLD
    assert is_boundary.any(axis=1).all()
    assert set(np.nonzero(is_boundary)[1]) <= {39, 40}


def test_a_change_of_colour_is_a_colour_boundary():
    colors = np.full((30, 60, 3), (70, 0, 0), np.float32)
    colors[:, 30:] = (40, 60, 20)
    probability = color_probability(colors)
    assert probability[:, 29:31].min() > 0.7
    assert probability[:, :20].max() < 0.1

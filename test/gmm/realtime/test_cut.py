import numpy as np
import pytest

from rgbd_segmentation.gmm.energy import whole
from rgbd_segmentation.gmm.realtime.band import find_band
from rgbd_segmentation.gmm.realtime.cut import border_costs, cut_band
from rgbd_segmentation.gmm.realtime.sampling import Samples, enlarge
from rgbd_segmentation.gmm.realtime.selection import Detection
from rgbd_segmentation.graphcut.solver import Solver

ROWS, COLUMNS = np.indices((80, 100))
DISC = np.hypot(ROWS - 40, COLUMNS - 50) < 25


def outline(inside, outside, samples):
    """Cut from seeds that lie a sample beside the disc, and are only as fine as cells."""
    seeds = np.where(np.roll(DISC, 1, axis=1)[::2, ::2], inside, outside).astype(np.uint16)
    objectness = np.where(seeds > 0, 1, -1).astype(np.float32)
    detection = Detection(seeds, objectness, np.zeros((3, 0)))
    return cut_band(Solver(), find_band(seeds, samples), detection, border_costs(samples, 1.0))


@pytest.mark.parametrize(("inside", "outside"), [(1, 0), (0, 1), (1, 2), (2, 1)])
def test_the_outline_moves_to_the_edge_in_colour_even_where_depth_has_a_hole(inside, outside):
    color = np.where(DISC[..., None], (200, 40, 40), (170, 150, 120))
    color = (color + np.random.default_rng(0).normal(0, 4, color.shape)).astype(np.uint8)
    labels = outline(inside, outside, Samples(np.float32(ROWS > 40), color, True))
    assert np.count_nonzero(labels != np.where(DISC, inside, outside)) <= 3


def test_without_colour_it_moves_to_the_jump_in_depth():
    samples = Samples(np.float32(1 - 0.1 * DISC), np.zeros((*DISC.shape, 3), np.uint8), False)
    assert np.count_nonzero(outline(1, 0, samples) != DISC) <= 3


def test_the_band_is_the_cells_that_touch_another_label():
    seeds = np.zeros((9, 9), np.uint16)
    seeds[2:7, 2:7] = 3
    band = find_band(
        seeds, Samples(np.ones((18, 18), np.float32), np.zeros((18, 18, 3), np.uint8), True)
    )
    expected = np.zeros((18, 18), bool)
    expected[2:16, 2:16], expected[6:12, 6:12] = True, False
    assert np.array_equal(band.sites >= 0, expected)
    assert (band.seeds + band.rivals == 3).all()
    assert np.array_equal(band.sites[tuple(band.places.T)], np.arange(expected.sum()))


def test_a_border_costs_less_as_colour_or_depth_changes_more():
    random = np.random.default_rng(0)
    color = random.integers(100, 130, (9, 37, 3), np.uint8)
    depth = (random.uniform(1, 1.03, (9, 37)) * (random.random((9, 37)) > 0.1)).astype(np.float32)
    costs = border_costs(Samples(color=color, depth=depth, has_color=True), 2.0)
    for cost, here, there in zip(
        costs, (np.s_[:, :-1], np.s_[:-1]), (np.s_[:, 1:], np.s_[1:]), strict=True
    ):
        nearer = np.minimum(depth[here], depth[there])
        jump = (depth[here] - depth[there]) / (0.02 * np.where(nearer > 0, nearer, np.inf))
        contrast = np.square((color[here] - color[there].astype(float)) / 18).sum(axis=2) + jump**2
        expected = np.vectorize(whole)(2.0 * (0.5 + 5 / (1 + contrast)))
        np.testing.assert_allclose(cost[here], expected, atol=1)


@pytest.mark.parametrize(("factor", "margin"), [(1, 0), (2, 0), (2, 1), (5, 4)])
def test_enlarged_labels_are_repeated_and_fill_the_margin(factor, margin):
    labels = np.random.default_rng(0).integers(0, 3, (7, 41), np.uint16)
    expected = np.pad(labels.repeat(factor, 0).repeat(factor, 1), (0, margin), "edge")
    large = np.zeros_like(expected)
    enlarge(labels, factor, large)
    np.testing.assert_array_equal(large, expected)

import numpy as np
import pytest

from rgbd_segmentation.gmm.mixtures import samples_of
from rgbd_segmentation.gmm.paper.cut import cut_pixels, edge_weights
from rgbd_segmentation.gmm.paper.preparation import neighbor_pairs
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.regions.disjoint_sets import NONE


def test_equation_5_by_hand():
    # Of ten edges, one has all the change in colour, and two share that in depth 1 to 4.
    samples = np.zeros((11, 4), np.float32)
    samples[2:, :2], samples[2:, 3], samples[7:, 3] = (3, 4), 10, 50
    expected = np.ones(10)
    expected[1], expected[6] = 1 / max(0.5 * 10, 2), 1 / 8
    assert edge_weights(samples, neighbor_pairs((1, 11))) == pytest.approx(expected)


@pytest.mark.parametrize(("lightness", "metres"), [(40, 0), (0, 0.2)])
@pytest.mark.parametrize("hint", [NONE, 0, 1])
def test_unseeded_pixels_follow_colour_or_depth_from_any_start(lightness, metres, hint):
    truth = (np.indices((20, 30))[1] >= 11).astype(np.int32)
    colors = np.random.default_rng(0).normal(30, 3, (truth.size, 3)) + lightness * truth.reshape(
        -1, 1
    )
    seeds = truth.copy()
    seeds[:, 4:-4] = NONE
    samples = samples_of(colors, 1 + metres * truth.ravel())
    assert (cut_pixels(Solver(), samples, seeds, np.full_like(seeds, hint), 1.0) == truth).all()

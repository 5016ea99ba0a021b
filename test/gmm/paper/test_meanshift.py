import numpy as np
import pytest

from rgbd_segmentation.gmm.paper.meanshift import Window, mean_shift, mode_segments


def slow_mean_shift(colors, bandwidth, window):
    sigmas = np.array([window.reach + window.stride] * 2 + [bandwidth] * 3) / 2
    places = np.dstack([*np.indices(colors.shape[:2]), colors])
    modes = np.empty_like(colors)
    for start in np.ndindex(colors.shape[:2]):
        offsets = places[..., :2] - start
        is_near = (
            (np.abs(offsets) <= window.reach) & ((offsets + window.reach) % window.stride == 0)
        ).all(axis=2)
        place, near = places[start], places[is_near]
        for _ in range(window.iterations):
            weights = np.exp(-0.5 * (((near - place) / sigmas) ** 2).sum(axis=1))
            place = weights @ near / weights.sum()
        modes[start] = place[2:]
    return modes


@pytest.mark.parametrize("window", [Window(1, 1, 2), Window(4, 2, 5)])
@pytest.mark.parametrize("shape", [(1, 1), (2, 9), (11, 19)])
def test_it_matches_a_plain_gaussian_mean_shift(shape, window):
    colors = np.random.default_rng(0).normal(50, 3, (*shape, 3)).astype(np.float32)
    errors = np.abs(mean_shift(colors, 20, window) - slow_mean_shift(colors, 20, window))
    assert errors.mean() < 0.1  # The kernel is a polynomial that is near a Gaussian.
    assert errors.max() < 1


def test_noise_is_flattened_and_an_edge_stays_sharp():
    clean = np.zeros((20, 20, 3), np.float32)
    clean[:, 10:] = 40
    noisy = clean + np.random.default_rng(0).normal(0, 2, clean.shape).astype(np.float32)
    modes = mean_shift(noisy, 16, Window(4, 1, 5))
    assert np.abs(modes - clean).max() < 1.5
    segments, count = mode_segments(modes, 2)
    assert count == 2
    assert (segments == (clean[..., 0] > 0)).all()


def test_segments_do_not_wrap_round():
    modes = np.zeros((2, 3, 3), np.float32)
    modes[:, 1] = 5
    segments, count = mode_segments(modes, 1)
    assert (segments.tolist(), count) == ([[0, 1, 2], [0, 1, 2]], 3)

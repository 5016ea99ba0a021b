import cv2
import numpy as np
import pytest

from rgbd_segmentation.gmm.paper.colors import (
    NARROWEST,
    WIDEST,
    adaptive_bandwidth,
    histogram_peaks,
    luv,
    peak_spacing,
)


def image_of(*colors_and_counts):
    return np.concatenate(
        [np.full((1, count, 3), color, np.float32) for color, count in colors_and_counts], axis=1
    )


@pytest.mark.parametrize(
    ("rgb", "expected"),
    [
        ((255, 255, 255), (100, 0, 0)),
        ((255, 0, 0), (53.2, 175.0, 37.8)),
        ((0, 0, 255), (32.3, -9.4, -130.3)),
    ],
)
def test_luv_is_in_the_units_of_equation_1(rgb, expected):
    assert luv(np.uint8(rgb)) == pytest.approx(expected, abs=0.3)


def test_luv_agrees_with_opencv():
    rgb = np.random.default_rng(0).integers(256, size=(50, 50, 3), dtype=np.uint8)
    rgb[0, :2] = [[0], [255]]
    expected = cv2.cvtColor(rgb / np.float32(255), cv2.COLOR_RGB2Luv)
    assert np.abs(luv(rgb) - expected).max() < 0.5


def test_peaks_are_bins_above_their_neighbours_and_the_threshold():
    colors = image_of(
        ((3, 0, 0), 3000), ((9, 20, 0), 1000), ((80, 50, 50), 5998), ((50, -80, 0), 2)
    )
    peaks = histogram_peaks(colors)
    assert peaks[:, 3] == pytest.approx([0.5998, 0.3])
    half_a_bin = np.array([100, 354, 262]) / 32
    assert (np.abs(peaks[:, :3] - [(80, 50, 50), (3, 0, 0)]) <= half_a_bin).all()


def test_equation_2_by_hand():
    peaks = np.array([[0, 0, 0, 0.6], [30, 40, 0, 0.2], [60, 80, 0, 0.001]])
    between_top = (0.8 * 50 + 0.601 * 100 + 0.201 * 50) / (3 * 0.801)
    # Three peaks pass the lowest threshold, and two each of the others.
    among_effective = (3 / 7 * 100 / 3 + 2 / 7 * 25 + 2 / 7 * 25) / 3
    weight = 0.801 / 7
    assert peak_spacing(peaks) == pytest.approx(
        weight * between_top + (1 - weight) * among_effective
    )


def test_only_the_eight_largest_peaks_count_as_top():
    peaks = np.zeros((9, 4))
    peaks[:, 3], peaks[8, 0] = 0.1, 90
    weight, among_effective = 0.8 / 27, (8 * 10 + 80) / 9 / 3
    assert peak_spacing(peaks) == pytest.approx((1 - weight) * among_effective)


def test_the_bandwidth_follows_the_spread_of_colours_within_limits():
    plain, muted, gaudy = (
        adaptive_bandwidth(image_of(((50, -gap, -gap), 50), ((50, gap, gap), 50)))
        for gap in (0, 40, 110)
    )
    assert NARROWEST == plain < muted < gaudy == WIDEST

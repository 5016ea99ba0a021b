import numpy as np
import pytest

from rgbd_segmentation.gmm.mixtures import (
    BASE,
    DEPTH,
    MEAN,
    SHARPNESS,
    Offers,
    data_costs,
    fit,
    samples_of,
    unfitted,
)


def fitted(colors, metres, labels=None, count=1):
    mixtures = unfitted(count)
    labels = np.zeros(len(metres), np.int32) if labels is None else np.int32(labels)
    fit(mixtures, samples_of(colors, np.asarray(metres)), labels, 4)
    return mixtures


def cost(mixtures, color, metres, label=0):
    samples = samples_of(np.float32([color]), np.float32([metres]))
    return data_costs(mixtures, samples, Offers(np.int32([0]), np.int32([label])))[0]


def test_colour_and_depth_each_find_their_own_two_components():
    random = np.random.default_rng(0)
    colors = np.where(random.random((2000, 1)) < 0.3, (30, 50, 0), (70, -20, 10)) + random.normal(
        0, 2, (2000, 3)
    )
    metres = random.choice([0.8, 1.0], 2000) + random.normal(0, 0.01, 2000)
    mixture = fitted(colors, metres)[0]
    by_lightness = mixture[np.argsort(mixture[:, 0, MEAN]), :DEPTH, MEAN]
    assert by_lightness == pytest.approx(np.array([(30, 50, 0), (70, -20, 10)]), abs=0.3)
    assert sorted(mixture[:, DEPTH, MEAN]) == pytest.approx([800, 1000], abs=1.5)
    assert 0.5 / mixture[:, DEPTH, SHARPNESS] == pytest.approx(100 + 16, rel=0.15)


def test_equations_4_6_and_7_by_hand():
    # Samples that are all alike leave two halves, each with the least variances: 9, 4, 4 and 16.
    mixtures = fitted(np.full((10, 3), 50), np.ones(10))
    color_peak = 0.5 / np.sqrt((2 * np.pi) ** 3 * 9 * 4 * 4)
    depth_peak = 0.5 / np.sqrt(2 * np.pi * 16)
    assert cost(mixtures, (62, 50, 50), 1.0) == pytest.approx(
        0.5 * (-np.log(color_peak) + 12**2 / 18)
    )
    assert cost(mixtures, (62, 50, 50), 1.02) == pytest.approx(
        -np.log(depth_peak) + 20**2 / 32, rel=1e-4
    )


def test_unlabelled_samples_are_left_out_and_unmeasured_ones_give_only_their_colour():
    mixtures = fitted(np.float32([[10] * 3, [90] * 3, [30] * 3]), [1, 2, 0], [0, -1, 0], count=2)
    assert sorted(mixtures[0, :, 0, MEAN]) == [10, 30]
    assert (mixtures[0, :, DEPTH, MEAN] == 1000).all()
    assert (mixtures[1, ..., BASE] > 1000).all()

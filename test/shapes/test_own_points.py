import numpy as np
import pytest

from rgbd_segmentation.geometry.ranks import project, ranked
from rgbd_segmentation.scene.samples import EDGE, Samples
from rgbd_segmentation.scene.supports import Support, contact_tolerance
from rgbd_segmentation.shapes.own_points import bounding_points, own_points

SEEDS = pytest.mark.parametrize("seed", range(8))
TABLE = Support(1, np.array([0.0, 0.0, -1.0]), 1.0, False)


def samples_of(points, edge_count=0):
    return Samples(points, np.zeros(edge_count, EDGE), points.mean(axis=0), 1.0, 0.002, 0.002)


def blob(random, count=300):
    return random.uniform((-0.03, -0.03, 0.9), (0.03, 0.03, 0.96), (count, 3))


@SEEDS
def test_ranks_are_those_of_sorting(seed):
    points = blob(np.random.default_rng(seed), 1 + 20 * seed)
    direction, lengths = (0.6, 0.0, 0.8), np.empty(len(points), np.float32)
    span = project(points, direction, lengths)
    found = [ranked(lengths, span, rank) for rank in range(len(points))]
    np.testing.assert_allclose(found, np.sort(points @ direction), atol=2e-6)


@SEEDS
def test_a_few_points_beyond_a_gap_are_strays_and_many_are_not(seed):
    random = np.random.default_rng(seed)
    body, way = blob(random), np.eye(3)[seed % 3] * (-1) ** seed
    shift = way * (0.06 + 1.1 * contact_tolerance(samples_of(body)))
    for count, are_strays in ((20, True), (60, False)):
        points = np.concatenate([body, blob(random, count) + shift])
        kept = own_points(points, samples_of(body), None)
        np.testing.assert_array_equal(kept, body if are_strays else points)


def test_points_on_the_support_are_strays_unless_the_object_is_flat():
    body = np.add(blob(np.random.default_rng(0)), (0, 0, 0.035))
    card = body * (1, 1, 0) + (0, 0, 0.999)
    spilt = np.concatenate([body, card[:60]])
    np.testing.assert_array_equal(own_points(spilt, samples_of(spilt), TABLE), body)
    np.testing.assert_array_equal(own_points(card, samples_of(card), TABLE), card)


@SEEDS
def test_an_edge_without_depth_takes_the_second_least_of_the_five_points_beside_it(seed):
    random = np.random.default_rng(seed)
    samples = samples_of(blob(random), edge_count=5 + 9 * seed)
    points, rays = samples.points, samples.edges["ray"]
    rays[:] = random.uniform((-0.03, -0.03, 1), (0.03, 0.03, 1), rays.shape)
    distances = np.linalg.norm(rays[:, None] - points / points[:, 2:], axis=2)
    depths = np.sort(points[distances.argsort(axis=1)[:, :5], 2], axis=1)[:, 1]
    rim = bounding_points(samples, None)[len(points) :]
    np.testing.assert_allclose(rim, rays * depths[:, None], atol=1e-6)

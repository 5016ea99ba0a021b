import numpy as np
import pytest

from rgbd_segmentation.graphcut.problem import energy
from rgbd_segmentation.planar.paper.normals import LabelGrid
from rgbd_segmentation.planar.paper.sites import UNITS_PER_DEGREE, Problem, Sites

GRID = LabelGrid()


def facing(shape, smoothness=45):
    normals = np.zeros((3, *shape), np.float32)
    normals[2] = -1
    return Problem(normals, np.ones(shape, bool), GRID, smoothness)


@pytest.mark.parametrize(("label", "degrees"), [(224, 0), (192, 11.25), (96, 45), (7, 78.75)])
def test_the_data_cost_is_the_angle_in_degrees(label, degrees):
    assert facing((1, 1)).energy(np.array([[label]], np.int32)) == degrees


def test_each_unlike_pair_of_4_neighbours_costs_lambda_whatever_the_labels():
    for label, degrees in ((192, 11.25), (7, 78.75)):
        labels = np.full((3, 3), GRID.pole, np.int32)
        labels[1, 1] = label
        assert facing((3, 3), smoothness=30).energy(labels) == degrees + 4 * 30


def test_a_jump_edge_pixel_has_no_edges():
    problem = facing((1, 3))
    problem.is_linked[0, 1] = False
    assert problem.energy(np.array([[224, 0, 192]], np.int32)) == 11.25


@pytest.mark.parametrize("side", [1, 3, 32])
def test_groups_have_the_energy_of_their_pixels(side):
    random = np.random.default_rng(0)
    normals = random.normal(size=(3, 25, 40)).astype(np.float32)
    normals /= np.linalg.norm(normals, axis=0)
    linked = random.random((25, 40)) < 0.9
    labels = random.choice([3, 100, 224], (25, 40), p=(0.7, 0.2, 0.1)).astype(np.int32)

    angles = np.degrees(np.arccos(np.einsum("yxk,kyx->yx", GRID.normals[labels], normals)))
    borders = sum(
        np.sum((a[1:] != a[:-1]) & m[1:] & m[:-1])
        for a, m in ((labels, linked), (labels.T, linked.T))
    )
    sites = Sites(Problem(normals, linked, GRID, 45), labels, side)
    total = energy(sites.graph, sites.labelling, sites.label_costs) / UNITS_PER_DEGREE
    assert total == pytest.approx(angles[linked].sum() + 45 * borders, abs=1)
    painted = np.zeros_like(labels)
    sites.paint(painted)
    assert np.array_equal(painted, labels * linked)

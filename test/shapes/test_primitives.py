import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation.shapes.boxes import Box
from rgbd_segmentation.shapes.names import BOX, CYLINDER, SPHERE
from rgbd_segmentation.shapes.primitives import Evidence, fit_primitive, reach

SIZES = {BOX: (0.2, 0.12, 0.08), CYLINDER: (0.1, 0.1, 0.16), SPHERE: (0.1, 0.1, 0.1)}
SHAPES = pytest.mark.parametrize("shape", SIZES)


def surface(shape, box):
    """Points all over a primitive, and their normals."""
    directions = np.random.default_rng(0).normal(size=(20000, 3))
    norms = {
        BOX: abs(directions).max(axis=1),
        CYLINDER: np.maximum(np.hypot(*directions[:, :2].T), abs(directions[:, 2])),
        SPHERE: np.linalg.norm(directions, axis=1),
    }
    unit = directions / norms[shape][:, None]
    normals = unit * (np.isclose(abs(unit), 1) if shape == BOX else 1)
    if shape == CYLINDER:
        normals *= np.where(np.isclose(abs(unit[:, 2:]), 1), (0, 0, 1), (1, 1, 0))
    return unit * box.size / 2 @ box.rotation.T + box.center, normals @ box.rotation.T


def turned_box(shape, turn):
    return Box(
        np.array([0.1, -0.05, 0.8]), cv2.Rodrigues(np.array(turn))[0], np.array(SIZES[shape])
    )


@SHAPES
@given(st.tuples(*[st.floats(-2, 2)] * 3))
def test_reach_is_that_of_the_farthest_point(shape, turn):
    box, direction = turned_box(shape, turn), np.array([0.6, 0.0, 0.8])
    farthest = ((surface(shape, box)[0] - box.center) @ direction).max()
    assert reach(shape, box, direction) == pytest.approx(farthest, abs=0.004)


@SHAPES
def test_a_poor_start_comes_to_the_primitive_whose_front_and_silhouette_are_given(shape):
    box = turned_box(shape, (0.9, 0.5, 0.3))
    points, normals = surface(shape, box)
    rays = points / points[:, 2:]
    hull = cv2.convexHull(rays[:, :2].astype(np.float32), returnPoints=False).ravel()
    front = points[(points * normals).sum(axis=1) < 0][:300]
    evidence = Evidence(front, rays[hull], len(hull), 0.001, 0.002, 0.001)
    start = Box(box.center + 0.01, turned_box(shape, (1.0, 0.4, 0.4)).rotation, box.size * 1.2)

    found = fit_primitive(shape, start, evidence, 12)

    np.testing.assert_allclose(found.box.center, box.center, atol=0.001)
    np.testing.assert_allclose(found.box.size, box.size, atol=0.002)
    assert found.misfit < 0.02
    assert found.length_errors().max() < 0.005

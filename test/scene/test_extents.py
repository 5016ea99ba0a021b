import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation import Camera, Parameters
from rgbd_segmentation.scene.extents import AROUND, find_extents
from rgbd_segmentation.sensor.frame import Frame
from test.truth import true_objects

CAMERA = Camera(width=48, height=36, fx=50, fy=50, cx=20, cy=15)


@given(st.integers(0, 10**6))
def test_extents_equal_numpys(seed):
    random, labels = np.random.default_rng(seed), np.zeros(CAMERA.shape, np.uint16)
    for label in (900, 3, 65535):
        top, left, height, width = random.integers(1, 30, 4)
        labels[top - 1 : top + height, left - 1 : left + width] = label
    frame = Frame(CAMERA, Parameters(), 1 + labels / 10**4, None)
    objects = true_objects(labels)
    for label, extent in zip(objects.ids, find_extents(frame, objects), strict=True):
        rows, columns = np.nonzero(labels == label)
        along = CAMERA.rays[rows, columns] @ AROUND
        box = extent[["top", "bottom", "left", "right"]].item()
        assert box == (rows.min(), rows.max(), columns.min(), columns.max())
        np.testing.assert_allclose(extent["reach"], along.max(0), atol=1e-6)
        np.testing.assert_allclose(
            extent["depth"], (1 + label / 10**4) * bool(extent["count"]), 1e-6
        )

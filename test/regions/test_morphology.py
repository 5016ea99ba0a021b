import cv2
import numpy as np
import pytest

from rgbd_segmentation.regions.morphology import dilate, erode


@pytest.mark.parametrize(("ours", "opencvs"), [(dilate, cv2.dilate), (erode, cv2.erode)])
@pytest.mark.parametrize("shape", [(3, 3), (5, 40), (62, 82)])
def test_the_inside_matches_opencv(ours, opencvs, shape):
    values = np.random.default_rng(0).random(shape, np.float32)
    found = np.zeros_like(values)
    ours(values.ravel(), shape[1], found.ravel())
    assert np.array_equal(found[1:-1, 1:-1], opencvs(values, np.ones((3, 3)))[1:-1, 1:-1])

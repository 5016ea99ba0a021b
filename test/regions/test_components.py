import cv2
import numpy as np
import pytest

from rgbd_segmentation.regions.components import connected_regions


def test_regions_are_4_connected_and_numbered_in_reading_order():
    regions, count = connected_regions(np.array([[5, 0, 5, 7], [5, 5, 5, 0], [7, 7, 0, 5]]))
    assert (regions.tolist(), count) == ([[1, 0, 1, 2], [1, 1, 1, 0], [3, 3, 0, 4]], 4)


@pytest.mark.parametrize("shape", [(1, 1), (1, 30), (30, 1), (40, 50)])
def test_agrees_with_opencv_on_each_label(shape):
    labels = np.random.default_rng(0).choice(3, shape, p=(0.1, 0.55, 0.35))
    regions, count = connected_regions(labels)
    first, second = (
        cv2.connectedComponents((labels == label).astype(np.uint8), connectivity=4)[1]
        for label in (1, 2)
    )
    assert count == first.max() + second.max() == regions.max()
    assert len({*zip(regions[labels > 0], (first - second)[labels > 0], strict=True)}) == count

"""What the planar tests measure."""

import cv2
import numpy as np

from rgbd_segmentation import Segmenter
from rgbd_segmentation.simulation.simulator import KINECT


def segment(depth, camera=KINECT, **parameters):
    return Segmenter(camera, **parameters).process(depth)


def best_match(result, is_true):
    """The plane that covers most of a true region, and their intersection over union."""
    counts = np.bincount(result.plane_labels[is_true], minlength=2)
    plane = next(plane for plane in result.planes if plane.id == counts[1:].argmax() + 1)
    is_found = result.plane_labels == plane.id
    return plane, (is_found & is_true).sum() / (is_found | is_true).sum()


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(np.dot(a, b), -1, 1)))


def assert_well_formed(result, has_depth, min_pixels):
    labels = result.plane_labels
    assert (labels.dtype, labels.shape) == (np.uint16, has_depth.shape)
    assert not labels[~has_depth].any()
    assert sorted(plane.id for plane in result.planes) == np.unique(labels[labels > 0]).tolist()
    for plane in result.planes:
        bridged = np.uint8(result._planes.labels == plane.id)  # across a grid of gaps, if any
        assert plane.pixel_count == (labels == plane.id).sum()
        assert bridged.sum() >= min_pixels
        assert cv2.connectedComponents(bridged, connectivity=4)[0] == 2
        assert abs(np.linalg.norm(plane.normal) - 1) < 1e-6
        assert plane.offset > 0

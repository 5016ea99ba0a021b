"""Guards the scores in docs/planes.md."""

import numpy as np
import pytest

from benchmarks.planes import (
    crowd_scores,
    false_floor_planes,
    id_scores,
    plane_counts,
    right_angle_errors,
)
from rgbd_segmentation import Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder


def test_abw(data):
    counts = plane_counts(data / "abw_a", data / "abw_b", min_plane_pixels=100)
    assert counts.correct >= 216
    assert counts.found <= 242


@pytest.mark.parametrize(("zoom", "least"), [(1, 93), (1.3, 91), (2, 91)])
def test_nyu(data, zoom, least):
    assert plane_counts(data / "nyu", zoom=zoom).correct >= least


def test_a_table_is_one_plane(data):
    assert plane_counts(data / "mosd_test").correct >= 30


def test_depth_that_was_projected_into_the_colour_image_is_labelled(data):
    folder = FrameFolder(data / "shelf")
    for frame in folder:
        labels = Segmenter(folder.camera).process(frame.depth).plane_labels
        assert (labels[frame.depth > 0] > 0).mean() > 0.55


def test_ids_hold_on_a_hand_held_camera(data):
    ids = id_scores(data / "tum_xyz")
    assert ids.persistence >= 0.955
    assert ids.persistence_30 >= 0.84
    assert ids.labelled >= 0.92


def test_people_are_no_planes_and_leave_the_ids_behind_them(data):
    crowd = crowd_scores(data / "people")
    assert crowd.on_people < 0.05
    assert crowd.kept > 0.76
    assert crowd.labelled > 0.76


def test_a_far_stereo_floor_has_few_false_planes(data):
    everywhere, far = false_floor_planes(data / "lab_floor", 0.63)
    assert everywhere < 1.7
    assert far < 0.4


def test_a_cabinet_has_right_angles(data):
    errors = right_angle_errors(data / "tum_cabinet")
    assert len(errors) > 165
    assert np.median(errors) < 0.3


def test_with_poses_each_side_of_a_cabinet_has_one_id(data):
    folder, sides = FrameFolder(data / "tum_cabinet"), {}
    segmenter = Segmenter(folder.camera)
    for frame in folder:
        for plane in segmenter.process(frame.depth, pose=frame.pose).planes:
            if plane.pixel_count > 3000 and plane.centroid[2] < 2.2:
                normal = np.rint(frame.pose[:3, :3] @ plane.normal * 0.7).astype(int)
                is_low = frame.pose[2, :3] @ plane.centroid + frame.pose[2, 3] < 0.1
                sides.setdefault((*normal, is_low and normal[2] > 0), set()).add(plane.id)
    assert [len(ids) for ids in sides.values()] == [1] * 6

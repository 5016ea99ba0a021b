"""Guards the scores in docs/planes.md."""

import numpy as np

from benchmarks.planes import id_scores, plane_counts, right_angle_errors


def test_abw(data):
    counts = plane_counts(data / "abw_a", data / "abw_b", min_plane_pixels=100)
    assert counts.correct >= 215
    assert counts.found <= 275


def test_nyu(data):
    assert plane_counts(data / "nyu").correct >= 90


def test_a_table_is_one_plane(data):
    assert plane_counts(data / "mosd_test").correct >= 30


def test_ids_hold_on_a_hand_held_camera(data):
    ids = id_scores(data / "tum_xyz")
    assert ids.persistence >= 0.95
    assert ids.labelled >= 0.7


def test_a_cabinet_has_right_angles(data):
    errors = right_angle_errors(data / "tum_cabinet")
    assert len(errors) > 150
    assert np.median(errors) < 2

import cv2
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from rgbd_segmentation.rotations import pose_matrix, quaternion, rotation_matrix


@given(st.tuples(*[st.floats(-4, 4)] * 3))
@example((np.pi, 0, 0))
@example((0, np.pi / 2**0.5, -np.pi / 2**0.5))
def test_a_matrix_survives_the_round_trip(turn):
    rotation = cv2.Rodrigues(np.array(turn, float))[0]
    np.testing.assert_allclose(rotation_matrix(quaternion(rotation)), rotation, atol=1e-9)


def test_a_quarter_turn_about_z_takes_x_to_y():
    np.testing.assert_allclose(
        pose_matrix([0, 0, 5], [0, 0, 1, 1]) @ [1, 0, 0, 1], [0, 1, 5, 1], atol=1e-12
    )


def test_a_zero_quaternion_is_refused():
    with pytest.raises(ValueError, match="is not a pose"):
        pose_matrix([0, 0, 0], [0, 0, 0, 0])

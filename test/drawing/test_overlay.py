import numpy as np
import pytest

from rgbd_segmentation.drawing.colors import colors_for
from rgbd_segmentation.drawing.overlay import depth_picture, overlay


def test_regions_are_tinted_and_edged_and_objects_cover_planes():
    picture = np.full((6, 9, 3), 40, np.uint8)
    planes, objects = np.zeros((2, 6, 9), np.uint16)
    planes[:, 2:], objects[2:, 6:] = 65535, 7
    colors = colors_for(planes, objects)

    drawn = overlay(picture, planes, objects)

    assert (picture == 40).all()
    assert (drawn[:, :2] == 40).all()
    for (row, column), color in (
        ((3, 2), colors.plane_palette[65535]),
        ((3, 6), colors.object_palette[7]),
    ):
        np.testing.assert_array_equal(drawn[row, column], color)
        np.testing.assert_allclose(drawn[row, column + 1], 40 * 0.375 + color * 0.625, atol=1)


def test_every_pixel_equals_numpys():
    random = np.random.default_rng(0)
    picture = random.integers(0, 256, (12, 120, 3), np.uint8)
    planes, objects = random.integers(0, 3, (2, 6, 3), np.uint16).repeat(2, 1).repeat(40, 2)
    expected, colors = picture, colors_for(planes, objects)
    for labels, palette in ((planes, colors.plane_palette), (objects, colors.object_palette)):
        padded = np.pad(labels, (1, 0), "edge")
        is_inside = (labels == padded[:-1, 1:]) & (labels == padded[1:, :-1])
        tint = np.where(is_inside, 0.625, 1)[..., None]
        mixed = np.floor(picture * (1 - tint) + palette[labels] * tint)
        expected = np.where(labels[..., None] > 0, mixed, expected)
    np.testing.assert_array_equal(overlay(picture, planes, objects), expected)


def test_labels_of_another_size_are_refused():
    labels = np.zeros((4, 4), np.uint16)
    with pytest.raises(ValueError, match=r"\(4, 4\).*\(5, 4\)"):
        overlay(np.zeros((5, 4, 3), np.uint8), labels, labels)


def test_depth_is_brighter_near_and_black_where_missing():
    missing, near, far = depth_picture(np.array([[0, 0.5, 8]], np.float32))[0, :, 0]
    assert missing == 0 < far < near

import numpy as np

from rgbd_segmentation.regions.thin import erode_thin_regions, is_thin


def columns(*widths):
    return np.tile(np.repeat(np.arange(1, len(widths) + 1), widths), (40, 1))


def test_thin_means_an_area_under_twice_the_perimeter():
    regions = np.zeros((20, 40), int)
    regions[1:7, 1:7] = 1  # 36 pixels, 20 on the outline
    regions[1:8, 10:17] = 2  # 49 and 24
    regions[1:7, 20:28] = 3  # 48 and 24
    regions[15:18] = 4  # 120 and 82
    assert is_thin(regions).tolist() == [False, True, False, False, True]


def test_a_thin_region_is_eaten_from_both_sides():
    regions = columns(10, 2, 2, 10)
    merged = erode_thin_regions(regions, np.ones(regions.shape), jump=0.02)
    assert np.array_equal(merged, columns(12, 0, 0, 12))


def test_pixels_join_the_side_that_is_nearest_in_depth():
    regions = columns(10, 1, 10)
    depth = np.array([0, 1.0, 1.008, 1.01])[regions]
    assert np.array_equal(erode_thin_regions(regions, depth, jump=0.02), columns(10, 0, 11))


def test_a_pole_does_not_join_the_wall_behind_it():
    regions = columns(10, 3, 10)
    merged = erode_thin_regions(regions, np.where(regions == 2, 1.0, 2.0), jump=0.02)
    assert np.array_equal(merged, regions * (regions != 2))


def test_holes_stay_holes_and_islands_vanish():
    regions = np.array([0, 1, 0, 2, 0])[columns(10, 3, 1, 3)]
    merged = erode_thin_regions(regions, 1.0 * (regions > 0), jump=0.02)
    assert np.array_equal(merged, regions == 1)

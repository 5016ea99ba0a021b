import numpy as np

from rgbd_segmentation.gmm.paper.cleanup import donors, without_flying
from rgbd_segmentation.regions.disjoint_sets import NONE


def rows_of(values):
    return np.tile(np.float32(values), (3, 1))


def test_a_flying_sample_is_dropped_and_a_thin_thing_or_slope_is_not():
    depth = rows_of([1, 1, 1.5, 2, 2, 1, 2, 2.05, 2.1, 2.15])
    assert np.flatnonzero(without_flying(depth)[1] != depth[1]).tolist() == [2]


def test_a_hole_is_filled_from_the_side_of_its_own_colour():
    depth = rows_of([1, 0, 0, 0, 0, 2])
    colors = np.repeat(rows_of([20, 20, 20, 20, 70, 70])[..., None], 3, axis=2)
    assert (depth.take(donors(depth, colors, 4)).reshape(3, -1) == [1, 1, 1, 1, 2, 2]).all()


def test_filling_stops_at_its_reach():
    depth = rows_of([1, 0, 0, 0, 0])
    chosen = donors(depth, np.zeros((3, 5, 3), np.float32), 2).reshape(3, -1)
    assert ((chosen == NONE) == [False, False, False, True, True]).all()

import numpy as np

from rgbd_segmentation.tracking.ids import MAX_ID, id_counter, match_by_overlap, next_id


def test_matching_equals_taking_the_largest_overlap_first():
    rng = np.random.default_rng(0)
    for _ in range(100):
        shape = rng.integers(0, 8, 2)
        overlaps = (rng.random(shape) * (rng.random(shape) < 0.5)).astype(np.float32)
        expected, left = np.full(shape[0], -1), overlaps.copy()
        while left.any():
            row, column = np.unravel_index(left.argmax(), left.shape)
            expected[row], left[row], left[:, column] = column, 0, 0
        assert np.array_equal(match_by_overlap(overlaps), expected)


def test_ids_wrap_past_65535_around_those_in_use():
    counter, in_use = id_counter(), np.uint16([2, 3])
    seen = [next_id(counter, in_use) for _ in range(70_000)]
    cycle = [1, *range(4, MAX_ID + 1)]
    assert seen == (2 * cycle)[: len(seen)]

import itertools

import numpy as np
import pytest

from rgbd_segmentation.evaluation.assignment import best_assignment


@pytest.mark.parametrize("shape", [(0, 3), (1, 1), (3, 5), (5, 3), (5, 5)])
def test_matches_brute_force(shape):
    random = np.random.default_rng(0)
    for _ in range(30):
        scores = random.random(shape) * random.integers(2, size=shape)
        wide = scores if shape[0] <= shape[1] else scores.T
        choices = itertools.permutations(range(max(shape)), min(shape))
        best = max(sum(wide[pair] for pair in enumerate(columns)) for columns in choices)
        pairs = best_assignment(scores)
        assert len({row for row, _ in pairs}) == len({column for _, column in pairs}) == min(shape)
        assert sum(scores[pair] for pair in pairs) == pytest.approx(best)

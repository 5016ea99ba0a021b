from itertools import groupby

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation.regions.runs import find_runs, group_runs


@given(st.integers(0, 10**6), st.sampled_from([1, 2, 63, 64, 65, 200]), st.sampled_from([1, 9]))
def test_runs_are_the_groups_of_equal_labels_in_each_row(seed, width, grain):
    labels = np.random.default_rng(seed).choice(np.uint16([0, 1, 65535]), (4, width))
    labels = labels.repeat(grain, axis=1)[:, :width]
    expected = [
        (row, columns[0], columns[-1] + 1, label)
        for row, line in enumerate(labels)
        for label, group in groupby(range(width), line.__getitem__)
        if label and (columns := list(group))
    ]
    assert find_runs(labels).tolist() == expected

    grouped, spans = group_runs(find_runs(labels))
    assert sorted(spans[:, 0]) == sorted({run[-1] for run in expected})
    for label, first, end in spans:
        assert grouped[first:end].tolist() == [run for run in expected if run[-1] == label]

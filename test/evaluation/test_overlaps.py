from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from rgbd_segmentation.evaluation.overlaps import overlaps, region_ids

LABELS = arrays(np.uint16, (4, 5), elements=st.sampled_from([0, 1, 2, 65535]))


@given(LABELS, LABELS, arrays(bool, (4, 5)))
def test_overlaps_are_those_counted_pixel_by_pixel(truth, found, counted):
    pairs = overlaps(truth, found, counted)

    shared = dict(zip(zip(pairs.true, pairs.found, strict=True), pairs.shared, strict=True))
    assert shared == Counter(zip(truth[counted], found[counted], strict=True))


@given(LABELS)
def test_region_ids_are_the_labels_above_zero(labels):
    assert region_ids(labels).tolist() == sorted(set(labels.flat) - {0})

import numpy as np
import pytest

from rgbd_segmentation.gmm.realtime.architecture import LINKS
from rgbd_segmentation.gmm.realtime.detector import Evidence
from rgbd_segmentation.gmm.realtime.hysteresis import spread_objectness
from rgbd_segmentation.gmm.realtime.occlusion import rejoin
from rgbd_segmentation.gmm.realtime.seeds import Seeds, grow_seeds
from rgbd_segmentation.gmm.realtime.warm_start import tip


def evidence_for(labels, odds=5.0):
    """What a detector that is right, and this sure, says of these labels."""

    def agreement(image, down, right):
        return np.where(image == np.roll(image, (-down, -right), (0, 1)), odds, -odds)

    joins = [agreement(labels, 0, 1), agreement(labels, 1, 0)]
    links = [agreement(labels[::2, ::2], *link) for link in LINKS]
    return Evidence(*(np.float32(part) for part in (np.where(labels, 5, -5), joins, links)))


def is_same_partition(a, b):
    pairs = np.unique(np.column_stack([a.ravel(), b.ravel()]), axis=0)
    return len(pairs) == len(np.unique(a)) == len(np.unique(b)) and ((a > 0) == (b > 0)).all()


@pytest.fixture
def two_boxes():
    labels = np.zeros((40, 60), np.int32)
    labels[4:36, 6:30], labels[4:36, 30:54] = 1, 2
    return labels


@pytest.mark.parametrize("seed", range(5))
def test_noisy_evidence_gives_back_its_labels(seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(12).reshape(3, 4).repeat(14, 0).repeat(18, 1)
    evidence = evidence_for(labels)
    for part in evidence:
        part += random.normal(0, 1, part.shape)
    assert is_same_partition(grow_seeds(evidence).labels, labels)


def test_a_gap_in_a_boundary_does_not_merge_its_sides(two_boxes):
    evidence = evidence_for(two_boxes)
    evidence.joins[0, 18:22, 29] = 5
    labels = grow_seeds(evidence).labels
    assert labels[6, 8] != labels[6, 50]
    assert len(np.unique(labels)) == 3


def test_links_join_the_two_ends_of_a_hidden_object():
    labels = np.zeros((40, 60), np.int32)
    labels[10:30, 6:54], labels[2:38, 26:34] = 1, 2
    assert is_same_partition(grow_seeds(evidence_for(labels)).labels, labels)


def test_hints_decide_a_doubtful_boundary_and_not_a_clear_one(two_boxes):
    as_one = np.minimum(two_boxes, 1)
    for hints, odds, expected in ((two_boxes, 0.3, 2), (as_one, 0.3, 1), (two_boxes, 5, 1)):
        evidence = evidence_for(as_one, odds)
        tip(evidence, hints)
        assert grow_seeds(evidence).labels.max() == expected


def test_objectness_spreads_along_sure_joins_and_stops_at_a_boundary(two_boxes):
    evidence = evidence_for(two_boxes)
    evidence.objectness[:, 12:] = -2
    spread_objectness(evidence, np.ones(two_boxes.shape, np.float32))
    assert np.array_equal(evidence.objectness > 0, two_boxes == 1)


@pytest.mark.parametrize("is_upright", [True, False])
@pytest.mark.parametrize(
    ("middle", "right", "expected"), [(0.1, 0, 2), (0.1, 0.04, 3), (0, 0, 3), (-0.1, 0, 3)]
)
def test_ends_are_rejoined_if_they_line_up_behind_something_nearer(
    middle, right, expected, is_upright
):
    labels = np.zeros((40, 60), np.int32)
    labels[10:30, 6:26], labels[10:30, 26:34], labels[10:30, 34:54] = 1, 2, 3
    nearness = np.float32(1 + 0.002 * np.arange(60) + np.array([-0.2, 0, middle, right])[labels])
    if not is_upright:
        labels, nearness = labels.T.copy(), nearness.T.copy()
    assert rejoin(Seeds(labels, np.zeros(4), np.zeros(4)), nearness).labels.max() == expected


@pytest.mark.parametrize(("width", "is_taken"), [(1, True), (12, False)])
def test_a_doubtful_strip_is_taken_in_only_if_it_is_thin(width, is_taken):
    evidence = evidence_for(np.zeros((40, 60), np.int32))
    evidence.objectness[10 : 10 + width, 10:50] = -0.5
    spread_objectness(evidence, np.ones((40, 60), np.float32))
    assert (evidence.objectness[10, 30] > 0) == is_taken

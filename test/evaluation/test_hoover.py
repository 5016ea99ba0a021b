import numpy as np
import pytest

from rgbd_segmentation.evaluation.hoover import hoover_counts


def row(text):
    return np.array([[int(digit) for digit in text]], np.uint16)


@pytest.mark.parametrize(
    ("truth", "found", "classes"),
    [
        ("1111122222", "7777733333", (2, 0, 0, 0, 0)),
        ("1111111111", "1111111100", (1, 0, 0, 0, 0)),
        ("1111111111", "1111111000", (0, 0, 0, 1, 1)),
        ("1111111111", "1111222330", (0, 1, 0, 0, 0)),
        ("1111111111", "1111111122", (1, 0, 0, 0, 1)),
        ("1112223333", "5555555555", (0, 0, 1, 0, 0)),
        ("1111111122", "5555555555", (1, 0, 0, 1, 0)),
        ("1111122222", "0001111000", (0, 0, 0, 2, 1)),
        ("1111122222", "0000000000", (0, 0, 0, 2, 0)),
        ("0000000000", "1111122222", (0, 0, 0, 0, 0)),
    ],
)
def test_classes(truth, found, classes):
    assert hoover_counts(row(truth), row(found))[:5] == classes


def test_tolerance_sets_how_close_a_match_must_be():
    truth, found = row("1111111111"), row("1111111000")
    correct = [hoover_counts(truth, found, tolerance=t).correct for t in (0.51, 0.7, 0.71, 1)]
    assert correct == [1, 1, 0, 0]


def test_only_pixels_with_depth_and_a_true_label_count():
    counts = hoover_counts(row("1111220000"), row("1100001133"), has_depth=row("1100001111"))
    assert counts == (1, 0, 0, 0, 0, 1, 2)


@pytest.mark.parametrize(
    ("found", "tolerance", "message"),
    [
        (row("11"), 0.5, "tolerance is 0.5"),
        (row("111"), 0.8, r"found labels is \(1, 3\)"),
        (row("11") * 1.0, 0.8, "whole numbers"),
    ],
)
def test_bad_input_is_named(found, tolerance, message):
    with pytest.raises(ValueError, match=message):
        hoover_counts(row("11"), found, tolerance=tolerance)

import itertools

import cv2

from rgbd_segmentation.evaluation.timing.turns import time_in_turns


def test_contenders_take_turns_on_frames_played_back_and_forth():
    calls = []
    contenders = {name: lambda frame, name=name: calls.append(f"{name}{frame}") for name in "ab"}

    time_in_turns(contenders, [0, 1, 2], count=5, warm_up=1)

    assert " ".join(calls) == "a0 b0 b1 a1 a2 b2 b1 a1 a0 b0 b1 a1"


def test_the_warm_up_is_not_timed():
    clock = itertools.accumulate([0, 60, 0, 0.002, 0, 0.002, 0, 0.5])

    timing = time_in_turns({"a": id}, [0], count=3, warm_up=1, clock=clock.__next__)["a"]

    assert (round(timing.median), round(timing.p99)) == (2, 490)


def test_opencv_has_one_thread_meanwhile():
    before, seen = cv2.getNumThreads(), set()

    time_in_turns({"a": lambda _: seen.add(cv2.getNumThreads())}, [0])

    assert (seen, cv2.getNumThreads()) == ({1}, before)

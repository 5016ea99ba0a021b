from types import SimpleNamespace

import pytest

from benchmarks.stream_messages import header
from rgbd_segmentation.ros import inbox as module
from rgbd_segmentation.ros.inbox import Inbox


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    return clock


def send(inbox, clock, index, *, color=True):
    clock.now = index / 30
    message = SimpleNamespace(header=header(100 + clock.now), index=index)
    inbox.add_depth_info(message)
    if color:
        inbox.add_color(message)
    inbox.add_depth(message)


def test_only_the_newest_frame_waits(clock):
    inbox = Inbox()
    for index in range(100):
        send(inbox, clock, index)
    pair, depth_info, _ = inbox.take()
    assert (pair.depth.index, pair.color.index, depth_info.index) == (99, 99, 99)
    assert (inbox.received, inbox.dropped) == (100, 99)


def test_a_frame_without_needed_colour_does_not_displace_one_with_it(clock):
    inbox = Inbox()
    inbox.configure(needs_color=True, max_rate=0)
    for index in range(40):
        send(inbox, clock, index, color=index == 0)
    assert inbox.take().pair.color.index == 0


@pytest.mark.parametrize(
    ("max_rate", "kept"), [(1, 10), (10, 100), (20, 200), (30, 300), (99, 300)]
)
def test_max_rate_thins_the_stream_to_that_rate(clock, max_rate, kept):
    inbox = Inbox()
    inbox.configure(needs_color=False, max_rate=max_rate)
    for index in range(300):
        send(inbox, clock, index)
    assert inbox.dropped + 1 == pytest.approx(kept, abs=1)

from types import SimpleNamespace

import pytest

from benchmarks.stream_messages import header
from rgbd_segmentation.ros.inputs import inbox as module
from rgbd_segmentation.ros.inputs.inbox import Inbox
from rgbd_segmentation.streams.pairing import stamp_seconds


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(module, "time", clock)
    return clock


def message(index):
    return SimpleNamespace(header=header(100 + index / 30), index=index)


def send(inbox, clock, index, *, color=True):
    clock.now = index / 30
    inbox.add_depth_info(stamp_seconds(message(index)), "calibration")
    if color:
        inbox.add_color(message(index))
    inbox.add_depth(message(index))


def take(inbox, ready_at=lambda _: 0.0):
    inbox.close()  # so that it never waits
    return inbox.take(ready_at)


def test_only_the_newest_frame_is_taken(clock):
    inbox = Inbox()
    for index in range(100):
        send(inbox, clock, index)
    pair = take(inbox).pair
    assert (pair.depth.index, pair.color.index) == (99, 99)
    assert (inbox.received, inbox.dropped) == (100, 99)


def test_an_image_waits_a_moment_for_its_own_calibration(clock):
    inbox = Inbox()
    send(inbox, clock, 0)
    take(inbox)
    inbox.add_color(message(1))
    inbox.add_depth(message(1))
    assert take(inbox) is None
    inbox.add_depth_info(stamp_seconds(message(1)), "changed")
    inbox.add_depth_info(stamp_seconds(message(2)), "changed again")
    assert take(inbox).depth_info == "changed"


def test_a_frame_without_needed_colour_does_not_displace_one_with_it(clock):
    inbox = Inbox()
    inbox.expect(color=True, needs_color=True, masks=False)
    for index in range(40):
        send(inbox, clock, index, color=index == 0)
    assert take(inbox).pair.color.index == 0


def test_transforms_that_are_always_late_cost_no_frame(clock):
    inbox, taken = Inbox(), []
    for index in range(30):
        send(inbox, clock, index)
        taken.append(take(inbox, lambda pair, n=index: 9e9 if pair.depth.index > n - 5 else 0))
    assert [delivery.pair.depth.index for delivery in taken[5:]] == list(range(25))


def test_a_frame_waits_for_the_mask_made_from_it_unless_the_filter_has_stopped(clock):
    inbox, taken = Inbox(), []
    inbox.expect(color=False, needs_color=False, masks=True)
    for index in range(90):
        send(inbox, clock, index, color=False)
        if 3 <= index < 13:
            inbox.add_mask(message(index - 3))
        if delivery := take(inbox):
            taken.append((delivery.pair.depth.index, delivery.mask.index))
        assert inbox.masks_have_stopped() == (index > 69)
    assert taken[:10] == [(index, index) for index in range(10)]
    assert taken[-1] == (89, 9)


@pytest.mark.parametrize(
    ("max_rate", "kept"), [(1, 10), (10, 100), (20, 200), (30, 300), (99, 300)]
)
def test_max_rate_thins_the_stream_to_that_rate(clock, max_rate, kept):
    inbox = Inbox()
    inbox.limit_rate(max_rate)
    for index in range(300):
        send(inbox, clock, index)
    take(inbox)
    assert inbox.dropped + 1 == pytest.approx(kept, abs=1)

from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stream_messages import header
from rgbd_segmentation.streams.pairing import Pairer

PERIOD = 1 / 30


def stream(kind, count, *, stamp=100.0, arrival=0.0, first=0, stamped=True):
    """(arrival, kind, message) at 30 Hz."""
    for index in range(first, first + count):
        when = (stamp + index * PERIOD) * stamped
        yield arrival + index * PERIOD, kind, SimpleNamespace(header=header(when), index=index)


def run(*streams, **options):
    """Each pair, with how long its depth waited."""
    pairer, pairs = Pairer(**options), []
    for now, kind, message in sorted((e for s in streams for e in s), key=lambda e: e[0]):
        while (deadline := pairer.deadline) < now:
            pairs += [(pair, deadline - pair.arrival) for pair in pairer.pop(deadline)]
        getattr(pairer, f"add_{kind}")(message, now)
        pairs += [(pair, now - pair.arrival) for pair in pairer.pop(now)]
    return pairs + [(pair, None) for pair in pairer.pop()]


def partners(pairs):
    return [pair.color and pair.color.index for pair, _ in pairs]


@given(st.floats(-0.016, 0.016), st.floats(-0.25, 0.25))
def test_the_nearest_stamp_wins_whichever_arrives_first(offset, delay):
    colors = stream("color", 30, stamp=100 + offset, arrival=delay)
    assert partners(run(stream("depth", 30), colors, needs_color=True)) == list(range(30))


def test_depth_waits_no_longer_than_its_colour_takes():
    pairs = run(stream("depth", 30), stream("color", 30, stamp=99.99, arrival=0.004))
    assert partners(pairs) == list(range(30))
    assert [wait for _, wait in pairs[1:]] == pytest.approx([0.004] * 29)


@pytest.mark.parametrize("delay", [-0.005, 0.005])
def test_zero_stamps_pair_by_arrival(delay):
    colors = stream("color", 20, arrival=delay, stamped=False)
    assert partners(run(stream("depth", 20), colors)) == list(range(20))


def test_depth_stops_waiting_when_colour_stops_and_pairs_again_when_it_returns():
    colors = [*stream("color", 10, arrival=0.001), *stream("color", 10, arrival=0.001, first=30)]
    pairs = run(stream("depth", 40), colors)
    assert [pair.depth.index for pair, _ in pairs] == list(range(40))
    assert [(pair.color, wait) for pair, wait in pairs[15:30]] == [(None, 0)] * 15
    assert partners(pairs)[31:] == list(range(31, 40))


def test_a_camera_without_colour_has_each_frame_out_before_the_next():
    assert all(wait < PERIOD for _, wait in run(stream("depth", 9)))


def test_a_lost_colour_image_costs_only_its_own_pair():
    depths = [event for event in stream("depth", 12) if event[2].index in (0, 3, 6, 9)]
    colors = [
        e for e in stream("color", 12, stamp=100.005, arrival=0.015) if e[2].index in (0, 6, 9)
    ]
    assert partners(run(depths, colors)) == [0, None, 6, 9]


def test_a_lone_depth_image_waits_for_needed_colour_to_be_resent():
    pairs = run(stream("depth", 1), stream("color", 1, arrival=3.0), needs_color=True)
    assert partners(pairs) == [0]


def test_colour_on_another_clock_is_never_paired():
    assert partners(run(stream("depth", 9), stream("color", 9, stamp=7.0))) == [None] * 9


@pytest.mark.parametrize("jump", [-50.0, 50.0])
@pytest.mark.parametrize("delay", [-0.001, 0.001])
def test_a_jump_in_time_starts_an_epoch_and_loses_no_pair(jump, delay):
    pairs = run(
        stream("depth", 10),
        stream("color", 10, arrival=delay),
        stream("depth", 10, stamp=100 + jump, first=10),
        stream("color", 10, stamp=100 + jump, first=10, arrival=delay),
    )
    assert [pair.epoch for pair, _ in pairs] == [0] * 10 + [1] * 10
    assert partners(pairs) == list(range(20))


def test_a_pause_is_no_jump():
    pairs = run(stream("depth", 3), stream("depth", 3, first=900))
    assert {pair.epoch for pair, _ in pairs} == {0}


@pytest.mark.parametrize("back", [0.001, 0.1])
def test_a_stamp_that_is_out_of_order_is_no_jump(back):
    depths, colors = list(stream("depth", 9)), list(stream("color", 9, arrival=0.001))
    for events in depths, colors:
        events[4][2].header = header(100 + 3 * PERIOD - back)
    pairs = run(depths, colors)
    assert {pair.epoch for pair, _ in pairs} == {0}
    assert partners(pairs)[5:] == [5, 6, 7, 8]

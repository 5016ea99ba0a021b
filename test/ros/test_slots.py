from types import SimpleNamespace

from rgbd_segmentation.ros.outputs.slots import Slots


def assign(slots, sizes):
    planes = [SimpleNamespace(id=i, pixel_count=sizes[i]) for i in sorted(sizes, key=sizes.get)]
    return [holder and holder.id for holder in slots.assign(planes[::-1])]


def test_a_plane_keeps_its_slot_and_the_largest_takes_a_free_one():
    slots = Slots(2)
    assert assign(slots, {1: 900, 2: 1000, 3: 800}) == [2, 1]
    assert assign(slots, {1: 900, 2: 700, 3: 3000, 4: 2000}) == [2, 1]
    assert assign(slots, {1: 900, 3: 3000, 4: 2000}) == [3, 1]
    assert assign(slots, {1: 900}) == [None, 1]
    assert assign(slots, {}) == [None, None]


def test_a_scrap_gives_way_to_a_far_larger_plane():
    slots = Slots(2)
    assign(slots, {1: 900, 2: 700})
    assert assign(slots, {1: 900, 2: 700, 3: 50_000}) == [1, 3]


def test_resizing_keeps_the_slots_that_remain():
    slots = Slots(2)
    assign(slots, {1: 900, 2: 700})
    for count, expected in ((3, [1, 2, 3]), (1, [1]), (0, [])):
        slots.resize(count)
        assert assign(slots, {1: 900, 2: 700, 3: 2000}) == expected

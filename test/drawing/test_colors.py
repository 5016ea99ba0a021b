import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation import Segmenter
from rgbd_segmentation.drawing.colors import SWATCH_COUNT, ColorKeeper
from rgbd_segmentation.recordings.folder import FrameFolder

NO_IDS = np.zeros(0, np.uint16)
# Low ids come back often, and any id may follow any other.
IDS = st.lists(st.integers(1, 60) | st.integers(1, 65535), max_size=32, unique=True)


def least_distances(colors):
    """The smallest difference between two RGB colours: in grey levels, and in CIELAB."""
    rgb = np.float32(colors)
    pairs = np.triu_indices(len(rgb), 1)
    spaces = rgb, cv2.cvtColor(rgb[None] / 255, cv2.COLOR_RGB2Lab)[0]
    return [np.linalg.norm(x[:, None] - x, axis=2)[pairs].min(initial=np.inf) for x in spaces]


def plane_colors(keeper, ids):
    palette = keeper.update(np.array(ids, np.uint16), NO_IDS).plane_palette
    return {label: tuple(palette[label]) for label in ids}


@given(st.lists(st.tuples(IDS, IDS), max_size=12))
def test_colours_in_a_frame_are_far_apart_and_stay_while_in_view(frames):
    keeper, before = ColorKeeper(), {}
    for planes, objects in frames:
        colors = keeper.update(np.array(planes, np.uint16), np.array(objects, np.uint16))
        now = {("plane", label): tuple(colors.plane_palette[label]) for label in planes}
        now |= {("object", label): tuple(colors.object_palette[label]) for label in objects}
        in_rgb, in_lab = least_distances([(0, 0, 0), *now.values()])
        assert in_rgb > 35
        assert in_lab > 12
        assert all(now[region] == before[region] for region in now.keys() & before)
        before = now


def test_an_id_that_comes_back_has_its_colour_and_a_new_id_has_another():
    keeper = ColorKeeper()
    first = plane_colors(keeper, [1, 2, 3])
    for newcomer in range(4, 20):
        assert plane_colors(keeper, [1, newcomer])[newcomer] not in first.values()

    assert plane_colors(keeper, [3, 2, 1]) == first


def test_a_new_id_never_takes_the_colour_of_the_one_that_it_replaces():
    keeper, last = ColorKeeper(), None
    for newcomer in range(100, 300):
        color = plane_colors(keeper, [*range(1, 40), newcomer])[newcomer]
        assert color != last
        last = color


@pytest.mark.parametrize("count", [SWATCH_COUNT, 2000])
def test_a_crowd_uses_every_colour_before_it_repeats_one(count):
    assert len(set(plane_colors(ColorKeeper(), range(1, count + 1)).values())) == SWATCH_COUNT


def test_a_cluttered_desk_never_shows_two_regions_in_like_colours(data):
    folder = FrameFolder(data / "tum_xyz")
    segmenter = Segmenter(folder.camera, pipeline="gmm")
    for frame in folder:
        result = segmenter.process(frame.depth, frame.color)
        in_rgb, in_lab = least_distances([r.color for r in (*result.planes, *result.objects)])
        assert in_rgb > 35
        assert in_lab > 12

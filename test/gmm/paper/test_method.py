import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.gmm.paper.method import color_only_cut

CAMERA = Camera(width=160, height=120, fx=130, fy=130, cx=79.5, cy=59.5)


def poster_and_box(left=20):
    """A box of two colours before a wall, and a poster on that wall."""
    depth = np.full(CAMERA.shape, 1500, np.uint16)
    color = np.full((*CAMERA.shape, 3), 200, np.uint8)
    box = np.s_[30:90, left : left + 50]
    depth[box], color[box], color[60:90, left : left + 50] = 1000, (200, 30, 30), (30, 30, 200)
    color[30:90, 110:140] = (30, 160, 30)
    return depth, color


def test_depth_joins_a_box_of_two_colours_and_leaves_a_poster_on_its_wall():
    depth, color = poster_and_box()
    result = Segmenter(CAMERA, pipeline="gmm", profile="paper").process(depth, color)
    wall, box = result.objects
    assert (result.object_labels == np.where(depth == 1000, box.id, wall.id)).mean() > 0.995
    assert wall.pixel_count + box.pixel_count == depth.size
    assert len(np.unique(color_only_cut(color))) == 4


def test_ignored_pixels_get_no_label_and_colour_is_needed():
    (depth, color), ignore = poster_and_box(), np.zeros(CAMERA.shape, bool)
    ignore[:10], segmenter = True, Segmenter(CAMERA, pipeline="gmm", profile="paper")
    assert np.array_equal(segmenter.process(depth, color, ignore=ignore).object_labels == 0, ignore)
    with pytest.raises(ValueError, match=r"paper profile .* needs a colour image"):
        segmenter.process(depth)


def test_a_camera_that_would_need_gigabytes_is_refused():
    with pytest.raises(ValueError, match=r"4096x3072.* 1920x1080"):
        Segmenter(Camera(4096, 3072, 2000, 2000, 2048, 1536), pipeline="gmm", profile="paper")


@pytest.mark.parametrize("warm_start", [True, False])
def test_ids_carry_over(warm_start):
    segmenter = Segmenter(CAMERA, pipeline="gmm", profile="paper", warm_start=warm_start)
    results = [segmenter.process(*poster_and_box(left)) for left in (20, 22, 24)]
    assert len({tuple(thing.id for thing in result.objects) for result in results}) == 1


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 2), (45, 61)])
@pytest.mark.parametrize("farthest", [1, 3000])
def test_every_pixel_is_labelled_even_in_noise_or_without_depth(shape, farthest):
    random = np.random.default_rng(0)
    camera = Camera(width=shape[1], height=shape[0], fx=50, fy=50, cx=0, cy=0)
    segmenter = Segmenter(camera, pipeline="gmm", profile="paper")
    for _ in range(2):
        depth = random.integers(farthest, size=shape, dtype=np.uint16)
        result = segmenter.process(depth, random.integers(256, size=(*shape, 3), dtype=np.uint8))
        assert set(np.unique(result.object_labels)) == {thing.id for thing in result.objects}
        assert all(np.isfinite(thing.size).all() for thing in result.objects)

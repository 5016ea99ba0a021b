import numpy as np
import pytest

from rgbd_segmentation.simulation.clutter import goods, layouts
from rgbd_segmentation.simulation.clutter.contacts import in_contact
from rgbd_segmentation.simulation.clutter.frames import clutter_frames, render
from rgbd_segmentation.simulation.clutter.heaps import Heap
from rgbd_segmentation.simulation.clutter.materials import Materials
from rgbd_segmentation.simulation.clutter.meshes import block, joined
from rgbd_segmentation.simulation.clutter.ranging import measure
from rgbd_segmentation.simulation.clutter.rasteriser import NOTHING, rasterise

SHAPE = 96, 128


@pytest.fixture(scope="module")
def materials():
    return Materials(variety=3)


def test_the_rasteriser_matches_casting_each_ray_also_for_triangles_behind_the_camera():
    vertices = np.random.default_rng(0).normal((0, 0, 1), 1, (60, 3))
    triangles = np.arange(60, dtype=np.int32).reshape(-1, 3)
    rows, columns = np.indices((24, 32))
    rays = np.dstack([(columns - 15.5) / 20, (rows - 11.5) / 20, np.ones_like(rows)])
    shares = np.einsum("yxi,tij->tyxj", rays, np.linalg.inv(vertices[triangles]))
    nearness = shares.sum(axis=-1) * (shares >= 0).all(axis=-1)
    raster = rasterise(vertices, triangles, 20.0, (24, 32))
    assert raster.nearness == pytest.approx(nearness.max(axis=0), rel=1e-5)
    assert (
        raster.triangles == np.where(nearness.any(axis=0), nearness.argmax(axis=0), NOTHING)
    ).all()


def test_a_seed_gives_the_same_frames_and_each_frame_is_new(materials):
    first, again = (clutter_frames(7, materials, SHAPE) for _ in range(2))
    frames = [(next(first), next(again)) for _ in range(2)]
    for a, b in frames:
        assert all(map(np.array_equal, a[1:], b[1:]))
    assert not np.array_equal(frames[0][0].color, frames[1][0].color)


@pytest.mark.parametrize("layout", [*layouts.LAYOUTS, in_contact])
def test_every_layout_shows_objects_on_structure(layout, materials):
    random = np.random.default_rng(0)
    frames = [render(layout(materials, random), materials, SHAPE, random) for _ in range(4)]
    assert 0.005 < np.mean([frame.objects > 0 for frame in frames]) < 0.7
    assert np.mean([frame.depth > 0 for frame in frames]) > 0.3
    assert all(frame.color.std() > 4 for frame in frames)


def test_a_dark_or_shiny_surface_loses_its_depth_and_a_matt_one_keeps_most():
    nearness, facing = np.ones((2, 160, 200), np.float32)
    dropout = np.float32(np.indices(nearness.shape)[1] >= 100)
    depths = np.array(
        [measure(nearness, facing, dropout, 200, np.random.default_rng(n)) for n in range(10)]
    )
    matt, dark = depths[:, 40:120, 40:90], depths[:, 40:120, 110:160]
    assert np.mean(matt > 0) > 0.9 > 0.1 > np.mean(dark > 0)
    assert np.median(matt) == pytest.approx(1000, abs=5)


def test_every_kind_of_goods_is_no_longer_than_an_object_may_be(materials):
    random = np.random.default_rng(0)
    for make in {**goods.HOUSEHOLD, **goods.FLOOR}:
        for _ in range(8):
            assert 0.02 < np.ptp(joined(make(materials, random))[0], axis=0).max() < 1.2


@pytest.mark.parametrize(("may_stack", "bases"), [(True, [0, 0.05]), (False, [0, 0])])
def test_a_second_box_goes_on_the_first_or_beside_it(may_stack, bases, materials):
    random, heap = np.random.default_rng(0), Heap(1.0, 1.0)
    for _ in range(2):
        heap.place([block((0.1, 0.1, 0.05), materials.plain(random))], 0.001, may_stack, random)
    first, second = (joined(body)[0].min(axis=0) for body in heap.bodies)
    assert [first[2], second[2]] == pytest.approx(bases, abs=1e-3)
    assert may_stack or np.abs(first - second).max() > 0.095

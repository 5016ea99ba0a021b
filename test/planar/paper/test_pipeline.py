from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation import Camera, Segmenter
from rgbd_segmentation.regions.components import connected_regions
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import Simulator
from rgbd_segmentation.simulation.solids import BOTTOM

CAMERA = Camera(643, 477, fx=525, fy=525, cx=321, cy=238, depth_scale=0.0001)


def simulator(camera=CAMERA):
    return Simulator(camera, "ideal", color=False)


def plane_on(result, mask):
    plane_id = np.bincount(result.plane_labels[mask]).argmax()
    return next(plane for plane in result.planes if plane.id == plane_id)


@pytest.mark.parametrize("distortion", [(), (-0.2, 0.05, 0.001, 0)])
def test_floor_table_and_lid_are_fitted_planes(distortion):
    camera, scene = replace(CAMERA, distortion=distortion), SCENES["lid"]
    frame = simulator(camera).render(scene)
    result = Segmenter(camera, profile="paper").process(frame.depth)
    for face in (scene.plane_id("room", BOTTOM), scene.plane_id("table"), scene.plane_id("lid")):
        truth = frame.planes == face
        plane = plane_on(result, truth)
        found = result.plane_labels == plane.id
        assert (found & truth).sum() > 0.9 * (found | truth).sum()
        assert plane.normal == pytest.approx(frame.equations[face].normal, abs=0.01)
        assert plane.offset == pytest.approx(frame.equations[face].offset, abs=0.01)
        assert plane.pixel_count == found.sum()
    assert connected_regions(result.plane_labels)[1] == len(result.planes)


@pytest.mark.parametrize("warm_start", [True, False])
def test_ids_last_and_a_removed_lid_does_not(warm_start):
    segmenter, scene = Segmenter(CAMERA, profile="paper", warm_start=warm_start), SCENES["lid"]
    ids = set()
    for frame in simulator().frames(scene, 3):
        result = segmenter.process(frame.depth)
        on_lid = frame.planes == scene.plane_id("lid")
        table = plane_on(result, frame.planes == scene.plane_id("table"))
        ids.add((table.id, plane_on(result, on_lid).id))
    assert [len(set(pair)) for pair in ids] == [2]
    cleared = segmenter.process(simulator().render(scene.without("lid"), frame.pose).depth)
    assert (cleared.plane_labels[on_lid] == table.id).all()


def test_a_scene_cut_gives_the_cold_answer():
    before, after = (simulator().render(SCENES[name]).depth for name in ("bin", "lid"))
    warm = Segmenter(CAMERA, profile="paper")
    warm.process(before)
    labels = (
        warm.process(after).plane_labels,
        Segmenter(CAMERA, profile="paper").process(after).plane_labels,
    )
    assert np.array_equal(*(connected_regions(image)[0] for image in labels))


@pytest.mark.parametrize("solver", ["native", "pymaxflow"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 9), (9, 2), (20, 30)])
def test_empty_tiny_and_noisy_frames_give_no_planes(shape, solver):
    if solver == "pymaxflow":
        pytest.importorskip("maxflow")
    camera = Camera(shape[1], shape[0], fx=500, fy=500, cx=0, cy=0)
    segmenter = Segmenter(camera, profile="paper", solver=solver)
    noise = np.random.default_rng(0).uniform(0, 5, shape)
    for depth in (np.zeros(shape, np.uint16), noise, np.full(shape, np.nan), noise):
        result = segmenter.process(depth)
        assert not result.planes
        assert not result.plane_labels.any()

import numpy as np
import pytest

from rgbd_segmentation import Segmenter
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import RED, SCENES, furniture
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from test.truth import pixels_of


def split(truth):
    result = Segmenter(KINECT).process(truth.depth)
    return result, pixels_of(result.ground, KINECT), pixels_of(result.obstacles, KINECT)


@pytest.mark.parametrize("sensor", ["kinect", "tof"])
@pytest.mark.parametrize(
    ("scene", "eye"),
    [
        ("obstacles", (0, -1.5, 0.8)),
        ("obstacles", (0, -1.7, 0.35)),
        ("obstacles", (0.8, -1.2, 1.4)),
        ("step", (0, -1.4, 1.43)),
        ("room", (-0.6, -1.8, 1.5)),
    ],
)
def test_low_obstacles_are_never_ground_and_the_floor_is_no_obstacle(sensor, scene, eye):
    truth = Simulator(sensor=sensor, color=False).render(SCENES[scene], look_at(eye, (0, 0.1, 0)))
    result, ground, obstacles = split(truth)

    is_near = np.linalg.norm(result.ground, axis=1) < 2.5
    assert truth.heights[ground][is_near].max() < 0.029
    assert (~truth.floor[ground]).mean() < 0.002
    floor_points = truth.floor[ground].sum()
    assert truth.floor[obstacles].sum() < 0.005 * floor_points
    assert floor_points > 0.8 * truth.floor.sum() / 16
    for label in truth.boxes:
        pixels = (truth.objects == label).sum()
        assert (truth.objects[obstacles] == label).sum() >= pixels // 32


def test_every_piece_of_a_floor_cut_up_by_furniture_is_ground():
    xs = (-0.6, -0.35, 0.3, 0.36)
    bars = [furniture(f"bar_{x}", (x, 0, 0), (0.03, 2.6, 0.05), RED) for x in xs]
    bars += [furniture(f"rung_{y}", (0, y, 0), (3, 0.03, 0.05), RED) for y in (-0.5, 0.2)]
    truth = Simulator(color=False).render(SCENES["step"].without("step").adding(*bars))
    result, _, _ = split(truth)
    world = result.ground @ truth.pose[:3, :3].T + truth.pose[:3, 3]
    counts = np.histogram2d(*world.T[:2], bins=[(-2, *xs[:3], 2), (-2, -0.5, 0.2, 2)])[0]
    assert counts.min() > 50


def test_flying_pixels_are_left_out_and_a_thin_pole_is_kept():
    scene = SCENES["obstacles"].adding(furniture("pole", (0, 0, 0), (0.015, 0.015, 1.0), RED))
    truth = Simulator(sensor="tof", color=False).render(scene)
    result, _, obstacles = split(truth)
    assert (np.abs(truth.depth / 1000 - truth.true_depth) > 0.1).sum() > 300
    assert np.abs(result.obstacles[:, 2] - truth.true_depth[obstacles]).max() < 0.1
    assert (truth.faces[obstacles] // 8 == scene.object_id("pole") - 1).sum() > 30


def test_a_real_kinects_warp_makes_few_obstacles(data):
    folder, floor_points, phantoms = FrameFolder(data / "tum_cabinet"), 0, 0
    segmenter = Segmenter(folder.camera)
    for index in range(0, len(folder), 6):
        result = segmenter.process(folder[index].depth)
        floor = [plane.id for plane in result.planes if plane.kind == "floor"]
        labels = result.plane_labels[pixels_of(result.obstacles, folder.camera)]
        floor_points += len(result.ground)
        phantoms += np.isin(labels, floor).sum()
    assert floor_points > 50_000
    assert phantoms < 0.01 * floor_points

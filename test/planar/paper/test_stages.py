from dataclasses import replace

import numpy as np
import pytest

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.graphcut.solver import Solver
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.planar.paper.minimise import expand_plainly
from rgbd_segmentation.planar.paper.stages import MullerBrink
from rgbd_segmentation.recordings.folder import FrameFolder
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.simulation.scenes import SCENES
from rgbd_segmentation.simulation.simulator import KINECT, Simulator


def segment(camera, depth, start=None, disconnect=True, **keywords):
    parameters = Parameters(**keywords)
    return MullerBrink(parameters, disconnect).segment(
        Frame(camera, parameters, depth, None), start
    )


def crop(frame, left, top, side=96):
    old = frame.camera
    camera = replace(old, width=side, height=side, cx=old.cx - left, cy=old.cy - top)
    return camera, frame.depth[top : top + side, left : left + side]


def simulated(side=96):
    return crop(Simulator(KINECT, color=False).render(SCENES["room"]), 210, 150, side)


def assert_near_the_reference(camera, depth):
    pytest.importorskip("maxflow")
    quick, plain = segment(camera, depth), segment(camera, depth, solver="pymaxflow")
    assert quick.problem.energy(quick.labels) < 1.01 * plain.problem.energy(plain.labels)


def test_energy_is_within_a_percent_of_pymaxflows():
    assert_near_the_reference(*simulated())


@pytest.mark.parametrize(("name", "left", "top"), [("abw_a", 230, 150), ("tum_xyz", 260, 250)])
def test_energy_is_within_a_percent_of_pymaxflows_on_real_frames(data, name, left, top):
    assert_near_the_reference(*crop(FrameFolder(data / name)[0], left, top))


def test_plain_expansion_ends_where_no_label_can_expand():
    problem = segment(*simulated(side=32)).problem
    labels = problem.grid.nearest(problem.normals)
    before = problem.energy(labels)
    expand_plainly(problem, labels, Solver())
    again = labels.copy()
    expand_plainly(problem, again, Solver())
    assert problem.energy(labels) < 0.6 * before
    assert np.array_equal(labels, again)


@pytest.mark.parametrize("start", [None, np.zeros((96, 96), np.int32)])
def test_without_smoothness_each_pixel_takes_its_nearest_label(start):
    stages = segment(*simulated(), start, smoothness=0)
    problem = stages.problem
    best = problem.energy(problem.grid.nearest(problem.normals))
    assert problem.energy(stages.labels) == pytest.approx(best, rel=1e-3)


def test_jump_edge_pixels_take_their_nearest_label():
    problem, edges, labels, *_ = segment(*simulated())
    assert edges.sum() > 100
    assert np.array_equal(labels[edges], problem.grid.nearest(problem.normals)[edges])


def test_a_wrong_warm_start_does_no_harm():
    cold = segment(*simulated())
    warm = segment(*simulated(), start=cold.labels[::-1, ::-1])
    assert warm.problem.energy(warm.labels) < 1.01 * cold.problem.energy(cold.labels)


def test_disconnection_parts_parallel_surfaces():
    camera = Camera(60, 40, fx=525, fy=525, cx=30, cy=20)
    depth = np.full(camera.shape, 1000, np.uint16)
    depth[:, 30:] = 1100
    # Below this smoothness, the steep normals along the step keep a label of their own.
    assert len(np.unique(segment(camera, depth, disconnect=False, smoothness=90).regions)) == 1
    regions = segment(camera, depth, smoothness=90).regions
    assert np.array_equal(regions == regions[0, 0], depth == 1000)
    assert regions.all()


def test_the_grid_is_configurable():
    stages = segment(*simulated(), label_azimuths=4, label_elevations=2)
    assert set(np.unique(stages.labels)) == set(range(5))

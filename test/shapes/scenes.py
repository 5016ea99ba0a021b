"""Single things on a table, segmented by their true labels."""

import numpy as np

from rgbd_segmentation.simulation.paths import look_at
from rgbd_segmentation.simulation.scenes import BOX, RED, SCENES, on_table
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.solids import Solid, rotation
from test.truth import true_result


def thing(size, shape=BOX, at=(0, 0, 0), name="it", **options):
    return Solid(name, shape, on_table(*at), size, RED, **options)


def seen_from(elevation, distance=0.8, roll=0.0, height=0.05):
    """A camera's pose, so many degrees above the horizon of the table's middle."""
    angle = np.radians(elevation)
    eye = on_table(0, -distance * np.cos(angle), height + distance * np.sin(angle))
    pose = look_at(eye, on_table(0, 0, height))
    pose[:3, :3] = pose[:3, :3] @ rotation(z=roll)
    return pose


def photograph(pose, *solids, sensor="kinect", camera=KINECT):
    scene = SCENES["empty_table"].adding(*solids)
    return Simulator(camera, sensor, color=False).render(scene, pose)


def found_in(truth, name="it", **options):
    """The object of this name, with the true up given."""
    result = true_result(truth, up=truth.up, **options)
    return next(each for each in result.objects if each.id == truth.scene.object_id(name))


def assert_accurate(found, truth):
    box = truth.boxes[found.id]
    nearest = abs(found.rotation.T @ box.rotation).argmax(axis=1)
    assert abs(np.linalg.det(found.rotation) - 1) < 1e-6
    assert np.linalg.norm(found.center - box.center) < 0.005, (found.center, box.center)
    assert abs(found.size - box.size[nearest]).max() < 0.01, (found.size, box.size)

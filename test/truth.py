"""Results made from the simulator's true labels, to test what follows segmentation on its own."""

import cv2
import numpy as np

from rgbd_segmentation import Parameters, Result
from rgbd_segmentation.drawing.colors import ColorKeeper
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.scene.analyser import SceneAnalyser
from rgbd_segmentation.scene.up import NOWHERE
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.sensor.noise import assumed_noise
from rgbd_segmentation.shapes.placement import ObjectPlacer

PIECES = 8  # Piece k of true plane p has the id p * PIECES + k.


class TrueSegmenter:
    """Takes simulated frames. Set `knows_motion` to False to pretend that the camera is still."""

    def __init__(self, camera, knows_motion=True, **parameters):
        self.scene = SceneAnalyser(camera, Parameters(**parameters))
        self.placer = ObjectPlacer(camera, Parameters(**parameters))
        self.knows_motion = knows_motion
        self.pose = None

    def process(
        self, truth, up=NOWHERE, object_labels=None, has_own_depth=None, pose=None, ignore=None
    ):
        motion = None
        if self.pose is not None:
            motion = np.linalg.inv(truth.pose) @ self.pose if self.knows_motion else np.eye(4)
        self.pose = truth.pose
        frame = Frame(truth.camera, Parameters(), truth.depth, truth.color, pose, ignore)
        planes = true_planes(truth, motion)
        labels = truth.objects.copy() if object_labels is None else object_labels
        objects = true_objects(labels)._replace(has_own_depth=has_own_depth)
        surroundings = self.scene.update(frame, planes, tuple(up))
        placement = self.placer.update(frame, planes, objects, surroundings.up)
        colors = ColorKeeper().update(planes.ids, placement.objects.ids)
        return Result(frame, planes, surroundings, placement, colors)


def true_result(truth, **options):
    return TrueSegmenter(truth.camera).process(truth, **options)


def plane_of(result, true_id):
    return next(plane for plane in result.planes if plane.id == true_id * PIECES)


def true_planes(truth, motion):
    labels, rows = np.zeros_like(truth.planes), []
    for true_id, plane in truth.equations.items():
        mask = ((truth.planes == true_id) & (truth.depth > 0)).view(np.uint8)
        if cv2.countNonZero(mask) < 300:
            continue
        _, pieces, stats, _ = cv2.connectedComponentsWithStats(mask, connectivity=4)
        counts = stats[1:, cv2.CC_STAT_AREA]
        for rank, piece in enumerate(np.argsort(-counts)[:PIECES]):
            if counts[piece] >= 300:
                labels[pieces == piece + 1] = true_id * PIECES + rank
                rows.append((true_id * PIECES + rank, plane.normal, plane.offset, counts[piece]))
    rows.sort(key=lambda row: -row[3])
    ids, normals, offsets, counts = (np.array([row[i] for row in rows]) for i in range(4))
    return FoundPlanes(
        labels,
        np.uint16(ids),
        normals.reshape(-1, 3),
        offsets,
        np.int64(counts),
        motion,
        assumed_noise(),
        errors=np.zeros((len(rows), 2)),
    )


def true_objects(labels):
    counts = np.bincount(labels.ravel())
    ids = np.array(sorted(np.flatnonzero(counts[1:]) + 1, key=lambda i: -counts[i]), np.uint16)
    return FoundObjects(labels, ids, counts[ids], np.ones(len(ids)), None, np.zeros(len(ids), int))


def pixels_of(points, camera):
    """The rows and columns that points project to, through a camera with no distortion."""
    pixels = points[:, :2] / points[:, 2:] * (camera.fx, camera.fy) + (camera.cx, camera.cy)
    columns, rows = np.rint(pixels).astype(int).T
    return rows, columns


def plane_on(result, mask):
    """The plane that covers most of a mask."""
    label = np.bincount(result.plane_labels[mask])[1:].argmax() + 1
    return next(plane for plane in result.planes if plane.id == label)


def degrees_between(a, b):
    return np.degrees(np.arccos(np.clip(a @ b, -1, 1)))

"""The frames that the network learns from. Each comes from its seed."""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator

from rgbd_segmentation.gmm.realtime.support import FOCUS, LEVEL, LEVEL_PREFERENCE
from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.clutter.contacts import in_contact
from rgbd_segmentation.simulation.clutter.frames import clutter_frames
from rgbd_segmentation.simulation.clutter.layouts import LAYOUTS, Chances, bin_heap, packed, shelf
from rgbd_segmentation.simulation.clutter.materials import Materials
from training.collages import collage

SHAPE = 224, 288  # samples; a whole number of the network's coarsest pixels
UNKNOWN = 255  # a label that teaches nothing
EXAMPLE = np.dtype(
    [
        ("depth", np.uint16, SHAPE),  # millimetres
        ("color", np.uint8, (*SHAPE, 3)),
        ("objects", np.uint8, SHAPE),
        ("focal", np.float32),
        ("supports", np.float32, (3, 4)),  # planes that the pipeline might measure heights from
    ]
)
_MOST_VIEWS = 4  # of a simulated scene; one with few objects has less to teach, and gets fewer
_INLIER = 0.007  # 1/m


class Course(NamedTuple):
    """A mixture of examples."""

    first_seed: int
    layouts: Chances
    scenes_per_collage: int


GENERAL = Course(0, LAYOUTS, 3)
# What the network still gets wrong after the general course.
ADVANCED = Course(500_000, {in_contact: 0.65, bin_heap: 0.25, packed: 0.05, shelf: 0.05}, 1)


def materials_from(real: Sequence[RecordedFrame], photographs: Sequence[np.ndarray]) -> Materials:
    """Materials whose prints hold pieces of these photographs, and of the real frames' objects."""
    return Materials([*photographs, *_pictures_of_objects(real)], variety=200)


def examples(
    course: Course, materials: Materials, real: Sequence[RecordedFrame]
) -> Iterator[np.ndarray]:
    """Endless simulated frames, and collages of the `real` ones, which have true objects."""
    for seed in itertools.count(course.first_seed):
        random = np.random.default_rng(seed)
        for view, frame in enumerate(clutter_frames(seed, materials, SHAPE, course.layouts)):
            yield _example(
                frame.depth, frame.color, frame.objects, frame.camera.fx, frame.up, random
            )
            if view >= min(len(np.unique(frame.objects[::4, ::4])) // 2, _MOST_VIEWS - 1):
                break
        if seed % course.scenes_per_collage == 0:
            yield _from_real(collage(real, seed), random)


def _pictures_of_objects(frames: Sequence[RecordedFrame]) -> Iterator[np.ndarray]:
    for frame in frames:
        for label in np.unique(frame.objects)[1:]:
            left, top, width, height = cv2.boundingRect(np.uint8(frame.objects == label))
            if min(width, height) > 40:
                yield frame.color[top : top + height, left : left + width]


def _from_real(frame: RecordedFrame, random: Generator) -> np.ndarray:
    """Zoom and turn a frame whose labels leave out the holes in its depth."""
    is_near_object = cv2.dilate(frame.objects, np.ones((15, 15), np.uint8)) > 0
    objects = np.where(is_near_object & (frame.depth == 0), UNKNOWN, frame.objects)
    zoom, middle = random.uniform(0.45, 0.68), np.array([frame.camera.cx, frame.camera.cy])
    warp = cv2.getRotationMatrix2D(middle.tolist(), random.normal(0, 8), zoom)
    warp[:, 2] += np.divide(SHAPE[::-1], 2) - middle
    depth, objects, color = (
        cv2.warpAffine(image, warp, SHAPE[::-1], None, cv2.INTER_NEAREST, cv2.BORDER_REPLICATE)
        for image in (frame.depth, objects.astype(np.uint8), cv2.blur(frame.color, (2, 2)))
    )
    return _example(depth, color, objects, zoom * frame.camera.fx, np.zeros(3), random)


def _example(
    depth: np.ndarray,
    color: np.ndarray,
    objects: np.ndarray,
    focal: float,
    up: np.ndarray,
    random: Generator,
) -> np.ndarray:
    return np.array((depth, color, objects, focal, supports(depth, focal, up, random)), EXAMPLE)


def supports(depth: np.ndarray, focal: float, up: np.ndarray, random: Generator) -> np.ndarray:
    """The plane that `SupportFinder` would choose, the largest level one, and the largest of all.

    They come from RANSAC, so that the weights do not change whenever the planar pipeline does.
    """
    rows, columns = np.nonzero(depth[::6, ::6])
    if len(rows) < 50:
        return np.zeros((3, 4))
    nearness = 1000 / depth[6 * rows, 6 * columns]
    x, y = (
        (6 * at - (side - 1) / 2) / focal for at, side in ((columns, SHAPE[1]), (rows, SHAPE[0]))
    )
    rays = np.column_stack([x, y, np.ones_like(x)])
    triples = random.integers(len(rays), size=(120, 3))
    slopes = np.linalg.solve(rays[triples] + 1e-6 * np.eye(3), nearness[triples, None])[..., 0]
    inliers = np.abs(slopes @ rays.T - nearness) < _INLIER
    is_level = -slopes @ up > LEVEL * np.linalg.norm(slopes, axis=1)
    central = inliers @ (nearness * np.exp(-FOCUS * (x * x + y * y) / (x * x + y * y).max()))
    planes, counts, preference = [], inliers.sum(axis=1), 1 + LEVEL_PREFERENCE * is_level
    for votes in (central * preference, counts * preference, counts):
        chosen = inliers[votes.argmax()]
        for _ in range(2):
            slope = np.linalg.lstsq(rays[chosen], nearness[chosen], rcond=None)[0]
            chosen = np.abs(rays @ slope - nearness) < _INLIER
        planes.append(np.append(-slope, 1) / (np.linalg.norm(slope) + 1e-9))
    return np.array(planes)

"""Real clutter from sparse real scenes: their objects, pasted on to one table by depth."""

from collections.abc import Sequence

import cv2
import numpy as np

from rgbd_segmentation.recordings.recording import RecordedFrame


def collage(frames: Sequence[RecordedFrame], seed: int) -> RecordedFrame:
    """One frame with the objects of up to four more, each mirrored, moved and tinted at random.

    A pasted pixel keeps its inverse depth relative to the table's, so flat faces stay flat.
    """
    random = np.random.default_rng(seed)
    chosen = [frames[index] for index in random.integers(len(frames), size=random.integers(1, 6))]
    nearness, color, objects = _varied(chosen[0], random)
    table = _table(nearness, objects)
    for frame in chosen[1:]:
        new_nearness, new_color, new_objects = _varied(frame, random)
        relief = new_nearness - _table(new_nearness, new_objects)
        for _ in range(10):
            shift = np.column_stack([np.eye(2), random.normal(0, (90, 50)).round()])
            moved, labels = _moved(relief, shift), _moved(new_objects, shift)
            # Two things at nearly one depth along a ray would pass through each other.
            clash = (labels > 0) & (objects > 0) & (np.abs(table + moved - nearness) < 0.06)
            if np.count_nonzero(clash) < 150:
                is_front = (labels > 0) & (table + moved > nearness)
                nearness[is_front] = (table + moved)[is_front]
                color[is_front] = _moved(new_color, shift)[is_front]
                objects[is_front] = labels[is_front] + objects.max()
                break
    depth = np.where(nearness > 0, 1000 / np.maximum(nearness, 0.1) + 0.5, 0).astype(np.uint16)
    return RecordedFrame(str(seed), chosen[0].camera, depth, color, objects=objects)


def _varied(frame: RecordedFrame, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    """Inverse depth in 1/m, colour and labels."""
    side = random.choice([-1, 1])
    nearness = np.where(frame.depth > 0, np.float32(1000) / np.maximum(frame.depth, 1), 0)
    channels = random.permutation(3) if random.random() < 0.5 else np.arange(3)
    color = cv2.convertScaleAbs(frame.color[..., channels], alpha=random.uniform(0.7, 1.15))
    return tuple(image[:, ::side].copy() for image in (nearness, color, frame.objects))


def _table(nearness: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """The inverse depth of the table's plane at every pixel."""
    rows, columns = np.nonzero((nearness[::8, ::8] > 0) & (objects[::8, ::8] == 0))
    terms = np.column_stack([8 * rows, 8 * columns, np.ones(len(rows))])
    down, across, offset = np.linalg.lstsq(terms, nearness[8 * rows, 8 * columns], rcond=None)[0]
    rows, columns = np.ogrid[: nearness.shape[0], : nearness.shape[1]]
    return (down * rows + across * columns + offset).astype(np.float32)


def _moved(image: np.ndarray, shift: np.ndarray) -> np.ndarray:
    return cv2.warpAffine(image, shift, image.shape[1::-1], flags=cv2.INTER_NEAREST)

"""The pixels of each region of a label image, and the points measured there."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from rgbd_segmentation.frame import Frame
from rgbd_segmentation.jit import kernel

# The fields of PCL's PointXYZRGBL, without its padding. `rgb` holds the bytes 0x00RRGGBB: with
# an alpha of 255 half of all colours would be NaN, and readers that skip NaN would drop them.
POINT = np.dtype([("x", "f4"), ("y", "f4"), ("z", "f4"), ("rgb", "f4"), ("label", "u4")])
ROW, START, STOP, LABEL = range(4)
_RGB_WORD, _LABEL_WORD, _WORDS = 3, 4, 5
_NO_PICTURE = np.zeros((0, 0, 3), np.uint8)


class RegionPixels:
    """Finds regions by id. A region is kept as runs of pixels, so its size sets its cost."""

    def __init__(self, frame: Frame, labels: np.ndarray, palette: np.ndarray) -> None:
        self.frame = frame
        self.labels = labels
        self.palette = palette

    def runs(self, label: int) -> np.ndarray:
        """A region's runs in reading order, Nx4 int32: row, start, stop and label."""
        return self._runs_by_label.get(label, np.zeros((0, 4), np.int32))

    def cloud(self, labels: Sequence[int], photo: bool = False) -> np.ndarray:
        """The measured points of these regions, as `POINT` records in their ids' colours.

        With `photo`, they take the picture's colours if there is one.
        """
        frame = self.frame
        runs = np.concatenate([self.runs(label) for label in (0, *labels)])
        cloud = np.empty((runs[:, STOP] - runs[:, START]).sum(), POINT)
        count = _fill_cloud(
            cloud.view(np.float32).reshape(-1, _WORDS),
            cloud.view(np.uint32).reshape(-1, _WORDS),
            runs,
            frame.depth,
            (frame.nearest, frame.farthest, np.float32(frame.metres_per_unit)),
            frame.camera.rays,
            frame.color if photo and frame.color is not None else _NO_PICTURE,
            self.palette,
        )
        return cloud[:count]

    def points(self, label: int) -> np.ndarray:
        """A region's measured points, Nx3 float32."""
        return self.cloud([label]).view(np.float32).reshape(-1, _WORDS)[:, :3].copy()

    @cached_property
    def _runs_by_label(self) -> dict[int, np.ndarray]:
        runs = np.empty((self.labels.size, 4), np.int32)  # Only the pages in use are touched.
        runs = runs[: _find_runs(self.labels, runs)]
        runs = runs[np.argsort(runs[:, LABEL].astype(np.uint16), kind="stable")]
        labels, firsts = np.unique(runs[:, LABEL], return_index=True)
        return dict(zip(labels.tolist(), np.split(runs, firsts[1:]), strict=False))


@kernel
def _find_runs(labels: np.ndarray, runs: np.ndarray) -> int:
    height, width = labels.shape
    count = 0
    for row in range(height):
        start = 0
        while start < width:
            label, stop = labels[row, start], start + 1
            while stop < width and labels[row, stop] == label:
                stop += 1
            if label != 0:
                runs[count, ROW], runs[count, LABEL] = row, label
                runs[count, START], runs[count, STOP] = start, stop
                count += 1
            start = stop
    return count


@kernel
def _fill_cloud(
    floats: np.ndarray,
    words: np.ndarray,
    runs: np.ndarray,
    depth: np.ndarray,
    depth_units: tuple[np.float32, np.float32, np.float32],
    rays: np.ndarray,
    picture: np.ndarray,
    palette: np.ndarray,
) -> int:
    nearest, farthest, metres_per_unit = depth_units
    count = 0
    for run in runs:
        row, label = run[ROW], run[LABEL]
        rgb = palette[label, 0] << 16 | palette[label, 1] << 8 | palette[label, 2]
        for column in range(run[START], run[STOP]):
            value = np.float32(depth[row, column])
            if not nearest <= value <= farthest:
                continue
            z = value * metres_per_unit
            floats[count, 0] = rays[row, column, 0] * z
            floats[count, 1] = rays[row, column, 1] * z
            floats[count, 2] = z
            if picture.size:
                pixel = picture[row, column]
                rgb = pixel[0] << 16 | pixel[1] << 8 | pixel[2]
            words[count, _RGB_WORD], words[count, _LABEL_WORD] = rgb, label
            count += 1
    return count

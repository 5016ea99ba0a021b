"""Each region's colour, the same in the overlay, the clouds, the markers and the report.

No fixed table of 65,535 colours can keep every pair of ids apart. So a region borrows one of a
few colours that are all far apart, and keeps it for as long as it is in view.
"""

import functools
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from rgbd_segmentation.compiler.decorators import allocating_stage, inline, stage
from rgbd_segmentation.geometry.vectors import as_vector, store

SWATCH_COUNT = 256  # for each kind; a frame with more regions than this repeats colours
_SWATCH = np.dtype([("id", np.int64), ("last_frame", np.int64)])  # its borrower, or 0
_USUAL_SWATCHES = 24  # Later swatches lie closer together, so only a crowded frame uses them.
_SPARE_SWATCHES = 4  # so that a new id does not take the colour of one that has just left
_LEVELS = np.linspace(0, 1, 18, dtype=np.float32)  # of red, green and blue in the candidates
_FIRST_SWATCH = (105, 165, 210)  # a calm blue, since the largest plane gets it
_CHROMA_COMPRESSION = 0.045  # DIN 6176's; Lab overstates differences between vivid colours
_RGB_PER_LAB = 3.0  # grey levels that count as one unit of Lab, a little over grey's own 2.55


class Swatches(NamedTuple):
    """Nx3 uint8 RGB colours. Each is as far as it can be from all before it, of both kinds."""

    planes: np.ndarray  # pale or dark
    objects: np.ndarray  # vivid


class _Loans(NamedTuple):
    ids: np.ndarray
    swatches: np.ndarray


_NO_LOANS = _Loans(*np.zeros((2, 0), np.int64))


@dataclass(frozen=True, eq=False)
class FrameColors:
    """The colours of one frame. A palette is Nx3 uint8 RGB by id, up to the highest in it."""

    _planes: _Loans
    _objects: _Loans

    @functools.cached_property
    def plane_palette(self) -> np.ndarray:
        """Soft colours, indexed by plane id."""
        return _palette(self._planes, swatches().planes)

    @functools.cached_property
    def object_palette(self) -> np.ndarray:
        """Vivid colours, indexed by object id."""
        return _palette(self._objects, swatches().objects)


class ColorKeeper:
    """Colours the regions of a sequence. It must see every frame, and costs microseconds."""

    def __init__(self) -> None:
        self._planes, self._objects = _Lender(), _Lender()

    def update(self, plane_ids: np.ndarray, object_ids: np.ndarray) -> FrameColors:
        """The colours of the next frame, which holds these ids."""
        return FrameColors(self._planes.lend(plane_ids), self._objects.lend(object_ids))


def colors_for(plane_labels: np.ndarray, object_labels: np.ndarray) -> FrameColors:
    """Colours for label images that are no part of a sequence, such as ground truth."""
    return ColorKeeper().update(*(np.unique(x[x > 0]) for x in (plane_labels, object_labels)))


class _Lender:
    """Lends swatches to ids. An id that leaves keeps its swatch until another needs it."""

    def __init__(self) -> None:
        self._swatches, self._frame = np.zeros(0, _SWATCH), 0

    def lend(self, ids: np.ndarray) -> _Loans:
        self._frame += 1
        if not len(ids):
            return _NO_LOANS
        in_use = max(_USUAL_SWATCHES, len(ids) + _SPARE_SWATCHES)
        if in_use > len(self._swatches):
            more = np.zeros(in_use - len(self._swatches), _SWATCH)
            self._swatches = np.concatenate([self._swatches, more])
        loans = _Loans(ids.astype(np.int64), np.empty(len(ids), np.int64))
        _lend(self._swatches, in_use, self._frame, *loans)
        return loans


@stage
def _lend(swatches: np.ndarray, in_use: int, frame: int, ids: np.ndarray, lent: np.ndarray) -> None:
    for row, label in enumerate(ids):
        lent[row] = -1
        for place, swatch in enumerate(swatches):
            if swatch.id == label:
                lent[row], swatch.last_frame = place, frame
    for row, label in enumerate(ids):
        if lent[row] < 0:
            lent[row] = _longest_idle(swatches[:in_use])
            swatches[lent[row]].id, swatches[lent[row]].last_frame = label, frame


@inline
def _longest_idle(swatches: np.ndarray) -> int:
    idlest = 0
    for place, swatch in enumerate(swatches):
        idlest = place if swatch.last_frame < swatches[idlest].last_frame else idlest
    return idlest


@allocating_stage
def _palette(loans: _Loans, colors: np.ndarray) -> np.ndarray:
    highest = 0
    for label in loans.ids:
        highest = max(highest, label)
    palette = np.zeros((highest + 1, 3), np.uint8)
    for row, label in enumerate(loans.ids):
        store(palette[label], as_vector(colors[loans.swatches[row] % len(colors)]))
    return palette


@functools.cache
def swatches() -> Swatches:
    """Pick colours by farthest-point sampling, a plane's and an object's in turn."""
    rgb = np.stack(np.meshgrid(*[_LEVELS] * 3), axis=-1).reshape(-1, 3)
    _, saturation, value = cv2.cvtColor(rgb[None], cv2.COLOR_RGB2HSV)[0].T
    # Greys and near blacks would not show as a tint on a photo.
    is_visible = (saturation > 0.2) & (value > 0.45)
    rgb, is_vivid = rgb[is_visible], ((saturation > 0.72) & (value > 0.68))[is_visible]
    # Two colours count as apart only if they are so both to the eye and in their numbers.
    spaces = np.array([_perceptual(rgb).T, rgb.T * (255 / _RGB_PER_LAB)], order="C")
    clearance = np.full(len(rgb), np.inf, np.float32)
    picks = [np.abs(255 * rgb - _FIRST_SWATCH).sum(axis=1).argmin()]
    for is_allowed in ((~is_vivid, is_vivid) * SWATCH_COUNT)[1:]:
        squares = np.square(spaces - spaces[..., picks[-1], None]).sum(axis=1)
        clearance = np.minimum(clearance, squares.min(axis=0))
        picks.append(np.where(is_allowed, clearance, 0).argmax())
    colors = np.rint(255 * rgb[picks]).astype(np.uint8)
    return Swatches(colors[::2], colors[1::2])


def _perceptual(rgb: np.ndarray) -> np.ndarray:
    """Nx3 coordinates in which equal distances look about equally different."""
    lab = cv2.cvtColor(rgb[None], cv2.COLOR_RGB2Lab)[0]
    chroma = _CHROMA_COMPRESSION * np.hypot(lab[:, 1], lab[:, 2])
    lab[:, 1:] *= (np.log1p(chroma) / chroma)[:, None]
    return lab

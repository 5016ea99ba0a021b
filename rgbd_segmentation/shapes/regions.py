"""The planes and objects of a result. Their costly members are computed on first use."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.scene.names import KINDS
from rgbd_segmentation.scene.supports import Support
from rgbd_segmentation.shapes.boxes import Box, plane_box
from rgbd_segmentation.shapes.clouds import RegionPixels, Spread
from rgbd_segmentation.shapes.estimates import Estimate
from rgbd_segmentation.shapes.faces import Faces
from rgbd_segmentation.shapes.names import SHAPES
from rgbd_segmentation.shapes.outlines import Border, Borders
from rgbd_segmentation.shapes.snapshots import Placed

_FRAGMENT = 0.25  # With less confidence, an object is most likely a part of something larger.


@dataclass(frozen=True, eq=False)
class Region:
    """What planes and objects share: an id, pixels, and an oriented box."""

    id: int
    pixel_count: int
    _pixels: RegionPixels = field(repr=False)

    @property
    def color(self) -> tuple[int, int, int]:
        """Its RGB colour in the overlay, clouds and markers, which it keeps while in view."""
        return tuple(self._pixels.palette[self.id].tolist())

    @property
    def center(self) -> np.ndarray:
        """The centre of the box."""
        return self._box.center

    @property
    def rotation(self) -> np.ndarray:
        """3x3, with the box's axes as columns.

        z is a plane's normal, a cylinder's axis, or else the axis that is nearest to up.
        """
        return self._box.rotation

    @property
    def size(self) -> np.ndarray:
        """The box's full lengths along its axes. A plane's third is 0."""
        return self._box.size

    @property
    def _box(self) -> Box:
        raise NotImplementedError


class PlaneTable(NamedTuple):
    """What is known of one frame's planes, by row."""

    found: FoundPlanes
    surveys: np.ndarray
    borders: Borders


@dataclass(frozen=True, eq=False, repr=False)
class Plane(Region):
    """One connected flat region. `normal . p + offset = 0`, and the normal faces the camera."""

    _table: PlaneTable
    _row: int

    def __repr__(self) -> str:
        names = "id", "pixel_count", "normal", "offset", "kind", "normal_error", "offset_error"
        return f"Plane({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def normal(self) -> np.ndarray:
        """A unit vector."""
        return self._table.found.normals[self._row]

    @property
    def offset(self) -> float:
        """The plane's distance from the camera."""
        return self._table.found.offsets.item(self._row)

    @cached_property
    def kind(self) -> str:
        """`floor`, `support`, `wall`, `ceiling`, `other` or `unknown`."""
        return KINDS[self._table.surveys["kind"][self._row]]

    @property
    def normal_error(self) -> float:
        """One standard deviation of the normal, in radians."""
        return self._table.found.errors.item(self._row, 0)

    @property
    def offset_error(self) -> float:
        """One standard deviation of the offset, in metres."""
        return self._table.found.errors.item(self._row, 1)

    @property
    def centroid(self) -> np.ndarray:
        """The mean of the measured points."""
        return read_only(self._spread.centroid)

    @property
    def area(self) -> float:
        """The surface that is seen, in square metres."""
        return self._border.area

    @property
    def rms(self) -> float:
        """The root mean square distance of the measured points from the plane."""
        return self._spread.rms

    @property
    def outline(self) -> np.ndarray:
        """Nx3 corners in the plane, anticlockwise about the normal. The first is not repeated."""
        return read_only(self._border.outline)

    @property
    def holes(self) -> tuple[np.ndarray, ...]:
        """Polygons inside the outline where the plane is not seen, each clockwise."""
        return tuple(map(read_only, self._border.holes))

    @cached_property
    def _spread(self) -> Spread:
        return self._pixels.spread(self.id, self.normal, self.offset)

    @property
    def _border(self) -> Border:
        return self._table.borders.of(self.id)

    @cached_property
    def _box(self) -> Box:
        box = plane_box(
            self._border, self._table.surveys[self._row], abs(self._pixels.frame.camera.fx)
        )
        return Box(*map(read_only, box))


@dataclass(frozen=True, eq=False)
class Object(Region):
    """One object.

    `confidence` runs from 0 to 1, that it is one whole object. `age` counts the frames since it
    was first seen.
    """

    confidence: float
    age: int
    _placed: Placed = field(repr=False)
    _supports: tuple[Support, ...] = field(repr=False)
    _faces: Faces = field(repr=False)

    @property
    def shape(self) -> str:
        """`box`, `cylinder`, `sphere` or `other`. A cylinder's axis is its box's z."""
        return SHAPES[self._estimate.shape]

    @property
    def is_complete(self) -> bool:
        """Whether all three lengths were seen, or follow from the shape."""
        return self._estimate.is_complete and self.confidence >= _FRAGMENT

    @property
    def support_id(self) -> int:
        """The id of the plane that it stands on, or 0."""
        support = self._estimate.support
        return 0 if support is None else support.id

    @property
    def plane_ids(self) -> tuple[int, ...]:
        """The ids of its flat faces, largest first."""
        return self._faces.of(self.id)

    @cached_property
    def _estimate(self) -> Estimate:
        return self._placed.estimate(self._supports)

    @cached_property
    def _box(self) -> Box:
        return Box(*map(read_only, self._estimate.box))


def read_only(array: np.ndarray) -> np.ndarray:
    """The same array, locked against writing."""
    array.setflags(write=False)
    return array

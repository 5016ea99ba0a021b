"""What `Segmenter.process` returns. Metres, in the depth image's optical frame.

Whatever needs a pass over pixels is computed on first use, from this frame alone.
"""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.drawing.colors import FrameColors
from rgbd_segmentation.drawing.open3d import line_set, oriented_box, point_cloud
from rgbd_segmentation.drawing.overlay import depth_picture, overlay
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes
from rgbd_segmentation.runtime.extras import require
from rgbd_segmentation.scene.analyser import Surroundings
from rgbd_segmentation.scene.ground import Terrain
from rgbd_segmentation.scene.up import NOWHERE
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.background import background
from rgbd_segmentation.shapes.clouds import POINT, RegionPixels
from rgbd_segmentation.shapes.faces import Faces
from rgbd_segmentation.shapes.outlines import Borders
from rgbd_segmentation.shapes.placement import Placement
from rgbd_segmentation.shapes.regions import Object, Plane, PlaneTable, Region, read_only


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """The planes and objects of one frame. It never changes, and its arrays are read-only."""

    _frame: Frame
    _planes: FoundPlanes
    _surroundings: Surroundings
    _placement: Placement
    _colors: FrameColors

    def __post_init__(self) -> None:
        for array in (self._planes.labels, self._planes.normals, self._objects.labels):
            read_only(array)

    def __repr__(self) -> str:
        return f"Result({len(self._planes.ids)} planes, {len(self._objects.ids)} objects)"

    @property
    def camera(self) -> Camera:
        """The camera that took this frame."""
        return self._frame.camera

    @property
    def plane_labels(self) -> np.ndarray:
        """HxW uint16 plane ids, 0 for none."""
        is_bridged = self._frame.is_measured is not None
        return self._plane_pixels.measured.labels if is_bridged else self._planes.labels

    @property
    def object_labels(self) -> np.ndarray:
        """HxW uint16 object ids, 0 for none."""
        return self._objects.labels

    @cached_property
    def object_mask(self) -> np.ndarray:
        """HxW uint8: 255 on objects, else 0."""
        return read_only((self.object_labels != 0).view(np.uint8) * np.uint8(255))

    @cached_property
    def planes(self) -> tuple[Plane, ...]:
        """The planes, from most pixels to fewest."""
        found, pixels = self._planes, self._plane_pixels
        ids, counts = found.ids.tolist(), found.pixel_counts.tolist()
        if self._frame.is_measured is not None:
            counts = [*map(pixels.measured.count, ids)]
        borders = Borders(pixels, ids, found.normals, found.offsets)
        table = PlaneTable(found, self._surroundings.planes, borders)
        planes = [Plane(label, counts[row], pixels, table, row) for row, label in enumerate(ids)]
        planes.sort(key=lambda plane: -plane.pixel_count)
        return tuple(planes)

    @cached_property
    def objects(self) -> tuple[Object, ...]:
        """The objects, from most pixels to fewest."""
        found, places, supports = self._placement
        pixels = RegionPixels(
            self._frame, found.labels, self._colors.object_palette, found.has_own_depth
        )
        faces = Faces(self._planes, found)
        columns = found.ids, found.pixel_counts, found.confidences, found.ages
        rows = zip(*(column.tolist() for column in columns), places, strict=True)
        # Through a list: a tuple grown from a generator adds to CPython's free lists every frame.
        objects = [
            Object(label, count, pixels, confidence, age, placed, supports, faces)
            for label, count, confidence, age, placed in rows
        ]
        return tuple(objects)

    @property
    def up(self) -> np.ndarray | None:
        """The unit vector against gravity that kinds were judged by, or None if it is unknown."""
        return None if self._surroundings.up == NOWHERE else np.array(self._surroundings.up)

    @property
    def floor_problem(self) -> str:
        """Why the ground is unknown or doubtful, and what would mend that. Empty if it is not."""
        return self._surroundings.floor_problem

    @property
    def ground(self) -> np.ndarray:
        """Thinned points that are known to be floor, Nx3 float32."""
        return read_only(self._terrain.ground)

    @property
    def obstacles(self) -> np.ndarray:
        """Thinned points of everything else, without flying pixels, Nx3 float32."""
        return read_only(self._terrain.obstacles)

    @property
    def drop_offs(self) -> np.ndarray:
        """Points on the edges of drops, raised above the floor, Nx3 float32. They are obstacles."""
        return read_only(self._terrain.drop_offs)

    @cached_property
    def background(self) -> np.ndarray:
        """Thinned points that are on no object and not ignored, Nx3 float32."""
        return read_only(background(self._frame, self._planes.noise, self.object_labels))

    def points(self, region: Region) -> np.ndarray:
        """The points measured on a plane or an object: a new Nx3 float32 array."""
        return self._pixels_of(region).points(region.id)

    def cloud(self, regions: Iterable[Region], *, photo: bool = False) -> np.ndarray:
        """The points of several regions: a new array with the fields x, y, z, rgb and label.

        `rgb` holds the bytes 0x00RRGGBB of each id's colour, or with `photo` of the picture's.
        """
        clouds = [
            pixels.cloud([region.id for region in group], photo)
            for pixels, group in itertools.groupby(regions, self._pixels_of)
        ]
        return clouds[0] if len(clouds) == 1 else np.concatenate([np.zeros(0, POINT), *clouds])

    def overlay(self) -> np.ndarray:
        """The labels drawn over the picture, or over depth: a new HxWx3 uint8 RGB array."""
        frame = self._frame
        picture = depth_picture(frame.metres) if frame.color is None else frame.color
        return overlay(picture, self.plane_labels, self.object_labels, self._colors)

    def to_open3d(self) -> list:
        """This frame as Open3D geometries in their ids' colours. Needs the `open3d` extra.

        The list has a PointCloud for each plane and then each object, a LineSet for each plane's
        outline and holes, and an OrientedBoundingBox for each object.
        """
        require("open3d")
        return [
            *(point_cloud(self.cloud([region])) for region in (*self.planes, *self.objects)),
            *(line_set([plane.outline, *plane.holes], plane.color) for plane in self.planes),
            *(oriented_box(o.center, o.rotation, o.size, o.color) for o in self.objects),
        ]

    @cached_property
    def _plane_pixels(self) -> RegionPixels:
        return RegionPixels(self._frame, self._planes.labels, self._colors.plane_palette)

    @cached_property
    def _terrain(self) -> Terrain:
        return self._surroundings.terrain(self._frame, self._planes)

    @property
    def _objects(self) -> FoundObjects:
        return self._placement.objects

    def _pixels_of(self, region: Region) -> RegionPixels:
        if not isinstance(region, Region) or region._pixels.frame is not self._frame:
            raise ValueError(f"{region!r} is not one of this result's planes or objects")
        return region._pixels.measured

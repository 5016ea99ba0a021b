"""The entry point: colour and depth in, planes and objects out."""

import math
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import asdict, replace
from importlib import import_module
from numbers import Real
from typing import Any

import numpy as np

from rgbd_segmentation import planar
from rgbd_segmentation.camera import Camera
from rgbd_segmentation.drawing.colors import ColorKeeper
from rgbd_segmentation.geometry.vectors import Vector
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundObjects, FoundPlanes, no_objects
from rgbd_segmentation.result import Result
from rgbd_segmentation.runtime.collector import collecting_rarely
from rgbd_segmentation.runtime.threads import Helpers
from rgbd_segmentation.scene.analyser import SceneAnalyser, Surroundings
from rgbd_segmentation.scene.coming import ComingPlanes
from rgbd_segmentation.sensor.frame import Frame
from rgbd_segmentation.shapes.placement import ObjectPlacer
from rgbd_segmentation.tracking.ids import id_counter
from rgbd_segmentation.tracking.objects import ObjectTracker

_REHEARSAL_RETREATS = (0, 0, 5, 5, 5, 5)  # millimetres; these frames start in all four ways


class Segmenter:
    """Segments one camera's frames in order, each starting from the one before.

    Takes any of `Parameters` as a keyword. Call it from one thread at a time.
    """

    def __init__(self, camera: Camera, **parameters: Any) -> None:
        if not isinstance(camera, Camera):
            raise ValueError(f"camera is {type(camera).__name__}; it must be a Camera")
        Parameters.check_names(parameters)
        self.camera = camera
        self.parameters = Parameters(**parameters)
        self._up = _unit(self.parameters.up)
        self._no_objects = no_objects(camera.shape)
        self._has_objects = self.parameters.pipeline == "gmm"
        self._helper = Helpers(int(self._has_objects and self.parameters.threads > 1))
        self._one_thread = _OneThread()
        self._last_plane_id, self._last_object_id = id_counter(), id_counter()
        self.reset()

    def reset(self, *, continue_ids: bool = False) -> None:
        """Forget the previous frames. Ids start again from 1, unless they are to continue."""
        camera, parameters = self.camera, self.parameters
        with self._one_thread:
            if not continue_ids:
                self._last_plane_id[:] = self._last_object_id[:] = 0
            own_threads = replace(parameters, threads=parameters.threads - self._helper.count)
            self._planar = planar.create(camera, own_threads, self._last_plane_id)
            self._scene = SceneAnalyser(camera, parameters)
            self._placer = ObjectPlacer(camera, parameters, self._helper)
            self._colors = ColorKeeper()
            if self._has_objects:
                # Imported when chosen, so that planar never loads gmm's kernels and weights.
                gmm = import_module("rgbd_segmentation.gmm")
                self._gmm = gmm.create(camera, parameters, self._helper)
                self._object_tracker = ObjectTracker(camera, self._last_object_id)

    def continue_ids_of(self, earlier: "Segmenter") -> None:
        """Number on from where another segmenter stopped, so that no id names two things."""
        self._last_plane_id[:] = earlier._last_plane_id
        self._last_object_id[:] = earlier._last_object_id

    def process(
        self,
        depth: np.ndarray,
        color: np.ndarray | None = None,
        up: Sequence[float] | np.ndarray | None = None,
        camera_height: float | None = None,
        pose: np.ndarray | None = None,
        ignore: np.ndarray | None = None,
    ) -> Result:
        """Segment the next frame.

        `depth` is HxW, uint16 in units of the camera's `depth_scale` or floating point in metres.
        `color` is HxWx3 uint8 RGB, registered to depth. `up` points against gravity in the
        optical frame, and `camera_height` is in metres above the floor. These two replace the
        parameters of their names, for this frame. `pose` is 4x4, from the optical frame to a world
        frame that stays put and has z up. `ignore` is HxW bool: pixels that are not the scene.
        """
        frame = Frame(self.camera, self.parameters, depth, color, pose, ignore)
        if up is None and frame.pose is not None:
            up = frame.pose[2, :3]
        direction = self._up if up is None else _unit(up)
        height = self.parameters.camera_height if camera_height is None else _height(camera_height)
        with self._one_thread:
            try:
                return self._segment(frame, direction, height)
            except BaseException:
                self._helper.wait()  # It would otherwise write into the next frame.
                raise

    @collecting_rarely()
    def compile(self) -> None:
        """Compile, or load from the cache, all that `process` and its results will run.

        Optional: otherwise the first frames wait for it. Later results are the same either way.
        """
        parameters = replace(self.parameters, min_plane_pixels=50, min_depth=0.1, max_depth=10.0)
        camera, millimetres, color = _rehearsal_scene()
        for convert in (np.asarray, camera.to_metres):
            _rehearse(Segmenter(camera, **asdict(parameters)), convert, millimetres, color)

    def _segment(self, frame: Frame, up: Vector, camera_height: float) -> Result:
        if self._has_objects:
            planes, surroundings, objects = self._find_all(frame, up, camera_height)
        else:
            planes, objects = self._planar.process(frame), self._no_objects
            surroundings = self._scene.update(frame, planes, up, camera_height)
        placement = self._placer.update(frame, planes, objects, surroundings.up)
        colors = self._colors.update(planes.ids, placement.objects.ids)
        return Result(frame, planes, surroundings, placement, colors)

    def _find_all(
        self, frame: Frame, up: Vector, camera_height: float
    ) -> tuple[FoundPlanes, Surroundings, FoundObjects]:
        """A helper thread, if there is one, works on depth while this one works on colour."""
        movement = self._helper.submit(self._planar.begin, frame)
        scene = self._helper.submit(self._finish_planes, movement, frame, up, camera_height)
        objects, own_depth = self._gmm.process(frame, ComingPlanes(movement, scene))
        planes, surroundings = scene.result()
        objects = self._object_tracker.update(frame, planes, objects)
        return planes, surroundings, objects._replace(has_own_depth=own_depth.result())

    def _finish_planes(
        self, begun: Future, frame: Frame, up: Vector, camera_height: float
    ) -> tuple[FoundPlanes, Surroundings]:
        begun.result()  # Its error is this one's too.
        planes = self._planar.finish(frame)
        return planes, self._scene.update(frame, planes, up, camera_height)


class _OneThread:
    """The kernels share their buffers and hold no lock, so a second caller would crash them."""

    def __init__(self) -> None:
        self._lock = threading.Lock()

    def __enter__(self) -> None:
        if not self._lock.acquire(blocking=False):
            raise RuntimeError(
                "this segmenter is in use by another thread; call it from one thread at a time, "
                "or give each thread its own"
            )

    def __exit__(self, *_: object) -> None:
        self._lock.release()


def _unit(up: Any) -> Vector:
    try:
        x, y, z = up
        length = math.hypot(x, y, z)
    except (TypeError, ValueError):
        length = math.nan
    if not math.isfinite(length):
        raise ValueError(f"up is {up!r}; it must be 3 numbers")
    length = length or 1.0
    return float(x) / length, float(y) / length, float(z) / length


def _height(metres: object) -> float:
    if not isinstance(metres, Real) or not 0 <= float(metres) < math.inf:
        raise ValueError(f"camera_height is {metres!r}; it must be a number, 0 or more")
    return float(metres)


def _rehearse(
    segmenter: Segmenter, convert: Callable, millimetres: np.ndarray, color: np.ndarray
) -> None:
    for retreat in _REHEARSAL_RETREATS:
        result = segmenter.process(convert(millimetres + retreat), color)
    for region in (*result.planes, *result.objects):
        _ = region.size, result.points(region), result.cloud([region])
    _ = [plane.rms for plane in result.planes], result.ground, result.overlay()
    _ = [found.plane_ids for found in result.objects], result.background
    _ = segmenter.process(convert(millimetres), color, up=(0, 0, -1), camera_height=1.0).ground
    sparse = millimetres * (np.arange(segmenter.camera.width) % 2).astype(np.uint16)
    segmenter.process(convert(sparse), color)


def _rehearsal_scene() -> tuple[Camera, np.ndarray, np.ndarray]:
    """A table from above. A box and a wedge touch, so their border needs a cut."""
    # Any smaller, and gmm's cells would be single pixels, with no borders to refine.
    camera = Camera(width=256, height=192, fx=240.0, fy=240.0, cx=127.5, cy=95.5)
    depth = np.full(camera.shape, 1000, np.uint16)
    color = np.full((*camera.shape, 3), 128, np.uint8)
    box, wedge = np.s_[70:122, 80:136], np.s_[70:122, 136:182]
    depth[box], color[box] = 880, (200, 30, 30)
    depth[wedge], color[wedge] = np.linspace(880, 800, 46), (30, 30, 200)
    glass = np.s_[130:170, 25:65]
    depth[glass], color[glass] = 0, (30, 200, 30)
    return camera, depth, color

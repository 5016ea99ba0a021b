"""Frames from a scene: cast rays, spoil the depth, shade the colour."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.simulation.paths import View, look_at, sway
from rgbd_segmentation.simulation.raycast import Rays
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.sensors import SENSORS, Sensor, noise
from rgbd_segmentation.simulation.shading import shade
from rgbd_segmentation.simulation.solids import as_records
from rgbd_segmentation.simulation.truth import SimulatedFrame

KINECT = Camera(width=640, height=480, fx=525.0, fy=525.0, cx=319.5, cy=239.5)


class Simulator:
    """A camera with a sensor from SENSORS, or one's own.

    Each frame has new noise. The same seed and the same calls give the same frames.
    """

    def __init__(
        self,
        camera: Camera = KINECT,
        sensor: str | Sensor = "kinect",
        *,
        seed: int = 0,
        color: bool = True,
    ) -> None:
        if not isinstance(sensor, Sensor) and sensor not in SENSORS:
            raise ValueError(f"sensor is {sensor!r}; it must be one of {', '.join(SENSORS)}")
        self.camera = camera
        self.sensor = sensor if isinstance(sensor, Sensor) else SENSORS[sensor]
        self._has_color = color
        self._random = np.random.default_rng(seed)
        self._rays = Rays(camera.rays)

    def render(
        self, scene: Scene, pose: np.ndarray | None = None, stamp: float = 0.0
    ) -> SimulatedFrame:
        """One frame, from a 4x4 camera-to-world `pose` or else from the scene's own view."""
        pose = look_at(*scene.view) if pose is None else pose
        depth_seed, color_seed = self._random.integers(2**63, size=2)
        solids = as_records(scene.solids, scene.world_to_solids @ pose)
        true_depth, faces = self._rays.cast(solids, scene.present)
        depth = self.sensor.measure(true_depth, self.camera, depth_seed)
        color = None
        if self._has_color:
            color = self._photograph(scene, pose, solids, true_depth, faces, color_seed)
        return SimulatedFrame(scene, self.camera, pose, stamp, depth, color, true_depth, faces)

    def frames(
        self,
        scene: Scene,
        count: int | None = None,
        path: Callable[[View, float], np.ndarray] = sway,
        rate: float = 30.0,
    ) -> Iterator[SimulatedFrame]:
        """`count` frames along a path, `rate` to the second; endless if `count` is None."""
        for index in itertools.islice(itertools.count(), count):
            yield self.render(scene, path(scene.view, index / rate), index / rate)

    def _photograph(
        self,
        scene: Scene,
        pose: np.ndarray,
        solids: np.ndarray,
        depth: np.ndarray,
        faces: np.ndarray,
        seed: int,
    ) -> np.ndarray:
        lamps = (scene.world_to_solids[:, :3, :3] @ -scene.lamp_pose[:3, 2]).astype(np.float32)
        to_lamp = (np.linalg.inv(scene.lamp_pose) @ pose).astype(np.float32)
        grain = self.sensor.color_noise * noise(depth.shape, 0.0, np.random.default_rng(seed))
        color = np.zeros((*depth.shape, 3), np.uint8)
        rays = self._rays
        shade(solids, lamps, rays.x, rays.y, depth, faces, to_lamp, scene.lamp_depth, grain, color)
        return color

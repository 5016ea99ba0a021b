"""Simulated clutter, spoiled in the ways that real frames are."""

import math
from dataclasses import replace

import cv2
import numpy as np

from rgbd_segmentation.recordings.recording import RecordedFrame
from rgbd_segmentation.simulation.sensors import SENSORS, noise
from rgbd_segmentation.simulation.simulator import Simulator
from training.clutter import cluttered_scene, random_color

_SENSORS = {"kinect": 0.6, "stereo": 0.3, "tof": 0.05, "ideal": 0.05}


def cluttered_frame(seed: int) -> RecordedFrame:
    """One frame of a random scene. Its true objects, like mOSD's, cover measured pixels only."""
    random = np.random.default_rng(seed)
    name = random.choice(list(_SENSORS), p=list(_SENSORS.values()))
    scene = cluttered_scene(random)
    # Close up, real stereo is several times as noisy as its disparity would suggest.
    noisiest = 2.2 / min(math.dist(*scene.view), 1) ** 1.5 if name == "stereo" else 1.2
    sensor, gain = SENSORS[name], random.uniform(0.6, noisiest)
    sensor = replace(
        sensor, disparity_noise=gain * sensor.disparity_noise, fixed_noise=gain * sensor.fixed_noise
    )
    frame = Simulator(sensor=sensor, seed=seed).render(scene)
    wholes = [solid.name.split("/")[0] for solid in scene.solids]
    objects = np.array([0, *(wholes.index(whole) + 1 for whole in wholes)], np.uint16)[
        frame.objects
    ]

    depth = frame.depth
    if random.random() < 0.7:
        depth = _rounded(depth, random.choice([1, 2], p=[0.75, 0.25]))
    if random.random() < 0.25:
        depth = depth * (noise(depth.shape, 4.0, random) < random.uniform(0.6, 2))
    if random.random() < 0.06:  # A black or glossy table returns nothing.
        depth = depth * (objects > 0)
    color = _weathered(frame.color, objects, random)
    return RecordedFrame(str(seed), frame.camera, depth, color, objects=objects * (depth > 0))


def _rounded(depth: np.ndarray, strength: int) -> np.ndarray:
    """A real sensor's matching window rounds off creases and small steps."""
    smooth = cv2.bilateralFilter(
        depth.astype(np.float32), 3 + 4 * strength, 10 * strength, 2.5 * strength
    )
    return np.where(depth > 0, smooth + 0.5, 0).astype(np.uint16)


def _weathered(color: np.ndarray, objects: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Add irregular print, uneven light, blur, and the slip between colour and depth."""
    picture = color.astype(np.float32)
    is_printed = random.random(objects.max() + 1) < 0.55
    is_printed[0] = False
    for _ in range(3):
        is_used = is_printed & (random.random(len(is_printed)) < 0.6)
        threshold = np.where(is_used, random.uniform(0.3, 1.3), np.inf)
        is_inked = (
            noise(objects.shape, random.choice([2.0, 6.0, 20.0]), random) > threshold[objects]
        )
        inks = np.float32([random_color(random) for _ in threshold])
        picture[is_inked] = inks[objects[is_inked]]
    light = 1 + 0.06 * noise(objects.shape, 20.0, random)
    picture *= (random.uniform(0.6, 1.1) * light)[..., None]
    slip = np.column_stack([np.eye(2), random.normal(0, 1.5, 2)])
    picture = cv2.warpAffine(picture, slip, objects.shape[::-1], borderMode=cv2.BORDER_REPLICATE)
    return cv2.convertScaleAbs(cv2.GaussianBlur(picture, (5, 5), 1.0))

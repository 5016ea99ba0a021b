"""Random drives towards a drop, an obstacle, or something that a robot can drive over."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rgbd_segmentation import Camera, Result, Segmenter
from rgbd_segmentation.simulation import terrain
from rgbd_segmentation.simulation.scene import Scene
from rgbd_segmentation.simulation.scenes import BLUE, furniture
from rgbd_segmentation.simulation.simulator import KINECT, Simulator
from rgbd_segmentation.simulation.truth import SimulatedFrame

WIDE = Camera(width=640, height=480, fx=385.0, fy=385.0, cx=319.5, cy=239.5)
CAMERAS = {"kinect": KINECT, "tof": KINECT, "stereo": WIDE, "rough_stereo": WIDE}
DISTANCES = np.linspace(2.8, 0.6, 12)  # metres to the feature, frame by frame
_LATEST = 1.0  # metres; a hazard must be marked in the frame that is this far from it
_RANGE = 2.5  # metres; Nav2 marks no further
_SLACK = 0.15  # metres from a hazard, within which a mark belongs to it
_HALF_WIDTH = 0.25  # of the robot
_FAR = terrain.HALL

Rectangle = tuple[float, float, float, float]  # low and high x, then low and high y


@dataclass(frozen=True)
class Course:
    """A scene, and where in it the robot must not go."""

    name: str
    scene: Scene
    hazards: tuple[Rectangle, ...] = ()
    is_in_the_way: bool = False  # whether the robot is heading for the first hazard
    levels: tuple[float, float] = (0.0, 0.0)  # the lowest and highest that it can reach


class Score(NamedTuple):
    """Of one drive."""

    course: str
    has_hazard: bool
    is_missed: bool
    wrong_ground: int  # frames with ground on a step that is too high, or below one
    false_marks: int  # frames that mark drivable ground
    covered: float  # the share of the drivable ground in range that was given as ground


def lowest_obstacle(sensor: str) -> float:
    return 0.04 if sensor == "kinect" else 0.05


def random_course(random: np.random.Generator, lowest: float) -> Course:
    """A third of the hazards have just the least height that must be found."""

    def height(least: float, most: float) -> float:
        return least * (most / least) ** max(random.uniform(-0.5, 1), 0)

    length, width = random.uniform(0.8, 2.5, 2)
    patch, beyond = (-width / 2, width / 2, 0, length), (-_FAR, _FAR, 0, _FAR)
    rise, fall, low = height(lowest, 0.3), height(0.06, 1.5), random.uniform(0.005, 0.02)
    side, degrees = random.uniform(0.08, 0.4), random.uniform(2, 9)
    top = 1.2 * length * math.tan(math.radians(degrees))
    box = furniture("box", (0, side / 2, 0), (side, side, rise), BLUE)
    sides = tuple((x, x, 0, _FAR) for x in (-width / 2 - 0.3, width / 2 + 0.3))
    stair = random.uniform(0.1, 0.2)
    courses = [
        (f"drop {fall:.3f}", terrain.kerb(-fall), (beyond,), True),
        (f"well {fall:.3f}", terrain.well(fall, length, width), (patch,), True),
        (f"stairs down {stair:.3f}", terrain.stairs(-stair), (beyond,), True),
        (f"stairs up {stair:.3f}", terrain.stairs(stair), (beyond,), True),
        (f"kerb {rise:.3f}", terrain.kerb(rise), (beyond,), True),
        (f"platform {rise:.3f}", terrain.rug(rise, length, width), (patch,), True),
        (f"box {rise:.3f}", terrain.hall().adding(box), ((-side / 2, side / 2, 0, side),), True),
        ("bare", terrain.hall()),
        (f"rug {low:.3f}", terrain.rug(low, length, width), (), False, (0, low)),
        (f"sill down {low:.3f}", terrain.kerb(-low), (), False, (-low, 0)),
        (
            f"ramp {degrees:.1f}",
            terrain.ramp(degrees, 1.2 * length, width + 0.6),
            sides,
            False,
            (0, top),
        ),
        (f"ramp down {degrees:.1f}", terrain.ramp(-degrees, 1.2 * length), (), False, (-top, 0)),
    ]
    return Course(*courses[random.integers(len(courses))])


def drive(sensor: str, seed: int) -> Iterator[tuple[Course, SimulatedFrame, Result]]:
    """The camera is 0.15 to 1.2 m up, and sees the floor 1 m ahead.

    Its height is given to within a centimetre, and on every other drive so is up.
    """
    random, camera = np.random.default_rng(seed), CAMERAS[sensor]
    course = random_course(random, lowest_obstacle(sensor))
    height, yaw = random.uniform(0.15, 1.2), random.uniform(-30, 30)
    least_pitch = math.atan(height / (0.85 * _LATEST)) - math.atan(camera.cy / camera.fy)
    pitch = max(math.degrees(least_pitch), 0) + random.uniform(0, 15)
    simulator = Simulator(camera, sensor, seed=seed, color=False)
    segmenter = Segmenter(camera, camera_height=height + random.uniform(-0.01, 0.01))
    for distance in DISTANCES:
        x, y = distance * math.sin(math.radians(yaw)), -distance * math.cos(math.radians(yaw))
        shake = random.normal(0, 0.3, 2)
        pose = terrain.mounted(x, y, height, pitch=pitch + shake[0], yaw=yaw, roll=shake[1])
        truth = simulator.render(course.scene, pose)
        yield course, truth, segmenter.process(truth.depth, up=truth.up if seed % 2 else None)


def score_drive(sensor: str, seed: int) -> Score:
    is_missed, wrong_ground, false_marks, covered = False, 0, 0, []
    for distance, (course, truth, result) in zip(DISTANCES, drive(sensor, seed), strict=True):
        marks = _in_world(result.obstacles, truth)
        marks = marks[np.hypot(*(marks[:, :2] - truth.pose[:2, 3]).T) < _RANGE]
        gaps = np.array([_gaps(marks, hazard) for hazard in course.hazards])
        false_marks += bool((gaps.reshape(len(gaps), len(marks)) > _SLACK).all(axis=0).any())
        if course.is_in_the_way and math.isclose(distance, _LATEST):
            is_ahead = np.hypot(marks[:, 0], marks[:, 1]) < _HALF_WIDTH
            is_missed = not (is_ahead & (gaps[0] < _SLACK) & (marks[:, 2] > 0)).any()

        heights = true_heights(result.ground, truth)
        excess = np.maximum(heights - course.levels[1], course.levels[0] - heights)
        wrong_ground += bool((excess > lowest_obstacle(sensor) - 1e-3).any())
        covered.append(_coverage(result.ground, truth, course))
    mean = float(np.mean(covered))
    return Score(course.name, course.is_in_the_way, is_missed, wrong_ground, false_marks, mean)


def true_heights(points: np.ndarray, truth: SimulatedFrame) -> np.ndarray:
    """The height in the world of what is really seen in each point's direction."""
    rays = points / points[:, 2:]
    columns, rows = np.rint(truth.camera.pixels_at(rays[:, :2])).astype(int).T
    return rays @ truth.up * truth.true_depth[rows, columns] + truth.pose[2, 3]


def _in_world(points: np.ndarray, truth: SimulatedFrame) -> np.ndarray:
    return points @ truth.pose[:3, :3].T + truth.pose[:3, 3]


def _gaps(points: np.ndarray, rectangle: Rectangle) -> np.ndarray:
    return np.hypot(*(points[:, :2] - np.clip(points[:, :2], rectangle[::2], rectangle[1::2])).T)


def _coverage(ground: np.ndarray, truth: SimulatedFrame, course: Course) -> float:
    def count(points: np.ndarray) -> int:
        points = _in_world(points, truth)
        is_clear = np.hypot(*(points[:, :2] - truth.pose[:2, 3]).T) < _RANGE
        for hazard in course.hazards:
            is_clear &= _gaps(points, hazard) > _SLACK
        return int(is_clear.sum())

    rays, depth = truth.camera.rays[2::8, 2::8], truth.true_depth[2::8, 2::8, None]
    seen = (np.dstack([rays, np.ones(rays.shape[:2])]) * depth).reshape(-1, 3)
    return min(count(ground) / max(4 * count(seen), 1), 1.0)

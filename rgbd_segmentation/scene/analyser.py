"""Which way is up, what each plane is, and where the floor lies, from frame to frame."""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.camera import Camera
from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import (
    Vector,
    as_vector,
    dot,
    length,
    minus,
    plus,
    rotated,
    store,
    unit,
)
from rgbd_segmentation.parameters import Parameters
from rgbd_segmentation.regions.found import FoundPlanes
from rgbd_segmentation.scene import problems
from rgbd_segmentation.scene.floor import floor_at_height, floor_from_scene, is_no_wall
from rgbd_segmentation.scene.ground import Terrain, split_terrain
from rgbd_segmentation.scene.kinds import NO_FLOOR, classify_by_slope, name_floor
from rgbd_segmentation.scene.levels import BELIEF, NOWHERE, Planes
from rgbd_segmentation.scene.plots import Footing
from rgbd_segmentation.scene.problems import (
    BODY_FRAME,
    FINE,
    diagnose,
    from_body_frame,
    is_in_body_frame,
)
from rgbd_segmentation.scene.specks import Earlier
from rgbd_segmentation.scene.survey import Lattice, Surveyor
from rgbd_segmentation.scene.underfoot import FEW_SAMPLES, NONE, Floor, near_part
from rgbd_segmentation.scene.up import SURE, judge_up, take_up
from rgbd_segmentation.sensor.frame import Frame

_Floor = tuple[Vector, float, int]  # a normal or NOWHERE, an offset, and a row or NO_FLOOR

_STILL = np.eye(4)
_AS_EXPECTED = 0.025  # metres
_FINEST_STEP = 0.01  # metres; no floor is flatter, as a depth camera sees it


class Surroundings(NamedTuple):
    """How one frame's planes lie. Of earlier frames it holds only the last one's depth."""

    up: Vector  # a unit vector, or NOWHERE
    planes: np.ndarray  # a SURVEY for each
    floor_problem: str  # why the ground is unknown or doubtful, and the fix
    footing: Footing
    earlier: Earlier | None

    def terrain(self, frame: Frame, planes: FoundPlanes) -> Terrain:
        """The ground, the obstacles and the drops of this frame."""
        return split_terrain(frame, planes, self.footing, self.earlier)


class SceneAnalyser:
    """Carries axes, kinds, up and the floor's place along with the camera's motion."""

    def __init__(self, camera: Camera, parameters: Parameters) -> None:
        self._surveyor = Surveyor(camera, samples=64 * 48, by_border=True, gain=0.2)
        self._limits = (
            max(parameters.max_step, _FINEST_STEP),
            math.tan(math.radians(parameters.max_slope)),
        )
        self._belief = np.zeros(1, BELIEF)
        self._earlier: Earlier | None = None
        self._pose: np.ndarray | None = None

    def update(
        self, frame: Frame, planes: FoundPlanes, up: Vector, camera_height: float = 0.0
    ) -> Surroundings:
        """Take in the next frame. An `up` of NOWHERE, or a height of 0, is left to the scene."""
        motion = _STILL if planes.motion is None else planes.motion
        surveys = self._surveyor.update(frame, planes.labels, planes.ids, planes.normals, motion)
        rise = math.nan
        if frame.pose is not None and self._pose is not None:
            rise = float(frame.pose[2, 3] - self._pose[2, 3])
        _carry(self._belief, motion, planes.motion is None or self._earlier is None, rise)
        lattice = self._surveyor.lattice
        up, (normal, offset, row), problem, measured = _judge(
            self._belief,
            surveys,
            planes.offsets,
            planes.pixel_counts,
            planes.noise,
            lattice,
            up,
            float(camera_height),
        )
        earlier, self._earlier = self._earlier, Earlier(frame.depth, lattice.units)
        self._pose = frame.pose
        text = problems.sentence(problem, camera_height, measured)
        footing = Footing(normal, offset, row, offset - (camera_height or offset), *self._limits)
        return Surroundings(up, surveys, text, footing, earlier)


@stage
def _carry(beliefs: np.ndarray, motion: np.ndarray, is_cut: bool, rise: float) -> None:
    """Move the belief into this frame. `rise` is the camera's by its poses, or NaN."""
    belief = beliefs[0]
    up = NOWHERE if is_cut else rotated(as_vector(belief.up), motion)
    store(belief.up, up)
    store(belief.rival, NOWHERE if is_cut else rotated(as_vector(belief.rival), motion))
    if math.isnan(rise) and not is_cut:
        rise = -dot(up, (motion[0, 3], motion[1, 3], motion[2, 3]))
    belief.height += rise


@stage
def _judge(
    beliefs: np.ndarray,
    surveys: np.ndarray,
    offsets: np.ndarray,
    pixel_counts: np.ndarray,
    noise: np.ndarray,
    lattice: Lattice,
    given_up: Vector,
    stated_height: float,
) -> tuple[Vector, _Floor, int, float]:
    """Up, the floor under the robot, and the problem with its figure."""
    belief = beliefs[0]
    planes = Planes(surveys, offsets, pixel_counts, max(pixel_counts.sum(), 1), noise)
    is_given, problem, measured = length(given_up) > 0, FINE, 0.0
    if not is_given:
        judge_up(belief, planes, stated_height)
    elif is_in_body_frame(planes, given_up, stated_height):
        # Only the stated height is proof enough to overrule the user.
        take_up(belief, from_body_frame(given_up) if stated_height else given_up)
        problem = BODY_FRAME
    else:
        take_up(belief, given_up)
    classify_by_slope(planes, as_vector(belief.up))

    seen, lowest, expected = NONE, NO_FLOOR, _expected_floor(belief, is_given, stated_height)
    if stated_height:
        seen = floor_at_height(belief, planes, lattice, stated_height, expected)
        lowest = seen.row
    elif belief.odds >= SURE:
        lowest, is_underfoot = floor_from_scene(belief, planes, lattice)
        if lowest != NO_FLOOR and is_no_wall(belief, planes, lowest) and is_underfoot:
            seen = near_part(planes, lattice, lowest, expected)
    floor = expected if stated_height else NONE
    if seen.row != NO_FLOOR:
        floor = _settle_floor(belief, planes, seen, expected, is_given)
    name_floor(planes, lowest, stated_height or belief.height)

    up = as_vector(belief.up)
    is_confirmed = seen.row != NO_FLOOR or (belief.is_measured and length(floor.normal) > 0)
    if problem == FINE and not is_confirmed:
        problem, measured = diagnose(
            planes, up, stated_height, lowest != NO_FLOOR and belief.is_furnished
        )
    return up, (floor.normal, floor.offset, floor.row), problem, measured


@inline
def _expected_floor(belief: np.record, is_given: bool, stated_height: float) -> Floor:
    """Where the floor should be, by what was given and what was seen before; or `NONE`."""
    if not (math.isfinite(belief.height) or (is_given and stated_height > 0)):
        return NONE
    up = as_vector(belief.up)
    normal = unit(plus(up, as_vector(belief.tilt))) if is_given else up
    offset = stated_height + belief.height_error if stated_height else belief.height
    return Floor(normal, offset, NO_FLOOR)


@inline
def _settle_floor(
    belief: np.record, planes: Planes, seen: Floor, expected: Floor, is_given: bool
) -> Floor:
    """The floor to go by, which the belief takes on."""
    survey = planes.surveys[seen.row]
    # A sliver tells where the floor is, but its tilt would be wrong a metre further on.
    misfit = dot(as_vector(survey.centroid), expected.normal) + expected.offset
    if survey.samples < FEW_SAMPLES and math.isfinite(belief.height) and abs(misfit) < _AS_EXPECTED:
        return Floor(expected.normal, expected.offset, seen.row)
    belief.height = seen.offset
    if is_given:
        store(belief.tilt, minus(seen.normal, as_vector(belief.up)))
    else:
        store(belief.up, seen.normal)
    return seen

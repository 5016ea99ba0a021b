"""What the robot can reach: each lane is followed outwards, from the floor under the camera.

A lane carries the ground's level along. A plot within one step of that level is ground. Any
other is a sure step up or down, or else it is left unsure.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.scene.plots import ABOVE, BELOW, GROUND, UNSURE, VOID, Footing
from rgbd_segmentation.scene.slopes import count_votes, height_on, is_ramp, step_between

# Where a lane has got to.
TRAIL = np.dtype(
    [
        ("level", "f8"),  # the ground's height where it was last seen
        ("ahead", "f8"),  # and that place
        ("aside", "f8"),
        ("surface", "f8"),  # the level, and past a doubtful step, how ground might have gone on
        ("farthest", "f8"),  # ahead, of the plots since
        ("plane", "i8"),  # of the last ground that had a drivable one
        ("gap", "i8"),  # plots since the last ground
        ("others", "i8"),  # those of them that have depth
        ("recent", "f8"),  # the mean height of the last few of those
        ("is_blocked", "?"),  # whether one of those was a sure step
    ],
    align=True,
)

# Metres.
NEAR = 1.5  # further off, a gap that could hide a drivable ramp is not yet called a drop
_NEAR_RUN = 0.05  # nearer, a slope is allowed for over no more than this between two plots
_RAGGED = 0.008  # by which the ragged edge of a step seems higher than it is
_FARTHEST, _ROUGHEST = 5.0, 0.015  # beyond this range or deviation, nothing is called ground
_LAST_LOOK = 1.1  # a step must be marked by here
# Deviations of the noise for a sure step: at the last look, and from a metre further on.
# benchmarks/ground.py's drives fixed them.
_NEAR_DEVIATIONS, _FAR_DEVIATIONS = 4.8, 8.5
_RARE = 2.5  # fewer deviations do on top of `max_step`, since few floors have just that step
_PLANE_DOUBT = 0.4  # a plane needs this share of a plot's margin
_LOST = 2  # plots without ground, after which it need not go on from where it was
_FORESHORTENED = 1.2  # a ray that dips less than this times a ramp sees next to nothing of it
_OTHER_LEVEL = 4  # plots off the ground in a row that are no blotch of noise
_SEEN = 0.6  # the share of a step between planes that the plots around it must show
_SINKING = 0.04  # fall over run by which a glossy floor, which mirrors the room, sinks far off
_ALIKE = 0.3  # the least ratio of two grades on one slope
_GAIN = 0.7  # the share of a plot's height, beyond its noise, that the level takes on


@kernel
def find_ground(
    plots: np.ndarray, slopes: np.ndarray, footing: Footing, trails: np.ndarray
) -> None:
    """Set each plot's `state`, `level` and `ceiling`. `trails` is room for one `TRAIL`."""
    # What some lanes have reached is ground in the others too, such as a ramp behind a box.
    for _ in range(2):
        for lane in range(len(plots)):
            _follow(plots[lane], slopes, footing, trails[0])
        if count_votes(slopes):
            break


@inline
def _follow(lane: np.ndarray, slopes: np.ndarray, footing: Footing, trail: np.record) -> None:
    trail.level = trail.surface = 0.0
    trail.plane, trail.gap, trail.is_blocked = len(slopes) - 1, 0, False
    trail.others, is_first = 0, True
    for index in range(len(lane)):
        plot = lane[index]
        if plot.state == VOID:
            plot.level, trail.gap = trail.level, trail.gap + 1
            continue
        slope = slopes[plot.plane]
        if is_first:
            trail.level = trail.surface = _first_level(plot, slope, footing)
            trail.ahead, trail.aside, trail.farthest = plot.ahead, plot.aside, plot.ahead
            trail.gap, is_first = _LOST, False
        expected = _expected_level(trail, lane, index, slope, footing)
        step = _step_of_planes(trail, lane, index, slopes)
        is_level = max(abs(plot.height - expected), abs(step)) <= footing.max_step
        is_back_on_the_floor = expected == 0 and abs(trail.level) > footing.max_step
        if is_level and trail.others >= _OTHER_LEVEL and not is_back_on_the_floor:
            is_level = _steps_back(trail, lane, index, footing)
        if is_level:
            _step_onto(trail, lane, index, slope, expected, footing)
        else:
            _stop_at(trail, plot, slope, step, footing)
        if is_resolved(plot) and abs(plot.height) > footing.max_step:
            slope.plots, slope.ground = slope.plots + 1, slope.ground + (plot.state == GROUND)


@inline
def is_resolved(plot: np.record) -> bool:
    """Whether a low step would show here."""
    return plot.ahead < _FARTHEST and plot.deviation < _ROUGHEST


@inline
def _first_level(plot: np.record, slope: np.record, footing: Footing) -> float:
    """The ground's level where a lane comes into view."""
    if slope.is_floor:
        # The floor's plane may have been fitted to a ramp as well, and so miss the floor here.
        return _clamp(plot.height, 0.0, footing.misfit)
    # A ramp may begin too near to be seen.
    height = height_on(slope, plot)
    return height if is_ramp(slope) and slope.at_nadir * height < 0 else 0.0


@inline
def _expected_level(
    trail: np.record, lane: np.ndarray, index: int, slope: np.record, footing: Footing
) -> float:
    """The level that a plot must be near to be ground."""
    plot, level = lane[index], trail.level
    is_on_the_way = trail.gap < _LOST or (plot.plane == trail.plane and not slope.is_floor)
    if slope.is_large and is_on_the_way:
        rise = slope.ahead * (plot.ahead - trail.ahead) + slope.aside * (plot.aside - trail.aside)
        # A plane may span a floor and a ramp, so its slope is allowed, and not demanded.
        level = _clamp(plot.height, level, level + rise)
    misfit = abs(plot.height - level)
    if trail.gap == 0 and misfit > 2 * plot.deviation and _is_on_a_slope(lane, index, footing):
        return _clamp(plot.height, level, trail.level + plot.height - lane[index - 1].height)
    # Behind an obstacle, the ground may go on at the robot's own level, or on a reached plane.
    if trail.gap >= _LOST and misfit > footing.max_step:
        if abs(plot.height) <= footing.max_step:
            return 0.0
        if slope.is_reached:
            return height_on(slope, plot)
    return level


@inline
def _clamp(value: float, one_end: float, other_end: float) -> float:
    return min(max(value, min(one_end, other_end)), max(one_end, other_end))


@inline
def _step_of_planes(trail: np.record, lane: np.ndarray, index: int, slopes: np.ndarray) -> float:
    """The rise from the last ground's plane to a plot's, if the depth shows it too; else 0."""
    plot = lane[index]
    slope = slopes[plot.plane]
    if plot.plane == trail.plane or slope.is_floor or slope.is_reached:
        return 0.0
    step = step_between(slopes[trail.plane], slope, plot)
    if step == 0 or trail.is_blocked:
        return step
    # Two planes that share a ramp between them also differ by a step.
    before, after = lane[max(index - 3, 0)], lane[min(index + 1, len(lane) - 1)]
    is_seen = VOID in (before.state, after.state) or (after.height - before.height) / step > _SEEN
    return step if is_seen or (trail.others >= 2 and plot.distance > NEAR) else 0.0


@inline
def _is_on_a_slope(lane: np.ndarray, index: int, footing: Footing) -> bool:
    """Whether the way to a plot is one of three in a row that plainly have one drivable slope.

    A ramp that is seen at a glancing angle has no plane. A step spans no more than two.
    """
    own, in_a_row = _grade(lane, index, footing), 1
    if own == 0 or not _is_even(lane, index):
        return False
    for way in (-1, 1):
        for steps in (1, 2):
            if _grade(lane, index + way * steps, footing) / own < _ALIKE:
                break
            in_a_row += 1
    return in_a_row >= 3


@inline
def _is_even(lane: np.ndarray, index: int) -> bool:
    """Whether a plot is all one surface. A lane that grazes a kerb's side seems to climb slowly."""
    plot = lane[index]
    rise = abs(plot.height - lane[max(index - 1, 0)].height)
    return plot.spread < 1.5 * plot.deviation + _RAGGED / 2 + 0.75 * rise


@inline
def _grade(lane: np.ndarray, index: int, footing: Footing) -> float:
    """The slope from the plot before to this one; 0 unless it is drivable and no noise."""
    if not 0 < index < len(lane) or VOID in (lane[index - 1].state, lane[index].state):
        return 0.0
    plot, before = lane[index], lane[index - 1]
    rise = plot.height - before.height
    run = math.sqrt((plot.ahead - before.ahead) ** 2 + (plot.aside - before.aside) ** 2)
    return rise / run if 2 * plot.deviation < abs(rise) < footing.max_grade * run else 0.0


@inline
def _step_onto(
    trail: np.record, lane: np.ndarray, index: int, slope: np.record, level: float, footing: Footing
) -> None:
    """Take a plot as ground. It bends the level a little, so that uneven ground is followed."""
    plot = lane[index]
    excess = abs(plot.height - level) - plot.deviation
    if excess > 0 and _is_even(lane, index) and _goes_on(lane, index, level, footing):
        climb, bend = _climb(trail, plot, slope, footing), _GAIN * excess
        bent = level + math.copysign(min(bend, climb), plot.height - level)
        # With the slope that was allowed already, the way must stay drivable.
        level = _clamp(bent, min(level, trail.level - climb), max(level, trail.level + climb))
    plot.state, plot.level = UNSURE if slope.is_steep else GROUND, level
    # Seen at a glancing angle, one plot of a ramp spans much height.
    highest = max(level, trail.level) if trail.gap == 0 else level
    plot.ceiling = highest + _sure_step(plot, footing)
    trail.level = trail.surface = level
    trail.ahead, trail.aside, trail.farthest = plot.ahead, plot.aside, plot.ahead
    trail.gap, trail.others, trail.is_blocked = 0, 0, False
    # At the foot of a step, a plot may bear the label of its top.
    misfit = abs(height_on(slope, plot) - plot.height) - plot.deviation
    if slope.is_drivable and misfit < footing.max_step / 2:
        trail.plane = plot.plane


@inline
def _stop_at(
    trail: np.record, plot: np.record, slope: np.record, step: float, footing: Footing
) -> None:
    """Judge a plot that is no ground. `step` is the rise of its plane, where that is known."""
    if not trail.is_blocked:
        climb = fall = _climb(trail, plot, slope, footing)
        if plot.dip < _FORESHORTENED * footing.max_grade and plot.distance > NEAR:
            # The ground may go down a ramp that cannot be seen from here.
            slant = math.sqrt(1 + (plot.aside / plot.ahead) ** 2)
            fall = footing.max_grade * max(plot.ahead - trail.farthest, 0.0) * slant
        trail.surface += min(max(plot.height - trail.surface, -fall), climb)
    highest = _sure_step(plot, footing)
    lowest = highest + _SINKING * max(plot.distance - NEAR, 0.0)
    # Noise makes small planes of its own, but a large plane's height is far surer than a plot's.
    doubt = _PLANE_DOUBT * (highest - footing.max_step)
    blotch = 0.0 if slope.is_large else _FAR_DEVIATIONS * plot.deviation
    is_trusted = trail.is_blocked or plot.distance < NEAR
    if is_trusted and abs(step) > max(footing.max_step + doubt, blotch):
        trail.level = trail.surface = height_on(slope, plot) - step
        highest, lowest = (footing.max_step, lowest) if step > 0 else (highest, footing.max_step)
    rise = plot.height - trail.surface
    plot.state = ABOVE if rise > highest else BELOW if rise < -lowest else UNSURE
    trail.is_blocked |= plot.state != UNSURE
    if trail.is_blocked and trail.gap <= _LOST:
        trail.surface = trail.level  # The plots since the ground were this step's face.
    plot.level, plot.ceiling = trail.level, max(trail.level, trail.surface) + highest
    trail.farthest, trail.gap = max(trail.farthest, plot.ahead), trail.gap + 1
    _note_other_level(trail, plot, footing)


@inline
def _note_other_level(trail: np.record, plot: np.record, footing: Footing) -> None:
    is_jump = abs(plot.height - trail.recent) > 2 * footing.max_step + 3 * plot.deviation
    if is_jump or trail.others == 0:
        trail.recent = plot.height
    trail.others += 1
    trail.recent += (plot.height - trail.recent) / min(trail.others, _OTHER_LEVEL)


@inline
def _steps_back(trail: np.record, lane: np.ndarray, index: int, footing: Footing) -> bool:
    """Whether a lane plainly steps off another level. Warp alone can bring that near its own."""
    deviation = lane[index].deviation
    height, count = 0.0, 0
    for following in range(index, min(index + 3, len(lane))):
        if lane[following].state != VOID:
            height, count = height + lane[following].height, count + 1
    return abs(height / count - trail.recent) > footing.max_step / 2 + 3 * deviation


@inline
def _climb(trail: np.record, plot: np.record, slope: np.record, footing: Footing) -> float:
    """The most that drivable ground can rise on the way to a plot. What is unseen is level."""
    longest = plot.spacing if plot.distance > NEAR else min(plot.spacing, _NEAR_RUN)
    run = min(max(plot.ahead - trail.farthest, 0.0), longest)
    return 0.0 if slope.is_steep else footing.max_grade * run


@inline
def _sure_step(plot: np.record, footing: Footing) -> float:
    """The height that neither noise alone explains, nor noise on top of a drivable step.

    Far things get another look before the robot meets them, so they need more proof.
    """
    far = min(max(plot.distance - _LAST_LOOK, 0.0), 1.0)
    noise = (_NEAR_DEVIATIONS + far * (_FAR_DEVIATIONS - _NEAR_DEVIATIONS)) * plot.deviation
    return max(noise, footing.max_step + max(noise - _RARE * plot.deviation, _RAGGED))


@inline
def _goes_on(lane: np.ndarray, index: int, level: float, footing: Footing) -> bool:
    """Whether the next plots could be ground too, so that this one is no foot of a step."""
    for following in range(index + 1, min(index + 3, len(lane))):
        plot = lane[following]
        run = min(max(plot.ahead - lane[index].ahead, 0), 2 * lane[index].spacing)
        reach = footing.max_step + min(footing.max_grade * run, 2 * plot.deviation)
        if plot.state != VOID and abs(plot.height - level) > reach:
            return False
    return True

"""Which way is up, judged from the planes and carried along with the camera.

An empty corner looks the same whichever of its sides is the floor. So every direction that planes
face gets a weight, from how cameras are usually mounted and from what stands on it, and up is
known only as far as one direction outweighs the others.
"""

import math
from typing import NamedTuple

import numpy as np

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.geometry.vectors import Vector, across, as_vector, dot, length, store, unit
from rgbd_segmentation.scene.levels import (
    NOWHERE,
    PARALLEL,
    SQUARE,
    Planes,
    is_at_height,
    normal_of,
    things_on,
)

__all__ = ["LOWEST_ROOM", "NOWHERE", "SURE", "judge_up", "take_up"]

LOWEST_ROOM = 2.0  # metres from floor to ceiling
_HIGHEST_CAMERA = 2.2  # metres; a plane further off is more likely a wall than the floor

# Odds of one direction against the next. benchmarks/ground.py's head motions fixed them.
_CLEAR, SURE, _CERTAIN = 3.0, 10.0, 50.0  # enough for kinds; enough for ground; the most
_TO_OVERTURN = 5.0  # times the odds with which the carried up was found
# Weights, beside 0.067 for a bare plane under an upright camera.
_UNSEEN = 0.003  # of a floor that is out of view
_AT_HEIGHT, _ANY_MOUNT = 60.0, 0.004  # a factor for the stated height, and the least that it scales
_FOR_A_THING, _MOST_THINGS = 4, 3  # things touch floors more often than walls
_AGAINST_A_WALL = 4.0  # to a camera on its side, furniture against a wall seems to stand on it
_LEAST_SHARE, _FULL_SHARE = 0.03, 0.15  # of the planes' pixels, for a direction to count
_DRIFT = math.sin(math.radians(1.5))  # in one frame

# Only these views give an up with no other help. Beyond them a table is just like a wall.
_STEEPEST_VIEW = math.cos(math.radians(62))
_MOST_ROLL = math.sin(math.radians(25))


@inline
def take_up(belief: np.record, up: Vector) -> None:
    """Believe an up that was given."""
    store(belief.up, up)
    belief.odds, belief.is_furnished = _CERTAIN, True


class _Direction(NamedTuple):
    """One way that planes face, as a candidate for up."""

    normal: Vector
    weight: float
    evidence: float  # the part of the weight that comes from the scene
    share: float  # of the planes' pixels
    is_at_height: bool  # one of its planes is as far off as the floor is said to be


@inline
def judge_up(belief: np.record, planes: Planes, stated_height: float) -> None:
    """Confirm, correct or drop the carried `belief.up`."""
    carried, rival, own_weight = as_vector(belief.up), as_vector(belief.rival), 0.0
    best = second = _Direction(NOWHERE, 0.0, 0.0, 0.0, False)
    for row in range(len(planes.offsets)):
        if not _leads_its_direction(planes, row):
            continue
        direction = _direction_of(planes, row, stated_height)
        if dot(direction.normal, carried) > PARALLEL:
            own_weight = max(own_weight, direction.weight)
        if dot(direction.normal, rival) > PARALLEL:
            rival = NOWHERE
        if direction.weight > best.weight:
            best, second = direction, best
        elif direction.weight > second.weight:
            second = direction
    # A direction that has left the view is as good a rival as it was.
    weight = _weight(rival, belief.rival_evidence, False) if length(rival) else 0.0
    if weight > second.weight:
        second = _Direction(rival, weight, belief.rival_evidence, _FULL_SHARE, False)

    is_ahead = best.weight > second.weight * (1 if best.share > 4 * second.share else _CLEAR)
    is_clear = is_ahead and (best.is_at_height or _is_upright(best.normal))
    unseen = _UNSEEN * (_AT_HEIGHT if best.is_at_height else 1)
    is_sideways = abs(second.normal[0]) > abs(second.normal[1])
    doubt = max(second.weight * (_AGAINST_A_WALL if is_sideways else 1), unseen)
    odds = min(best.weight / doubt, _CERTAIN) if is_clear else 0.0
    if dot(best.normal, carried) > PARALLEL:
        belief.odds = max(belief.odds, odds)
    elif not length(carried) or _is_overturned(belief, best, own_weight, is_clear):
        carried = best.normal if is_clear else NOWHERE
        belief.odds, belief.height, belief.is_furnished = odds, math.nan, False
    store(belief.up, _trued(carried, planes, math.isfinite(belief.height)))
    other = second if dot(best.normal, carried) > PARALLEL else best
    store(belief.rival, other.normal)
    belief.rival_evidence = other.evidence


@inline
def _is_overturned(belief: np.record, best: _Direction, own_weight: float, is_clear: bool) -> bool:
    """Whether another direction disproves the carried up. `own_weight` is 0 if that is not seen."""
    carried, normal, weight = as_vector(belief.up), best.normal, best.weight
    if not is_clear:
        return belief.odds < SURE and weight > _CLEAR * own_weight > 0
    if own_weight == 0 and abs(dot(normal, carried)) > SQUARE:
        return True  # What leads is neither level nor a wall, so the carried up has drifted.
    stood_on_floor = belief.is_measured and math.isfinite(belief.height) and belief.odds >= _CLEAR
    own_weight = max(own_weight, _weight(carried, 1.0, stood_on_floor))
    return weight > _TO_OVERTURN * max(belief.odds, 1.0) * own_weight


@inline
def _leads_its_direction(planes: Planes, row: int) -> bool:
    for larger in range(row):
        if dot(normal_of(planes, row), normal_of(planes, larger)) > PARALLEL:
            return False
    return planes.pixel_counts[row] > _LEAST_SHARE / 2 * planes.pixels


@inline
def _direction_of(planes: Planes, row: int, stated_height: float) -> _Direction:
    normal, pixels, facing, lowest, at_height = normal_of(planes, row), 0, 0, row, False
    for other in range(len(planes.offsets)):
        cosine, count = dot(normal, normal_of(planes, other)), planes.pixel_counts[other]
        if cosine > PARALLEL:
            pixels += count
            if count > _LEAST_SHARE / 2 * planes.pixels:
                lowest = other if planes.offsets[other] > planes.offsets[lowest] else lowest
                at_height |= is_at_height(planes, other, stated_height)
        elif cosine < -PARALLEL and planes.offsets[row] + planes.offsets[other] < LOWEST_ROOM:
            facing += count
    share = pixels / planes.pixels
    evidence = min(share / _FULL_SHARE, 1.0) if share > _LEAST_SHARE else 0.0
    if not at_height:
        # The facing sides of a bin or a corridor are too close to be floor and ceiling.
        evidence *= min(_HIGHEST_CAMERA / planes.offsets[lowest], 1.0) ** 4 * (8 * facing < pixels)
    things = things_on(planes, row) + (things_on(planes, lowest) if lowest != row else 0)
    evidence *= max(_FOR_A_THING * min(things, _MOST_THINGS), 1)
    return _Direction(normal, _weight(normal, evidence, at_height), evidence, share, at_height)


@inline
def _weight(up: Vector, evidence: float, at_height: bool) -> float:
    """`evidence` times the density, per degree of roll, of cameras that see up this way."""
    pitch = math.degrees(math.asin(min(abs(up[2]), 1.0)))
    # The angles in degrees, for small ones, by which the image's rows and columns are off level.
    rows, columns = math.degrees(abs(up[0])), math.degrees(abs(up[1]))
    upright = 0.45 * _bell(rows, 3.0) + 0.2 * _bell(rows, 12.0) if up[1] < 0 else 0.0
    turned = 0.1 * _bell(min(columns, rows if up[1] >= 0 else math.inf), 3.0) + 0.05 / 360
    prior = upright * _fading(pitch - 46) + turned * _fading(pitch - 56)
    return evidence * (_AT_HEIGHT * max(prior, _ANY_MOUNT) if at_height else prior)


@inline
def _bell(x: float, deviation: float) -> float:
    return math.exp(-0.5 * (x / deviation) ** 2) / (deviation * math.sqrt(math.tau))


@inline
def _fading(degrees: float) -> float:
    """1 up to 0 degrees, and a tenth after each further 14."""
    return math.exp(-max(degrees, 0.0) * math.log(10) / 14)


@inline
def _is_upright(normal: Vector) -> bool:
    return -normal[1] > _STEEPEST_VIEW and abs(normal[0]) < _MOST_ROLL


@inline
def _trued(up: Vector, planes: Planes, is_precise: bool) -> Vector:
    """Undo drift against the largest plane that is about level, or else about upright.

    An up that comes from the floor is precise, and must not lean towards a ramp.
    """
    if not length(up):
        return NOWHERE
    slack = _DRIFT if is_precise else SQUARE
    for row in range(len(planes.offsets)):
        if dot(up, normal_of(planes, row)) > math.sqrt(1 - slack * slack):
            return normal_of(planes, row)
    for row in range(len(planes.offsets)):
        if abs(dot(up, normal_of(planes, row))) < slack:
            return unit(across(up, normal_of(planes, row)))
    return unit(up)

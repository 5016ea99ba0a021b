"""The planes as the robot meets them: heights over its floor, and whether it could drive there.

A plot is too small to tell a ramp from a step, or a 2 cm rug from a 3 cm book. A plane can.
"""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, kernel
from rgbd_segmentation.geometry.vectors import as_vector, dot
from rgbd_segmentation.scene.plots import Footing, Lanes

SLOPE = np.dtype(
    [
        ("at_nadir", "f4"),  # its height under the camera; 0, like the next two, unless drivable
        ("ahead", "f4"),  # rise over run
        ("aside", "f4"),
        ("plots", "i4"),  # those that are more than a step from the robot's own level
        ("ground", "i4"),  # and of them, those that were reached
        ("is_drivable", "?"),
        ("is_steep", "?"),  # surely too steep
        ("is_large", "?"),  # and drivable
        ("is_floor", "?"),  # the very plane that the robot stands on
        ("is_reached", "?"),  # in enough lanes to count as ground in the others
    ],
    align=True,
)

_LARGE = 0.02  # of the image, for a plane whose tilt can be trusted
# Rise over run.
_SLACK, _SLACK_IF_SMALL = 0.02, 0.35  # by which a drivable plane may seem too steep
_LEAST_RAMP, _SAME_GRADE = 0.03, 0.045
_LEAST_VOTE, _FEWEST_VOTES = 0.2, 12  # of a plane's plots, for all of it to be reached
_SETTLED = 0.97


@kernel
def describe_slopes(
    normals: np.ndarray,
    offsets: np.ndarray,
    shares: np.ndarray,
    footing: Footing,
    lanes: Lanes,
    slopes: np.ndarray,
) -> None:
    """Fill a `SLOPE` for each plane, given the share of the image that it covers."""
    for row in range(len(offsets)):
        normal, slope, is_large = as_vector(normals[row]), slopes[row], shares[row] > _LARGE
        rise = max(dot(normal, footing.normal), 1e-6)
        ahead, aside = -dot(normal, lanes.ahead) / rise, -dot(normal, lanes.aside) / rise
        excess = math.hypot(ahead, aside) - footing.max_grade
        slope.is_drivable = excess < _SLACK
        slope.is_steep = excess > (_SLACK if is_large else _SLACK_IF_SMALL)
        slope.is_floor = row == footing.plane
        if slope.is_drivable:
            slope.at_nadir, slope.is_large = footing.offset - offsets[row] / rise, is_large
            slope.ahead, slope.aside = ahead, aside


@inline
def count_votes(slopes: np.ndarray) -> bool:
    """Update `is_reached` and clear the counts. False if lanes disagree about a reached plane."""
    is_settled = True
    for row in range(len(slopes)):
        slope = slopes[row]
        has_votes = slope.ground >= max(_LEAST_VOTE * slope.plots, _FEWEST_VOTES)
        slope.is_reached = slope.is_drivable and has_votes and not slope.is_floor
        is_settled &= not slope.is_reached or slope.ground > _SETTLED * slope.plots
        slope.plots = slope.ground = 0
    return is_settled


@inline
def height_on(slope: np.record, plot: np.record) -> float:
    """A drivable plane's height at a plot's position."""
    return slope.at_nadir + slope.ahead * plot.ahead + slope.aside * plot.aside


@inline
def is_ramp(slope: np.record) -> bool:
    return slope.is_large and slope.ahead**2 + slope.aside**2 > _LEAST_RAMP**2


@inline
def step_between(near: np.record, far: np.record, plot: np.record) -> float:
    """The rise from a large plane to a parallel one, at a plot; 0 for any other two."""
    is_parallel = (far.ahead - near.ahead) ** 2 + (far.aside - near.aside) ** 2 < _SAME_GRADE**2
    if near.is_large and far.is_drivable and is_parallel:
        return height_on(far, plot) - height_on(near, plot)
    return 0.0

"""Which way is up, judged from the planes of a camera that is about upright."""

import math

import numpy as np

from rgbd_segmentation.compiler.decorators import inline, stage
from rgbd_segmentation.geometry.vectors import Vector, across, as_vector, dot, length, unit

PARALLEL = math.cos(math.radians(10))
SQUARE = math.sin(math.radians(10))
NOWHERE = (0.0, 0.0, 0.0)
# Looking further down than this, a table is just like a wall seen from below.
_STEEPEST_VIEW = math.cos(math.radians(62))
_MOST_ROLL = math.sin(math.radians(25))
_LEAST_SHARE = 0.08  # of the planes' pixels, for a direction to be trusted
_CLEAR_LEAD = 2.0
_LEAD_OVER_CARRIED = 8.0  # so that a ramp or a leaning board does not tip the world
LOWEST_ROOM = 1.8  # metres from floor to ceiling


@stage
def up_from_scene(
    normals: np.ndarray, offsets: np.ndarray, pixel_counts: np.ndarray, carried: Vector
) -> Vector:
    """Up where the planes leave no doubt, else the `carried` guess; `NOWHERE` if there is none."""
    best, best_pixels, rival_pixels, all_pixels, carried_pixels = NOWHERE, 0, 0, 0, 0
    for plane in range(len(normals)):
        normal = as_vector(normals[plane])
        all_pixels += pixel_counts[plane]
        carried_pixels += pixel_counts[plane] if dot(normal, carried) > PARALLEL else 0
        if _could_be_up(normal) and dot(normal, best) < PARALLEL:
            pixels = _level_pixels(normals, offsets, pixel_counts, plane)
            if pixels > best_pixels:
                best, best_pixels, rival_pixels = normal, pixels, best_pixels
            else:
                rival_pixels = max(rival_pixels, pixels)
    if dot(best, carried) < PARALLEL and best_pixels < _LEAD_OVER_CARRIED * carried_pixels:
        return _trued(carried, normals)
    if best_pixels > max(_CLEAR_LEAD * rival_pixels, _LEAST_SHARE * all_pixels):
        return best
    return _trued(carried, normals) if length(carried) else NOWHERE


@inline
def _could_be_up(normal: Vector) -> bool:
    return -normal[1] > _STEEPEST_VIEW and abs(normal[0]) < _MOST_ROLL


@inline
def _level_pixels(
    normals: np.ndarray, offsets: np.ndarray, pixel_counts: np.ndarray, plane: int
) -> int:
    """The pixels of all planes parallel to one; 0 if it is one of the facing sides of a bin."""
    pixels = 0
    for other in range(len(normals)):
        cosine = dot(as_vector(normals[plane]), as_vector(normals[other]))
        if cosine > PARALLEL:
            pixels += pixel_counts[other]
        is_near = offsets[plane] + offsets[other] < LOWEST_ROOM
        if cosine < -PARALLEL and is_near and 4 * pixel_counts[other] > pixel_counts[plane]:
            return 0
    return pixels


@inline
def _trued(up: Vector, normals: np.ndarray) -> Vector:
    """Undo drift against the largest plane that is about level, or else about upright."""
    for plane in range(len(normals)):
        if dot(up, as_vector(normals[plane])) > PARALLEL:
            return as_vector(normals[plane])
    for plane in range(len(normals)):
        if abs(dot(up, as_vector(normals[plane]))) < SQUARE:
            return unit(across(up, as_vector(normals[plane])))
    return unit(up)

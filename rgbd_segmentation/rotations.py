"""Rotation matrices and quaternions, which are in the order x, y, z, w."""

import math
from collections.abc import Sequence

import numpy as np

Vector = Sequence[float] | np.ndarray


def rotation_matrix(quaternion: Vector) -> np.ndarray:
    """The 3x3 matrix of a quaternion of any length but zero."""
    # In plain floats, since TF calls this for every link of every frame.
    length = math.hypot(*quaternion)
    x, y, z, w = (float(value) / length for value in quaternion)
    return np.array(
        [
            [1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)],
            [2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)],
            [2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)],
        ]
    )


def quaternion(rotation: np.ndarray) -> np.ndarray:
    """The unit quaternion of a 3x3 matrix, with w not negative."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(rotation).tolist()
    # Each row is a multiple of the quaternion; the one with the largest diagonal rounds least.
    multiples = (
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    )
    diagonal = xx - yy - zz, yy - xx - zz, zz - xx - yy, xx + yy + zz
    x, y, z, w = multiples[diagonal.index(max(diagonal))]
    length = math.copysign(math.hypot(x, y, z, w), w)
    return np.array((x / length, y / length, z / length, w / length))


def pose_matrix(translation: Vector, quaternion: Vector) -> np.ndarray:
    """The 4x4 matrix that rotates and then translates."""
    if not (0 < math.hypot(*quaternion) < math.inf and math.isfinite(math.hypot(*translation))):
        raise ValueError(f"{np.array(translation)}, {np.array(quaternion)} is not a pose")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation_matrix(quaternion), translation
    return pose

"""Rotation matrices and quaternions, which are in the order x, y, z, w."""

from collections.abc import Sequence

import numpy as np

Vector = Sequence[float] | np.ndarray


def rotation_matrix(quaternion: Vector) -> np.ndarray:
    """The 3x3 matrix of a quaternion of any length but zero."""
    x, y, z, w = np.asarray(quaternion, float) / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    return np.eye(3) + 2 * (w * cross + cross @ cross)


def quaternion(rotation: np.ndarray) -> np.ndarray:
    """The unit quaternion of a 3x3 matrix, with w not negative."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = np.asarray(rotation).tolist()
    # Each row is a multiple of the quaternion; the one with the largest diagonal rounds least.
    multiples = np.array(
        [
            [1 + xx - yy - zz, xy + yx, xz + zx, zy - yz],
            [xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx],
            [xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy],
            [zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz],
        ]
    )
    best = multiples[multiples.diagonal().argmax()]
    return best / np.copysign(np.linalg.norm(best), best[3])


def pose_matrix(translation: Vector, quaternion: Vector) -> np.ndarray:
    """The 4x4 matrix that rotates and then translates."""
    if not (0 < np.linalg.norm(quaternion) < np.inf and np.isfinite(translation).all()):
        raise ValueError(f"{np.array(translation)}, {np.array(quaternion)} is not a pose")
    pose = np.eye(4)
    pose[:3, :3], pose[:3, 3] = rotation_matrix(quaternion), translation
    return pose

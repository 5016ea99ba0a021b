"""The things that a scene is built from."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from enum import IntEnum

import cv2
import numpy as np

Vector = tuple[float, float, float]
Color = tuple[int, int, int]

# A solid's faces are numbered 2 * axis, plus 1 on the positive side.
BOTTOM, TOP, CURVED, CUP_FLOOR = 4, 5, 6, 7
FACES_PER_SOLID = 8
CUP_HOLLOW = 0.9  # of the radius, and of the half height


class Shape(IntEnum):
    ROOM = 0  # a box seen from inside
    BOX = 1
    CYLINDER = 2
    SPHERE = 3
    BOWL = 4  # the lower half of a sphere, open at the top
    CUP = 5  # a hollow cylinder, open at the top


class Pattern(IntEnum):
    PLAIN = 0
    STRIPES = 1
    CHECKS = 2
    PRINT = 3  # patches of many colours, like a cereal box
    WOOD = 4


@dataclass(frozen=True)
class Solid:
    """A shape that fills a box of `size`, whose base is centred on `at`.

    It is tipped by `tilt` degrees about its own x axis, then turned by `yaw` degrees about z.
    `is_object` is False for structure, such as furniture. A room paints its floor with `color`
    and `pattern`, and its walls with `ink`; other solids draw `pattern` in `ink` on `color`.
    """

    name: str
    shape: Shape
    at: Vector
    size: Vector
    color: Color
    _: KW_ONLY
    yaw: float = 0.0
    tilt: float = 0.0
    pattern: Pattern = Pattern.PLAIN
    ink: Color = (240, 238, 230)
    period: float = 0.05
    is_object: bool = True

    def __post_init__(self) -> None:
        if min(*self.size, self.period) <= 0:
            raise ValueError(
                f"{self.name} has size {self.size} and period {self.period}; all must be above 0"
            )

    @property
    def pose(self) -> np.ndarray:
        """The 4x4 transform from the solid's own centred frame to the world."""
        pose = np.eye(4)
        pose[:3, :3] = rotation(z=self.yaw) @ rotation(x=self.tilt)
        pose[:3, 3] = self.at + pose[:3, 2] * self.size[2] / 2
        return pose


def rotation(*, x: float = 0.0, z: float = 0.0) -> np.ndarray:
    """The 3x3 matrix that turns by so many degrees about one of these axes."""
    return cv2.Rodrigues(np.radians([x, 0.0, z]))[0]


_RECORD = np.dtype(
    [
        ("form", np.int32),
        ("pattern", np.int32),
        ("period", np.float32),
        ("half", np.float32, 3),
        ("color", np.float32, 3),
        ("ink", np.float32, 3),
        ("eye", np.float32, 3),  # the camera's position in the solid's frame
        ("turn", np.float32, (3, 3)),  # from the camera's axes to the solid's
    ]
)


def as_records(solids: Sequence[Solid], camera_to_solids: np.ndarray) -> np.ndarray:
    """The solids as the kernels read them, given an Nx4x4 transform into each one's frame."""
    rows = [
        (s.shape, s.pattern, s.period, np.divide(s.size, 2), s.color, s.ink, to[:3, 3], to[:3, :3])
        for s, to in zip(solids, camera_to_solids, strict=True)
    ]
    return np.array(rows, _RECORD)

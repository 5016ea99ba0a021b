"""Text files with a row per line: stamps, poses and TUM's lists."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import cv2
import numpy as np

from rgbd_segmentation.recordings.files import blaming

Row = TypeVar("Row")
POSE_COLUMNS = "tx ty tz qx qy qz qw"


def read_rows(path: Path, parse: Callable[[str], Row]) -> list[Row]:
    """Parse each line that holds more than a comment. Errors name the file and the line."""
    with blaming(path):
        lines = path.read_text(encoding="utf-8-sig").splitlines()
    rows = []
    for number, line in enumerate(lines, 1):
        if content := line.partition("#")[0].strip():
            with blaming(f"{path}, line {number}"):
                rows.append(parse(content))
    return rows


def parse_numbers(line: str, columns: str) -> list[float]:
    """One finite number for each word of `columns`."""
    try:
        numbers = [float(word) for word in line.replace(",", " ").split()]
    except ValueError:
        numbers = []
    if len(numbers) != len(columns.split()) or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{line[:80]!r} must be `{columns}`, as numbers with a decimal point")
    return numbers


def pose_matrix(numbers: list[float]) -> np.ndarray:
    """The 4x4 matrix of tx ty tz qx qy qz qw."""
    position, axis, cosine = numbers[:3], np.array(numbers[3:6]), numbers[6]
    sine = float(np.linalg.norm(axis))
    if not math.isclose(math.hypot(sine, cosine), 1, abs_tol=0.02):
        raise ValueError(f"qx qy qz qw is {numbers[3:]}; it must have length 1")
    pose = np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(axis / (sine or 1) * 2 * math.atan2(sine, cosine))[0]
    pose[:3, 3] = position
    return pose


def pose_numbers(pose: np.ndarray) -> list[float]:
    """The tx ty tz qx qy qz qw of a 4x4 matrix."""
    turn = cv2.Rodrigues(np.array(pose[:3, :3], np.float64))[0].ravel()
    angle = float(np.linalg.norm(turn))
    return [*pose[:3, 3], *(turn / (angle or 1) * math.sin(angle / 2)), math.cos(angle / 2)]

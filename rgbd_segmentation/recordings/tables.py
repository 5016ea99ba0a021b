"""Text files with a row per line: stamps, poses and TUM's lists."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

import numpy as np

from rgbd_segmentation.files.access import blaming, read_text
from rgbd_segmentation.rotations import pose_matrix, quaternion

Row = TypeVar("Row")
POSE_COLUMNS = "tx ty tz qx qy qz qw"


def read_rows(path: Path, parse: Callable[[str], Row]) -> list[Row]:
    """Parse each line that holds more than a comment. Errors name the file and the line."""
    with blaming(path):
        lines = read_text(path).splitlines()
    rows = []
    for number, line in enumerate(lines, 1):
        if content := line.partition("#")[0].strip():
            with blaming(f"{path}, line {number}"):
                rows.append(parse(content))
    return rows


def parse_numbers(line: str, columns: str) -> list[float]:
    """One finite number for each word of `columns`."""
    try:
        numbers = [float(word) for word in re.split(r"[\s,;]+", line.strip(",; "))]
    except ValueError:
        numbers = []
    if len(numbers) != len(columns.split()) or not all(map(math.isfinite, numbers)):
        raise ValueError(f"{line[:80]!r} must be `{columns}`, as numbers with a decimal point")
    return numbers


def as_pose(numbers: list[float]) -> np.ndarray:
    """The 4x4 matrix of tx ty tz qx qy qz qw."""
    if not math.isclose(math.hypot(*numbers[3:]), 1, abs_tol=0.02):
        raise ValueError(f"qx qy qz qw is {numbers[3:]}; it must have length 1")
    return pose_matrix(numbers[:3], numbers[3:])


def format_pose(pose: np.ndarray) -> str:
    """A 4x4 matrix as tx ty tz qx qy qz qw."""
    return " ".join(f"{number:.9f}" for number in (*pose[:3, 3], *quaternion(pose[:3, :3])))

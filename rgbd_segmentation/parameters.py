"""The one definition of the parameters, behind keywords, ROS parameters, flags and docs."""

import difflib
import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any


def parameter(
    default: object,
    description: str,
    *,
    choices: tuple[str, ...] = (),
    limits: tuple[float, float] = (-math.inf, math.inf),
) -> Any:
    """Declare a field of a `Checked` dataclass. Its type is its default's."""
    metadata = {"description": description, "choices": choices, "limits": limits}
    return field(default=default, metadata=metadata)


@dataclass(frozen=True)
class Checked:
    """Base of parameter sets: values are converted to their declared type, or refused."""

    def __post_init__(self) -> None:
        for declared in fields(self):
            value = _checked(declared, getattr(self, declared.name))
            object.__setattr__(self, declared.name, value)

    @classmethod
    def check_names(cls, values: Mapping[str, object]) -> None:
        """Raise ValueError for a name that is no parameter, suggesting the nearest one."""
        known = [declared.name for declared in fields(cls)]
        for name in sorted(values.keys() - known):
            nearest = difflib.get_close_matches(name, known, n=1)
            hint = f"did you mean {nearest[0]}?" if nearest else f"use {', '.join(known)}"
            raise ValueError(f"{name} is not a parameter; {hint}")


@dataclass(frozen=True)
class Parameters(Checked):
    """Everything that changes what a `Segmenter` returns, or how fast."""

    pipeline: str = parameter(
        "planar",
        "planar finds planes; gmm finds objects too.",
        choices=("planar", "gmm"),
    )
    profile: str = parameter(
        "realtime",
        "paper runs the published method at full resolution, in seconds a frame.",
        choices=("realtime", "paper"),
    )
    warm_start: bool = parameter(True, "Start each frame's graph cut from the previous labels.")
    solver: str = parameter(
        "native",
        "pymaxflow is the slow reference, and an optional extra.",
        choices=("native", "pymaxflow"),
    )
    threads: int = parameter(
        1,
        "A second thread speeds up gmm by up to a half. Results do not change.",
        limits=(1, 64),
    )
    min_plane_pixels: int = parameter(
        600, "Smaller planes are left unlabelled.", limits=(16, 4096 * 3072)
    )
    min_depth: float = parameter(0.1, "Nearer depth is ignored, in metres.", limits=(0.001, 1000.0))
    max_depth: float = parameter(
        10.0, "Farther depth is ignored, in metres.", limits=(0.001, 1000.0)
    )
    smoothness: float = parameter(
        45.0,
        "Cost of a border between labels (lambda). Higher gives fewer, smoother regions.",
        limits=(0.0, 1000.0),
    )
    label_azimuths: int = parameter(
        32, "Azimuths in the paper profile's grid of normals.", limits=(3, 90)
    )
    label_elevations: int = parameter(
        8, "Elevations in the paper profile's grid of normals.", limits=(2, 24)
    )
    up: tuple[float, float, float] = parameter(
        (0.0, 0.0, 0.0),
        "Up in the optical frame, such as [0, -1, 0] for a level camera. Zeros: from the scene.",
    )
    camera_height: float = parameter(
        0.0,
        "Metres above the floor, for a fixed mount. 0: the scene must show what is floor.",
        limits=(0.0, 100.0),
    )
    max_step: float = parameter(
        0.025, "The highest step that the robot can drive up or down, in metres.", limits=(0.0, 1.0)
    )
    max_slope: float = parameter(
        10.0, "The steepest slope that the robot can climb, in degrees.", limits=(0.0, 45.0)
    )
    workspace: tuple[float, ...] = parameter(
        (0.0,) * 6,
        "Only objects inside this box are reported: the low x y z, then the high. It is in the "
        "world frame if there is a pose, and else in the optical frame. Zeros mean everywhere.",
    )
    max_object_size: float = parameter(
        1.2,
        "A thing that is longer than this along any side is structure, in metres.",
        limits=(0.01, 100.0),
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_depth >= self.max_depth:
            raise ValueError(
                f"min_depth is {self.min_depth}; it must be below max_depth, {self.max_depth}"
            )
        low, high = self.workspace[:3], self.workspace[3:]
        if any(self.workspace) and not all(a < b for a, b in zip(low, high, strict=True)):
            raise ValueError(
                f"workspace is {list(self.workspace)}; each of its low x y z, which come first, "
                "must be below the high one"
            )


def _checked(declared: Field, value: Any) -> object:
    default, choices = declared.default, declared.metadata["choices"]
    low, high = declared.metadata["limits"]
    if isinstance(default, bool):
        needed, fits = "true or false", isinstance(value, bool)
    elif isinstance(default, str):
        needed = f"one of {', '.join(choices)}" if choices else "text"
        fits = isinstance(value, str) and (not choices or value in choices)
    elif isinstance(default, tuple):
        needed = f"{len(default)} numbers"
        fits = hasattr(value, "__len__") and len(value) == len(default)
        fits = fits and all(map(_is_number, value))
        value = map(float, value) if fits else value
    else:
        whole = isinstance(default, int)
        needed = f"a {'whole ' if whole else ''}number from {low} to {high}"
        fits = _is_number(value) and low <= value <= high and (not whole or value == int(value))
    if not fits:
        raise ValueError(f"{declared.name} is {value!r}; it must be {needed}")
    convert: Any = type(default)
    return convert(value)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)

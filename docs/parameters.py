"""Writes docs/parameters.md and config/parameters.yaml: `python -m docs.parameters`."""

import json
import textwrap
from dataclasses import Field, fields
from pathlib import Path

from rgbd_segmentation.ros.launching import LAUNCH_ARGUMENTS, PRESETS
from rgbd_segmentation.ros.parameters import DECLARED, Settings

_SET_BY_PRESETS = {name for preset in PRESETS.values() for name in preset.get("parameters", {})}

_FILE = """\
# Copy this file, edit it, and pass it as parameter_file:=PATH. The values here are the defaults.
# Any of them is also a launch argument, and changes live with `ros2 param set`.
/**:
  ros__parameters:
"""

_PAGE = """\
# Parameters

| Where | How |
|---|---|
| Python | `Segmenter(camera, max_depth=3.0)` |
| Command line | `rgbd-seg run INPUT --out DIR --max-depth 3` |
| Launch | `ros2 launch rgbd_segmentation kinect.launch.py max_depth:=3` |
| File | a copy of [config/parameters.yaml](../config/parameters.yaml), as `parameter_file:=PATH` |
| A running node | `ros2 param set /rgbd_segmentation max_depth 3` |

A launch argument outranks the file, and the file outranks the camera's preset. A running node
refuses a bad value with its reason and keeps the old one; at the start, a bad value ends it.
`set_parameters_atomically` changes several at once. Changing a segmentation parameter gives every
plane and object a new id. A name that is no parameter is reported in the log and in `/diagnostics`.

## Segmentation

{segmenter}

## Camera streams

For the node, and for bags on the command line. See [cameras](cameras.md).

{stream}

## The node

{node}

## Launch arguments

{launch}

On the command line, `camera_namespace`, `namespace` and `params_file` mean the same as
`driver_namespace`, `node_namespace` and `parameter_file`. In an include, use the names in
the table: see [In your own launch file](cameras.md#in-your-own-launch-file).

This page is written by `python -m docs.parameters`.
"""


def _entry(field: Field) -> str:
    choices = field.metadata["choices"]
    about = field.metadata["description"] + (f" ({' | '.join(choices)})" if choices else "")
    line = f"{field.name}: {json.dumps(field.default)}"
    if field.name in _SET_BY_PRESETS:
        about, line = f"{about} A value here replaces the camera preset's.", f"# {line}"
    comment = textwrap.fill(about, 100, initial_indent="    # ", subsequent_indent="    # ")
    return f"{comment}\n    {line}\n"


def _row(field: Field) -> list[str]:
    low, high = field.metadata["limits"]
    values = ", ".join(f"`{choice}`" for choice in field.metadata["choices"])
    if type(field.default) in (int, float):
        values = f"{low:.10g} to {high:.10g}"
    default = field.default if field.metadata["choices"] else json.dumps(field.default)
    return [f"`{field.name}`", f"`{default}`", values, field.metadata["description"]]


def _table(titles: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [titles, ["---"] * len(titles), *rows])


FILES = {
    "config/parameters.yaml": _FILE + "\n".join(map(_entry, DECLARED.values())),
    "docs/parameters.md": _PAGE.format(
        **{
            name: _table(["Name", "Default", "Values", "Meaning"], [*map(_row, fields(group))])
            for name, group in Settings()._asdict().items()
        },
        launch=_table(
            ["Name", "Default", "Meaning"],
            [
                [f"`{name}`", default and f"`{default}`", about]
                for name, (default, about) in LAUNCH_ARGUMENTS.items()
            ],
        ),
    ),
}

if __name__ == "__main__":
    for path, text in FILES.items():
        (Path(__file__).parents[1] / path).write_text(text)

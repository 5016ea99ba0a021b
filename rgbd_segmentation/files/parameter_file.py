"""The node's parameter file, read without ROS."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rgbd_segmentation.files.access import blaming
from rgbd_segmentation.files.documents import read_mapping

_NAME = "/rgbd_segmentation"
_SECTION = "ros__parameters"


def read_parameter_file(path: Path | str, node: str | None = None) -> dict[str, Any]:
    """The unchecked values for the node of this full name, or by default for the file's only one.

    A later section wins over an earlier one, and nested names are joined with dots. A section
    named `rgbd_segmentation` holds in every namespace. Plain `name: value` lines also do.
    """
    with blaming(path):
        content = read_mapping(Path(path))
        sections = list(_sections(content, ""))
        if not sections:
            return dict(_flatten(content, ""))
        node = node or _only_node([pattern for pattern, _ in sections])
        ours = [values for pattern, values in sections if _matches(pattern, node)]
        if not ours:
            raise ValueError(f"has no section for the node {node}, or for /**")
        return {name: value for values in ours for name, value in _flatten(values, "")}


def _sections(content: dict[str, Any], pattern: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for key, value in content.items():
        if key == _SECTION:
            if not isinstance(value, dict | None):
                raise ValueError(f"{_SECTION} must hold `name: value` lines")
            yield pattern or _NAME, value or {}
        elif isinstance(value, dict):
            yield from _sections(value, f"{pattern}/{str(key).strip('/')}")
        elif _SECTION in content:
            raise ValueError(f"{key} must be indented under {_SECTION}")


def _only_node(patterns: list[str]) -> str:
    named = sorted(
        {name for name in patterns if name.endswith(_NAME) and "*" not in name} - {_NAME}
    )
    if len(named) > 1:
        raise ValueError(f"has sections for {' and '.join(named)}; keep one of them")
    return named[0] if named else _NAME


def _matches(pattern: str, node: str) -> bool:
    """As in ROS, * stands for one part of a name, and ** for any number of them."""
    wildcards = {"*": "/[^/]+", "**": "(/[^/]+)*"}
    parts = (wildcards.get(part, re.escape(f"/{part}")) for part in pattern.split("/")[1:])
    return pattern == _NAME or bool(re.fullmatch("".join(parts), node))


def _flatten(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value

"""JSON and YAML files that hold a mapping."""

import json
import re
from pathlib import Path
from typing import Any

import yaml

from rgbd_segmentation.files.access import read_text

_JSON_STRING = r'"(?:\\.|[^"\\])*"'


class _Loader(yaml.SafeLoader):
    """Reads 1e-05 as a number, as ROS does. PyYAML alone would take it for text."""


_Loader.add_implicit_resolver(
    "tag:yaml.org,2002:float", re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+$"), "-+.0123456789"
)


def is_json(path: Path) -> bool:
    """Whether a file's name says that it holds JSON."""
    return path.suffix.lower() == ".json"


def read_mapping(path: Path) -> dict[str, Any]:
    """Read JSON if the name says so, or else YAML. Errors name the line, but not the file."""
    text = read_text(path)
    try:
        content = json.loads(_strict(text)) if is_json(path) else yaml.load(text, _Loader)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON: {error.msg}") from error
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ValueError(f"line {line} is not valid YAML: {error.problem}") from error
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError("is not valid YAML or JSON") from error
    if not isinstance(content, dict):
        raise ValueError("must hold names with values")
    return {str(name): value for name, value in content.items()}


def _strict(text: str) -> str:
    """JSON without the line comments and trailing commas that people type."""
    for extra in (r"(?://|#).*", r",(?=\s*[]}])"):
        text = re.sub(rf"({_JSON_STRING})|{extra}", r"\1", text)
    return text

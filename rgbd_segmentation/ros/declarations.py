"""Parameter definitions as ROS parameters."""

import difflib
from collections.abc import Callable, Iterable, Mapping
from dataclasses import Field
from itertools import filterfalse
from typing import Any

from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.node import Node


def given_values(node: Node) -> dict[str, Any]:
    """What parameter files and the command line set, whether or not it is declared."""
    return {name: given.value for name, given in node._parameter_overrides.items()}


def declare(
    node: Node, declared: Iterable[Field], values: Mapping[str, Any], *, read_only: bool = False
) -> None:
    """Declare fields of `Checked` classes, with values that have passed their checks."""
    for field in declared:
        value = values[field.name]
        node.declare_parameter(
            field.name,
            list(value) if isinstance(value, tuple) else value,
            _descriptor(field, read_only),
            ignore_override=True,
        )


def unknown_names(node: Node, is_known: Callable[[str], bool] = lambda _: False) -> list[str]:
    """A sentence for each given parameter that is not declared, nor known to be declared later."""
    known = list(node.get_parameters_by_prefix(""))
    sentences = []
    for name in filterfalse(is_known, sorted(given_values(node).keys() - known)):
        nearest = difflib.get_close_matches(name, known, n=1)
        hint = f"did you mean {nearest[0]}?" if nearest else "see `ros2 param list`"
        sentences.append(f"{name} is not a parameter, and is ignored; {hint}")
    return sentences


def _descriptor(field: Field, read_only: bool) -> ParameterDescriptor:
    # Dynamic typing lets users write 5 for 5.0. The types are checked by `Checked`.
    descriptor = ParameterDescriptor(
        description=field.metadata["description"], dynamic_typing=True, read_only=read_only
    )
    low, high = field.metadata["limits"]
    if choices := field.metadata["choices"]:
        descriptor.additional_constraints = f"one of {', '.join(choices)}"
    elif type(field.default) is int:
        descriptor.integer_range = [IntegerRange(from_value=low, to_value=high, step=1)]
    elif type(field.default) is float:
        limits = FloatingPointRange(from_value=float(low), to_value=float(high))
        descriptor.floating_point_range = [limits]
    return descriptor

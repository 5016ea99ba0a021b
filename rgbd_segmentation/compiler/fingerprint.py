"""A hash of all that goes into a kernel's machine code.

Numba watches only a kernel's own file, and would go on running the old code of its callees. This
follows the names that the kernel uses, however they were imported, to their code and values.
"""

import functools
import hashlib
import inspect
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PACKAGE = __name__.partition(".")[0]
_HASHED_WHOLE = ("numpy", "numba", f"{_PACKAGE}.compiler")  # by their versions, or by `_dialect`


def fingerprint(function: Callable) -> str:
    """The same for the same code at any path. Comments and line numbers do not count."""
    digest = hashlib.sha256(_dialect())
    pending, seen = [function], {function}
    while pending:
        own, callees = _describe_function(pending.pop())
        digest.update(own)
        pending += [callee for callee in callees if callee not in seen]
        seen.update(callees)
    return digest.hexdigest()[:16]


@functools.cache
def _dialect() -> bytes:
    """The compiler's own source, whose operations Numba finds by their types and not by name."""
    sources = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).digest()


@functools.cache
def _describe_function(function: Any) -> tuple[bytes, list[Callable]]:
    """A hash of a function's code and of the values that it names, and the functions among them."""
    codes = list(_nested_codes(function.__code__))
    names = [name for code in codes for name in code.co_names]
    closure = [cell.cell_contents for cell in function.__closure__ or ()]
    values = [function.__defaults__, *closure, *_named_values(names, function.__globals__)]
    values += [(c.co_code, c.co_consts, c.co_names, c.co_varnames, c.co_argcount) for c in codes]
    callees: list[Callable] = []
    return hashlib.sha256(_describe(tuple(values), callees).encode()).digest(), callees


def _nested_codes(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested_codes(constant)


def _named_values(names: list[str], scope: dict[str, Any], visited: tuple = ()) -> Iterator[Any]:
    """The values of these names in a scope, and in this package's modules that they name."""
    for value in (scope[name] for name in names if name in scope):
        if not isinstance(value, ModuleType):
            yield value
        elif value.__name__.partition(".")[0] == _PACKAGE and value not in visited:
            yield from _named_values(names, vars(value), (*visited, value))
        else:
            yield value.__name__


def _describe(value: Any, callees: list[Callable]) -> str:
    """Text that differs for different values. Functions are only named, and added to `callees`."""
    if isinstance(value, tuple):
        parts = ",".join(_describe(item, callees) for item in value)
        return f"{_describe(type(value), callees)}({parts})"
    if isinstance(value, np.ndarray):
        return f"{value.dtype!r}{value.shape}{value.tobytes().hex()}"
    if isinstance(value, type):
        members = getattr(value, "_fields", None) or getattr(value, "__members__", "")
        defaults = tuple(getattr(value, "_field_defaults", {}).values())
        return f"{value.__qualname__}{members}{_describe(defaults, callees) if defaults else ''}"
    if isinstance(value, CodeType):
        return value.co_name
    if callable(value) and isinstance(function := inspect.unwrap(value), FunctionType):
        if not function.__module__.startswith(_HASHED_WHOLE):
            callees.append(function)
        return f"{type(value).__name__} {function.__module__}.{function.__qualname__}"
    return repr(value)

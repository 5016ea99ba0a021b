"""How hot loops are compiled and cached."""

import functools
import hashlib
import os
import re
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from rgbd_segmentation.compiler.indexing import Compiler
from rgbd_segmentation.compiler.steps import StepCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config
_ROOT = Path(__file__).parents[2]
_OWN_IMPORT = re.compile(rb"^(?:from|import) (rgbd_segmentation[\w.]*)", re.MULTILINE)
_OPTIONS: dict[str, Any] = {
    "pipeline_class": Compiler,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Sums may be reordered so that loops vectorise; NaN and infinity keep their meaning.
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
}


def kernel(function: Function) -> Function:
    """Compile a loop that works in its caller's arrays and creates none.

    Without reference counts, passing arrays to small functions is free.
    """
    return _compile(function, _nrt=False)


def stage(function: Function) -> Function:
    """Compile a `kernel` that Python calls every frame, with positional arguments of fixed types.

    Numba checks only the first call's types, since checking named tuples costs more than many
    stages do. Other types would be misread, so with bounds checks on, they raise.
    """
    return cast(Function, _Stage(kernel(function)))


def allocating_stage(function: Function) -> Function:
    """Compile a `stage` that creates arrays."""
    return cast(Function, _Stage(allocating_kernel(function)))


def inline(function: Function) -> Function:
    """Compile a small step of a kernel into each of its callers."""
    return cast(Function, _Step(function))


def allocating_kernel(function: Function) -> Function:
    """Compile a loop that creates arrays."""
    return _compile(function, _nrt=True)


def cache_directory() -> Path:
    """Where compiled code is kept: outside the install, which may be read-only."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "rgbd_segmentation"


class _Stage:
    def __init__(self, compiled: Any) -> None:
        functools.update_wrapper(self, compiled.py_func)
        self._kernel = compiled
        self._numba_type_ = numba.typeof(self._kernel)
        self._lock = threading.Lock()
        self._run = self._run_first

    def __call__(self, *arguments: Any) -> Any:
        return self._run(*arguments)

    def _run_first(self, *arguments: Any) -> Any:
        with self._lock:
            if self._run == self._run_first:
                compiled = self._kernel.compile(tuple(map(numba.typeof, arguments)))
                self._kernel.disable_compile(bool(_CONFIG.BOUNDSCHECK))
                self._run = self._kernel if _CONFIG.BOUNDSCHECK else compiled
        return self._run(*arguments)


class _Step:
    """Kernels see a version that Python cannot call, which compiles much faster."""

    def __init__(self, function: Callable) -> None:
        functools.update_wrapper(self, function)
        options = {**_OPTIONS, "_nrt": False, "forceinline": True, "no_cpython_wrapper": True}
        options["pipeline_class"] = StepCompiler
        self._function, self._for_kernels = function, numba.njit(**options)(function)
        self._numba_type_ = numba.typeof(self._for_kernels)

    @functools.cached_property
    def _for_python(self) -> Callable:
        return kernel(self._function)

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return self._for_python(*arguments, **keywords)


def _compile(function: Function, **options: bool) -> Function:
    settings: dict[str, Any] = {**_OPTIONS, **options}
    compiled: Any = numba.njit(**settings)(function)
    directory = (
        cache_directory() / f"{_fingerprint(function.__module__)}-{_CONFIG.BOUNDSCHECK or 0}"
    )
    users_directory, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(directory)
    try:
        compiled.enable_caching()
    except RuntimeError:
        pass  # Nowhere is writable, so every start compiles.
    finally:
        _CONFIG.CACHE_DIR = users_directory
    return compiled


@functools.cache
def _fingerprint(module: str) -> str:
    """Hash a module with all it imports from this package.

    Numba watches only a kernel's own file, and would go on running the old code of its callees.
    """
    digest = hashlib.sha256()
    pending, seen = [module], {module}
    while pending:
        source = _source(pending.pop())
        digest.update(source)
        imported = {name.decode() for name in _OWN_IMPORT.findall(source)} - seen
        seen |= imported
        pending += sorted(imported)
    return digest.hexdigest()[:16]


@functools.cache
def _source(module: str) -> bytes:
    path = _ROOT.joinpath(*module.split("."))
    return (path / "__init__.py" if path.is_dir() else path.with_suffix(".py")).read_bytes()

"""How hot loops are compiled. docs/architecture.md says which decorator to choose."""

import functools
import operator
import threading
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

from rgbd_segmentation.compiler.cache import KernelCache
from rgbd_segmentation.compiler.indexing import Compiler
from rgbd_segmentation.compiler.steps import StepCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

_CONFIG: Any = numba.config
_OPTIONS: dict[str, Any] = {
    "pipeline_class": Compiler,
    "nogil": True,
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
    # Sums may be reordered so that loops vectorise; NaN and infinity keep their meaning.
    "fastmath": {"arcp", "contract", "nsz", "reassoc"},
}

if _CONFIG.DISABLE_JIT:
    raise ImportError(
        "NUMBA_DISABLE_JIT is set, but this package's kernels use vector types that exist only "
        "when compiled; unset it. To debug a kernel, set NUMBA_BOUNDSCHECK=1."
    )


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


class _Stage:
    __call__ = property(operator.attrgetter("_run"))  # so that no Python code runs in between

    def __init__(self, compiled: Any) -> None:
        functools.update_wrapper(self, compiled.py_func)
        self._kernel = compiled
        self._numba_type_ = numba.typeof(self._kernel)
        self._lock = threading.Lock()
        self._run = self._run_first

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
    compiled._cache = KernelCache(function, options)
    return compiled

"""Compiled kernels on disk. Whatever is wrong with the disk, the kernel is compiled instead.

Each kernel has a folder for each signature and target, with a file for each fingerprint. A file is
a checksum and then Numba's pickle. Nothing in it depends on where the package is installed.
"""

import atexit
import contextlib
import functools
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps

from rgbd_segmentation.compiler.cpus import portable_cpus_within
from rgbd_segmentation.compiler.fingerprint import fingerprint

_CONFIG: Any = numba.config
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_VERSIONS_KEPT = 3  # of each kernel, so that a few installs can share a cache
_IDLE_SECONDS = 30 * 24 * 3600  # after which a kernel that nothing has loaded is removed
# Only folders of these names are ever removed: ours, and those that release 0.1.0 made.
_OUR_FOLDER = re.compile(r".+\..+-[0-9a-f]{16}|[0-9a-f]{16}-[01]")


def cache_directory() -> Path:
    """Where compiled code is kept: outside the install, which may be read-only."""
    user_cache = os.environ.get("XDG_CACHE_HOME") or Path(_home(), ".cache")
    return Path(os.environ.get("NUMBA_CACHE_DIR") or user_cache) / "rgbd_segmentation"


class KernelCache(NullCache):
    """Stands in for one dispatcher's own cache. `failure` is the latest error in saving any."""

    failure: OSError | None = None

    def __init__(self, function: Callable, options: object) -> None:
        self._function, self._options = function, options

    def load_overload(self, signature: Any, context: Any) -> CompileResult | None:
        context.refresh()
        triple, cpu, features = context.codegen().magic_tuple()
        portable = [(triple, name, "") for name in portable_cpus_within(features)]
        for target in [(triple, cpu, features), *portable]:
            if payload := _read(self._path(signature, target)):
                # It may name a class that an update has since moved.
                with contextlib.suppress(ImportError, AttributeError):
                    return CompileResult._rebuild(context, *pickle.loads(payload))
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:
            return  # It holds addresses, which mean nothing to another process.
        path = self._path(signature, compiled.codegen.magic_tuple())
        try:
            _write(path, dumps(compiled._reduce()))
        except OSError as error:
            KernelCache.failure = error
        with contextlib.suppress(OSError):  # Another process may be removing the same files.
            _remove_old_versions(path)
        _tidy_at_exit(cache_directory())

    @functools.cached_property
    def _fingerprint(self) -> str:
        return fingerprint(self._function)

    def _path(self, signature: Any, target: tuple[str, str, str]) -> Path:
        tools = sys.implementation.cache_tag, numba.__version__, np.__version__
        settings = self._options, bool(_CONFIG.BOUNDSCHECK), _CONFIG.OPT, _CONFIG.DEBUGINFO_DEFAULT
        key = repr((_describe_type(signature), target, tools, settings))
        name = f"{self._function.__module__.partition('.')[2]}.{self._function.__name__}"
        folder = f"{name}-{hashlib.sha256(key.encode()).hexdigest()[:16]}"
        return cache_directory() / folder / self._fingerprint


def _home() -> Path:
    try:
        return Path.home()
    except RuntimeError:
        return Path(os.devnull)  # A container's user may have none. Nothing can be saved here.


def _describe_type(kind: Any) -> object:
    """Numba's own name for a named tuple leaves out the names of its fields."""
    if isinstance(kind, tuple | numba.types.BaseTuple):
        parts: Any = getattr(kind, "types", kind)
        return getattr(kind, "fields", ()), [_describe_type(part) for part in parts]
    return str(kind)


def _read(path: Path) -> bytes | None:
    """A file's payload if it is whole. Reading marks the file and its folder as in use."""
    try:
        content = path.read_bytes()
    except OSError:
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
        os.utime(path.parent)
    checksum, payload = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
    return payload if hashlib.sha256(payload).digest() == checksum else None


def _write(path: Path, payload: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f"partial-{uuid.uuid4().hex}")
    try:
        partial.write_bytes(hashlib.sha256(payload).digest() + payload)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _remove_old_versions(newest: Path) -> None:
    others = sorted(set(newest.parent.iterdir()) - {newest}, key=os.path.getmtime, reverse=True)
    for path in others[_VERSIONS_KEPT - 1 :]:
        path.unlink()


@functools.cache
def _tidy_at_exit(directory: Path) -> None:
    """By then, this process has marked every kernel that it loads as in use."""
    atexit.register(_remove_idle_kernels, directory)


def _remove_idle_kernels(directory: Path) -> None:
    with contextlib.suppress(OSError):
        for folder in filter(lambda path: _OUR_FOLDER.fullmatch(path.name), directory.iterdir()):
            if time.time() - folder.stat().st_mtime > _IDLE_SECONDS:
                shutil.rmtree(folder, ignore_errors=True)

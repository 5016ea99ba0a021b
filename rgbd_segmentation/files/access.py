"""Errors that name their file, and files that are either whole or absent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    """Put a file's name in front of any ValueError raised inside."""
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


def entry(folder: Path, name: str) -> Path:
    """The path of a lower-case name in a folder, which may spell it with capitals."""
    spellings = (path for path in folder.glob("*") if path.name.lower() == name)
    return max(spellings, default=folder / name)


def read_text(path: Path) -> str:
    """Read UTF-8, with or without a byte-order mark."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise ValueError("is not UTF-8 text; save it as UTF-8") from error


def partial_path(path: Path) -> Path:
    """The hidden name that a file has while it is written."""
    return path.with_name(f".partial-{path.name}")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if all goes well."""
    partial = partial_path(path)
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file, leaving nothing behind if interrupted."""
    with replacing(path) as partial:
        partial.write_bytes(content)

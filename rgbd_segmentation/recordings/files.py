"""Errors that name their file, and files that are either whole or absent."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def blaming(source: Path | str) -> Iterator[None]:
    """Put a file's name in front of any ValueError raised inside."""
    try:
        yield
    except UnicodeDecodeError as error:
        raise ValueError(f"{source}: is not UTF-8 text; save it as UTF-8") from error
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from error


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a hidden path to write to, which becomes `path` only if all goes well."""
    partial = path.with_name(f".partial-{path.name}")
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

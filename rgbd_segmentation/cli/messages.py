"""What the command says: results on standard output, and one line per problem on standard error."""

import logging
import sys
from collections.abc import Sequence

from tqdm import tqdm

# Bad input, a failing disk, a missing extra. Anything else is a bug, and keeps its traceback.
EXPECTED_ERRORS = (ValueError, OSError, ImportError)


def say(text: str) -> None:
    """Print a result, around any progress bar."""
    tqdm.write(text.encode(errors="backslashreplace").decode(), sys.stdout)


def show_error(error: object) -> None:
    """Print a problem."""
    if isinstance(error, OSError) and error.filename:
        error = f"{error.filename}: {error.strerror}"
    tqdm.write(f"rgbd-seg: {' '.join(str(error).splitlines())}", sys.stderr)


def show_warnings() -> None:
    """Print what the package logs from now on."""
    logging.getLogger("rgbd_segmentation").handlers = [_WarningHandler()]


def table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A Markdown table, padded to read well in a terminal too."""
    cells = [[str(cell) for cell in row] for row in (heading, *rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    padded = ([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])] for row in cells)
    return "\n".join(f"| {' | '.join(row)} |" for row in padded)


class _WarningHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        show_error(f"note: {record.getMessage()}")

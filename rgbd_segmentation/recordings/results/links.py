"""Paths that OpenCV and Open3D can take."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory


@contextmanager
def plain_link(path: Path) -> Iterator[str]:
    """Yield a plainly named link to a file, which need not exist yet.

    OpenCV crashes on a name that is not UTF-8, Open3D refuses one, and FFmpeg reads what precedes
    a colon as a protocol.
    """
    with TemporaryDirectory() as folder:
        link = Path(folder, f"link{path.suffix}")
        link.symlink_to(path.absolute())
        yield str(link)

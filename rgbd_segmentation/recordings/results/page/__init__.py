"""`report.html`: one page that needs no other file and no network."""

from collections.abc import Iterable
from pathlib import Path

from rgbd_segmentation.files.access import replacing

# They become one script, in which each part uses only those before it.
_SCRIPTS = (
    "elements.js",
    "frames.js",
    "state.js",
    "values.js",
    "tooltip.js",
    "picture.js",
    "zoom.js",
    "pointer.js",
    "tables.js",
    "panels.js",
    "player.js",
    "plots.js",
    "main.js",
)
_TITLE, _HEAD_BYTES = b"<title>rgbd-seg</title>", 1024


def write_page(path: Path, run: str, pictures: Iterable[str]) -> None:
    """Write the page around the JSON of the run, and that of each picture."""
    page = _read("page.html").replace("/*style*/", _read("page.css"))
    page = page.replace("/*script*/", "\n".join(map(_read, _SCRIPTS)))
    before, after = page.split("<!--data-->")
    with replacing(path) as partial, partial.open("w", encoding="utf-8") as file:
        file.write(before + _data_element("run", run))
        file.writelines(_data_element("picture", picture) for picture in pictures)
        file.write(after)


def is_our_page(path: Path) -> bool:
    """Whether `write_page` wrote this file, in this release or an earlier one."""
    with path.open("rb") as file:
        return _TITLE in file.read(_HEAD_BYTES)


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def _data_element(kind: str, content: str) -> str:
    # With no < in it, a name cannot end the element.
    escaped = content.replace("<", "\\u003c")
    return f'<script type="application/json" class="{kind}">{escaped}</script>\n'

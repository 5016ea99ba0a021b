"""Which files of a folder are depth and colour, and which of them belong together.

A word in a subfolder's or a file's name says what the file is, and the rest says which frame.
"""

import logging
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import permutations
from pathlib import Path
from typing import NamedTuple

from rgbd_segmentation.recordings.images import NotDepthError, read_color, read_depth
from rgbd_segmentation.recordings.names import Key, Numbering, numbers, wildcards, words

TRUTHS = ("planes", "objects", "labelled")
# Where a frame was saved in several formats, the earlier group is read.
FORMATS = {
    "depth": ((".png",), (".tif", ".tiff"), (".pgm",), (".npy",)),
    "color": ((".png", ".jpg", ".jpeg"), (".tif", ".tiff"), (".ppm",)),
}
IMAGE_SUFFIXES = {suffix for groups in FORMATS.values() for group in groups for suffix in group}
_UNREAD_COLOR = (".npy", ".bmp", ".webp", ".exr", ".mp4", ".avi", ".mov", ".mkv")
_KINDS = dict.fromkeys(("depth", "depths", "depthmap", "depthmaps"), "depth") | dict.fromkeys(
    ("color", "colors", "colour", "colours", "rgb", "rgbs", "rgba", "bgr"), "color"
)
_PICTURE_WORDS = frozenset({"image", "images", "img", "imgs"})  # colour, if no other word says
_NOT_THE_CAMERAS = frozenset(
    {"annotation", "annotations", "confidence", "infrared", "ir", "label", "labels", "mask"}
    | {"masks", "normal", "normals", "seg", "segmentation"}
)
_log = logging.getLogger(__name__)


class Series(NamedTuple):
    """Files of one kind, one for each frame. They are in one folder."""

    pattern: str  # that selects them, inside the recording's folder
    files: list[Path]
    rank: int  # 0 for the folders depth/ and color/, 2 if only a word such as image names them


class Layout:
    """A folder's depth files in order, and the files that pair with each."""

    def __init__(self, folder: Path, depth_pattern: str | None = None) -> None:
        self.folder = folder
        self._visible = _visible_files(folder)
        found = _only_depth(self._series("depth", depth_pattern))
        if not found:
            where = f"that match {depth_pattern}" if depth_pattern else "named as depth"
            raise ValueError(f"{folder}: holds no PNG, TIFF, PGM or .npy images {where}")
        chosen = self._choose("depth", found)
        self._numbering = Numbering(file.stem for file in chosen.files)
        indexed = self._index(chosen.files)
        self.depths = {key: indexed[key] for key in sorted(indexed)}

    def colors(self, shape: tuple[int, ...], pattern: str | None = None) -> dict[Key, Path]:
        """The colour files by frame. Raises ValueError if there are some, but none can be used."""
        found = self._series("color", pattern)
        if not found:
            self._refuse_unread_color(pattern)
            return {}
        paired = {series.pattern: self._pair(series.files) for series in found}
        usable = [series for series in found if paired[series.pattern]]
        if not usable:
            depth = next(iter(self.depths.values()))
            raise ValueError(
                f"{found[0].files[0]}: its name, and those beside it, pair with no depth image, "
                f"such as {depth.name}"
            )
        other_sizes = {series.pattern: _other_size(series.files[0], shape) for series in usable}
        if all(other_sizes.values()):
            raise ValueError(other_sizes[usable[0].pattern])
        usable = [series for series in usable if not other_sizes[series.pattern]]
        return paired[self._choose("color", usable).pattern]

    def truth(self, kind: str) -> dict[Key, Path]:
        """The label images of one of `TRUTHS`, by frame."""
        return self._pair(self._inside(kind, (".png",)), exactly=True)

    def all_keys(self) -> list[Key]:
        """The frames that have any file in a frame folder's own subfolders, in order."""
        pictures = (self._inside(name, FORMATS["color"][0]) for name in ("color", *TRUTHS))
        keys = {self._numbering.key(file.stem) for files in pictures for file in files}
        if all(map(_is_plain_number, self.depths)):
            keys = set(filter(_is_plain_number, keys))
        return sorted(keys | self.depths.keys())

    def _inside(self, subfolder: str, suffixes: tuple[str, ...]) -> list[Path]:
        found = (files for name, files in self._visible.items() if name.lower() == subfolder)
        return [file for files in found for file in files if file.suffix.lower() in suffixes]

    def _series(self, kind: str, pattern: str | None) -> list[Series]:
        if pattern:
            suffixes = sum(FORMATS[kind], ())
            files = sorted(f for f in self.folder.glob(pattern) if f.suffix.lower() in suffixes)
            return [Series(pattern, files, 0)] if files else []
        found = []
        for subfolder, files in self._visible.items():
            for suffixes in FORMATS[kind]:
                if alike := list(_named({subfolder: files}, kind, suffixes)):
                    found += _split(subfolder, alike, kind)
        return found

    def _choose(self, kind: str, found: list[Series]) -> Series:
        """The best named series, in its best format. A few odd files are no rival to a long one."""
        rank = min(series.rank for series in found)
        longest = max(len(series.files) for series in found if series.rank == rank)
        best: dict[str, Series] = {}
        for series in found:
            if series.rank == rank and 2 * len(series.files) > longest:
                best.setdefault(series.pattern.rpartition(".")[0], series)
        chosen, *rivals = best.values()
        if rivals:
            patterns = ", ".join(repr(series.pattern) for series in best.values())
            raise ValueError(
                f"{self.folder}: has several sets of {kind} images; choose one with "
                f"--{kind}-files: {patterns}"
            )
        if others := [series.pattern for series in found if series is not chosen]:
            note = "%s: reading %s, and not %s; --%s-files chooses"
            _log.warning(note, self.folder, chosen.pattern, ", ".join(others), kind)
        return chosen

    def _index(self, files: list[Path]) -> dict[Key, Path]:
        """The files by frame, without strays among numbered frames."""
        indexed: dict[Key, Path] = {}
        for file in files:
            if (other := indexed.setdefault(self._numbering.key(file.stem), file)) != file:
                raise ValueError(f"{file}: is the same frame as {other.name}; remove one of them")
        numbered = {key: file for key, file in indexed.items() if _is_plain_number(key)}
        if not len(indexed) / 2 < len(numbered) < len(indexed):
            return indexed
        strays = ", ".join(file.name for key, file in indexed.items() if key not in numbered)
        _log.warning("%s: frames are numbered, so ignoring %s", files[0].parent, strays)
        return numbered

    def _pair(self, files: list[Path], *, exactly: bool = False) -> dict[Key, Path]:
        """Pair by the whole name, by its rest, by its numbers, or by the first of those.

        A looser rule is taken only if it pairs most frames where the stricter ones pair few.
        """
        key, kind_words = self._numbering.key, frozenset(_KINDS) | _PICTURE_WORDS | {*TRUTHS}
        rules: list[Callable[[str], Key]] = [key, lambda name: key(name, kind_words)]
        if not exactly:
            rules += [lambda name: numbers(key(name)), lambda name: numbers(key(name))[:1]]
        others = self._index(files).values()
        best: dict[Key, Path] = {}
        for rule in rules:
            by_rule = {rule(file.stem): file for file in others}
            wanted = {frame: rule(file.stem) for frame, file in self.depths.items()}
            is_unique = len(by_rule) == len(others) and len({*wanted.values()}) == len(wanted)
            pairs = {frame: by_rule[name] for frame, name in wanted.items() if name in by_rule}
            if is_unique and len(pairs) > 2 * len(best):
                best = pairs
        return best

    def _refuse_unread_color(self, pattern: str | None) -> None:
        if pattern:
            raise ValueError(f"{self.folder}: holds no colour images that match {pattern}")
        if file := next(_named(self._visible, "color", _UNREAD_COLOR), None):
            raise ValueError(f"{file}: is not read; colour must be PNG, JPEG, TIFF or PPM")


def has_depth(folder: Path) -> bool:
    """Whether any file or subfolder in it is named as depth is."""
    return any(_named(_visible_files(folder), "depth", sum(FORMATS["depth"], ())))


def color_beside(depth: Path, folder: Path) -> Path | None:
    """A colour image in the folder whose name has the same numbers as this depth image's."""
    key, visible = Numbering(()).key, _visible_files(folder)
    near = {name: files for name, files in visible.items() if not name or _is_own_folder(name)}
    for file in _named(near, "color", sum(FORMATS["color"], ())):
        if (
            numbers(key(file.stem)) == numbers(key(depth.stem))
            and file.resolve() != depth.resolve()
        ):
            return file
    return None


def _visible_files(folder: Path) -> dict[str, list[Path]]:
    """The files of each subfolder, and under "" the folder's own. Broken links are among them."""
    folders = {"": folder} | {path.name: path for path in sorted(folder.glob("[!.]*/"))}
    return {
        name: [file for file in sorted(path.glob("[!.]*")) if not file.is_dir()]
        for name, path in folders.items()
        if path.is_dir()
    }


def _named(visible: dict[str, list[Path]], kind: str, suffixes: tuple[str, ...]) -> Iterator[Path]:
    for subfolder, files in visible.items():
        fitting = (file for file in files if file.suffix.lower() in suffixes)
        yield from (file for file in fitting if _kind(subfolder, file.stem) == kind)


def _kind(subfolder: str, stem: str) -> str:
    """depth, color or nothing. The first word decides, as in aligned_depth_to_color."""
    outer, inner = words(subfolder), words(stem)
    if _is_own_folder(subfolder):
        return _kinds(outer)[0]
    if subfolder.lower() in TRUTHS or not _NOT_THE_CAMERAS.isdisjoint(outer + inner):
        return ""
    is_picture = not _PICTURE_WORDS.isdisjoint(outer + inner)
    return next(iter(_kinds(inner) + _kinds(outer)), "color" if is_picture else "")


def _kinds(some_words: list[str]) -> list[str]:
    return [_KINDS[word] for word in some_words if word in _KINDS]


def _is_own_folder(subfolder: str) -> bool:
    """Whether a subfolder's name says what all files in it are."""
    outer = words(subfolder)
    return len(set(_kinds(outer))) == 1 and _NOT_THE_CAMERAS.isdisjoint(outer)


def _split(subfolder: str, files: list[Path], kind: str) -> list[Series]:
    """One series, unless names such as 7_depth and 7_depth_filled show versions of one frame."""
    groups = {"*": files}
    if not _is_own_folder(subfolder):
        by_name = defaultdict(list)
        for file in files:
            by_name[wildcards(file.stem)].append(file)
        if len(by_name) == 1 or _has_versions(by_name):
            groups = by_name
    series = []
    for name, group in groups.items():
        is_named = kind in _kinds(words(f"{subfolder} {group[0].stem}"))
        rank = 0 if subfolder.lower() == kind else 1 if is_named else 2
        series.append(Series(Path(subfolder, name + group[0].suffix).as_posix(), group, rank))
    return series


def _has_versions(by_name: dict[str, list[Path]]) -> bool:
    """Whether two forms of name have a number in common, or without numbers, one adds words."""
    key = Numbering(()).key
    frames = Counter(
        frame for files in by_name.values() for frame in {numbers(key(f.stem)) for f in files}
    )
    plain = [set(words(name)) for name in by_name if "*" not in name]
    is_repeated = any(frame and count > 1 for frame, count in frames.items())
    return is_repeated or any(one <= other for one, other in permutations(plain, 2))


def _only_depth(found: list[Series]) -> list[Series]:
    """Leave out pictures of depth, unless there is nothing else. Damage is reported later."""
    return [series for series in found if len(found) < 2 or not _is_picture(series)] or found[:1]


def _is_picture(series: Series) -> bool:
    with suppress(ValueError, OSError):
        try:
            read_depth(series.files[0])
        except NotDepthError:
            return True
    return False


def _other_size(file: Path, shape: tuple[int, ...]) -> str:
    """A sentence if a colour image does not have depth's size. Damage is reported later."""
    with suppress(ValueError, OSError):
        if (size := read_color(file).shape[:2]) != shape:
            return (
                f"{file}: is {size[1]}x{size[0]}, but depth is {shape[1]}x{shape[0]}; colour must "
                "be registered to depth"
            )
    return ""


def _is_plain_number(key: Key) -> bool:
    return key[::2] == ("", "")

"""What a file's name says: its words, and its place among the frames."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal

Key = tuple[str | Decimal, ...]  # text and numbers in turn, with text first and last

_WHOLE, _DECIMAL = re.compile(r"(\d+)"), re.compile(r"(\d+(?:\.\d+)?)")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+")


def words(name: str) -> list[str]:
    """A name's words in lower case: raw, depth for both raw_depth_01 and 01.rawDepth."""
    return [word.casefold() for word in _WORD.findall(unicodedata.normalize("NFC", name))]


class Numbering:
    """Reads the numbers in a recording's names, so that 2 sorts before 10 and pairs with 0002."""

    def __init__(self, names: Iterable[str]) -> None:
        self._number = _WHOLE if _counts_after_the_point(names) else _DECIMAL

    def key(self, name: str, without: frozenset[str] = frozenset()) -> Key:
        """What a name sorts by. If some words are left out, then so is all punctuation."""
        parts = self._number.split(unicodedata.normalize("NFC", name))
        texts = (
            "".join(word for word in words(text) if word not in without) if without else text
            for text in parts[::2]
        )
        parts[::2] = [text.casefold() for text in texts]
        return tuple(Decimal(part) if index % 2 else part for index, part in enumerate(parts))


def wildcards(name: str) -> str:
    """A name with * for each number."""
    return _DECIMAL.sub("*", name)


def numbers(key: Key) -> Key:
    """A key without its text."""
    return key[1::2]


def _counts_after_the_point(names: Iterable[str]) -> bool:
    """Whether 1.11 comes after 1.9, as in take1.11, and not before it, as in a time in seconds.

    Counters have no zeros in front, and few gaps. Fractions of uneven length have no zeros behind.
    """
    after: dict[str, set[str]] = defaultdict(set)
    for name in names:
        for match in re.finditer(r"(?<=\d)\.(\d+)", name):
            after[name[: match.start()]].add(match[1])
    digits = {each for group in after.values() for each in group} - {"0"}
    if len({len(each) for each in digits}) < 2 or any(each[0] == "0" for each in digits):
        return False
    counts = [[int(each) for each in group] for group in after.values()]
    span = sum(max(group) - min(group) + 1 for group in counts)
    has_few_gaps = len(counts) < sum(map(len, counts)) >= span / 2
    return has_few_gaps or any(each[-1] == "0" for each in digits)

"""What surfaces are made of, for the colour camera and for the depth sensor."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from rgbd_segmentation.simulation.clutter import textures
from rgbd_segmentation.simulation.clutter.textures import random_color

_WOODS = np.array([(0.8, 0.66, 0.5), (0.62, 0.44, 0.26), (0.3, 0.17, 0.1), (0.8, 0.72, 0.64)])
_CARDBOARD = np.array([0.68, 0.52, 0.34])


class Material(NamedTuple):
    """A surface's colour is `base + tint * texture`."""

    base: np.ndarray  # RGB from 0 to 1
    tint: np.ndarray
    texture: int  # an index into `Materials.textures`
    period: float = 0.0  # metres after which the texture repeats; 0 fits it to each face
    gloss: float = 0.0  # the strength of highlights
    metal: float = 0.0  # how much of its colour is a reflection of the room
    dropout: float = 0.0  # roughly, the share of it that returns no depth
    is_clear: bool = False


class Materials:
    """Draws random materials from a bank of textures. RGB `photographs` enrich the prints."""

    def __init__(self, photographs: Sequence[np.ndarray] = (), variety: int = 20) -> None:
        random, self._variety = np.random.default_rng(0), variety
        makers = {
            "print": lambda: textures.packaging(photographs, random),
            "more print": lambda: textures.packaging(photographs, random),
            "photograph": lambda: textures.photograph(photographs, random),
            "paper": lambda: textures.paper(random),
            "grain": lambda: textures.grain(random),
            "cloth": lambda: textures.cloth(random),
        }
        self._kinds = list(makers)
        self.textures = np.array([make() for make in makers.values() for _ in range(variety)])

    def plain(self, random: Generator, color: np.ndarray | None = None) -> Material:
        """Plastic, paint or china. The darker it is, the likelier to return no depth."""
        color = random_color(random) if color is None else color
        tint, grain = color * random.uniform(0, 0.3), self._pick("grain", random)
        has_holes = random.random() < (0.5 if color.max() < 0.2 else 0.06)
        dropout = has_holes * random.uniform(0.1, 1.1)
        return Material(color - tint / 2, tint, grain, 0.0, random.random() ** 2, 0.0, dropout)

    def printed(self, random: Generator) -> Material:
        """Packaging, or a book's cover."""
        kind = random.choice(
            ["print", "more print", "photograph", "cloth"], p=[0.4, 0.4, 0.12, 0.08]
        )
        dropout = (random.random() < 0.12) * random.uniform(0.05, 0.6)
        tint, texture = random.uniform(0.75, 1.05, 3), self._pick(kind, random)
        return Material(np.zeros(3), tint, texture, 0.0, random.random() ** 2, 0.0, dropout)

    def goods(self, random: Generator, printed_share: float = 0.5) -> Material:
        """Printed or plain."""
        return self.printed(random) if random.random() < printed_share else self.plain(random)

    def cardboard(self, random: Generator) -> Material:
        """Brown, with a faint print or none."""
        color, ink = _CARDBOARD * random.uniform(0.7, 1.15), random.choice([0.03, 0.3, 0.6])
        return Material(color * (1 - ink / 2), color * ink, self._pick("print", random))

    def steel(self, random: Generator) -> Material:
        """Bare metal."""
        plain = self.plain(random, random.uniform(0.3, 0.7) * random.uniform(0.92, 1.08, 3))
        return plain._replace(gloss=1.0, metal=random.uniform(0.4, 1), dropout=random.random() ** 2)

    def glass(self, random: Generator) -> Material:
        """Glass or clear plastic."""
        plain = self.plain(random, random.uniform(0.85, 1, 3))
        return plain._replace(gloss=1.0, dropout=random.uniform(0.2, 1.1), is_clear=True)

    def paper(self, random: Generator) -> Material:
        """A sheet with markers or text."""
        return Material(np.zeros(3), random.uniform(0.92, 1.02, 3), self._pick("paper", random))

    def furnishing(self, random: Generator, patterned_share: float = 0.2) -> Material:
        """Wood, laminate or stone, or else a patterned cloth or a poster."""
        period, gloss = random.uniform(0.3, 1.4), random.random() ** 2 * 0.7
        if random.random() < patterned_share:
            kind = random.choice(["cloth", "print", "photograph"], p=[0.65, 0.22, 0.13])
            contrast, texture = random.uniform(0.3, 1), self._pick(kind, random)
            base = (1 - contrast) * random_color(random)
            return Material(base, np.full(3, contrast), texture, period, gloss)
        wood = _WOODS[random.integers(len(_WOODS))] * random.uniform(0.9, 1.1, 3)
        color = wood if random.random() < 0.4 else random_color(random)
        color = color + random.uniform(0, 0.6) * (color.mean() - color)
        tint = color * 1.3 * random.random() ** 2
        dropout = (random.random() < 0.1) * random.uniform(0, 0.7)
        grain = self._pick("grain", random)
        return Material(color - tint / 2, tint, grain, period, gloss, 0.0, dropout)

    def _pick(self, kind: str, random: Generator) -> int:
        return self._kinds.index(kind) * self._variety + int(random.integers(self._variety))

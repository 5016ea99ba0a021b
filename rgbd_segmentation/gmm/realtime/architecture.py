"""The shape of the boundary detector, a small U-Net. Training and inference both follow it."""

from typing import Protocol, TypeVar

Maps = TypeVar("Maps")

_WIDTHS = (16, 32, 48, 64, 96)  # channels at each level; a level has half the side of the last
_DEPTHS = (0, 1, 1, 2, 2)  # 3x3 convolutions at each level, on the way down
_HEAD_WIDTH = 8

# The first output, for each cell: the log-odds that it is on an object, and that it is on the same
# one as the cell to its right, and as the cell below.
OBJECTNESS, JOINS_RIGHT, JOINS_BELOW = range(3)
# The second, for each block of 2x2 cells: the log-odds that it is on the same object as the block
# so many rows down and columns right. These links reach across gaps in a boundary, and occluders.
LINKS = tuple(
    (reach * down, reach * right)
    for reach in (1, 3, 8)
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1))
)


class Layers(Protocol[Maps]):
    """The operations that the network is made of. Each name has weights of its own."""

    def convolve(
        self, name: str, maps: Maps, width: int, side: int, is_linear: bool = False
    ) -> Maps:
        """A convolution that keeps the size and gives `width` channels, and then a ReLU."""

    def halve(self, name: str, maps: Maps, width: int) -> Maps:
        """A 2x2 convolution of stride 2, and then a ReLU."""

    def add_doubled(self, fine: Maps, coarse: Maps) -> Maps:
        """Add each coarse pixel to the 2x2 fine ones that it covers."""


def unet(layers: Layers[Maps], cues: Maps) -> tuple[Maps, Maps]:
    """The two outputs."""
    levels = [layers.convolve("stem", cues, _WIDTHS[0], 1)]
    for level in range(1, len(_WIDTHS)):
        maps = layers.halve(f"halve_{level}", levels[-1], _WIDTHS[level])
        for index in range(_DEPTHS[level]):
            maps = layers.convolve(f"down_{level}_{index}", maps, _WIDTHS[level], 3)
        levels.append(maps)

    for level in reversed(range(1, len(_WIDTHS) - 1)):
        coarse = layers.convolve(f"lift_{level}", maps, _WIDTHS[level], 1, is_linear=True)
        maps = layers.add_doubled(levels[level], coarse)
        maps = layers.convolve(f"up_{level}", maps, _WIDTHS[level], 3)
    links = layers.convolve("links", maps, len(LINKS), 1, is_linear=True)

    coarse = layers.convolve("lift_0", maps, _WIDTHS[0], 1, is_linear=True)
    maps = layers.convolve("up_0", layers.add_doubled(levels[0], coarse), _HEAD_WIDTH, 3)
    return layers.convolve("cells", maps, JOINS_BELOW + 1, 3, is_linear=True), links

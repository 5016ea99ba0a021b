"""RVL depth coding (Wilson 2017), as compressed_depth_image_transport writes it.

The stream repeats: a count of zeros, a count of non-zeros, then that many differences from the
previous non-zero. Numbers are runs of nibbles: three bits each, and a fourth that says "more".
"""

import struct

import numpy as np

from rgbd_segmentation.camera import check_image_size
from rgbd_segmentation.compiler.decorators import inline, kernel

_SIZE = struct.Struct("<II")  # width, height
_NIBBLES_PER_WORD = 8
_MORE = 0b1000
_PAYLOAD = 0b0111
_CORRUPT = -1


def decode_rvl(data: bytes) -> np.ndarray:
    """HxW uint16 from the size header and the stream."""
    if len(data) < _SIZE.size:
        raise ValueError("RVL depth is cut short")
    width, height = _SIZE.unpack_from(data)
    check_image_size(width, height)
    words = np.frombuffer(data, "<u4", (len(data) - _SIZE.size) // 4, _SIZE.size)
    values = np.zeros(height * width, np.uint16)
    if not _decode(words, values):
        raise ValueError("RVL depth is corrupt or cut short")
    return values.reshape(height, width)


@kernel
def _decode(words: np.ndarray, values: np.ndarray) -> bool:
    nibble = pixel = value = 0
    while pixel < len(values):
        zeros, nibble = _read_number(words, nibble)
        filled, nibble = _read_number(words, nibble)
        if _CORRUPT in (zeros, filled) or pixel + zeros + filled > len(values):
            return False
        pixel += zeros
        for _ in range(filled):
            zigzag, nibble = _read_number(words, nibble)
            if zigzag == _CORRUPT:
                return False
            value += (zigzag >> 1) ^ -(zigzag & 1)
            values[pixel] = value & 0xFFFF
            pixel += 1
    return True


@inline
def _read_number(words: np.ndarray, nibble: int) -> tuple[int, int]:
    """The number that starts at a nibble, and the nibble after it."""
    number = shift = 0
    while shift < 32 and nibble < len(words) * _NIBBLES_PER_WORD:
        bits = int(words[nibble >> 3]) >> (28 - 4 * (nibble & 7))
        number |= (bits & _PAYLOAD) << shift
        nibble += 1
        shift += 3
        if not bits & _MORE:
            return number, nibble
    return _CORRUPT, nibble

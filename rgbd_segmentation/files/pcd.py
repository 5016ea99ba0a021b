"""PCL's point cloud files, in all three encodings."""

import io
import struct
from typing import Any

import numpy as np

from rgbd_segmentation.camera import check_image_size
from rgbd_segmentation.compiler.decorators import inline, kernel

_SIZES = struct.Struct("<II")  # of a compressed body, and of what it holds
_CUT_SHORT = "PCD data is corrupt or cut short"
_LONGEST_LITERAL = 31  # LZF's control bytes up to this one are followed by plain bytes


def decode_pcd(data: bytes) -> np.ndarray:
    """The points as HxW records with the file's field names. Raises ValueError for damage."""
    stream = io.BytesIO(data.removeprefix(b"\xef\xbb\xbf"))
    header = _read_header(stream)
    try:
        shape = int(header["HEIGHT"][0]), int(header["WIDTH"][0])
        dtype, encoding = _record_type(header), header["DATA"][0].lower()
    except (KeyError, IndexError, TypeError, ValueError) as error:
        raise ValueError("is not a PCD file: its header is incomplete or malformed") from error
    if min(shape) > 1:  # An unorganised cloud is one long row.
        check_image_size(*shape[::-1])
    decoders = {"ascii": _from_text, "binary": _from_bytes, "binary_compressed": _from_lzf}
    if encoding not in decoders:
        raise ValueError(f"PCD data is {encoding!r}; it must be one of {', '.join(decoders)}")
    return decoders[encoding](stream.read(), dtype, shape[0] * shape[1]).reshape(shape)


def _read_header(stream: io.BytesIO) -> dict[str, list[str]]:
    header: dict[str, list[str]] = {}
    while "DATA" not in header and (line := stream.readline()):
        if words := line.decode("latin-1").split():
            header[words[0].upper()] = words[1:]
    return header


def _record_type(header: dict[str, list[str]]) -> np.dtype:
    names = header["FIELDS"]
    counts = map(int, header.get("COUNT", ["1"] * len(names)))
    columns = zip(names, header["TYPE"], header["SIZE"], counts, strict=True)
    return np.dtype(
        [  # Every stretch of padding is named _.
            (f"_{index}" if name == "_" else name, f"<{kind.lower()}{size}", (count,) * (count > 1))
            for index, (name, kind, size, count) in enumerate(columns)
        ]
    )


def _from_bytes(body: bytes, dtype: np.dtype, count: int) -> np.ndarray:
    if not 0 <= count * dtype.itemsize <= len(body):
        raise ValueError(_CUT_SHORT)
    return np.frombuffer(body, dtype, count)


def _from_text(body: bytes, dtype: np.dtype, count: int) -> np.ndarray:
    names = [name for name in dtype.names or () if not name.startswith("_")]
    try:
        read = np.loadtxt(io.BytesIO(body), [(name, "f8", dtype[name].shape) for name in names])
    except (ValueError, IndexError) as error:
        raise ValueError(f"{_CUT_SHORT}: {error}") from error
    if read.size != count:
        raise ValueError(f"{_CUT_SHORT}: it has {read.size} of {count} points")
    points = np.zeros(count, dtype)
    for name in names:
        values = read[name]
        # PCL prints a packed colour either as the float that its bits make, or as an integer.
        is_packed = name in ("rgb", "rgba") and dtype[name] == "<f4"
        if is_packed and (values == values.clip(0, 2**32 - 1).round()).all():
            values = values.astype("<u4").view("<f4")
        points[name] = values
    return points


def _from_lzf(body: bytes, dtype: np.dtype, count: int) -> np.ndarray:
    """The unpacked body holds all of one field, then all of the next."""
    if len(body) < _SIZES.size or _SIZES.unpack_from(body)[1] != count * dtype.itemsize:
        raise ValueError(_CUT_SHORT)
    packed_size, size = _SIZES.unpack_from(body)
    unpacked = np.empty(size, np.uint8)
    if not _unpack_lzf(np.frombuffer(body, np.uint8)[_SIZES.size :][:packed_size], unpacked):
        raise ValueError(_CUT_SHORT)
    points = np.empty(count, dtype)
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        points[name] = np.frombuffer(unpacked, kind, count, offset * count)
    return points


@kernel
def _unpack_lzf(packed: np.ndarray, unpacked: np.ndarray) -> bool:
    """Whether `packed` fills `unpacked` exactly, with runs of plain bytes and of earlier ones."""
    read = written = 0
    while read + 1 < len(packed):
        control = _byte(packed, read)
        read += 1
        if control <= _LONGEST_LITERAL:
            source, start, length = packed, read, control + 1
            read += length
        else:
            length = (control >> 5) + 2
            if control >> 5 == 7 and read + 1 < len(packed):
                length += _byte(packed, read)
                read += 1
            source, start = unpacked, written - ((control & 31) << 8) - _byte(packed, read) - 1
            read += 1
        if start < 0 or read > len(packed) or written + length > len(unpacked):
            return False
        for index in range(length):
            unpacked[written + index] = source[start + index]
        written += length
    return written == len(unpacked)


@inline
def _byte(data: np.ndarray, index: int) -> Any:
    """As a signed number, since Numba mixes unsigned and signed ones into a float."""
    return np.int64(data[index])

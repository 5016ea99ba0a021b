import contextlib
import struct
import tracemalloc
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from benchmarks.stream_messages import compressed, compressed_depth
from rgbd_segmentation.streams.images import decode_color, decode_depth
from rgbd_segmentation.streams.rvl import decode_rvl

DEPTH = np.random.default_rng(0).integers(0, 4, (24, 31)).astype(np.uint16) * 700
ORANGE = np.full((16, 16, 3), (250, 120, 30), np.uint8)


def encoded(suffix, pixels):
    return cv2.imencode(suffix, np.ascontiguousarray(pixels))[1].tobytes()


@given(arrays(np.uint16, array_shapes(min_dims=2, max_dims=2)), st.sampled_from(["png", "rvl", ""]))
def test_integer_depth_comes_back_exactly(depth, codec):
    assert np.array_equal(decode_depth(compressed_depth(depth, codec)), depth)


def test_rvl_by_hand():
    # 1 zero, 2 values: +5 is zigzag 10, in nibbles A 1; -1 is zigzag 1. Then 1 zero, no values.
    assert decode_rvl(struct.pack("<III", 4, 1, 0x12A11100)).tolist() == [[0, 5, 4, 0]]


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_float_depth_comes_back_within_a_step(codec):
    depth = np.float32([[0.4, 1.0, 5.0, np.nan, np.inf]])
    expected = [[0.4, 1.0, 5.0, np.nan, np.nan]]
    assert np.allclose(decode_depth(compressed_depth(depth, codec)), expected, 1e-3, equal_nan=True)


def test_depth_png_without_a_header():
    assert np.array_equal(decode_depth(compressed(encoded(".png", DEPTH), "png")), DEPTH)


@pytest.mark.parametrize(
    ("suffix", "reason"), [(".jpg", "depth is JPEG.*compressedDepth"), (".png", "not a 16-bit")]
)
def test_eight_bit_depth_is_refused(suffix, reason):
    with pytest.raises(ValueError, match=reason):
        decode_depth(compressed(encoded(suffix, ORANGE[..., 0]), "16UC1; jpeg compressed"))


@pytest.mark.parametrize(
    ("pixels", "suffix", "format_text"),
    [
        (ORANGE[..., ::-1], ".jpg", "rgb8; jpeg compressed bgr8"),
        (ORANGE[..., ::-1], ".jpg", "jpeg"),
        (ORANGE, ".png", "rgb8; png compressed rgb8"),
        (
            np.tile(np.uint8([[250, 120], [120, 30]]), (8, 8)),
            ".png",
            "bayer_rggb8; png compressed ",
        ),
        (ORANGE[..., ::-1].astype(np.uint16) * 256, ".png", "rgb16; png compressed bgr16"),
    ],
)
def test_compressed_colour(pixels, suffix, format_text):
    assert np.allclose(
        decode_color(compressed(encoded(suffix, pixels), format_text)), ORANGE, atol=3
    )


def claiming(codec, side):
    data = bytearray(compressed_depth(DEPTH, codec).data)
    if codec == "rvl":
        struct.pack_into("<II", data, 12, side, side)
    else:
        struct.pack_into(">II", data, 28, side, side)
        struct.pack_into(">I", data, 41, zlib.crc32(data[24:41]))
    return compressed(data, f"16UC1; compressedDepth {codec}")


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_a_header_that_claims_too_much_is_refused_before_allocating(codec):
    message = claiming(codec, 20000)
    tracemalloc.start()
    with pytest.raises(ValueError, match="image size is 20000x20000"):
        decode_depth(message)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 1e6


def test_a_jpeg_that_claims_too_much_is_refused():
    data = bytearray(encoded(".jpg", ORANGE))
    struct.pack_into(">HH", data, data.index(b"\xff\xc0") + 5, 20000, 20000)
    with pytest.raises(ValueError, match="image size is 20000x20000"):
        decode_color(compressed(data, "jpeg"))


@pytest.mark.parametrize("codec", ["png", "rvl"])
def test_every_truncation_is_refused(codec):
    message = compressed_depth(DEPTH, codec)
    for length in range(len(message.data)):
        with pytest.raises(ValueError, match="depth"):
            decode_depth(compressed(message.data[:length], message.format))


@pytest.mark.parametrize("codec", ["png", "rvl"])
@pytest.mark.parametrize("depth", [DEPTH, np.float32(DEPTH + 500) / 1000], ids=["16UC1", "32FC1"])
def test_fuzzed_data_gives_an_image_or_a_value_error(codec, depth):
    message, random = compressed_depth(depth, codec), np.random.default_rng(0)
    decoded = 0
    for _ in range(1500):
        data = np.frombuffer(message.data, np.uint8).copy()
        places = random.integers(random.choice([45, len(data)]), size=random.integers(1, 6))
        data[places] = random.choice([0, 0x88, 0xFF, random.integers(256)], len(places))
        with contextlib.suppress(ValueError):
            result = decode_depth(compressed(data, message.format))
            assert (result.ndim, result.dtype) == (2, depth.dtype)
            decoded += 1
    assert 0 < decoded < 1500


def test_depth_may_be_a_bare_tiff_as_kinect2_bridge_sends_it():
    depth = np.random.default_rng(0).integers(0, 9000, (30, 40), np.uint16)
    message = compressed(cv2.imencode(".tif", depth)[1], "16UC1; tiff compressed")
    assert np.array_equal(decode_depth(message), depth)

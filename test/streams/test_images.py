from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.stream_messages import image
from rgbd_segmentation.streams.images import decode_color, decode_depth
from test.streams.bridge import call_bridge

DEPTH_TYPES = {"16UC1": np.uint16, "mono16": np.uint16, "32FC1": np.float32}
ORANGE = np.array([250, 120, 30], np.uint8)
sides = st.integers(1, 9)


@given(st.sampled_from(list(DEPTH_TYPES)), sides, sides, st.integers(0, 7), st.booleans())
def test_depth_survives_padding_and_byte_order(encoding, height, width, padding, big_endian):
    depth = np.random.default_rng(0).integers(65536, size=(height, width))
    depth = depth.astype(DEPTH_TYPES[encoding])
    decoded = decode_depth(image(depth, encoding, padding=padding, big_endian=big_endian))
    assert decoded.dtype == depth.dtype
    assert np.array_equal(decoded, depth)


@pytest.mark.parametrize(
    ("encoding", "pixel"),
    [
        ("rgb8", ORANGE),
        ("bgr8", ORANGE[::-1]),
        ("rgba8", np.uint8([*ORANGE, 9])),
        ("bgra8", np.uint8([*ORANGE[::-1], 9])),
        ("rgb16", ORANGE.astype(np.uint16) * 256 + 7),
    ],
)
def test_colour_comes_out_as_rgb(encoding, pixel):
    message = image(np.tile(pixel, (3, 5, 1)), encoding, padding=3, big_endian=True)
    assert np.array_equal(decode_color(message), np.tile(ORANGE, (3, 5, 1)))


@pytest.mark.parametrize("pattern", ["rggb", "bggr", "gbrg", "grbg"])
def test_bayer_patterns_are_named_by_their_first_row(pattern):
    tile = ORANGE[["rgb".index(letter) for letter in pattern]].reshape(2, 2)
    assert (decode_color(image(np.tile(tile, (4, 4)), f"bayer_{pattern}8")) == ORANGE).all()


@pytest.mark.parametrize(
    ("encoding", "order"),
    [("yuv422", "uyvy"), ("uyvy", "uyvy"), ("yuv422_yuy2", "yuyv"), ("yuyv", "yuyv")],
)
def test_yuv_orders(encoding, order):
    red = {"y": 81, "u": 90, "v": 240}
    pixels = np.uint8([red[letter] for letter in order]).reshape(1, 2, 2)
    assert np.allclose(decode_color(image(pixels, encoding)), (255, 0, 0), atol=2)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"data": bytes(20)}, "has 20 bytes; 3 rows with step 8 need 24"),
        ({"step": 4}, "step is 4; 4 pixels of 16UC1 need 8 bytes"),
        ({"step": 10}, "has 24 bytes; 3 rows with step 10 need 30"),
        ({"encoding": "rgb8"}, "encoding is 'rgb8'; it must be one of 16UC1"),
        ({"width": 0}, "image size is 0x3"),
        ({"width": 60000, "height": 60000}, "image size is 60000x60000"),
    ],
)
def test_malformed_depth_is_refused_with_its_reason(change, reason):
    message = SimpleNamespace(**vars(image(np.ones((3, 4), np.uint16), "16UC1")) | change)
    with pytest.raises(ValueError, match=reason):
        decode_depth(message)


def test_malformed_colour_is_refused_with_its_reason():
    with pytest.raises(ValueError, match="encoding is 'nv21'"):
        decode_color(image(np.ones((2, 2), np.uint8), "nv21"))
    with pytest.raises(ValueError, match="width is 3; yuv422 needs an even one"):
        decode_color(image(np.ones((2, 3, 2), np.uint8), "yuv422"))


def test_we_read_what_cv_bridge_writes_as_it_does():
    random = np.random.default_rng(0)
    shapes = {"rgb8": (3,), "bgr8": (3,), "rgba8": (4,), "bgra8": (4,), "mono8": (), "yuv422": (2,)}
    shapes |= {f"bayer_{pattern}8": () for pattern in ("rggb", "bggr", "gbrg", "grbg")}
    colors = {name: random.integers(256, size=(6, 8, *shape)) for name, shape in shapes.items()}
    depths = {name: random.integers(9000, size=(6, 8)).astype(t) for name, t in DEPTH_TYPES.items()}
    written = call_bridge(
        [("write", pixels.tolist(), "uint8", name) for name, pixels in colors.items()]
        + [("write", pixels.tolist(), pixels.dtype.name, name) for name, pixels in depths.items()]
    )
    expected = call_bridge([("read", fields, "rgb8") for fields in written[: len(colors)]])
    for fields, rgb in zip(written[: len(colors)], expected, strict=True):
        assert np.allclose(decode_color(SimpleNamespace(**fields)), rgb, atol=1), fields["encoding"]
    for fields, depth in zip(written[len(colors) :], depths.values(), strict=True):
        assert np.array_equal(decode_depth(SimpleNamespace(**fields)), depth)

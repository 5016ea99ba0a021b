import struct
import zlib

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation.files.images import decode_image, decode_rgb

PICTURE = np.random.default_rng(0).integers(0, 256, (24, 32, 3), np.uint8)
PNG, JPEG = (cv2.imencode(suffix, PICTURE)[1].tobytes() for suffix in (".png", ".jpg"))


def test_whole_files_decode_even_with_padding():
    np.testing.assert_array_equal(decode_image(PNG + bytes(9)), PICTURE)
    assert decode_image(JPEG + bytes(9)).shape == PICTURE.shape


@pytest.mark.parametrize("data", [PNG, JPEG], ids=["png", "jpeg"])
def test_a_file_cut_anywhere_is_refused_without_printing(data, capfd):
    for length in range(len(data)):
        with pytest.raises(ValueError, match="corrupt"):
            decode_image(data[:length])
    assert capfd.readouterr().err == ""


@given(st.integers(0, len(PNG) - 1))
def test_a_flipped_bit_in_a_png_is_refused(position):
    damaged = bytearray(PNG)
    damaged[position] ^= 1
    with pytest.raises(ValueError, match="corrupt"):
        decode_image(bytes(damaged))


@pytest.mark.parametrize("decode", [decode_image, decode_rgb])
@pytest.mark.parametrize("filling", [b"", bytes(200)], ids=["lost", "zeroed"])
def test_a_jpeg_damaged_in_the_middle_is_refused_without_printing(decode, filling, capfd):
    with pytest.raises(ValueError, match=r"corrupt.*JPEG data"):
        decode(JPEG[:-400] + filling + JPEG[-200:])
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("picture", [PICTURE, PICTURE[..., 0]], ids=["colour", "grey"])
def test_pixels_are_those_that_opencv_gives(picture, suffix):
    data = cv2.imencode(suffix, picture)[1]
    stored, bgr = (cv2.imdecode(data, flags) for flags in (cv2.IMREAD_UNCHANGED, cv2.IMREAD_COLOR))
    np.testing.assert_array_equal(decode_image(data.tobytes()), stored)
    np.testing.assert_array_equal(decode_rgb(data.tobytes()), bgr[..., ::-1])


def test_a_huge_jpeg_is_refused_before_decoding():
    size, huge = struct.pack(">HH", *PICTURE.shape[:2]), struct.pack(">HH", 30000, 30000)
    with pytest.raises(ValueError, match="image size is 30000x30000"):
        decode_image(JPEG.replace(size, huge, 1))


def test_a_huge_png_is_refused_before_decoding():
    header = b"IHDR" + struct.pack(">II", 30000, 30000) + PNG[24:29]
    with pytest.raises(ValueError, match="image size is 30000x30000"):
        decode_image(PNG[:12] + header + struct.pack(">I", zlib.crc32(header)) + PNG[33:])


@pytest.mark.parametrize("suffix", [".tif", ".pgm"])
def test_sixteen_bit_formats_decode_and_are_refused_if_cut_or_too_large(suffix):
    depth = 200 * PICTURE[..., 0].astype(np.uint16)
    data = cv2.imencode(suffix, depth)[1].tobytes()
    np.testing.assert_array_equal(decode_image(data), depth)
    with pytest.raises(ValueError, match="corrupt"):
        decode_image(data[: len(data) // 2])
    with pytest.raises(ValueError, match="image size is 5000x2"):
        decode_image(cv2.imencode(suffix, np.zeros((2, 5000), np.uint16))[1].tobytes())

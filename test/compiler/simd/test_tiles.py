import cv2
import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rgbd_segmentation.compiler.simd import masks
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.tiles import (
    blur,
    columns,
    count,
    load,
    paint,
    rows,
    store,
    total,
    totals,
    where,
)

any_mask = st.lists(st.integers(-(2**63), 2**63 - 1), min_size=1, max_size=3).map(
    lambda parts: int(np.bitwise_or.reduce(np.int64(parts)))
)


def pixels(mask):
    return np.unpackbits(np.int64([mask]).view(np.uint8), bitorder="little").reshape(8, 8) > 0


@numba.njit(boundscheck=True)
def exercise(image, top, left, mask, out, canvas):
    tile = load(image, top, left)
    store(out, 0, 0, where(mask, (2 - tile) * columns() + rows() / 4, -1))
    store(out, 8, 0, blur(tile))
    paint(canvas, top, left, mask, 7)
    return total(tile), count(mask), tile < 50, tile >= 50


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_tile_operations_match_numpy(dtype):
    image = np.random.default_rng(0).integers(0, 100, (20, 30)).astype(dtype)
    out, canvas, mask = np.zeros((16, 8), np.float32), np.ones((20, 30), np.uint16), -0x123456789ABC
    added, counted, below, rest = exercise(image, 3, 5, mask, out, canvas)

    block, (v, u) = image[3:11, 5:13].astype(np.float32), np.indices((8, 8)) - 3.5
    assert np.allclose(out[:8], np.where(pixels(mask), (2 - block) * u + v / 4, -1))
    assert np.allclose(out[8:], 9 * cv2.blur(block, (3, 3), borderType=cv2.BORDER_REPLICATE))
    assert np.array_equal(canvas[3:11, 5:13] == 7, pixels(mask))
    assert (added, counted) == (block.sum(), (canvas == 7).sum())
    assert np.array_equal(pixels(below), block < 50)
    assert rest == ~below


@pytest.mark.parametrize(("top", "left"), [(13, 0), (0, 23)])
def test_tiles_obey_bounds_checks(top, left):
    image, out = np.zeros((20, 30), np.uint16), np.zeros((16, 8), np.float32)
    with pytest.raises(IndexError):
        exercise(image, top, left, 0, out, image)


@given(any_mask)
def test_dilation_matches_opencv(mask):
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    assert np.array_equal(pixels(masks.dilate(mask)), cv2.dilate(np.uint8(pixels(mask)), cross))


@given(any_mask | st.sampled_from([0x0101FF, 0x01FF01FF, 0xF00F, 0x070507, 0x0100000001]))
def test_first_part_is_the_first_connected_component(mask):
    _, parts = cv2.connectedComponents(np.uint8(pixels(mask)), connectivity=4)
    assert np.array_equal(pixels(masks.first_part(mask)), parts == 1)


def test_specks_go_and_blocks_stay():
    block, speck, line = 0x0606 << 8, 1 << 45, 0x7E << 48
    assert masks.without_specks(block | speck) == block
    assert masks.without_specks(line) == 0
    assert masks.without_specks(masks.FULL) == masks.FULL


@numba.njit
def add_up(image):
    a, b, c = load(image, 0, 0), load(image, 8, 0), load(image, 16, 0)
    return totals(a, b), totals(a, b, c), totals(a, b, c, a * b, b * c, 1, a - c)


def test_totals_match_numpy():
    image = np.random.default_rng(1).integers(0, 100, (24, 8)).astype(np.float32)
    a, b, c = image.reshape(3, 64)
    expected = tuple(map(np.sum, (a, b, c, a * b, b * c, 64, a - c)))
    assert add_up(image) == (expected[:2], expected[:3], expected)


@numba.njit
def listed(mask):
    indices = []
    for index in each(mask):
        indices.append(index)
    return indices


@given(any_mask)
def test_each_lists_a_masks_pixels(mask):
    assert listed(mask) == np.flatnonzero(pixels(mask)).tolist()


@given(*[st.integers(0, 7), st.integers(0, 20)] * 2)
def test_a_window_is_a_slice(top, height, left, width):
    expected = np.zeros((8, 8), bool)
    expected[top : top + height, left : left + width] = True
    assert np.array_equal(pixels(masks.window(top, top + height, left, left + width)), expected)


@given(any_mask, any_mask, st.integers(0, 3))
def test_touching_pixels_lie_along_the_shared_side(mask, other, direction):
    down, right = [(0, -1), (-1, 0), (0, 1), (1, 0)][direction]
    beyond = np.zeros((24, 24), bool)
    beyond[8 + 8 * down :, 8 + 8 * right :][:8, :8] = pixels(other)
    expected = pixels(mask) & beyond[8 + down :, 8 + right :][:8, :8]
    assert np.array_equal(pixels(masks.touching(mask, other, direction)), expected)

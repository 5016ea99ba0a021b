"""Batches and tables against NumPy."""

import math

import numba
import numpy as np
import pytest

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.batches import BATCH, append, interleave, read, take, write
from rgbd_segmentation.compiler.simd.tables import (
    batch,
    column,
    member,
    new_table,
    one,
    spare_batch,
)
from rgbd_segmentation.compiler.simd.tiles import bits, first, pixel

FIELDS = np.dtype([("big", "i8"), ("x", "f4"), ("n", "i4"), ("is_low", "?")], align=True)
LOOKUP = np.random.default_rng(0).uniform(1, 9, 50)


@inline
def update(row, lookup):
    row.is_low = (row.x < 0.5) & (row.n != 7)
    row.x = max(min(math.sqrt(abs(row.x)), 0.9), 0.2) ** 2 + take(lookup, row.n)
    row.n = math.floor(3 * row.x)


@numba.njit(boundscheck=True)
def update_both_ways(table, lookup, start):
    update(batch(table, start), lookup)
    for index in range(start + BATCH, len(table)):
        update(one(table, index), lookup)


def test_one_function_serves_records_and_batches():
    table, rng = new_table(FIELDS, 131), np.random.default_rng(1)
    x, n = rng.normal(size=131), rng.integers(0, 50, 131)
    column(table, "big")[:], column(table, "x")[:], column(table, "n")[:] = -1, x, n
    update_both_ways(table, LOOKUP, 3)

    expected = np.sqrt(np.abs(x)).clip(0.2, 0.9) ** 2 + LOOKUP[n]
    assert column(table, "x") == pytest.approx([*x[:3], *expected[3:]])
    assert np.array_equal(column(table, "n")[3:], np.floor(3 * expected[3:]))
    assert np.array_equal(column(table, "is_low")[3:], ((x < 0.5) & (n != 7))[3:])
    assert (column(table, "big") == -1).all()


@pytest.mark.parametrize("start", [-1, 68])
def test_tables_obey_bounds_checks(start):
    with pytest.raises(IndexError):
        update_both_ways(new_table(FIELDS, 131), LOOKUP, start)


@numba.njit(boundscheck=True)
def exercise(numbers, flags, mixed, found):
    spare = spare_batch(FIELDS)
    for index in range(BATCH):
        member(spare, index).x = index
    tile, mask = read(numbers, 2), take(flags, spare.x / 2)
    interleave(mixed, 1, tile, spare.x, 5, 0 - tile)
    write(flags, 1, tile == 3)
    return append(found, 1, 100, mask), pixel(tile, first(mask)), pixel(bits(tile), 9)


def test_batches_match_numpy():
    rng = np.random.default_rng(2)
    numbers, flags = rng.integers(0, 6, 70, np.int32), rng.random(70) < 0.3
    tile, picked = numbers[2:66], np.flatnonzero(flags[np.arange(BATCH) // 2])
    mixed, found = np.zeros(257, np.int32), np.zeros(65, np.int32)
    size, value, as_integer = exercise(numbers, flags, mixed, found)

    assert np.array_equal(mixed[1:].reshape(-1, 4).T, [tile, range(BATCH), [5] * BATCH, -tile])
    assert np.array_equal(flags[1:65], tile == 3)
    assert np.array_equal(found[1:size], 100 + picked)
    assert (value, as_integer) == (tile[picked[0]], np.float32(tile[9]).view(np.int32))

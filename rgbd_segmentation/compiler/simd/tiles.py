"""An 8x8 block of float32 pixels as a single value in kernels, held in vector registers.

Tiles take `+ - * /`, `** 2`, `min`, `max`, `abs`, `sqrt` and `floor`, with tiles or numbers.
Comparing gives a mask (see masks.py). Numba's own vectoriser gives up on rows this short.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from rgbd_segmentation.compiler.simd.emitter import LANES, MASK, TILE, VECTOR, Emitter, operation

SIDE = 8
AREA = LANES
Tile = Any
Mask = int
_REGISTER = 16  # lanes in the widest one


def _row_pointers(emit: Emitter) -> list[ir.Value]:
    """The rows of the block that the first three arguments name: image, top, left."""
    builder, top, left = emit.builder, emit.number(1, types.intp), emit.number(2, types.intp)
    last = (builder.add(index, index.type(SIDE - 1)) for index in (top, left))
    emit.element(0, *last)  # for its bounds check alone
    row_type = ir.VectorType(emit.context.get_data_type(emit.types[0].dtype), SIDE).as_pointer()
    starts, width = [emit.element(0, top, left)], builder.extract_value(emit.array(0).shape, 1)
    while len(starts) < SIDE:
        starts.append(builder.gep(starts[-1], [width]))
    return [builder.bitcast(start, row_type) for start in starts]


def _write_rows(emit: Emitter, make_row: Callable[[ir.Value, range], ir.Value]) -> None:
    for row, pointer in enumerate(_row_pointers(emit)):
        emit.builder.store(make_row(pointer, range(row * SIDE, (row + 1) * SIDE)), pointer, align=1)


@operation(TILE)
def load(emit: Emitter) -> ir.Value:
    """load(image, top, left): a block of a C-ordered uint16 or float32 image."""
    parts = [emit.builder.load(pointer, align=1) for pointer in _row_pointers(emit)]
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [emit.pick(a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    is_float = emit.types[0].dtype == types.float32
    return parts[0] if is_float else emit.builder.uitofp(parts[0], VECTOR)


@operation(types.none)
def store(emit: Emitter) -> None:
    """store(image, top, left, tile): write a block of a C-ordered float32 image."""
    _write_rows(emit, lambda _, lanes: emit.pick(emit.tile(3), lanes))


@operation(types.none)
def paint(emit: Emitter) -> None:
    """paint(image, top, left, mask, value): set the masked pixels of a block."""
    builder, mask = emit.builder, emit.number(3, MASK)
    value = emit.repeat(emit.number(4, emit.types[0].dtype), SIDE)

    def paint_row(row: ir.Value, lanes: range) -> ir.Value:
        byte = builder.trunc(builder.lshr(mask, mask.type(lanes.start)), ir.IntType(SIDE))
        flags = builder.bitcast(byte, ir.VectorType(ir.IntType(1), SIDE))
        return builder.select(flags, value, builder.load(row, align=1))

    _write_rows(emit, paint_row)


@operation(TILE)
def filled(emit: Emitter) -> ir.Value:
    """filled(number): a tile that holds it everywhere."""
    return emit.tile(0)


@operation(TILE)
def where(emit: Emitter) -> ir.Value:
    """where(mask, inside, outside)."""
    return emit.builder.select(emit.flags(0), emit.tile(1), emit.tile(2))


@operation(types.float32)
def total(emit: Emitter) -> ir.Value:
    """total(tile): the sum of its pixels."""
    return emit.builder.extract_element(_fold(emit, emit.tile(0), 1), ir.IntType(32)(0))


@operation(lambda *tiles: types.UniTuple(types.float32, len(tiles)))
def totals(emit: Emitter) -> ir.Value:
    """totals(a, b, ...): the `total` of up to 16 tiles, in fewer steps than one by one."""
    vectors = [_fold(emit, emit.tile(index), _REGISTER) for index in range(len(emit.types))]
    # Each round halves the lanes that a sum is spread over, and packs two vectors into one.
    width = _REGISTER
    while width > 1:
        width //= 2
        pairs = [vectors[index : index + 2] for index in range(0, len(vectors), 2)]
        lanes = range(vectors[0].type.count * len(pairs[0]))
        halves = [[lane for lane in lanes if lane // width % 2 == half] for half in (0, 1)]
        vectors = [
            emit.builder.fadd(*(emit.pick(pair[0], half, pair[-1]) for half in halves))
            for pair in pairs
        ]
    sums = (
        emit.builder.extract_element(vectors[0], ir.IntType(32)(i)) for i in range(len(emit.types))
    )
    return cgutils.pack_array(emit.builder, list(sums))


def _fold(emit: Emitter, vector: ir.Value, lanes: int) -> ir.Value:
    """Add a vector's halves until it has this many lanes."""
    while (count := vector.type.count) > lanes:
        halves = range(count // 2), range(count // 2, count)
        vector = emit.builder.fadd(*(emit.pick(vector, half) for half in halves))
    return vector


@operation(types.float32)
def pixel(emit: Emitter) -> ir.Value:
    """pixel(tile, index): one of its values. An index of 64 gives the first."""
    index = emit.number(1, types.int32)
    return emit.builder.extract_element(
        emit.tile(0), emit.builder.and_(index, index.type(AREA - 1))
    )


@operation(TILE)
def blur(emit: Emitter) -> ir.Value:
    """blur(tile): the sum over each pixel's 3x3 neighbourhood, with edge pixels repeated."""
    vector = emit.tile(0)
    for step in (1, SIDE):
        places = [lane // step % SIDE for lane in range(AREA)]
        before = [lane - step * (place > 0) for lane, place in enumerate(places)]
        after = [lane + step * (place < SIDE - 1) for lane, place in enumerate(places)]
        sides = emit.builder.fadd(emit.pick(vector, before), emit.pick(vector, after))
        vector = emit.builder.fadd(vector, sides)
    return vector


@operation(lambda value: TILE if value == TILE else types.float32)
def bits(emit: Emitter) -> ir.Value:
    """bits(tile or number): each float32's bits, read as an integer."""
    is_tile = emit.types[0] == TILE
    value = emit.tile(0) if is_tile else emit.number(0, types.float32)
    integer = ir.VectorType(ir.IntType(32), LANES) if is_tile else ir.IntType(32)
    return emit.builder.sitofp(emit.builder.bitcast(value, integer), value.type)


@operation(TILE)
def columns(_: Emitter) -> ir.Value:
    """Each pixel's distance to the right of the tile's centre."""
    return ir.Constant(VECTOR, [lane % SIDE - (SIDE - 1) / 2 for lane in range(AREA)])


@operation(TILE)
def rows(_: Emitter) -> ir.Value:
    """Each pixel's distance below the tile's centre."""
    return ir.Constant(VECTOR, [lane // SIDE - (SIDE - 1) / 2 for lane in range(AREA)])


@operation(types.int64)
def count(emit: Emitter) -> ir.Value:
    """count(mask): how many pixels it holds."""
    return emit.builder.ctpop(emit.number(0, MASK))


@operation(types.int64)
def first(emit: Emitter) -> ir.Value:
    """first(mask): the index of its first pixel, or 64."""
    return emit.builder.cttz(emit.number(0, MASK), ir.IntType(1)(0))

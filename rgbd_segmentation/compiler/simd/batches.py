"""Tiles as batches: 64 neighbouring entries of an array, worked on at once.

Numbers come as a tile and booleans as a mask. Integers are exact up to 2 ** 24.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from rgbd_segmentation.compiler.decorators import inline
from rgbd_segmentation.compiler.simd.each import each
from rgbd_segmentation.compiler.simd.emitter import (
    FLAGS,
    LANES,
    MASK,
    TILE,
    VECTOR,
    Emitter,
    operation,
)
from rgbd_segmentation.compiler.simd.tiles import Mask

BATCH = LANES
_STORED: dict[Any, ir.VectorType] = {
    types.float32: VECTOR,
    types.int32: ir.VectorType(ir.IntType(32), LANES),
    types.boolean: ir.VectorType(ir.IntType(8), LANES),
}


def batch_type(kind: types.Type) -> types.Type:
    return MASK if kind == types.boolean else TILE


def load_batch(builder: ir.IRBuilder, pointer: ir.Value, kind: types.Type) -> ir.Value:
    stored = builder.load(builder.bitcast(pointer, _STORED[kind].as_pointer()), align=1)
    if kind == types.boolean:
        return builder.bitcast(builder.trunc(stored, FLAGS), ir.IntType(LANES))
    return stored if kind == types.float32 else builder.sitofp(stored, VECTOR)


def store_batch(builder: ir.IRBuilder, pointer: ir.Value, kind: types.Type, value: Any) -> None:
    if kind == types.boolean:
        value = builder.zext(builder.bitcast(value, FLAGS), _STORED[kind])
    elif kind == types.int32:
        value = builder.fptosi(value, _STORED[kind])
    builder.store(value, builder.bitcast(pointer, _STORED[kind].as_pointer()), align=1)


def _start(emit: Emitter, length: int = BATCH) -> ir.Value:
    """Where the first two arguments, an array and an index, point."""
    index = emit.number(1, types.intp)
    emit.element(0, emit.builder.add(index, index.type(length - 1)))  # for its bounds check alone
    return emit.element(0, index)


@operation(lambda array, _: batch_type(array.dtype))
def read(emit: Emitter) -> ir.Value:
    """read(array, start): a batch of a contiguous float32, int32 or boolean array."""
    return load_batch(emit.builder, _start(emit), emit.types[0].dtype)


@operation(types.none)
def write(emit: Emitter) -> None:
    """write(array, start, batch). Integers are rounded towards 0."""
    kind = emit.types[0].dtype
    store_batch(emit.builder, _start(emit), kind, emit.number(2, batch_type(kind)))


@operation(types.none)
def interleave(emit: Emitter) -> None:
    """interleave(array, start, a, b, c, d): write a[0], b[0], c[0], d[0], a[1] and so on."""
    pointer, both = _start(emit, 4 * BATCH), range(2 * BATCH)
    halves = [emit.pick(emit.tile(index), both, emit.tile(index + 1)) for index in (2, 4)]
    for part in range(4):
        places = range(part * BATCH, (part + 1) * BATCH)
        mixed = emit.pick(halves[0], [p % 4 * BATCH + p // 4 for p in places], halves[1])
        target = emit.builder.gep(pointer, [ir.IntType(64)(part * BATCH)])
        store_batch(emit.builder, target, emit.types[0].dtype, mixed)


@operation(lambda array, index: batch_type(array.dtype) if index == TILE else array.dtype)
def take(emit: Emitter) -> ir.Value:
    """take(array, indices): its entries at a tile of indices, or at one. These are rounded down."""
    builder, context, kind = emit.builder, emit.context, emit.types[0].dtype
    if emit.types[1] != TILE:
        return context.unpack_value(builder, kind, emit.element(0, emit.number(1, types.intp)))
    # A plain loop, as gather instructions are slower on many CPUs.
    held = types.float32 if kind == types.float64 else kind
    indices, values = (
        cgutils.alloca_once(builder, context.get_data_type(each), size=BATCH)
        for each in (types.int32, held)
    )
    store_batch(builder, indices, types.int32, emit.tile(1))
    with cgutils.for_range(builder, ir.IntType(64)(BATCH)) as loop:
        index = builder.zext(builder.load(builder.gep(indices, [loop.index])), ir.IntType(64))
        value = context.unpack_value(builder, kind, emit.element(0, index))
        value = context.cast(builder, value, kind, held)
        context.pack_value(builder, held, value, builder.gep(values, [loop.index]))
    return load_batch(builder, values, held)


@inline
def append(found: np.ndarray, size: int, start: int, mask: Mask) -> int:
    """List the masked entries of the batch at `start`. Returns the list's new size."""
    for index in each(mask):
        found[size], size = start + index, size + 1
    return size

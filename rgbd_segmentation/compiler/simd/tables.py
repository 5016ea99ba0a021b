"""Records stored a column at a time, so that one function serves a record or a batch of them.

In kernels, `one(table, index).w` is a number and `batch(table, start).w` a tile.
"""

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import models, register_model

from rgbd_segmentation.compiler.simd.batches import BATCH, batch_type, load_batch, store_batch
from rgbd_segmentation.compiler.simd.emitter import Emitter, operation

Table = np.ndarray
Row = Any  # one record of a table, or a batch
_CACHE_LINE = 64
_BYTES = ir.IntType(8).as_pointer()


def new_table(fields: np.dtype, length: int) -> Table:
    """Zeros. The fields are nested, so that reading the table as plain records is an error."""
    return np.zeros(length, [("columns", fields)])


def aligned_zeros(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """Zeros that start on a cache line, which makes loading whole tiles faster."""
    memory = np.zeros(math.prod(shape) * np.dtype(dtype).itemsize + _CACHE_LINE, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % _CACHE_LINE)


def column(table: Table, name: str) -> np.ndarray:
    """One field of every record, for use outside kernels."""
    fields: Any = table.dtype["columns"].fields
    kind, offset = fields[name]
    return np.ndarray(len(table), kind, table, offset * len(table))


class _RowType(types.Type):
    def __init__(self, record: types.Record, is_batch: bool) -> None:
        self.record, self.is_batch = record, is_batch
        super().__init__(name=f"Row({record}, {is_batch})")

    @property
    def mangling_args(self) -> tuple:
        return "Row", (self.record, int(self.is_batch))

    def field_type(self, name: str) -> types.Type:
        kind = self.record.typeof(name)
        return batch_type(kind) if self.is_batch else kind


@register_model(_RowType)
class _RowModel(models.StructModel):
    def __init__(self, manager: Any, kind: _RowType) -> None:
        members = [("data", types.voidptr), ("length", types.intp), ("index", types.intp)]
        super().__init__(manager, kind, members)


def _row(emit: Emitter, *members: ir.Value) -> ir.Value:
    data, *rest = members
    return cgutils.make_anonymous_struct(emit.builder, [emit.builder.bitcast(data, _BYTES), *rest])


def _row_of_table(emit: Emitter, width: int) -> ir.Value:
    table, index = emit.array(0), emit.number(1, types.intp)
    for end in (index, emit.builder.add(index, index.type(width - 1))):
        emit.element(0, end)  # for its bounds check alone
    return _row(emit, table.data, table.nitems, index)


@operation(lambda table, _: _RowType(table.dtype.typeof("columns"), is_batch=False))
def one(emit: Emitter) -> ir.Value:
    """one(table, index): a record, to read and write."""
    return _row_of_table(emit, 1)


@operation(lambda table, _: _RowType(table.dtype.typeof("columns"), is_batch=True))
def batch(emit: Emitter) -> ir.Value:
    """batch(table, start): 64 records, to read and write."""
    return _row_of_table(emit, BATCH)


@operation(lambda fields: _RowType(fields.dtype, is_batch=True))
def spare_batch(emit: Emitter) -> ir.Value:
    """spare_batch(fields): 64 unset records, which last until the calling function returns."""
    word = ir.IntType(64)
    data = cgutils.alloca_once(emit.builder, word, size=emit.types[0].dtype.size * BATCH // 8)
    return _row(emit, data, word(BATCH), word(0))


@operation(lambda rows, _: _RowType(rows.record, is_batch=False))
def member(emit: Emitter) -> ir.Value:
    """member(batch, index): one of its records."""
    data, length, start = cgutils.unpack_tuple(emit.builder, emit.values[0], 3)
    return _row(emit, data, length, emit.builder.add(start, emit.number(1, types.intp)))


@infer_getattr
class _Fields(AttributeTemplate):
    key = _RowType

    def generic_resolve(self, kind: _RowType, name: str) -> Any:  # type: ignore[override]
        return kind.field_type(name) if name in kind.record.fields else None


def _field(context: Any, builder: ir.IRBuilder, kind: _RowType, row: Any, name: str) -> ir.Value:
    data, length, index = cgutils.unpack_tuple(builder, row, 3)
    start = builder.gep(data, [builder.mul(length, length.type(kind.record.offset(name)))])
    element = context.get_data_type(kind.record.typeof(name))
    return builder.gep(builder.bitcast(start, element.as_pointer()), [index])


@lower_getattr_generic(_RowType)
def _get(context: Any, builder: ir.IRBuilder, kind: _RowType, row: Any, name: str) -> ir.Value:
    pointer, stored = _field(context, builder, kind, row, name), kind.record.typeof(name)
    if kind.is_batch:
        return load_batch(builder, pointer, stored)
    return context.unpack_value(builder, stored, pointer)


@lower_setattr_generic(_RowType)
def _set(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple, name: str) -> None:
    (kind, given), (row, value) = signature.args, values
    pointer, stored = _field(context, builder, kind, row, name), kind.record.typeof(name)
    value = context.cast(builder, value, given, kind.field_type(name))
    if kind.is_batch:
        store_batch(builder, pointer, stored, value)
    else:
        context.pack_value(builder, stored, value, pointer)

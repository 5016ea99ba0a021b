"""An 8x8 block of float32 pixels as a single value in kernels, held in vector registers.

Tiles take `+ - * /` with tiles or numbers. Comparing gives a mask (see masks.py).
Numba's own vectoriser gives up on rows this short; LLVM maps these to whatever the CPU has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

SIDE = 8
AREA = SIDE * SIDE
Tile = Any
Mask = int

_VECTOR = ir.VectorType(ir.FloatType(), AREA)
_FLAGS = ir.VectorType(ir.IntType(1), AREA)


class _TileType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Tile")


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_TILE = _TileType()


class _Emitter:
    """Writes the instructions of one operation."""

    def __init__(self, context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> None:
        self.context, self.builder = context, builder
        self.types, self.values = signature.args, values

    def number(self, argument: int, wanted: types.Type) -> ir.Value:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], wanted)

    def tile(self, argument: int) -> ir.Value:
        if self.types[argument] == _TILE:
            return self.values[argument]
        return self.repeat(self.number(argument, types.float32), AREA)

    def flags(self, argument: int) -> ir.Value:
        return self.builder.bitcast(self.number(argument, types.int64), _FLAGS)

    def repeat(self, value: ir.Value, count: int) -> ir.Value:
        single = ir.Constant(ir.VectorType(value.type, 1), ir.Undefined)
        return self.pick(self.builder.insert_element(single, value, ir.IntType(32)(0)), [0] * count)

    def pick(self, vector: ir.Value, lanes: Any, second: ir.Value | None = None) -> ir.Value:
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self.builder.shuffle_vector(vector, second or vector, order)

    def row_pointers(self) -> list[ir.Value]:
        """The rows of the block that the first three arguments name: image, top, left."""
        context, builder, image_type = self.context, self.builder, self.types[0]
        image = context.make_array(image_type)(context, builder, self.values[0])
        top, left = self.number(1, types.intp), self.number(2, types.intp)

        def pixel(down: int, right: int) -> ir.Value:
            index = [builder.add(top, top.type(down)), builder.add(left, left.type(right))]
            return cgutils.get_item_pointer(
                context, builder, image_type, image, index, boundscheck=context.enable_boundscheck
            )

        pixel(0, SIDE - 1)  # for its bounds check alone
        row_type = ir.VectorType(context.get_data_type(image_type.dtype), SIDE)
        return [builder.bitcast(pixel(row, 0), row_type.as_pointer()) for row in range(SIDE)]

    def write(self, make_row: Callable[[ir.Value, range], ir.Value]) -> None:
        for row, pointer in enumerate(self.row_pointers()):
            lanes = range(row * SIDE, (row + 1) * SIDE)
            self.builder.store(make_row(pointer, lanes), pointer, align=1)


def _operation(result: types.Type) -> Callable[[Callable], Any]:
    """Turn `emit(emitter)` into a function that kernels call with positional arguments."""

    def decorate(emit: Callable) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> Any:
            packed = signature.args[0]
            unpacked = cgutils.unpack_tuple(builder, values[0])
            return emit(_Emitter(context, builder, result(*packed), unpacked))

        @intrinsic
        def operation(_typing_context: Any, *arguments: Any) -> tuple:
            return result(types.StarArgTuple.from_types(arguments)), generate

        return operation

    return decorate


@_operation(_TILE)
def load(emit: _Emitter) -> ir.Value:
    """load(image, top, left): a block of a C-ordered uint16 or float32 image."""
    parts = [emit.builder.load(pointer, align=1) for pointer in emit.row_pointers()]
    while len(parts) > 1:
        lanes = range(2 * parts[0].type.count)
        parts = [emit.pick(a, lanes, b) for a, b in zip(parts[::2], parts[1::2], strict=True)]
    is_float = emit.types[0].dtype == types.float32
    return parts[0] if is_float else emit.builder.uitofp(parts[0], _VECTOR)


@_operation(types.none)
def store(emit: _Emitter) -> None:
    """store(image, top, left, tile): write a block of a C-ordered float32 image."""
    emit.write(lambda _, lanes: emit.pick(emit.tile(3), lanes))


@_operation(types.none)
def paint(emit: _Emitter) -> None:
    """paint(image, top, left, mask, value): set the masked pixels of a block."""
    flags, value = emit.flags(3), emit.repeat(emit.number(4, emit.types[0].dtype), SIDE)
    select, read = emit.builder.select, emit.builder.load
    emit.write(lambda row, lanes: select(emit.pick(flags, lanes), value, read(row, align=1)))


@_operation(_TILE)
def where(emit: _Emitter) -> ir.Value:
    """where(mask, inside, outside)."""
    return emit.builder.select(emit.flags(0), emit.tile(1), emit.tile(2))


@_operation(types.float32)
def total(emit: _Emitter) -> ir.Value:
    """total(tile): the sum of its pixels."""
    vector = emit.tile(0)
    while (count := vector.type.count) > 1:
        halves = range(count // 2), range(count // 2, count)
        vector = emit.builder.fadd(*(emit.pick(vector, half) for half in halves))
    return emit.builder.extract_element(vector, ir.IntType(32)(0))


@_operation(_TILE)
def blur(emit: _Emitter) -> ir.Value:
    """blur(tile): the sum over each pixel's 3x3 neighbourhood, with edge pixels repeated."""
    vector = emit.tile(0)
    for step in (1, SIDE):
        places = [lane // step % SIDE for lane in range(AREA)]
        before = [lane - step * (place > 0) for lane, place in enumerate(places)]
        after = [lane + step * (place < SIDE - 1) for lane, place in enumerate(places)]
        sides = emit.builder.fadd(emit.pick(vector, before), emit.pick(vector, after))
        vector = emit.builder.fadd(vector, sides)
    return vector


@_operation(_TILE)
def columns(_: _Emitter) -> ir.Value:
    """Each pixel's distance to the right of the tile's centre."""
    return ir.Constant(_VECTOR, [lane % SIDE - (SIDE - 1) / 2 for lane in range(AREA)])


@_operation(_TILE)
def rows(_: _Emitter) -> ir.Value:
    """Each pixel's distance below the tile's centre."""
    return ir.Constant(_VECTOR, [lane // SIDE - (SIDE - 1) / 2 for lane in range(AREA)])


@_operation(types.int64)
def count(emit: _Emitter) -> ir.Value:
    """count(mask): how many pixels it holds."""
    return emit.builder.ctpop(emit.number(0, types.int64))


def _define_operator(function: Callable, result: types.Type, emit: Callable) -> None:
    @type_callable(function)
    def infer(_: Any) -> Callable:
        return lambda left, right: result if _TILE in (left, right) else None

    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> ir.Value:
        emitter = _Emitter(context, builder, signature, values)
        return emit(builder, emitter.tile(0), emitter.tile(1))

    for operands in ((_TILE, _TILE), (_TILE, types.Number), (types.Number, _TILE)):
        lower_builtin(function, *operands)(generate)


def _arithmetic(instruction: str) -> Callable:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(relation: str) -> Callable:
    return lambda builder, a, b: builder.bitcast(
        builder.fcmp_ordered(relation, a, b), ir.IntType(AREA)
    )


_define_operator(operator.add, _TILE, _arithmetic("fadd"))
_define_operator(operator.sub, _TILE, _arithmetic("fsub"))
_define_operator(operator.mul, _TILE, _arithmetic("fmul"))
_define_operator(operator.truediv, _TILE, _arithmetic("fdiv"))
_define_operator(operator.lt, types.int64, _comparison("<"))
_define_operator(operator.le, types.int64, _comparison("<="))
_define_operator(operator.gt, types.int64, _comparison(">"))
_define_operator(operator.ge, types.int64, _comparison(">="))

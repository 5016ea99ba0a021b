"""Teaches Numba the tile type, a vector of 64 float32s, and its arithmetic."""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.typeconv import Conversion
from numba.extending import (
    intrinsic,
    lower_builtin,
    lower_cast,
    models,
    register_model,
    type_callable,
)

LANES = 64
VECTOR = ir.VectorType(ir.FloatType(), LANES)
FLAGS = ir.VectorType(ir.IntType(1), LANES)


class _TileType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Tile")

    def can_convert_from(self, _context: Any, other: types.Type) -> Conversion | None:
        return Conversion.safe if isinstance(other, types.Number) else None


@register_model(_TileType)
class _TileModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: types.Type) -> None:
        super().__init__(manager, numba_type, VECTOR)


TILE, MASK = _TileType(), types.int64


class Emitter:
    """Writes the instructions of one operation, whose arguments it names by position."""

    def __init__(self, context: Any, builder: ir.IRBuilder, kinds: Any, values: Any) -> None:
        self.context, self.builder, self.types, self.values = context, builder, kinds, values

    def number(self, argument: int, wanted: types.Type) -> ir.Value:
        return self.context.cast(self.builder, self.values[argument], self.types[argument], wanted)

    def tile(self, argument: int) -> ir.Value:
        if self.types[argument] == TILE:
            return self.values[argument]
        return self.repeat(self.number(argument, types.float32), LANES)

    def flags(self, argument: int) -> ir.Value:
        return self.builder.bitcast(opaque(self.builder, self.number(argument, MASK)), FLAGS)

    def array(self, argument: int) -> Any:
        return self.context.make_array(self.types[argument])(
            self.context, self.builder, self.values[argument]
        )

    def element(self, argument: int, *index: ir.Value) -> ir.Value:
        """A pointer into an array, checked if bounds checks are on."""
        array, is_checked = self.array(argument), self.context.enable_boundscheck
        return cgutils.get_item_pointer(
            self.context, self.builder, self.types[argument], array, index, boundscheck=is_checked
        )

    def repeat(self, value: ir.Value, count: int) -> ir.Value:
        single = ir.Constant(ir.VectorType(value.type, 1), ir.Undefined)
        return self.pick(self.builder.insert_element(single, value, ir.IntType(32)(0)), [0] * count)

    def pick(self, vector: ir.Value, lanes: Any, second: ir.Value | None = None) -> ir.Value:
        order = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), list(lanes))
        return self.builder.shuffle_vector(vector, second or vector, order)


def opaque(builder: ir.IRBuilder, mask: ir.Value) -> ir.Value:
    """The same integer, through an empty instruction that hides where it came from.

    LLVM would do masks' logic on vectors of single bits, which is slow without AVX-512.
    """
    call = builder.asm(ir.FunctionType(mask.type, [mask.type]), "", "=r,0", [mask], False)
    call.attributes.add("readnone")
    call.attributes.add("nounwind")
    return call


def operation(result: types.Type | Callable[..., types.Type]) -> Callable[[Callable], Any]:
    """Turn `emit(emitter)` into a function that kernels call with positional arguments.

    `result` is its type, or gives that from the arguments' types.
    """

    def decorate(emit: Callable) -> Any:
        def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> Any:
            unpacked = cgutils.unpack_tuple(builder, values[0])
            return emit(Emitter(context, builder, signature.args[0], unpacked))

        @intrinsic
        def function(_typing_context: Any, *arguments: Any) -> tuple:
            returned = result if isinstance(result, types.Type) else result(*arguments)
            return returned(types.StarArgTuple.from_types(arguments)), generate

        return function

    return decorate


@lower_cast(types.Number, _TileType)
def _spread(context: Any, builder: ir.IRBuilder, kind: types.Type, _: Any, value: Any) -> ir.Value:
    return Emitter(context, builder, [kind], [value]).tile(0)


def _lower(function: Callable, operands: list[tuple], emit: Callable) -> None:
    def generate(context: Any, builder: ir.IRBuilder, signature: Any, values: tuple) -> ir.Value:
        emitter = Emitter(context, builder, signature.args, values)
        return emit(builder, *map(emitter.tile, range(len(values))))

    for kinds in operands:
        lower_builtin(function, *kinds)(generate)


def _define_binary(function: Callable, result: types.Type, emit: Callable) -> None:
    type_callable(function)(lambda _: lambda a, b: result if TILE in (a, b) else None)
    _lower(function, [(TILE, TILE), (TILE, types.Number), (types.Number, TILE)], emit)


def _define_unary(function: Callable, name: str) -> None:
    def emit(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
        kind = ir.FunctionType(VECTOR, [VECTOR])
        callee = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(callee, [a])

    type_callable(function)(lambda _: lambda a: TILE if a == TILE else None)
    _lower(function, [(TILE,)], emit)


def _arithmetic(instruction: str) -> Callable:
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"])


def _comparison(relation: str) -> Callable:
    return lambda builder, a, b: opaque(
        builder, builder.bitcast(builder.fcmp_ordered(relation, a, b), ir.IntType(LANES))
    )


def _choice(relation: str) -> Callable:
    """The first operand where the relation holds, else the second: so also where either is NaN."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(relation, a, b), a, b)


_define_binary(operator.add, TILE, _arithmetic("fadd"))
_define_binary(operator.iadd, TILE, _arithmetic("fadd"))
_define_binary(operator.sub, TILE, _arithmetic("fsub"))
_define_binary(operator.mul, TILE, _arithmetic("fmul"))
_define_binary(operator.truediv, TILE, _arithmetic("fdiv"))
_define_binary(operator.lt, MASK, _comparison("<"))
_define_binary(operator.le, MASK, _comparison("<="))
_define_binary(operator.gt, MASK, _comparison(">"))
_define_binary(operator.ge, MASK, _comparison(">="))
_define_binary(operator.eq, MASK, _comparison("=="))
_define_binary(operator.ne, MASK, _comparison("!="))
_define_binary(min, TILE, _choice("<"))
_define_binary(max, TILE, _choice(">"))
_define_unary(abs, "fabs")
_define_unary(math.sqrt, "sqrt")
_define_unary(math.floor, "floor")

type_callable(operator.pow)(
    lambda _: lambda a, b: TILE if (a, b) == (TILE, types.literal(2)) else None
)
_lower(operator.pow, [(TILE, types.IntegerLiteral)], lambda b, a, _: _arithmetic("fmul")(b, a, a))

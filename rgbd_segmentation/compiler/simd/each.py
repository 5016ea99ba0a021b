"""`for index in each(mask)` in kernels: the indices of a mask's pixels, or of a batch's cells."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.extending import lower_builtin, models, register_model

from rgbd_segmentation.compiler.simd.emitter import MASK, Emitter, operation


class _EachType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Each", types.int64)


@register_model(_EachType)
class _EachModel(models.PrimitiveModel):
    """A pointer to the part of the mask that is left."""

    def __init__(self, manager: Any, kind: types.Type) -> None:
        super().__init__(manager, kind, ir.IntType(64).as_pointer())


@operation(_EachType())
def each(emit: Emitter) -> ir.Value:
    return cgutils.alloca_once_value(emit.builder, emit.number(0, MASK))


@lower_builtin("iternext", _EachType)
@iternext_impl(RefType.UNTRACKED)
def _next(
    _context: Any, builder: ir.IRBuilder, _signature: Any, values: tuple, result: Any
) -> None:
    left = builder.load(values[0])
    result.set_valid(builder.icmp_signed("!=", left, left.type(0)))
    result.yield_(builder.cttz(left, ir.IntType(1)(0)))
    builder.store(builder.and_(left, builder.sub(left, left.type(1))), values[0])

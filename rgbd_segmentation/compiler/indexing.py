"""A Numba compiler in which `array[i, j]` never counts from the end for a computed index.

Testing each index for a minus sign costs graph and mask code a tenth of its time. Negative
literals and slices keep their meaning. With bounds checks on, a negative `i` raises.
"""

from typing import Any

from numba import types
from numba.core import ir
from numba.core.compiler import CompilerBase, DefaultPassBuilder
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.core.ir_utils import get_definition, guard
from numba.core.typed_passes import NopythonRewrites


@register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(FunctionPass):
    _name = "rgbd_segmentation_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, signature in list(state.calltypes.items()):
            is_access = isinstance(node, ir.SetItem) or getattr(node, "op", None) == "getitem"
            if is_access and isinstance(signature.args[0], types.Array):
                array, index, *value = signature.args
                if all(map(_counts_forwards, _index_types(state, node.index))):
                    unsigned: types.Type = types.uintp
                    if isinstance(index, types.BaseTuple):
                        unsigned = types.UniTuple(types.uintp, len(index))
                    del state.calltypes[node]
                    state.calltypes[node] = signature.replace(args=(array, unsigned, *value))
        return True


def _index_types(state: Any, index: ir.Var) -> list[types.Type]:
    """The type of each part of an index, as it was written."""
    definition = guard(get_definition, state.func_ir, index)
    parts = definition.items if getattr(definition, "op", None) == "build_tuple" else [index]
    return [state.typemap[part.name] for part in parts]


def _counts_forwards(kind: types.Type) -> bool:
    return isinstance(kind, types.Integer) and getattr(kind, "literal_value", 0) >= 0


class Compiler(CompilerBase):
    def define_pipelines(self) -> list:
        pipeline = DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.add_pass_after(_UnsignedIndices, NopythonRewrites)
        pipeline.finalize()
        return [pipeline]

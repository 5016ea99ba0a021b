"""A Numba compiler for the small steps of kernels, which run only as part of their callers.

Numba would optimise each step and emit its machine code, only to do both again in every caller.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.codegen import JITCodeLibrary

from rgbd_segmentation.compiler.indexing import Compiler


class _SourceLibrary(JITCodeLibrary):
    """Holds a step's LLVM code as it was written, for callers to link."""

    # A step has no globals of its own for Numba to fill in.
    codegen: Any = SimpleNamespace(set_env=lambda *_: None)

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class StepCompiler(Compiler):
    def define_pipelines(self) -> list:
        self.state.library = _SourceLibrary(self.state.targetctx.codegen(), "step")
        return super().define_pipelines()

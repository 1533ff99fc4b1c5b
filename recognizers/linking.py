"""A numba pipeline for functions that only kernels call.

numba optimises and generates machine code for every function together with all that it calls. For
a deep tree of small functions that is most of the wait, so these stay as LLVM text until an entry
point links them.
"""

from typing import Any

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UncompiledLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True
        self._get_module_for_linking()  # keeps a copy for the callers
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = Linkage.available_externally  # no code is made for these
        super()._finalize_final_module()


class LinkOnly(Compiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.library = _UncompiledLibrary(self.state.targetctx.codegen(), function.__qualname__)
        return super().compile_extra(function)

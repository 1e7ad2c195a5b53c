"""Compilers that make machine code of each function once.

numba alone optimises a helper and makes machine code of it, and does both again within each of its
callers, and within theirs. Only the outermost copy ever runs.

A change here can change the last digits of a kernel that may reorder its sums, and so a seeded run.
"""

from typing import Any, ClassVar

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnoptimisedLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        """Left to the kernel that links this in."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class PartCompiler(Compiler):
    """Stops at LLVM's IR, which the kernels that call the part link in."""

    # numba would compile a helper again for each caller that has other options.
    _results: ClassVar[dict[tuple[Any, ...], Any]] = {}

    def compile_extra(self, function: Any) -> Any:
        key = function, tuple(self.state.args)
        if key not in self._results:
            self._results[key] = self._compile_to_ir(function)
        return self._results[key]

    def _compile_to_ir(self, function: Any) -> Any:
        context = self.state.targetctx
        self.state.flags.no_compile = self.state.flags.no_cfunc_wrapper = True
        self.state.library = _UnoptimisedLibrary(context.codegen(), function.__qualname__)
        result = super().compile_extra(function)
        # Never called. numba finds the IR by it, and needs a built-in method that equals no other.
        entry_point = object().__sizeof__
        context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point, metadata=None)  # as if from a cache


class _WrapperOnlyLibrary(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        for function in self._final_module.functions:
            is_exported = function.linkage == Linkage.external and not function.is_declaration
            if is_exported and not function.name.startswith("cfunc."):
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class CFunctionCompiler(Compiler):
    """Keeps a function only within its C wrapper, which is all that an address reaches."""

    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _WrapperOnlyLibrary(codegen, function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)

"""Compilers that make machine code of each function once.

numba alone optimises a helper and makes machine code of it, and does both again within each of its
callers, and within theirs. Here a part is optimised only within a kernel, and a kernel that another
calls stays where it is.

A change here can change the last digits of a kernel that may reorder its sums, and so a seeded run.
"""

from importlib import import_module
from typing import Any, ClassVar, NamedTuple

from llvmlite.binding import Linkage
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class Callee(NamedTuple):
    """A kernel that machine code calls by its symbol, and which must be loaded first."""

    module: str
    name: str
    arguments: tuple[Any, ...]
    symbol: str

    def load(self) -> None:
        kernel = getattr(import_module(self.module), self.name)
        kernel.compile(self.arguments)
        if kernel.overloads[self.arguments].fndesc.mangled_name != self.symbol:
            raise LookupError(f"{self.name} was compiled again, under another symbol")


def offer(function: Any, result: Any) -> None:
    """Let other kernels call this one where it is, if it can be found again by its name."""
    if function.__qualname__ == function.__name__:
        origin = function.__module__, function.__name__, result.signature.args
        result.library.as_callee = Callee(*origin, result.fndesc.mangled_name)


class _Library(JITCodeLibrary):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.callees: set[Callee] = set()

    def add_linking_library(self, library: Any) -> None:
        if hasattr(library, "as_callee"):
            self.callees.add(library.as_callee)
        else:
            self.callees |= getattr(library, "callees", set())
            super().add_linking_library(library)

    def _optimize_functions(self, module: Any) -> None:
        """Left to the optimisation of the whole, which would repeat it."""
        module.data_layout = self._codegen._data_layout

    def _verify_declare_only_symbols(self) -> None:
        """Callees are only declared."""

    def _hide(self, linkage: Linkage) -> None:
        """A function that no other code can call needs no copy of its own."""
        for function in self._final_module.functions:
            is_compiled = function.name.startswith("_ZN") and not function.is_declaration
            if is_compiled and function.linkage == linkage:
                function.linkage = Linkage.internal


class _PartLibrary(_Library):
    noinline = False

    def add_ir_module(self, module: Any) -> None:
        for function in module.functions:
            if self.noinline and not function.is_declaration:
                function.attributes.add("noinline")
        super().add_ir_module(module)

    def _optimize_final_module(self) -> None:
        """Left to the kernel that links this in."""

    def _finalize_final_module(self) -> None:
        self._finalize_dynamic_globals()
        self._finalized = True


class _KernelLibrary(_Library):
    def _optimize_final_module(self) -> None:
        self._hide(Linkage.linkonce_odr)  # as numba marks all that it links in
        super()._optimize_final_module()


class _CFunctionLibrary(_Library):
    # Skipping them here saves no time, and would change the last digits of problems' values.
    _optimize_functions = JITCodeLibrary._optimize_functions

    def _optimize_final_module(self) -> None:
        self._hide(Linkage.external)  # an address reaches only the C wrapper
        super()._optimize_final_module()


class KernelCompiler(Compiler):
    library = _KernelLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.library = self.library(self.state.targetctx.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        return super().compile_extra(function)


class CFunctionCompiler(KernelCompiler):
    library = _CFunctionLibrary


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
        self.state.library = _PartLibrary(context.codegen(), function.__qualname__)
        self.state.library.noinline = function.targetoptions["noinline"]
        result = super().compile_extra(function)
        # Never called. numba finds the IR by it, and needs a built-in method that equals no other.
        entry_point = object().__sizeof__
        context.insert_user_function(entry_point, result.fndesc, [result.library])
        return result._replace(entry_point=entry_point, metadata=None)  # as if from a cache

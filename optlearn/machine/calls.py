"""Functions compiled to an address, and calls to an address.

numba alone would compile a loop again for each function that it is handed, and not cache it.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.ccallback import CFunc
from numba.extending import intrinsic

from optlearn.machine import jit  # noqa: F401 - it stops the clock while numba compiles
from optlearn.machine.cache import attach_cache
from optlearn.machine.linking import CFunctionCompiler
from optlearn.machine.memory import REALS, first_entry

_KERNEL_SIGNATURE = types.float64(REALS, REALS, REALS, types.CPointer(types.int64))


def c_function(function: Callable[..., float], signature: Any, **options: Any) -> Any:
    """`numba.cfunc` with the cache of `jit`. It compiles at once, and has an `.address`."""
    options = {"error_model": "numpy"} | options
    kinds = signature.args, signature.return_type
    compiled = CFunc(function, kinds, {}, options, pipeline_class=CFunctionCompiler)
    attach_cache(compiled, function, options)
    compiled.compile()
    return compiled


def kernel_function(function: Callable[..., float], **options: Any) -> Any:
    """Compile `f(x, gradient, reals, integers) -> value`, on pointers. Its `.address` is the
    first field of a `Kernel`."""
    return c_function(function, _KERNEL_SIGNATURE, **options)


@intrinsic
def call_address(_: Any, address: Any, *arguments: Any) -> Any:
    """The float that the machine code at an address returns. An array goes as a pointer."""
    for kind in arguments:
        is_array = isinstance(kind, types.Array)
        if is_array and (kind.layout != "C" or kind.dtype not in (types.float64, types.int64)):
            return None

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = [
            first_entry(context, builder, kind, value) if isinstance(kind, types.Array) else value
            for kind, value in zip(arguments, cgutils.unpack_tuple(builder, given[1]), strict=True)
        ]
        function = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], function.as_pointer()), values)

    return types.float64(address, types.StarArgTuple.from_types(arguments)), generate

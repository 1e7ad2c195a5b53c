"""Functions compiled to an address, and calls to an address."""

from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from optlearn.core.machine.jit import cached

_REALS, _INTEGERS = types.CPointer(types.float64), types.CPointer(types.int64)
_SIGNATURE = types.float64(_REALS, _REALS, _REALS, _INTEGERS)


def kernel_function(function: Callable[..., float], **options: Any) -> Any:
    """Compile `f(x, gradient, reals, integers) -> value`, on pointers. Its `.address` is the
    first field of a `Kernel`."""
    return cached(numba.cfunc, _SIGNATURE, **options)(function)


@intrinsic
def call_address(_: Any, address: Any, x: Any, gradient: Any, reals: Any, integers: Any) -> Any:
    """Call the machine code at an address with the data pointers of four contiguous arrays."""
    arrays = (x, gradient, reals, integers)
    if x.dtype != types.float64 or gradient.dtype != types.float64:
        return None
    if any(array.layout != "C" for array in arrays):
        return None

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        pointers = [
            context.make_array(kind)(context, builder, array).data
            for kind, array in zip(arrays, arguments[1:], strict=True)
        ]
        function = ir.FunctionType(ir.DoubleType(), [pointer.type for pointer in pointers])
        return builder.call(builder.inttoptr(arguments[0], function.as_pointer()), pointers)

    return types.float64(address, *arrays), generate

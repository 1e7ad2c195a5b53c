"""numba's decorators, with the options that every kernel here wants."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core import event
from numba.extending import is_jitted, register_jitable

from optlearn.base import clock
from optlearn.machine.cache import attach_cache
from optlearn.machine.linking import KernelCompiler, PartCompiler

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets LLVM vectorise sums and fuse multiplies. Unlike fastmath=True, it keeps NaN and infinity.
REORDER = {"reassoc", "contract", "arcp", "nsz"}
# Fuses multiplies, for sums that must keep their order.
FUSE = {"contract"}


class _ClockStopper(event.Listener):
    """numba holds this lock while it compiles, and while it loads from its cache."""

    def on_start(self, _: Any) -> None:
        clock.stop()

    def on_end(self, _: Any) -> None:
        clock.resume()


event.register("numba:compiler_lock", _ClockStopper())


@overload
def jit(function: Function, /) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` with a disk cache and numpy's rule for division by zero."""
    options = {"error_model": "numpy", "no_cfunc_wrapper": True} | options

    def decorate(function: Any) -> Any:
        compiled = numba.njit(pipeline_class=KernelCompiler, **options)(function)
        if is_jitted(compiled):  # NUMBA_DISABLE_JIT leaves it as it is
            attach_cache(compiled, function, options)
        return compiled

    return decorate if function is None else decorate(function)


@overload
def part(function: Function, /) -> Function: ...
@overload
def part(**options: Any) -> Callable[[Function], Function]: ...
def part(function: Any = None, /, *, noinline: bool = False, **options: Any) -> Any:
    """A helper of compiled code. It stays plain Python when Python calls it.

    It compiles far faster than under `jit`, as it becomes machine code only within its callers.
    It keeps no reference counts, so it cannot allocate. A loop that is called from many places
    compiles faster with `noinline`, as LLVM would vectorise and unroll each copy.
    """
    # All are spelt out, or numba would take them from whichever caller came first.
    defaults = {"error_model": "numpy", "_nrt": False, "fastmath": False, "forceinline": False}
    options = defaults | options

    def decorate(function: Any) -> Any:
        # Where a fingerprint looks, as on a jitted function.
        function.targetoptions = options | {"noinline": noinline}
        return register_jitable(pipeline_class=PartCompiler, **options)(function)

    return decorate if function is None else decorate(function)

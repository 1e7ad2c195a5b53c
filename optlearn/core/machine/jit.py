"""numba's decorators, with the options that every kernel here wants."""

from collections.abc import Callable
from typing import Any, TypeVar, overload

import numba
from numba.core import event

from optlearn.core import clock

Function = TypeVar("Function", bound=Callable[..., Any])

# Lets LLVM vectorise sums and fuse multiplies. Unlike fastmath=True, it keeps NaN and infinity.
REORDER = {"reassoc", "contract", "arcp", "nsz"}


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
    decorate = cached(numba.njit, **options)
    return decorate if function is None else decorate(function)


def cached(compiler: Callable[..., Any], *signature: Any, **options: Any) -> Callable[[Any], Any]:
    def decorate(function: Any) -> Any:
        try:
            return compiler(*signature, cache=True, error_model="numpy", **options)(function)
        except RuntimeError:  # neither the install nor the home folder can hold a cache
            return compiler(*signature, error_model="numpy", **options)(function)

    return decorate

"""All machine-level code: numba with its cache, and what has to be spelt in LLVM."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Each is called when this process starts to compile a kernel, or to wait for another process that
# is compiling it. A load from the cache calls none.
compile_observers: list[Callable[[], None]] = []
waits = ContextVar("waits", default=True)


class CompiledElsewhere(BaseException):
    """Not an `Exception`, which numba would take for a failure to type the kernel's caller."""


@contextmanager
def without_waiting() -> Iterator[None]:
    """A kernel that another process is compiling raises `CompiledElsewhere`."""
    before = waits.set(False)
    try:
        yield
    finally:
        waits.reset(before)

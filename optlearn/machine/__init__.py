"""All machine-level code: numba with its cache, and what has to be spelt in LLVM."""

from collections.abc import Callable

# Each is called when this process starts to compile a kernel, or to wait for another process that
# is compiling it. A load from the cache calls none.
compile_observers: list[Callable[[], None]] = []

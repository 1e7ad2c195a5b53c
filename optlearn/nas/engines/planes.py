"""One channel of an image as one vector, so that kernels keep it in registers."""

from typing import Any

from optlearn.base.arrays import Array
from optlearn.machine.jit import part
from optlearn.machine.vectors import add_pieces, filler, loader, store, total
from optlearn.nas.plan import PIXELS

LANES = 16  # running sums for each weight

load, filled = loader(PIXELS), filler(PIXELS)
_load_sums, _filled_sums = loader(LANES), filler(LANES)


@part(forceinline=True)
def accumulate(sums: Array, index: int, plane: Any) -> None:
    """Add a plane's pixels to LANES running sums, which is far cheaper than to one."""
    store(sums, index, add_pieces(_load_sums(sums, index), plane))


@part(forceinline=True)
def drain(sums: Array, index: int) -> float:
    """The total of LANES running sums, which go back to zero."""
    result = total(_load_sums(sums, index))
    store(sums, index, _filled_sums(sums, 0.0))
    return result

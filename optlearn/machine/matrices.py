"""A vector times a small matrix, where a call to BLAS would cost more than the product."""

from optlearn.machine.jit import part
from optlearn.machine.memory import Pointer
from optlearn.machine.vectors import filler, loader, store

# Enough independent sums to hide the latency of a multiply-add, and few enough for registers.
LANES = 32
_load, _filled = loader(LANES), filler(LANES)


@part(forceinline=True)
def combine_rows(out: Pointer, weights: Pointer, matrix: Pointer, rows: int, columns: int) -> None:
    """out = weights @ matrix, where `columns` is a multiple of LANES."""
    for column in range(0, columns, LANES):
        sums = _filled(out, 0.0)
        for row in range(rows):
            sums += weights[row] * _load(matrix, row * columns + column)
        store(out, column, sums)

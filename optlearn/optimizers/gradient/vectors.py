"""Arithmetic on vectors in place, since a descent allocates nothing."""

import math

from optlearn.base.arrays import Array
from optlearn.machine.jit import REORDER, part


@part(fastmath=REORDER)
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(a.size):
        total += a[i] * b[i]
    return total


@part
def norm(vector: Array) -> float:
    """Right even where the squares would overflow or underflow."""
    squares = dot(vector, vector)
    if 1e-280 < squares < 1e280 or math.isnan(squares):
        return math.sqrt(squares)
    length = 0.0
    for i in range(vector.size):
        length = math.hypot(length, vector[i])
    return length


@part(fastmath=REORDER)
def add(target: Array, factor: float, source: Array) -> None:
    for i in range(target.size):
        target[i] += factor * source[i]


@part
def assign(target: Array, factor: float, source: Array) -> None:
    for i in range(target.size):
        target[i] = factor * source[i]

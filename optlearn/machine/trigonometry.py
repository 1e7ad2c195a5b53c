"""Sines of angles in turns, as one polynomial.

numba's own go to the C library one angle at a time, which stops a loop from being vectorised.
A whole number of turns comes off exactly, and the absolute error is below 1e-15.
"""

import math
from typing import Any

import numpy as np

from optlearn.machine.jit import FUSE, part

TURN = 2 * math.pi

# Taylor's series of sin(2 pi t) / t in t^2, highest power first; enough for a quarter turn.
_SERIES = np.array([(-1) ** k * TURN ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)])
_SERIES = _SERIES[::-1].copy()
_TERMS = len(_SERIES)

_inlined = part(fastmath=FUSE, forceinline=True)


@_inlined
def sine_near_zero(turns: Any) -> Any:
    """Of a number or a vector, within a quarter turn of zero."""
    square = turns * turns
    total = square * _SERIES[0] + _SERIES[1]
    for k in range(2, _TERMS):
        total = total * square + _SERIES[k]
    return total * turns


@_inlined
def sine(turns: float) -> float:
    rest = turns - np.rint(turns)
    return sine_near_zero(rest if abs(rest) <= 0.25 else math.copysign(0.5, rest) - rest)


@_inlined
def cosine(turns: float) -> float:
    return sine_near_zero(0.25 - abs(turns - np.rint(turns)))


@_inlined
def versine(turns: float) -> float:
    """1 - cosine, without the cancellation near a whole turn, where the optima lie."""
    half = sine_near_zero(0.5 * (turns - np.rint(turns)))
    return 2.0 * half * half

"""Sines of angles in turns, as polynomials: unlike libm's, they vectorise.

A whole number of turns comes off exactly, and the absolute error is below 1e-15.
"""

import math

import numpy as np
from numba.extending import register_jitable

TURN = 2 * math.pi

# Taylor's series of sin(2 pi t) / t in t^2, highest power first; enough for a quarter turn.
_SERIES = np.array([(-1) ** k * TURN ** (2 * k + 1) / math.factorial(2 * k + 1) for k in range(11)])
_SERIES = _SERIES[::-1].copy()
_TERMS = len(_SERIES)

_inlined = register_jitable(fastmath={"contract"}, forceinline=True)


@_inlined
def _near_zero(turns: float) -> float:
    total = 0.0
    for k in range(_TERMS):
        total = total * (turns * turns) + _SERIES[k]
    return total * turns


@_inlined
def sine(turns: float) -> float:
    rest = turns - np.rint(turns)
    return _near_zero(rest if abs(rest) <= 0.25 else math.copysign(0.5, rest) - rest)


@_inlined
def cosine(turns: float) -> float:
    return _near_zero(0.25 - abs(turns - np.rint(turns)))


@_inlined
def versine(turns: float) -> float:
    """1 - cosine, without the cancellation near a whole turn, where the optima lie."""
    half = _near_zero(0.5 * (turns - np.rint(turns)))
    return 2.0 * half * half

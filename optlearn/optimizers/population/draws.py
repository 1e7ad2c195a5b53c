"""Random numbers for compiled loops.

Handing numpy's generator to numba takes longer than a small generation does. So a stream is
SplitMix64 (Steele, Lea and Flood 2014), whose whole state is a counter. `noise` is a hash of its
position, so a loop over bits or pairs of bodies keeps no state and the compiler can vectorise it.
"""

import math

import numpy as np
from numpy.typing import NDArray

from optlearn.machine.jit import part

Stream = NDArray[np.uint64]

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MIX, _SECOND_MIX = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)


def new_stream(rng: np.random.Generator) -> Stream:
    return rng.integers(2**64, size=1, dtype=np.uint64)


@part
def uniform(stream: Stream) -> float:
    """On [0, 1)."""
    stream[0] += _STRIDE
    word = stream[0]
    word = (word ^ (word >> np.uint64(30))) * _FIRST_MIX
    word = (word ^ (word >> np.uint64(27))) * _SECOND_MIX
    return np.int64((word ^ (word >> np.uint64(31))) >> np.uint64(11)) * 2.0**-53


@part
def index_below(stream: Stream, count: int) -> int:
    return int(uniform(stream) * count)


@part
def normal(stream: Stream) -> float:
    """By Marsaglia's polar method."""
    x = square = 0.0
    while not 0 < square < 1:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
    return x * math.sqrt(-2 * math.log(square) / square)


@part
def cauchy(stream: Stream) -> float:
    return math.tan(math.pi * (uniform(stream) - 0.5))


@part
def exponential_rank(stream: Stream, pressure: float, size: int) -> int:
    """A rank r below `size`, with the weight exp(-pressure r / size)."""
    return int(-size / pressure * math.log(1 - uniform(stream))) % size


@part
def linear_rank(stream: Stream, count: int, size: int) -> int:
    """A rank r below `count`, with the weight size - r: their running sum, solved for r."""
    top = size + 0.5
    drawn = uniform(stream) * count * (top - count / 2)
    return min(int(top - math.sqrt(top * top - 2 * drawn)), count - 1)


def draw_position(rng: np.random.Generator) -> int:
    """Where in the sequence a call's numbers begin."""
    return int(rng.random() * 2**32)


@part(forceinline=True)
def noise(position: int) -> np.int32:
    """Uniform on [0, 2^31), by Chris Wellons's lowbias32 hash.

    numba widens each result to 64 bits. Casting it back lets LLVM use twice as many lanes.
    """
    x = np.uint32(position)
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(16))) * np.uint32(0x7FEB352D))
    x = np.uint32(np.uint32(x ^ (x >> np.uint32(15))) * np.uint32(0x846CA68B))
    return np.int32(np.uint32(x ^ (x >> np.uint32(16))) >> np.uint32(1))

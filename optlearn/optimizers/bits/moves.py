"""The kinds of move on bits, each chosen as often as it has lately paid."""

import itertools
import random

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.optimizers.bits.one_plus_one import power_law

_CANDIDATES, _LONGEST_RUN = 16, 50
_LEAST_SHARE, _LEAST_IN_TURN = 0.04, 0.14  # of a kind, beside 1 that the paying ones divide
_MEMORY = 0.997  # of a success, from one choice to the next


class Moves:
    """A move is a row of the coordinates to flip. A kind offers one, or several to choose from."""

    def __init__(self, bits: IntArray, rng: np.random.Generator) -> None:
        self._bits, self._rng = bits, rng
        self._random = random.Random(int(rng.integers(2**62)))  # far quicker for one number
        self._order = itertools.cycle(rng.permutation(bits).tolist())
        self._sizes = power_law(len(bits) // 2, 1.5)
        self._kinds = [(self._in_turn, 1), (self._flips, _CANDIDATES), (self._scattered, 1)]
        self._kinds += itertools.product([self._swaps, self._runs], [1, _CANDIDATES])
        self._least = np.array([_LEAST_IN_TURN, *[_LEAST_SHARE] * (len(self._kinds) - 1)])
        self._gains, self._tries = self._record = np.zeros((2, len(self._kinds)))
        self.sweeps = 0.0  # how often each bit has had its turn

    def draw(self, point: Array) -> tuple[int, IntArray]:
        """A kind, and its moves."""
        rates = self._gains / (self._tries + 1e-9)
        ends = (rates / (rates.sum() or 1.0) + self._least).cumsum()
        kind = int(ends.searchsorted(self._random.random() * ends[-1]))
        self._record *= _MEMORY
        self._tries[kind] += 1
        offer, count = self._kinds[kind]
        return kind, offer(point, count)

    def reward(self, kind: int) -> None:
        self._gains[kind] += 1

    def _in_turn(self, point: Array, count: int) -> IntArray:
        self.sweeps += 1 / len(self._bits)
        return np.array([[next(self._order)]])

    def _flips(self, point: Array, count: int) -> IntArray:
        return self._bits[self._below(len(self._bits), count)]

    def _swaps(self, point: Array, count: int) -> IntArray:
        """A one and a zero, so that their number stays."""
        is_on = point[self._bits] > 0
        ones, zeros = self._bits[is_on], self._bits[~is_on]
        if not len(ones) or not len(zeros):
            return self._flips(point, count)
        return np.concatenate([side[self._below(len(side), count)] for side in (ones, zeros)], 1)

    def _runs(self, point: Array, count: int) -> IntArray:
        """Neighbours, as the order of an array often means something."""
        size = min(self._size(), _LONGEST_RUN)
        return self._bits[self._below(len(self._bits) - size + 1, count) + np.arange(size)]

    def _scattered(self, point: Array, count: int) -> IntArray:
        return self._bits[self._rng.choice(len(self._bits), (1, self._size()), replace=False)]

    def _size(self) -> int:
        """From 2 up, by a power law (Doerr et al. 2017)."""
        return min(2 + int(self._sizes.searchsorted(self._random.random())), len(self._bits))

    def _below(self, end: int, count: int) -> IntArray:
        return (self._rng.random((count, 1)) * end).astype(int)

"""Points as plain binary numbers. A coordinate's bits are packed in one integer, its code."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from optlearn.base.arrays import Array, IntArray, Mask
from optlearn.core.objective import Objective
from optlearn.machine.jit import jit
from optlearn.optimizers.population.base import first_population, known_members
from optlearn.optimizers.population.draws import draw_position, noise

Bits = Annotated[int, Field(ge=1, le=32)]
Codes = NDArray[np.uint32]


class BitGrid:
    """The 2^bits evenly spaced values of each coordinate, from wall to wall. A bit is itself."""

    def __init__(self, bounds: Array, bits: int, is_bit: Mask | bool = False) -> None:
        self.lengths: IntArray = np.where(is_bit, 1, np.full(len(bounds), bits))
        # The columns of `sample_codes`: each one's place in a code, and which codes have it.
        self.places = np.arange(self.lengths.max(), dtype=np.uint32)[::-1].copy()
        self.is_used: Mask = self.places < self.lengths[:, None]
        self._low, self._width = bounds[:, 0].copy(), bounds[:, 1] - bounds[:, 0]
        self._top = 2**self.lengths - 1
        self._spacing = self._width / self._top

    def decode(self, codes: Codes) -> Array:
        points = codes * self._spacing
        points += self._low
        return points

    def encode(self, points: Array) -> Codes:
        """Each code takes an equal share of the box, so uniform points give uniform bits."""
        cells = (points - self._low) / self._width * (self._top + 1)
        return cells.clip(0, self._top).astype(np.uint32)

    def first_generation(
        self, objective: Objective, rng: np.random.Generator, size: int
    ) -> tuple[Codes, Array]:
        """Codes, and the points to evaluate for them: a problem's start is not rounded."""
        points = first_population(objective, rng, size)
        codes = self.encode(points)
        given = len(known_members(objective.known, size))
        points[given:] = self.decode(codes[given:])
        return codes, points


def sample_codes(chances: Array, size: int, rng: np.random.Generator) -> Codes:
    """(dim, bits) chances that a bit is 1, the highest bit first -> (size, dim) codes."""
    codes = np.empty((size, len(chances)), dtype=np.uint32)
    # Whole vector registers only: a loop's remainder would take longer than the rest of it.
    lanes = np.empty(-(-size // 64) * 64, dtype=np.uint32)
    _fill_codes(codes, lanes, chances, draw_position(rng))
    return codes


def distinct(codes: Codes) -> Codes:
    """Each row once, in order of first appearance."""
    rows = codes.view(f"V{codes[0].nbytes}").ravel().tolist()
    return np.frombuffer(b"".join(dict.fromkeys(rows)), codes.dtype).reshape(-1, codes.shape[1])


@jit
def _fill_codes(codes: Codes, lanes: Codes, chances: Array, position: int) -> None:
    dim, bits = chances.shape
    for j in range(dim):
        certain = 0
        for i in range(lanes.size):
            lanes[i] = 0
        for bit in range(bits):
            place, cut = 1 << (bits - 1 - bit), int(chances[j, bit] * 2.0**31 + 0.5)
            if cut == 2**31:  # most of a converged PBIL's bits need no random numbers
                certain |= place
            elif cut > 0:
                for i in range(lanes.size):
                    lanes[i] |= np.uint32(place) * (noise(position + i) < np.int32(cut))
                position += lanes.size
        for i in range(codes.shape[0]):
            codes[i, j] = lanes[i] | certain

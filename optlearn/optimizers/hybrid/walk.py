"""A Metropolis walk over local minima, compiled a round of hops at a time."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.machine.calls import call_address
from optlearn.machine.jit import jit
from optlearn.machine.ledger import Ledger, open_ledger, rows_left
from optlearn.optimizers.gradient.descent import Aim, Workspace, minimise
from optlearn.optimizers.gradient.geometry import CompiledBox
from optlearn.optimizers.hybrid.local_search import box_in_widths, workspace

_HOP_MEMORY, _POLISH_MEMORY = 6, 20
_ROUGHNESS = 0.02  # a hop's descent stops at this progress, as a share of the temperature
_SAME = 1e-6  # minima closer than this share of the temperature count as one
_SMALLEST_MOVE, _LARGEST_MOVE = 0.01, 0.5  # as a share of the box
_RISE_QUANTILE, _RISE_WEIGHT = 0.25, 0.2
_OVERRUN = 10  # evaluations by which its last line search may take a descent past its rows


class Minimum(NamedTuple):
    value: float
    point: Array


class Walk:
    """Without a temperature from the user or the problem, it takes that of a small uphill hop."""

    def __init__(
        self, objective: Objective, rng: np.random.Generator, temperature: float | None
    ) -> None:
        self._objective, self._rng = objective, rng
        self._box = box_in_widths(objective)
        self._temperature = temperature or objective.shortcuts.hop_temperature or 0.0
        self._adapts = not self._temperature
        self._hop_work = workspace(objective.dim, _HOP_MEMORY)
        self._polish_work = workspace(objective.dim, _POLISH_MEMORY)
        # Limits and Ctrl-C act between rounds, so a round shrinks as evaluations get dearer.
        self._round = int(np.clip(400_000 // objective.dim**2, 1, 40))
        self._descent_rows = int(np.clip(400_000_000 // objective.dim**2, 200, 10_000))

    def is_lower(self, value: float, other: float) -> bool:
        return value < other - _SAME * self._temperature

    def settle(self, point: Array) -> Minimum:
        """Descend to the last digit."""
        x, rows = point.copy(), self._descent_rows
        with open_ledger(self._objective, rows) as ledger:
            value = minimise(ledger, self._box, self._polish_work, x, Aim(), rows)
        return Minimum(value, x)

    def descend(self, points: Array, rows: int, ceiling: float = math.inf) -> Array:
        """Move each point downhill in place, as roughly as a hop does. Returns their values."""
        values, aim = np.empty(len(points)), Aim(ceiling, _ROUGHNESS * self._temperature)
        with open_ledger(self._objective, (rows + _OVERRUN) * len(points)) as ledger:
            _descend(ledger, self._box, self._hop_work, points, values, aim, rows)
        return values

    def cool(self, start: Minimum, hot: float, cold: float, hops: int) -> Minimum:
        """The lowest minimum met while the temperature falls between these shares of its scale."""
        points, values = np.array([start.point] * 2), np.array([start.value, math.inf])
        for share in np.geomspace(hot, cold, max(2, hops // self._round)):
            record = self._objective.best.value
            self._hop(points, values, share * self._temperature)
            if self.is_lower(values[1], record):  # the run may end at any time
                values[1], points[1] = self.settle(points[1])
            self._objective.end_iteration()
        return self.settle(points[1])

    def _hop(self, points: Array, values: Array, temperature: float) -> None:
        rises, rows = np.zeros(self._round), self._descent_rows
        seed = int(self._rng.integers(2**32))
        with open_ledger(self._objective, rows * self._round) as ledger:
            search = ledger, self._box, self._hop_work
            _hop(*search, points, values, rises, temperature, rows, seed)
        if self._adapts:
            self._adapt(rises, values[0])

    def _adapt(self, rises: Array, value: float) -> None:
        noise = max(_ROUGHNESS * self._temperature, 1e-9 * abs(value))
        if (rises := rises[(rises > noise) & (rises < math.inf)]).size:
            rise = float(np.quantile(rises, _RISE_QUANTILE))
            self._temperature = rise * ((self._temperature or rise) / rise) ** (1 - _RISE_WEIGHT)
        else:
            self._temperature /= 2


@jit(_nrt=False)
def _descend(
    ledger: Ledger,
    box: CompiledBox,
    work: Workspace,
    points: Array,
    values: Array,
    aim: Aim,
    rows: int,
) -> None:
    for i in range(len(points)):
        values[i] = minimise(ledger, box, work, points[i], aim, rows)


@jit
def _hop(
    ledger: Ledger,
    box: CompiledBox,
    work: Workspace,
    points: Array,
    values: Array,
    rises: Array,
    temperature: float,
    rows: int,
    seed: int,
) -> None:
    """A hop for each of `rises`. Row 0 of points and values is the walker, row 1 its lowest."""
    np.random.seed(seed)
    x, trial = points[0], np.empty(points.shape[1])
    for hop in range(len(rises)):
        if not rows_left(ledger):
            return
        if box.move.address:
            call_address(box.move.address, x, trial, box.move.reals, box.move.integers)
        else:
            _displace(x, trial, box.width)
        # Metropolis's draw comes first, so that a descent can stop once it cannot pass.
        ceiling = values[0] - temperature * math.log(1 - np.random.random())
        value = minimise(ledger, box, work, trial, Aim(ceiling, _ROUGHNESS * temperature), rows)
        rises[hop] = value - values[0]
        for row in range(2):
            if value <= ceiling and (row == 0 or value < values[1]):
                values[row] = value
                for i in range(x.size):
                    points[row, i] = trial[i]


@jit(inline="always")
def _displace(x: Array, trial: Array, width: Array) -> None:
    """From one coordinate to all of them, by a step of any size: both are log-uniform."""
    chance = x.size ** -np.random.random()
    size = _SMALLEST_MOVE * (_LARGEST_MOVE / _SMALLEST_MOVE) ** np.random.random()
    certain = int(x.size * np.random.random())
    for i in range(x.size):
        moves = i == certain or np.random.random() < chance
        trial[i] = x[i] + moves * size * width[i] * (2 * np.random.random() - 1)

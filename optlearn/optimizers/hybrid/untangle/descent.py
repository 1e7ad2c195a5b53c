"""BFGS on whatever slopes are cheapest: the problem's, forward differences, or central ones."""

import ctypes
import math

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.machine.ledger import Bookkeeper
from optlearn.optimizers.gradient.descent import Aim, Watch, Workspace, minimise
from optlearn.optimizers.gradient.descent_settings import BACKTRACKING, Settings
from optlearn.optimizers.hybrid.local_search import FIRST_MOVE, LONGEST_MOVE, box_in_widths

_MOST_DENSE = 100  # variables; beyond, L-BFGS
_MEMORY, _NEVER = 20, 2**62
_TRIALS_A_STEP = 2
_ROUGH = 1e-9  # a part of the value: progress below it is left to central differences


class Descent:
    def __init__(self, objective: Objective) -> None:
        self._objective, dim = objective, objective.dim
        self._box, self._is_precise = box_in_widths(objective), False
        self._rows = _TRIALS_A_STEP * (100 + 10 * dim)
        is_eager = objective.account.row_cost <= 2  # a gradient then comes with each trial
        self._bookkeeper = Bookkeeper(objective, self._rows, gradients=is_eager)
        settings = Settings(search=BACKTRACKING, first_move=FIRST_MOVE, longest_move=LONGEST_MOVE)
        is_dense = dim <= _MOST_DENSE
        settings = (
            settings._replace(reset=_NEVER) if is_dense else settings._replace(memory=_MEMORY)
        )
        fetch = self._bookkeeper.callbacks.address_of(self._fetch_gradient, ctypes.c_double)
        self._work = Workspace.of(dim, settings, Watch(fetch_gradient=0 if is_eager else fetch))

    def __call__(self, point: Array, ceiling: float = math.inf) -> tuple[Array, float]:
        """It gives up where it seems unlikely to get below `ceiling`. A record is taken to the
        last digit."""
        objective, x = self._objective, point.clip(*self._objective.space.walls)
        record = objective.best.value
        value = self._minimise(x, Aim(ceiling, _ROUGH * abs(record) if record < math.inf else 0.0))
        if value < record - _ROUGH * abs(value):
            value = self.finish(x)[1]
        return x, value

    def finish(self, x: Array) -> tuple[Array, float]:
        self._is_precise = True
        try:
            return x, self._minimise(x, Aim(math.inf, 4 * math.ulp(self._objective.best.value)))
        finally:
            self._is_precise = False

    def _minimise(self, x: Array, aim: Aim) -> float:
        self._steps_left = self._rows // _TRIALS_A_STEP
        with self._bookkeeper.running() as ledger:
            return minimise(ledger, self._box, self._work, x, aim, self._rows)

    def _fetch_gradient(self, _step: float) -> float:
        objective, latest = self._objective, self._work.latest
        self._bookkeeper.charge()
        self._steps_left -= 1
        if self._steps_left < 0:
            return 1.0
        if self._is_precise or objective.has_gradient:
            latest.gradient[:] = objective.gradient(latest.point)[0]
        else:
            latest.gradient[:] = forward_slopes(objective, latest.point, latest.value[0])
        self._bookkeeper.renew()
        return 0.0


def forward_slopes(objective: Objective, point: Array, value: float) -> Array:
    """From D values. The steps go as the root of the rounding, central ones as its cube root."""
    central = objective.differences.steps_at(point)
    steps = central * np.sqrt(central / objective.space.lengths_at(point))
    ends = np.where(point + steps <= objective.space.walls[1], point + steps, point - steps)
    probes = np.empty((len(point), len(point)))
    probes[:] = point
    np.fill_diagonal(probes, ends)
    return (objective.value(probes) - value) / (ends - point)

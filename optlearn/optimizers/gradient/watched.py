"""The compiled descent as a local method runs it, with the objective told of its iterations."""

import ctypes
import math

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.machine.ledger import Bookkeeper
from optlearn.optimizers.gradient.descent import Aim, Watch, Workspace, minimise
from optlearn.optimizers.gradient.descent_settings import BACKTRACKING, FIXED, Settings
from optlearn.optimizers.gradient.geometry import CompiledBox
from optlearn.optimizers.gradient.line_search import MOST_TRIALS
from optlearn.optimizers.gradient.local import Creep, Progress

_QUIET_ITERATIONS = 25  # between reports, where no limit counts iterations
_ROWS = 2 * MOST_TRIALS * _QUIET_ITERATIONS + 1  # an iteration may search twice
_GO_ON, _STOP = 0.0, 1.0


class WatchedDescent:
    """Set up once a run, and called for each descent."""

    def __init__(self, objective: Objective, settings: Settings) -> None:
        self._objective = objective
        self._progress: Progress | None = None
        self._x = np.empty(objective.dim)
        self._box = CompiledBox.of(objective)
        if settings.search == FIXED:  # the user's step is in the user's units
            self._box = self._box._replace(unit=np.ones(objective.dim))
        # Backtracking needs one gradient an iteration, and Wolfe's search nearly one a trial.
        is_eager = settings.search != BACKTRACKING and objective.account.row_cost <= 2
        self._bookkeeper = Bookkeeper(objective, _ROWS, gradients=is_eager)
        address_of, number = self._bookkeeper.callbacks.address_of, ctypes.c_double
        stop, optimum = objective.account.stop, objective.optimum
        self._every = 1 if objective.watches_iterations else _QUIET_ITERATIONS
        self._only_recorded = 0  # iterations since the last report
        watch = Watch(
            address_of(self._record if objective.steps else self._report, *[number] * 4),
            1 if objective.steps else self._every,
            -math.inf if stop.gap is None or optimum is None else float(optimum + stop.gap),
            float(stop.gradient_norm or 0),
            0 if is_eager else address_of(self._fetch_gradient, number),
        )
        self._work = Workspace.of(objective.dim, settings, watch)

    def __call__(self, point: Array, progress: Progress | None = None) -> None:
        self._x[:], self._progress, self._creep = point, progress, Creep(self._objective, point)
        try:
            with self._bookkeeper.running() as ledger:
                minimise(ledger, self._box, self._work, self._x, Aim(), _ROWS)
        finally:
            uncounted = int(self._work.unreported[0]) + self._only_recorded
            self._objective.account.count_iterations(uncounted)
            self._work.unreported[0] = self._only_recorded = 0
        self._bookkeeper.renew()  # ends the run if it was the budget that ended the descent

    def _record(self, _: float, value: float, norm: float, step: float) -> float:
        """It reports just when an unrecorded descent would, so that the run stays the same."""
        watch, count = self._work.watch, self._only_recorded + 1
        self._objective.record_step(count, self._bookkeeper.uncharged, norm, self._x, value)
        is_quiet = count < self._every and value > watch.target and norm >= watch.least_norm
        self._only_recorded = count if is_quiet else 0
        return _GO_ON if is_quiet else self._report(count, value, norm, step)

    def _report(self, iterations: float, value: float, norm: float, step: float) -> float:
        objective, progress = self._objective, self._progress
        objective.account.count_iterations(int(iterations) - 1)
        self._bookkeeper.charge()
        objective.count_iteration(math.nan if progress else norm)
        self._bookkeeper.renew()
        if self._creep.has_begun(int(iterations), self._x):
            return _STOP
        return (
            _STOP
            if progress and progress.gives_up(int(iterations), self._x, value, norm)
            else _GO_ON
        )

    def _fetch_gradient(self, _step: float) -> None:
        latest = self._work.latest
        self._bookkeeper.charge()
        latest.gradient[:] = self._objective.gradient(latest.point)[0]
        if self._objective.remaining >= 1:
            self._bookkeeper.renew()

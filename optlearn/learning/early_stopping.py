"""Ending a fit once the error on held-out rows has stopped falling."""

import math
from dataclasses import replace

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.run import Outcome, Solver
from optlearn.core.stop import EndOfRun

# A gain of less than this share of the first validation error does not renew the patience.
_LEAST_GAIN = 1e-3


class EarlyStopping:
    """Watches an optimizer's best weights, and keeps those that validate best."""

    def __init__(self, validation: Problem, patience: int) -> None:
        self._validation, self._patience = validation, patience
        self._lowest = self._to_beat = math.inf
        self._least_gain = self._waited = 0.0
        self._kept: tuple[Array, float] | None = None  # weights, and their training error

    def solve(self, solver: Solver, problem: Problem) -> Outcome:
        def watch(objective: Objective) -> None:
            if solver.on_iteration:
                solver.on_iteration(objective)
            self._validate(objective.best.point, objective.best.value)
            if self._waited >= self._patience:
                raise EndOfRun("early_stopping", objective.account)

        outcome = replace(solver, on_iteration=watch).solve(problem)
        self._validate(outcome.point, outcome.best)
        if self._kept and self._kept[1] != outcome.best:
            outcome.point, outcome.best = self._kept
            outcome.trace[:, 1] = np.maximum(outcome.trace[:, 1], outcome.best)
            if outcome.gradient_norm is not None:
                gradient = problem.value_and_gradient(outcome.point)[1]
                outcome.gradient_norm = float(np.linalg.norm(gradient))
        return outcome

    def _validate(self, point: Array, training_error: float) -> None:
        error = float(self._validation.value(point)[0]) if training_error < math.inf else math.inf
        self._waited += 1
        if error < self._lowest:
            self._least_gain = self._least_gain or _LEAST_GAIN * abs(error)
            self._lowest, self._kept = error, (point.copy(), training_error)
        if error < self._to_beat:
            self._to_beat, self._waited = error - self._least_gain, 0

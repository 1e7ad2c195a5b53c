"""What an optimizer is, and one run of it on one problem."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.errors import InputError
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.seeds import Instance
from optlearn.core.settings import NonNegative
from optlearn.core.source import SourceRun
from optlearn.core.stop import EndOfRun, Stop

GradientCost = NonNegative | Literal["dim"]


class Optimizer(Protocol):
    """Frozen settings and one method. State lives in the call, accounts in the objective.

    Two members are optional. `needs_budget = True` marks a method that schedules by the budget.
    `draws_on(problem, source_problem, source_optimizer) -> bool`, on three `Spec`s, picks the
    runs of the experiment's source that arrive as `objective.sources`.
    """

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        """Evaluate until the objective ends the run, or return a word for why it ended early."""


@dataclass
class Outcome:
    """What one run found and what it spent."""

    stop: str
    best: float
    point: Array
    trace: Array  # rows of (cost, best so far)
    values: int = 0
    gradients: int = 0
    cost: float = 0.0
    iterations: int = 0
    budget: int | None = None
    gap: float | None = None
    gradient_norm: float | None = None
    notes: dict[str, float | str] = field(default_factory=dict)
    artifacts: dict[str, Any] = field(default_factory=dict)


def require_budget(optimizer: Optimizer, stop: Stop) -> None:
    if getattr(optimizer, "needs_budget", False) and not (stop.budget or stop.budget_per_dim):
        raise InputError("it schedules by the budget: give 'stop' a 'budget' or 'budget_per_dim'")


@dataclass(frozen=True)
class Solver:
    """An optimizer with everything else that decides its run on a problem."""

    optimizer: Optimizer
    stop: Stop
    gradient_cost: GradientCost = 1.0
    seed: int = 0
    instance: Instance = field(default_factory=Instance)
    sources: Sequence[SourceRun] = ()

    def solve(self, problem: Problem) -> Outcome:
        require_budget(self.optimizer, self.stop)
        start = problem.draw_start(self.instance.rng("start"))
        price = problem.dim if self.gradient_cost == "dim" else self.gradient_cost
        objective = Objective(problem, self.stop, start, float(price), self.sources)
        # Overflow is routine far from an optimum, and the objective decides what NaN means.
        with np.errstate(all="ignore"):
            reason = self._minimize(objective)
            return _outcome(objective, reason)

    def _minimize(self, objective: Objective) -> str:
        try:
            reason = self.optimizer.minimize(objective, np.random.default_rng(self.seed))
        except EndOfRun as end:
            return end.reason
        if isinstance(reason, str):
            return reason
        return "budget" if objective.remaining < objective.row_cost else "finished"


def _outcome(objective: Objective, reason: str) -> Outcome:
    if not objective.values:
        cause = "the budget pays for none" if reason == "budget" else "the optimizer asked for none"
        raise InputError(f"no point was evaluated: {cause}")
    if objective.best_value == math.inf:
        raise InputError(f"all {objective.values:,} values were NaN or infinite")
    problem, best, point = objective.problem, objective.best_value, objective.best_point
    # For the record only, so it is free, and left out where it would take uncharged values.
    gradient = problem.value_and_gradient(point)[1] if problem.has_gradient else None
    return Outcome(
        stop=reason,
        best=best,
        point=point,
        trace=objective.trace.finish(objective.cost, best),
        values=objective.values,
        gradients=objective.gradients,
        cost=objective.cost,
        iterations=objective.iterations,
        budget=objective.budget,
        gap=None if problem.optimum is None else best - problem.optimum,
        gradient_norm=None if gradient is None else float(np.linalg.norm(gradient)),
        notes=objective.notes,
        artifacts=objective.artifacts,
    )

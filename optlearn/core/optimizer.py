"""What an optimizer is, and one run of it on one problem."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

import numpy as np

from optlearn.core import clock
from optlearn.core.arrays import Array
from optlearn.core.constraints import INFEASIBLE
from optlearn.core.differences import rounding_of
from optlearn.core.errors import InputError
from optlearn.core.needs import needs_of
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.seeds import Instance, seeded_globals
from optlearn.core.settings import NonNegative
from optlearn.core.source import SourceRun
from optlearn.core.steps import Measure, Steps, contours
from optlearn.core.stop import EndOfRun, Stop

GradientCost = NonNegative | Literal["dim"]

_QUICK_SECONDS = 0.01  # an evaluation
_DRAWN_SECONDS = 0.001  # the most, for a function whose contours are to be drawn
_ROUNDING_ERRORS = 100


class Optimizer(Protocol):
    """Frozen settings and one method. State lives in the call, accounts in the objective.

    It may have an attribute `needs`: see `core.needs`.
    """

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        """Evaluate until the objective ends the run, or return a word for why it ended early."""


@dataclass
class Outcome:
    """What one run found and what it spent."""

    stop: str
    best: float
    point: Array
    trace: Array  # rows of (cost, best so far), which is infinite until a point is feasible
    values: int = 0
    gradients: int = 0
    cost: float = 0.0
    iterations: int = 0
    budget: int | None = None
    gap: float | None = None
    gradient_norm: float | None = None
    seconds: float | None = None  # by `core.clock`
    notes: dict[str, float | str] = field(default_factory=dict)
    artifacts: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Solver:
    """An optimizer with everything else that decides its run on a problem."""

    optimizer: Optimizer
    stop: Stop
    gradient_cost: GradientCost = 1.0
    seed: int = 0
    instance: Instance = field(default_factory=Instance)
    sources: Sequence[SourceRun] = ()
    on_iteration: Callable[[Objective], None] | None = None
    # Whether to call a quick function once more, uncharged, to see if its values repeat.
    checks_repeat: bool = False
    # Whether to keep the steps, each with the numbers that `measure` gives for its point.
    records: bool = False
    measure: Measure | None = None

    def solve(self, problem: Problem) -> Outcome:
        needs = needs_of(self.optimizer)
        needs.check_stop(self.stop)
        require_start(problem)
        needs.check_problem(
            problem.dim, problem.has_gradient, problem.is_open, problem.is_constrained
        )
        with clock.stopped():
            problem.prepare()
        start = problem.start
        start = problem.draw_start(self.instance.rng("start")) if start is None else start.copy()
        price = problem.dim if self.gradient_cost == "dim" else self.gradient_cost
        began = clock.now()
        objective = Objective(problem, self.stop, start, float(price), self.sources)
        objective.on_iteration = self.on_iteration
        objective.steps = Steps(problem, start, self.measure) if self.records else None
        # Overflow is routine far from an optimum, and the objective decides what NaN means.
        with np.errstate(all="ignore"), seeded_globals(self.seed):
            reason = self._minimize(objective)
            seconds = clock.now() - began
            outcome = _outcome(objective, reason, seconds)
            if self.checks_repeat and seconds < _QUICK_SECONDS * objective.values:
                outcome.notes.update(_repeat_note(objective))
            if objective.steps:
                outcome.artifacts |= objective.steps.artifacts()
                is_quick = problem.is_pure or seconds < _DRAWN_SECONDS * objective.values
                if self.instance.run <= 1 and is_quick:
                    outcome.artifacts |= contours(problem, outcome.artifacts)
        return outcome

    def _minimize(self, objective: Objective) -> str:
        try:
            if units := objective.problem.equality_units:
                units.measure(objective.value_and_constraints, objective.bounds)
            if not objective.dim:  # every variable is fixed
                objective.value(objective.start)
                return "converged"
            reason = self.optimizer.minimize(objective, np.random.default_rng(self.seed))
        except EndOfRun as end:
            return end.reason
        if isinstance(reason, str):
            return reason
        return "budget" if objective.remaining < objective.row_cost else "finished"


def require_start(problem: Problem) -> None:
    if problem.is_open and problem.start is None:
        raise InputError("a bound is open, so there is nowhere to draw from: give 'start' or 'x0'")


def _outcome(objective: Objective, reason: str, seconds: float) -> Outcome:
    if not objective.values:
        cause = "the budget pays for none" if reason == "budget" else "the optimizer asked for none"
        raise InputError(f"no point was evaluated: {cause}")
    if objective.best_value == math.inf:
        failure = f"all {objective.values:,} values were NaN or infinite"
        raise InputError(": ".join(filter(None, [failure, objective.problem.why_invalid()])))
    problem, best, point = objective.problem, objective.best_value, objective.best_point
    gradient, trace = objective.best_gradient, objective.trace.finish(objective.cost, best)
    if (stand_in := problem._stand_in(point)) is not None:
        objective.notes["discarded_best"] = best
        best, point, gradient = problem.value(stand_in).item(), stand_in, None
        trace[-1, 1] = best
        trace[:, 1] = trace[:, 1].clip(min=best)
    if gradient is None and problem.is_pure and problem.has_gradient:
        gradient = problem.value_and_gradient(point)[1]  # for the record only, so it is free
    counts = {"invalid": objective.invalid, "solved_at": objective.solved_at}
    notes = objective.notes | {name: count for name, count in counts.items() if count}
    is_feasible = True
    if problem.is_constrained:
        notes["violation"], best = objective.best_standing
        is_feasible = notes["violation"] == 0
        trace[trace[:, 1] >= INFEASIBLE, 1] = np.inf
    return Outcome(
        stop=reason,
        best=best,
        point=problem.decode(point),
        trace=trace,
        values=objective.values,
        gradients=objective.gradients,
        cost=objective.cost,
        iterations=objective.iterations,
        budget=objective.budget,
        gap=None if problem.optimum is None or not is_feasible else best - problem.optimum,
        gradient_norm=None if gradient is None else math.hypot(*gradient.ravel().tolist()),
        seconds=seconds,
        notes=notes,
        artifacts=objective.artifacts,
    )


def _repeat_note(objective: Objective) -> dict[str, float]:
    """How far a second value at the best point lies from the first, if that is beyond rounding."""
    problem = objective.problem
    if problem.is_pure or problem.costly:
        return {}
    best = objective.best_standing[1] if problem.is_constrained else objective.best_value
    again = problem.value(objective.best_point)
    change = float(again[0]) - best
    noise = _ROUNDING_ERRORS * rounding_of(np.append(again, best)) * abs(best)
    return {"repeat_change": change} if noise < abs(change) < math.inf else {}

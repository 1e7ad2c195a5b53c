"""What an optimizer is, and one run of it on one problem."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Protocol

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance, seeded_globals
from optlearn.base.settings import NonNegative
from optlearn.core.constraints import INFEASIBLE
from optlearn.core.needs import needs_of
from optlearn.core.noise import Measurement, Noise, may_be_noisy
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.source import SourceRun
from optlearn.core.steps import Measure, Steps, contours
from optlearn.core.stop import EndOfRun, Stop

GradientCost = NonNegative | Literal["dim"]

_DRAWN_SECONDS = 0.001  # the most, for a function whose contours are to be drawn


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
        objective.noise = noise = Noise(objective) if may_be_noisy(problem) else None
        # Overflow is routine far from an optimum, and the objective decides what NaN means.
        with np.errstate(all="ignore"), seeded_globals(self.seed):
            reason = self._minimize(objective)
            measured = noise.measure(has_spent_budget=reason == "budget") if noise else None
            seconds = clock.now() - began
            outcome = _outcome(objective, reason, seconds)
            if measured:
                outcome = _as_measured(outcome, measured, problem)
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
        finally:
            with clock.stopped():
                objective.problem.finish()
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
        budget=objective.stop.budget_at(problem.dim),
        gap=None if problem.optimum is None or not is_feasible else best - problem.optimum,
        gradient_norm=None if gradient is None else math.hypot(*gradient.ravel().tolist()),
        seconds=seconds,
        notes=notes,
        artifacts=objective.artifacts,
    )


def _as_measured(outcome: Outcome, measured: Measurement, problem: Problem) -> Outcome:
    """With the measured design in place of the luckiest. The trace never passes its value."""
    best, is_feasible = measured.value, not measured.violation
    gap = best - problem.optimum if problem.optimum is not None and is_feasible else None
    notes = {name: note for name, note in outcome.notes.items() if name != "solved_at"}
    notes["best_se"] = measured.standard_error
    # A report chooses among runs by this, so that the choice does not bias `best` either.
    notes["race_mean"] = -measured.race_mean if problem.maximize else measured.race_mean
    if problem.is_constrained:
        notes["violation"] = measured.violation
    resolution = problem.suite.resolution if problem.suite else None
    if gap is not None and resolution is not None and gap <= resolution:
        notes["solved_at"] = outcome.cost
    trace = outcome.trace.copy()
    trace[-1, 1] = -math.inf
    trace[:, 1] = np.maximum(trace[:, 1], best if is_feasible else math.inf)
    point = problem.decode(measured.point)
    return replace(
        outcome, best=best, point=point, trace=trace, gap=gap, gradient_norm=None, notes=notes
    )

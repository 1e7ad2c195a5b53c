"""One run of an optimizer on a problem."""

import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Literal, NoReturn

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance, seeded_globals
from optlearn.base.settings import NonNegative
from optlearn.core.best import Best
from optlearn.core.front import Front
from optlearn.core.noise import Remeasured, may_be_noisy
from optlearn.core.noisy_front import RemeasuredFront
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Optimizer, needs_of
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.source import SourceRun
from optlearn.core.steps import Measure, Steps, contours
from optlearn.core.stop import EndOfRun, Stop

GradientCost = NonNegative | Literal["dim"]

_DRAWN_SECONDS = 0.001  # the most, for a function whose contours are to be drawn
_PILOT, _FEWEST_ROWS = 0.05, 10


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
    around: Callable[[Objective], AbstractContextManager[object]] = nullcontext  # the search
    survives_interrupt: bool = False  # Ctrl-C then ends the run as a limit does
    # Whether to keep the steps, each with the numbers that `measure` gives for its point.
    records: bool = False
    measure: Measure | None = None

    def solve(self, problem: Problem) -> Outcome:
        needs, space = needs_of(self.optimizer), problem.space
        needs.check_stop(self.stop)
        space.require_start()
        needs.check_problem(Outline.of(problem), self.stop)
        with clock.stopped():
            problem.prepare()
        start = space.start
        start = space.draw_start(self.instance.rng("start")) if start is None else start.copy()
        price = problem.dim if self.gradient_cost == "dim" else self.gradient_cost
        kind = Front if problem.trade_off else Best
        if may_be_noisy(problem):
            kind = RemeasuredFront if problem.trade_off else Remeasured
        began = clock.now()
        objective = Objective(problem, self.stop, start, float(price), self.sources, kind)
        objective.on_iteration = self.on_iteration
        objective.steps = Steps(problem, start, self.measure) if self.records else None
        # Overflow is routine far from an optimum, and the objective decides what NaN means.
        with np.errstate(all="ignore"), seeded_globals(self.seed):
            try:
                with self.around(objective):
                    outcome = _outcome(
                        problem, objective, self._minimize(problem, objective), began
                    )
            finally:
                problem.finish()
            if objective.steps:
                outcome.artifacts |= objective.steps.artifacts()
                is_quick = (outcome.seconds or 0.0) < _DRAWN_SECONDS * outcome.values
                if self.instance.run <= 1 and (problem.is_pure or is_quick):
                    outcome.artifacts |= contours(problem, outcome.artifacts)
        return outcome

    def _minimize(self, problem: Problem, objective: Objective) -> str:
        try:
            try:
                if problem.equality_units:
                    problem.equality_units.measure(objective.evaluate, objective.bounds)
            finally:
                objective.take_known()
            if not objective.dim:  # every variable is fixed
                objective.value(objective.start)
                return "converged"
            rng = np.random.default_rng(self.seed)
            if needs_of(self.optimizer).budget and not objective.budget:
                _fill_the_time(self.optimizer, objective, rng)
            reason = self.optimizer.minimize(objective, rng)
        except EndOfRun as end:
            return end.reason
        except KeyboardInterrupt:
            if not self.survives_interrupt or objective.best.value == math.inf:
                raise
            return "interrupted"
        if isinstance(reason, str):
            return reason
        return "budget" if objective.remaining < objective.account.row_cost else "finished"


def _fill_the_time(
    optimizer: Optimizer, objective: Objective, rng: np.random.Generator
) -> NoReturn:
    """For a method that schedules by a budget, and has only `seconds`. A short run measures its
    pace, and each further run gets the budget that the time left pays for."""
    began = clock.now()
    objective.value(objective.start)
    spent, part_of_time = objective.cost, _PILOT
    while True:
        pace = max(clock.now() - began, 1e-9) / max(1.0, spent)
        budget = part_of_time * (objective.account.deadline - clock.now()) / pace
        began, record = clock.now(), objective.best.value
        with objective.share(max(budget, _FEWEST_ROWS * objective.account.row_cost)) as share:
            try:
                optimizer.minimize(share, rng)
            finally:
                if objective.best.value < record:
                    objective.notes, objective.artifacts = share.notes, share.artifacts
        spent, part_of_time = share.cost, 1 - _PILOT
        objective.account.check_clock()


def _outcome(problem: Problem, objective: Objective, reason: str, began: float) -> Outcome:
    account = objective.account
    if not account.values and objective.best.value == math.inf:
        cause = "the budget pays for none" if reason == "budget" else "the optimizer asked for none"
        raise InputError(f"no point was evaluated: {cause}")
    if objective.best.value == math.inf:
        failure = f"all {account.values:,} values were NaN or infinite"
        raise InputError(": ".join(filter(None, [failure, problem.why_invalid()])))
    # An optimizer's artifacts, such as a network, belong to its own best point.
    point, (violation, value), trace, gradient, notes, artifacts = objective.best.result(
        reason, must_keep_point=bool(objective.artifacts)
    )
    seconds = clock.now() - began
    if gradient is None and problem.is_pure and problem.has_gradient:
        gradient = problem.value_and_gradient(point)[1]  # for the record only, so it is free
    counts = {"batches": account.batches, "invalid": account.invalid}
    counts["known"] = len(problem.known.values)
    counts["best_was_known"] = int(objective.was_known(point))
    notes = {name: count for name, count in counts.items() if count} | notes
    if problem.is_constrained:
        notes["violation"] = violation
    return Outcome(
        stop=reason,
        best=value,
        point=problem.space.decode(point),
        trace=trace,
        values=account.values,
        gradients=account.gradients,
        cost=account.cost,
        iterations=account.iterations,
        budget=account.stop.budget_at(problem.dim),
        gap=None if problem.optimum is None or violation else value - problem.optimum,
        gradient_norm=None if gradient is None else math.hypot(*gradient.ravel().tolist()),
        seconds=seconds,
        notes=objective.notes | notes,
        artifacts={**objective.artifacts, **artifacts},
    )

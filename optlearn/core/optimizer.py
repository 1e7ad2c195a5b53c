"""What an optimizer is, and what it needs, so that an impossible pair is refused before any run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from optlearn.base.errors import InputError, refuse_large_state
from optlearn.base.settings import Spec
from optlearn.core.objective import Objective
from optlearn.core.outline import Outline
from optlearn.core.stop import BUDGET_STOP, Stop

DEFAULT = "portfolio"


class Optimizer(Protocol):
    """Frozen settings and one method. State lives in the call, accounts in the objective.

    It may have an attribute `needs`. A built-in may have `rehearsals(problem)`: calls that each
    compile some of the run's kernels, the slowest first.
    """

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str | None:
        """Evaluate until the objective ends the run, or return a word for why it ended early."""


@dataclass(frozen=True, kw_only=True)
class Needs:
    """An optimizer's attribute or property `needs`."""

    budget: bool = False  # it schedules by the budget
    box: bool = True  # it draws from the whole box, so no side may be open
    gradient: bool = False  # it cannot work from differences of values
    prefers_gradient: bool = False  # it can, but so badly that the user is warned
    estimates_gradient: bool = False  # on a front or on bits, so it is not warned of there
    allows_constraints: bool = True  # if only through `value`, which puts feasible points first
    several_objectives: bool = False  # it can search for a front, by `objective.vectors`
    chain: bool = False  # it works only on a problem that has `beads`
    # False if it goes on until a limit ends it. It has then not failed by reaching one.
    ends_by_itself: bool = False
    # True where it sees that search has stopped paying, so that it needs no limit at all.
    decides_end: bool = False
    # The float64s that it holds at a dimension, and what to do if they are too many.
    state_size: Callable[[int], int] | None = None
    advice: str = "Use lbfgs, or a smaller problem."
    # Given a problem, and a problem and an optimizer of the experiment's source: whether those
    # runs arrive as `objective.sources`.
    draws_on: Callable[[Spec, Spec, Spec], bool] | None = None

    def limits(self, given: Stop, is_costly: bool, protocol: Stop | None = None) -> Stop:
        """Those given, completed by a suite's `protocol` or by the usual budget."""
        if self.decides_end and not protocol:
            if is_costly and not given.is_sure_to_end:
                raise InputError(
                    "each call of this problem is paid for: give a 'budget' of calls to make"
                )
            return given
        self.check_stop(stop := given.capped_by(protocol or BUDGET_STOP))
        return stop

    def misses_gradient(self, problem: Outline) -> bool:
        is_estimated = self.estimates_gradient and problem.has_front_or_bits
        return self.prefers_gradient and not (problem.has_gradient or is_estimated)

    def check_stop(self, stop: Stop) -> None:
        if self.budget and not (stop.has_budget or stop.seconds):
            raise InputError(
                "it schedules by the budget: give 'stop' a 'budget', 'budget_per_dim' or 'seconds'"
            )

    def check_problem(self, problem: Outline, stop: Stop | None = None) -> None:
        if self.chain and not problem.is_chain:
            raise InputError(
                "it folds chains, and works only on the problem 'protein': use basin_hopping"
            )
        if problem.has_front and not self.several_objectives:
            raise InputError(
                "it is for one objective, and the problem has several: use portfolio, nsga2 or "
                "sms_emoa"
            )
        if problem.has_front and stop and {stop.gap, stop.target, stop.gradient_norm} != {None}:
            raise InputError("a front has no 'gap', 'target' or 'gradient_norm': give a 'budget'")
        if problem.is_constrained and not self.allows_constraints:
            raise InputError("it cannot handle constraints, and the problem has some")
        if self.state_size and (dim := problem.dim):
            refuse_large_state(self.state_size(dim), f"on {dim:,} variables it", self.advice)
        if self.gradient and not problem.has_gradient:
            raise InputError("it needs a gradient, and the problem has none")
        if self.box and problem.is_open:
            raise InputError(
                "it draws from the whole box, and a bound is open: give finite bounds, or use a "
                "local method such as lbfgs"
            )


def needs_of(optimizer: object) -> Needs:
    declared = getattr(optimizer, "needs", None)
    return declared if isinstance(declared, Needs) else Needs()


def without_gradient(optimizer: str, problem: str) -> str:
    """The warning for a pair that `prefers_gradient` speaks against."""
    return (
        f"{optimizer} learns only from gradients, and {problem} has none. Differences make each "
        "point cost 2 D + 1 evaluations, so expect no better than random search."
    )

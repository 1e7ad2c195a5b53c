"""Which parts the portfolio calls on, in what order, and when it ends."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base import clock
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.hybrid.basin_hopping import BasinHopping
from optlearn.optimizers.hybrid.untangle.optimizer import Untangle
from optlearn.optimizers.portfolio.parts import MOST_FOR_MATRICES, Parts
from optlearn.optimizers.surrogate.optimizer import Surrogate

# The most variables for a part.
_MOST_FOR_SURROGATE, _MOST_FOR_REFINING, _MOST_FOR_UNTANGLE = 30, 100, 300
# Evaluations: the surrogate's turn, its turn on a costly problem, and a budget that is small.
_SURROGATE, _COSTLY_SURROGATE, _SMALL_BUDGET = 200, 1000, 500
# Evaluations a variable.
_DRAWS, _FIRST_DESCENTS, _FIRST_HOPS, _LEAST_FOR_UNTANGLE = 20, 150, 1000, 2500
_FIRST_STARTS = 10  # the most descents in the first round
_MIDDLE = 0.2  # the part of the box, about its centre, in which it starts
# With no limit: the longest turn in the first round, and the most evaluations a variable.
_LONGEST_TURN, _MOST_UNASKED = 20_000, 10_000


@dataclass(frozen=True)
class Portfolio:
    """The default. It descends, then searches ever more widely, by methods that suit the problem.

    With no limit, it ends once search has stopped paying.
    """

    needs: ClassVar = Needs(box=False)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        return _Run(objective, rng).search()


class _Run:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._parts, self._began = objective, Parts(objective, rng), clock.now()
        self._has_limit = objective.budget is not None or objective.account.deadline < np.inf
        self._is_real = len(self._parts.reals) == objective.dim
        # Whether the value alone guides a search, and near points tell its slope.
        self._is_plain = self._is_real and not objective.is_constrained and not objective.noisy

    def search(self) -> str:
        objective, parts = self._objective, self._parts
        self._find_first_minimum()
        first = mark = parts.mark()
        goes_on_by_gradient = parts.has_cheap_gradient and self._has_limit
        if objective.dim <= _MOST_FOR_REFINING and not (goes_on_by_gradient or objective.noisy):
            parts.refine()
        idle_rounds = -1
        for round_ in itertools.count():
            idle_rounds, mark = 0 if parts.has_paid(mark) else idle_rounds + 1, parts.mark()
            if not self._has_limit:
                # A box asks for a global search, and one better minimum suggests more.
                patience = 2 * (not objective.space.is_open) + 2 * parts.has_paid(first)
                if idle_rounds >= max(patience, objective.noisy or mark[1] == np.inf):
                    break
                if objective.cost > _MOST_UNASKED * objective.dim:
                    return "budget"
                parts.longest_turn = _LONGEST_TURN * 2**round_
            self._search_widely(1.5**round_)
        return "converged"

    def _find_first_minimum(self) -> None:
        objective, parts = self._objective, self._parts
        if len(objective.known.points):
            start, radius = objective.known.points[0], 0.1
        else:  # not the centre itself, which may be a saddle, or give away a benchmark's optimum
            centre = objective.bounds.mean(axis=1)
            start, radius = centre + _MIDDLE * (objective.start - centre), 0.3
        if self._suits_surrogate():
            parts.run(
                "surrogate", Surrogate(), _COSTLY_SURROGATE if objective.costly else _SURROGATE
            )
            parts.polish()
        elif self._is_real and not objective.noisy:
            parts.descend(start, radius)
            if objective.best.value == np.inf or np.array_equal(objective.best.point, start):
                if parts.draw_until_better(_DRAWS * objective.dim):
                    parts.descend(objective.best.point, 0.1)
        else:
            objective.value(start)

    def _suits_surrogate(self) -> bool:
        """It models constraints and choices, and bears noise, but takes milliseconds a point."""
        objective = self._objective
        if self._is_plain or objective.space.is_open:
            return False
        if objective.costly and objective.dim <= _MOST_FOR_REFINING:
            return not objective.noisy or objective.remaining <= _SURROGATE
        if objective.dim > _MOST_FOR_SURROGATE:
            return False
        if objective.noisy:
            return objective.remaining <= _SURROGATE
        return not self._is_real or objective.remaining <= _SMALL_BUDGET

    def _search_widely(self, growth: float) -> None:
        objective, parts, dim = self._objective, self._parts, self._objective.dim
        if objective.noisy:
            parts.average_out_noise(self._affordable())
            return
        if objective.shortcuts.move_kernel():
            parts.run(
                "basin_hopping", BasinHopping(), self._affordable() or growth * _FIRST_HOPS * dim
            )
            return
        least = 0 if parts.has_cheap_gradient else _LEAST_FOR_UNTANGLE * dim
        suits_untangle = (
            self._is_plain and not objective.space.is_open and dim <= _MOST_FOR_UNTANGLE
        )
        if suits_untangle and (budget := self._affordable()) > least:
            parts.run("untangle", Untangle(), budget)
        if not objective.is_constrained:
            parts.sweep()
        end = objective.cost + growth * _FIRST_DESCENTS * dim
        for _ in range(self._is_real * round(growth * _FIRST_STARTS)):
            if objective.cost < end:
                parts.descend_afresh()
        if dim <= MOST_FOR_MATRICES:
            parts.adapt_afresh()
            if not self._is_plain:
                parts.evolve()

    def _affordable(self) -> float:
        """The evaluations that are left, or that there should be time for. 0 with no limit."""
        objective, now = self._objective, clock.now()
        if not self._has_limit:
            return 0
        pace = objective.cost / max(now - self._began, 1e-9)
        return min(objective.remaining, 0.8 * pace * (objective.account.deadline - now))

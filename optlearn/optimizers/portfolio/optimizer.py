"""Which parts the portfolio calls on, in what order, and when it ends."""

import itertools
import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base import clock
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.bayesian.optimizer import Bayesian
from optlearn.optimizers.fitting.least_squares import fit
from optlearn.optimizers.hybrid.basin_hopping import BasinHopping
from optlearn.optimizers.hybrid.untangle.optimizer import Untangle
from optlearn.optimizers.population.pbil import PBIL
from optlearn.optimizers.portfolio.front import FrontSearch
from optlearn.optimizers.portfolio.parts import MOST_FOR_MATRICES, Parts
from optlearn.optimizers.surrogate.optimizer import Surrogate

# The most variables for a part.
_MOST_FOR_SURROGATE, _MOST_FOR_REFINING, _MOST_FOR_UNTANGLE = 30, 100, 300
# Evaluations: the surrogate's turn, its turn on a costly problem, and a budget that is small.
_SURROGATE, _COSTLY_SURROGATE, _SMALL_BUDGET = 200, 1000, 500
# Evaluations a variable.
_ON_KNOWN_ROWS, _ON_A_PLATEAU, _AMONG_INVALID = 5, 20, 1000
_DESCENTS, _HOPS, _LEAST_FOR_UNTANGLE = 150, 1000, 2500
_STARTS, _GROWTH = 10, 1.5  # the first round's most descents, and the growth of each round
_FEW, _SPARE = 10, 0.25  # with few variables, untangle does as well without this part of its budget
_MIDDLE = 0.2  # the part of the box, about its centre, in which it starts
# With no limit: the first round's longest turn, and the most evaluations a variable.
_LONGEST_TURN, _MOST_UNASKED = 20_000, 10_000
_RUNAWAY = 1e15  # times the start's scale
_FEW_BITS, _FEW_DESIGNS, _MOST_UNASKED_ON_BITS = 8, 4096, 100_000
_LEAST_FOR_SURROGATE, _ANNEALING, _UNASKED_ON_BITS = 4, 30, 1000  # evaluations a bit


@dataclass(frozen=True)
class Portfolio:
    """The default. It descends, then searches ever more widely, by methods that suit the problem.

    With no limit, it ends once search has stopped paying.
    """

    needs: ClassVar = Needs(box=False, decides_end=True, several_objectives=True)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        if objective.objectives > 1:
            return FrontSearch(objective, rng).search()
        if objective.has_residuals and not _is_mostly_bits(objective):
            return fit(objective, rng, lambda share: _Run(share, rng).search())
        return _Run(objective, rng).search()


def _is_mostly_bits(objective: Objective) -> bool:
    """If not, any bits are searched as integers are."""
    bits = int(objective.space.is_bit.sum())
    return bits == objective.dim or bits >= max(_FEW_BITS, objective.dim / 2)


class _Run:
    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective, self._began = objective, clock.now()
        self._has_limit = objective.budget is not None or objective.account.deadline < math.inf
        self._parts = Parts(objective, rng, repeats_minima=self._has_limit)
        self._is_real = len(self._parts.reals) == objective.dim
        self._is_plain = self._is_real and not objective.is_constrained and not objective.noisy

    def search(self) -> str:
        objective, parts = self._objective, self._parts
        if budget := self._budget_for_bayesian():
            parts.run("bayesian", Bayesian(), budget)
            return "budget" if objective.remaining < 1 else "finished"
        if _is_mostly_bits(objective):
            return self._search_noisy_bits() if objective.noisy else self._search_bits()
        self._find_first_minimum()
        first = mark = parts.mark()
        goes_on_by_gradient = parts.has_cheap_gradient and self._has_limit
        if objective.dim <= _MOST_FOR_REFINING and not (goes_on_by_gradient or objective.noisy):
            parts.refine()
        idle_rounds = -1
        for round_ in itertools.count():
            lengths = objective.space.lengths_at(objective.best.point)
            if (lengths > _RUNAWAY * np.ptp(objective.bounds, axis=1)).any():
                objective.notes["remark"] = "The value seems to fall without end."
                return "stalled"
            if not self._has_limit:
                has_paid = parts.has_paid(mark) and not objective.noisy
                idle_rounds, mark = 0 if has_paid else idle_rounds + 1, parts.mark()
                # A box asks for a global search, and one better minimum suggests more.
                if idle_rounds >= 2 * (not objective.space.is_open) + 2 * parts.has_paid(first):
                    break
                if objective.cost > _MOST_UNASKED * objective.dim:
                    return "finished"
                parts.longest_turn = _LONGEST_TURN * 2**round_
            spent = objective.cost
            self._search_widely(_GROWTH ** min(round_, 30))
            if objective.cost == spent:  # what is left pays for no gradient
                return "budget"
        return "converged"

    def _search_bits(self) -> str:
        objective, parts, dim = self._objective, self._parts, self._objective.dim
        most = math.inf if self._has_limit else min(_UNASKED_ON_BITS * dim, _MOST_UNASKED_ON_BITS)
        parts.longest_turn = most
        designs = 2**dim if objective.space.is_bit.all() else math.inf
        pays = designs > _FEW_DESIGNS and objective.remaining >= _LEAST_FOR_SURROGATE * dim
        if pays and (budget := self._budget_for_surrogate()):  # its first 2 D points are blind
            parts.run("surrogate", Surrogate(), budget)
        parts.descend_on_bits()
        if designs <= (self._affordable() if self._has_limit else _FEW_DESIGNS):
            parts.try_all_bits()
            return "converged"
        length, idle_rounds = float(_ANNEALING * dim), 0
        while self._has_limit or idle_rounds < 2:
            if objective.cost >= most:
                return "finished"
            if self._has_limit:  # the rest is for the descent, and for polishing
                length = (0.6 if len(parts.reals) else 0.95) * self._affordable()
            mark = parts.mark()
            parts.anneal(min(length, most - objective.cost))
            parts.descend_on_bits()
            length, idle_rounds = 2 * length, 0 if parts.has_paid(mark) else idle_rounds + 1
        return "converged"

    def _search_noisy_bits(self) -> str:
        """PBIL averages over many draws. It learns as slowly as the budget allows."""
        objective, dim = self._objective, self._objective.dim
        size = objective.parallel * math.ceil(10 / objective.parallel)
        objective.value(objective.start)  # for its pace
        while True:
            budget = self._affordable() or min(10 * _ANNEALING * dim, _MOST_UNASKED_ON_BITS)
            rate = min(3 * size * math.sqrt(dim) / max(budget, 1), 0.3)
            pbil = PBIL(population=size, bits=10, rate=rate, mutation_rate=rate)
            self._parts.run("pbil", pbil, budget)
            if not self._has_limit:
                return "finished"

    def _find_first_minimum(self) -> None:
        objective, parts, dim = self._objective, self._parts, self._objective.dim
        if len(objective.known.points):
            start, radius = objective.start, 0.1
        else:  # not the centre itself, which may be a saddle, or give away a benchmark's optimum
            centre = objective.bounds.mean(axis=1)
            start, radius = centre + _MIDDLE * (objective.start - centre), 0.3
        if budget := self._budget_for_surrogate():
            parts.run("surrogate", Surrogate(), budget)
            start = objective.best.point
        if objective.noisy:
            parts.adapt_to_noise(start, self._affordable())
        elif self._is_plain or (self._is_real and not budget):
            parts.descend(start, radius)
        elif budget:
            parts.polish()
        else:
            objective.value(start)
        is_lost = objective.best.value == math.inf
        if is_lost or (self._is_plain and np.array_equal(objective.best.point, start)):
            draws = dim * (_AMONG_INVALID if is_lost else _ON_A_PLATEAU)
            if parts.draw_until_better(draws) and self._is_plain:
                parts.descend(objective.best.point, 0.1)

    def _budget_for_bayesian(self) -> float:
        """Under noise it gets the most from few evaluations. It takes the whole run or nothing."""
        objective = self._objective
        most = _MOST_FOR_REFINING if objective.costly else _MOST_FOR_SURROGATE
        if not objective.noisy or objective.space.is_open or objective.dim > most:
            return 0
        if objective.costly and objective.budget is None:
            return _MOST_UNASKED * objective.dim if self._has_limit else _SURROGATE
        is_few = objective.remaining <= (_COSTLY_SURROGATE if objective.costly else _SURROGATE)
        return objective.remaining if is_few else 0

    def _budget_for_surrogate(self) -> int:
        """It models constraints, choices and known rows. But it is slow."""
        objective = self._objective
        most = _MOST_FOR_REFINING if objective.costly else _MOST_FOR_SURROGATE
        if objective.noisy or objective.space.is_open or objective.dim > most:
            return 0
        if self._is_plain:
            return (
                _ON_KNOWN_ROWS * objective.dim * (len(objective.known.points) > objective.dim + 1)
            )
        if objective.costly:
            return _COSTLY_SURROGATE
        return _SURROGATE * (not self._is_real or objective.remaining <= _SMALL_BUDGET)

    def _search_widely(self, growth: float) -> None:
        """One round."""
        objective, parts, dim = self._objective, self._parts, self._objective.dim
        budget = self._affordable()
        if objective.noisy:
            parts.adapt_to_noise(objective.best.point, budget)
            return
        if objective.shortcuts.move_kernel():
            parts.run("basin_hopping", BasinHopping(), budget or growth * _HOPS * dim)
            return
        is_large = budget > (0 if parts.has_cheap_gradient else _LEAST_FOR_UNTANGLE * dim)
        if (
            is_large
            and self._is_plain
            and not objective.space.is_open
            and dim <= _MOST_FOR_UNTANGLE
        ):
            spare = _SPARE * budget * (dim <= _FEW and not parts.has_cheap_gradient)
            parts.run("untangle", Untangle(), budget - spare)
            parts.adapt_closely(spare)
        if not objective.is_constrained:
            parts.sweep()
        end = objective.cost + growth * _DESCENTS * dim
        for _ in range(self._is_real * round(growth * _STARTS)):
            if objective.cost < end:
                parts.descend_afresh()
        if dim <= MOST_FOR_MATRICES:
            parts.adapt_afresh()
        if not self._is_plain:
            parts.evolve()

    def _affordable(self) -> float:
        """The evaluations that are left, or that there should be time for. 0 with no limit."""
        objective, now = self._objective, clock.now()
        if objective.account.deadline == math.inf:
            return objective.remaining if self._has_limit else 0
        pace = objective.cost / max(now - self._began, 1e-9)
        return min(objective.remaining, 0.8 * pace * (objective.account.deadline - now))

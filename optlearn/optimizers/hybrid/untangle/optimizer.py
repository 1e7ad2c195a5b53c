"""The settings of `untangle`, and how it spends the budget on each group of variables."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import IntArray
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.machine.part import part_of
from optlearn.optimizers.hybrid.contest import contest, is_gain
from optlearn.optimizers.hybrid.untangle.descent import Descent
from optlearn.optimizers.hybrid.untangle.moves import Moves
from optlearn.optimizers.hybrid.untangle.structure import (
    Tools,
    charged_to_structure,
    cost_of_separating,
    separate,
)
from optlearn.optimizers.population.gaussian import Gaussian, state_size, usual_size
from optlearn.optimizers.population.success_rate import LSRTDE

_MOST_FOR_GROUPS = 0.05  # of the budget
_DESCENTS = 0.02  # of a group's budget, for each of its first two
_ROUND = 0.6  # of what remains
_LEAST_ROUND_PER_DIM = 200

# Shares of the budget.
_OPENING, _SHORT_PATIENCE, _PATIENCE = 0.08, 0.02, 0.15
# Evolution's share grows with the budget, as it looks unpromising until late even where it wins.
# Below the first budget, CMA-ES takes the place of L-SRTDE.
_BUDGETS_PER_DIM, _EVOLUTION = (500, 8000), (0.55, 0.96)
_EVOLUTION_BESIDE_GRADIENTS = 0.85  # at most

# L-SRTDE's 20 D points are for 10,000 D evaluations. They grow and shrink with the budget's root.
_USUAL_BUDGET_PER_DIM, _MOST_GROWTH = 10_000, 2.5
_FIRST_SIGMA = 0.2


@dataclass(frozen=True)
class Untangle:
    """Finds groups of variables and axes that separate, and solves each piece by itself.

    What does not separate goes to L-SRTDE, BFGS and CMA-ES. It needs only values, and uses a
    gradient that costs less than differences would, unless `gradient` is false. The other
    settings each turn off one part, to show what it adds.
    """

    gradient: bool = True
    groups: bool = True
    axes: bool = True
    evolution: bool = True
    cmaes: bool = True

    revision: ClassVar[int] = 2
    needs: ClassVar = Needs(
        budget=True, state_size=lambda dim: 8 * state_size(4 * usual_size(dim), dim)
    )

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        tools = Tools(rng, objective.notes, self.axes, self.evolution, self.cmaes)
        hides_gradient = not self.gradient or objective.account.gradient_cost >= objective.dim
        with objective.share(objective.remaining, hides_gradient) as whole:
            whole.value(whole.start)
            if len(groups := self._groups(whole, tools)) > 1:
                _open_groups(whole, groups, tools)
                _deepen_groups(whole, groups, tools)
            else:
                Search(whole, tools).open(whole.remaining)
            while True:  # after groups too, as the test may have missed a link between them
                Search(whole, tools).deepen()

    def _groups(self, whole: Objective, tools: Tools) -> list[IntArray]:
        groups = [np.arange(whole.dim)]
        if self.groups and cost_of_separating(whole.dim) < _MOST_FOR_GROUPS * whole.remaining:
            with charged_to_structure(whole, tools):
                groups = separate(whole, tools.rng)
        tools.notes["groups"] = len(groups)
        return groups


def _open_groups(whole: Objective, groups: list[IntArray], tools: Tools) -> None:
    """Each step is made twice: at first, a large term of a later group may drown an earlier one."""
    per_dim = whole.remaining / whole.dim
    for group in groups * 2:
        with part_of(whole, group, _DESCENTS * per_dim * len(group)) as part:
            Descent(part)(part.best.point)
    for group in groups * 2:
        with part_of(whole, group, whole.remaining) as part:
            Search(part, tools).open(per_dim * len(group))


def _deepen_groups(whole: Objective, groups: list[IntArray], tools: Tools) -> None:
    """In rounds. A group drops out once a search from scratch has found its best value again."""
    while groups:
        per_dim = _ROUND * whole.remaining / sum(map(len, groups))
        if per_dim < _LEAST_ROUND_PER_DIM:
            return
        unsettled = []
        for group in groups:
            with part_of(whole, group, per_dim * len(group)) as part:
                search = Search(part, tools)
                search.deepen(stops_if_confirmed=True)
            unsettled += [] if search.is_confirmed else [group]
        groups = unsettled


class Search:
    """On variables that belong together: a short opening, evolution, and a contest."""

    def __init__(self, objective: Objective, tools: Tools) -> None:
        self._objective, self._tools = objective, tools
        self.is_confirmed = False  # a search from scratch has come to the best value again

    def open(self, budget: float) -> None:
        """Descend, and scan along axes for as long as they separate and the scans gain."""
        objective = self._objective
        with objective.share(_OPENING * budget, knows_best=True) as opening:
            with opening.share(opening.remaining / 2, knows_best=True) as first:
                Descent(first)(first.best.point)
            moves = Moves(opening, self._tools)
            if opening.has_gradient:  # the moves are then cheap enough to try them all
                contest(opening, moves.available(refines=False), opening.remaining / 2)
            elif moves.finds_separating_axes():
                record = math.inf
                while is_gain(record, opening.best.value):
                    record = opening.best.value
                    moves.scan_far()
                    moves.scan_near()

    def deepen(self, stops_if_confirmed: bool = False) -> None:
        """Evolution from scratch, then the contest on its result, and on the best of all."""
        objective = self._objective
        record, budget = objective.best.value, objective.remaining
        if not self._tools.evolution or budget < 10 * usual_size(objective.dim):
            self._contest(objective, math.inf)
        # Evolution is not told of the best point, which would draw it into the same basin.
        with objective.share(budget) as second:
            self._evolve(second)
            if is_gain(second.best.value, record):
                self._contest(second, _SHORT_PATIENCE * budget)
        found = second.best.value
        self.is_confirmed = not is_gain(found, record) and not is_gain(record, found)
        if not (self.is_confirmed and stops_if_confirmed):
            self._contest(objective, _PATIENCE * budget)

    def _evolve(self, objective: Objective) -> None:
        """Until its share is spent, or its whole population has one value."""
        dim, rng = objective.dim, self._tools.rng
        per_dim = objective.remaining / dim
        share = float(np.interp(math.log(per_dim), np.log(_BUDGETS_PER_DIM), _EVOLUTION))
        share = min(share, _EVOLUTION_BESIDE_GRADIENTS) if objective.has_gradient else share
        with objective.share(share * objective.remaining) as part:
            if per_dim < _BUDGETS_PER_DIM[0]:
                mean = part.space.draw_start(rng)
                gaussian = Gaussian(part, rng, mean, _FIRST_SIGMA, usual_size(dim))
                while not gaussian.has_ended:
                    gaussian.advance()
                    part.end_iteration()
                return
            growth = min(_MOST_GROWTH, math.sqrt(per_dim / _USUAL_BUDGET_PER_DIM))
            size = max(10, round(growth * LSRTDE().first_size(dim)))
            evolution = LSRTDE(population=size).begin(part, rng)
            while is_gain(evolution.pools.top_values[evolution.size - 1], part.best.value):
                evolution.advance()

    def _contest(self, objective: Objective, patience: float) -> None:
        moves = Moves(objective, self._tools)
        moves.descent.finish(objective.best.point.copy())
        contest(objective, moves.available(), patience)

"""The search on variables that belong together: a short opening, evolution, and a contest."""

import math

import numpy as np

from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid.contest import contest, is_gain
from optlearn.optimizers.hybrid.untangle.descent import Descent
from optlearn.optimizers.hybrid.untangle.moves import Moves
from optlearn.optimizers.hybrid.untangle.structure import Tools
from optlearn.optimizers.population.gaussian import Gaussian, usual_size
from optlearn.optimizers.population.success_rate import LSRTDE

# Shares of the budget.
_OPENING, _SHORT_PATIENCE, _PATIENCE = 0.08, 0.02, 0.15
# Evolution's share grows with the budget, as it looks unpromising until late even where it wins.
# Below the first budget, CMA-ES takes the place of L-SRTDE.
_BUDGETS_PER_DIM, _EVOLUTION = (500, 8000), (0.55, 0.96)
_EVOLUTION_BESIDE_GRADIENTS = 0.85  # at most

# L-SRTDE's 20 D points are for 10,000 D evaluations. They grow and shrink with the budget's root.
_USUAL_BUDGET_PER_DIM, _MOST_GROWTH = 10_000, 2.5
_FIRST_SIGMA = 0.2


class Search:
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
                gaussian = Gaussian(
                    part, rng, part.space.draw_start(rng), _FIRST_SIGMA, usual_size(dim)
                )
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
        moves.descend.finish(objective.best.point.copy())
        contest(objective, moves.available(), patience)

"""A short contest of gradient moves, then jSO, then the contest again on what jSO found."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.hybrid.contest import contest, is_gain
from optlearn.optimizers.hybrid.memetic_moves import Move, Moves
from optlearn.optimizers.population.shade import JSO, Evolution

# Shares of the budget. jSO's is large, as it looks unpromising until late even where it wins.
_OPENING = 0.08
_EVOLUTION = 0.85  # of what the opening leaves
_PATIENCE = 0.05

# A part is left out if the budget pays for fewer gradients, or first generations, than this.
_FEWEST_STEPS = 20
_MOST_EVOLVED_DIMENSIONS = 1000


@dataclass(frozen=True)
class Memetic:
    """jSO with smoothing, line scans and L-BFGS, which get more of the budget as they succeed."""

    needs: ClassVar = Needs(budget=True)
    revision: ClassVar[int] = 2

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        budget, jso = objective.remaining, JSO()
        if objective.dim <= _MOST_EVOLVED_DIMENSIONS:
            if budget < _FEWEST_STEPS * objective.account.row_cost:
                jso.minimize(objective, rng)
            elif budget >= _FEWEST_STEPS * jso.first_size(objective.dim):
                with objective.share(_OPENING * budget) as opening:
                    _contest(opening, rng, _PATIENCE * budget)
                # jSO is not told of the opening's best, which would draw it into the same basin.
                with objective.share(objective.remaining) as second_opinion:
                    _evolve(second_opinion, rng, _EVOLUTION * objective.remaining)
                    _contest(second_opinion, rng, _PATIENCE * budget)
        _contest(objective, rng, patience=math.inf)


def _evolve(objective: Objective, rng: np.random.Generator, budget: float) -> None:
    """jSO, until its schedule ends or its whole population has one value."""
    evolution = Evolution(JSO(), objective, rng)
    while objective.cost < budget and is_gain(float(evolution.values.max()), objective.best.value):
        evolution.advance(objective.cost / budget)


def _contest(objective: Objective, rng: np.random.Generator, patience: float) -> None:
    moves = Moves(objective, rng)
    moves.polish(objective.best.point)

    def from_best(move: Move) -> Callable[[], object]:
        return lambda: move((objective.best.point, objective.best.value))

    contest(objective, list(map(from_best, moves.available())), patience)

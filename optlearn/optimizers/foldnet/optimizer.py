"""Basin hopping, with each start bred from the network's folds."""

import itertools
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.shortcuts import Rehearsals, Shortcuts
from optlearn.optimizers.hybrid.basin_hopping import COLD, BasinHopping, exhaust, hops_of

if TYPE_CHECKING:
    from optlearn.optimizers.foldnet.network import Weights

_WARM = 0.65  # enough to join the several cores that the network may give a long chain


@dataclass(frozen=True)
class FoldNet:
    """Folds a protein from the proposals of a network that was trained on other chains, and goes
    on as basin_hopping does. With `trained: false` its weights are random, as a control."""

    trained: bool = True

    needs: ClassVar = Needs(chain=True)

    def rehearsals(self, problem: Shortcuts) -> Rehearsals:
        from optlearn.optimizers.foldnet.survey import survey

        no_tips = np.empty((0, 3)), np.empty(0, np.int64), np.empty((0, 3), np.int64)
        return [
            *BasinHopping().rehearsals(problem),
            lambda: survey(*no_tips, "2d"),
            lambda: (beads := problem.beads()) and beads.angles_of(np.empty((0, 0, 3))),
        ]

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        from optlearn.optimizers.foldnet.network import trained_weights, untrained_weights

        beads = objective.shortcuts.beads()
        assert beads
        weights = trained_weights if self.trained else untrained_weights
        search(weights(beads.space), objective, rng)


def search(weights: "Weights", objective: Objective, rng: np.random.Generator) -> None:
    from optlearn.optimizers.foldnet.brood import Brood
    from optlearn.optimizers.hybrid.walk import Walk

    walk, point = Walk(objective, rng, None), objective.start
    for start in itertools.count():
        bred = Brood(weights, objective, walk, rng, point).breed()
        hops = hops_of(start, objective.dim)
        cooled = walk.cool(bred, _WARM, COLD, hops // 2)
        exhaust(walk, min(bred, cooled, key=lambda fold: fold.value), hops, rng)
        point = objective.space.draw_start(rng)

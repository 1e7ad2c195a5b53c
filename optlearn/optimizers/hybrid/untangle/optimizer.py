"""The settings of `untangle`, and how it shares the budget between groups of variables."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import IntArray
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.part import part_of
from optlearn.optimizers.hybrid.untangle.descent import Descent
from optlearn.optimizers.hybrid.untangle.groups import cost_of_separating, separate
from optlearn.optimizers.hybrid.untangle.search import Search
from optlearn.optimizers.hybrid.untangle.structure import Tools, charged_to_structure
from optlearn.optimizers.population.gaussian import state_size, usual_size

_MOST_FOR_GROUPS = 0.05  # of the budget
_DESCENTS = 0.02  # of a group's budget, for each of its first two
_ROUND = 0.6  # of what remains
_LEAST_ROUND_PER_DIM = 200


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

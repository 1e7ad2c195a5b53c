"""Epsilon-constrained differential evolution (Takahama and Sakai 2006).

It departs from the paper in four ways. A generation is evaluated as one batch. Epsilon falls with
the evaluations, which include the repairs' differences. A repair is shortest in widths of the box,
whatever the units. A population that has collapsed is drawn anew.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.settings import Count, Positive, Probability
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.optimizers.population import epsilon_de_steps as steps
from optlearn.optimizers.population.base import PopulationMethod, first_population, search_walls

_BLOCK = 2000  # evaluations between two looks at the limits
_FIRST_RANK = 0.2  # the first epsilon is the violation this far down the first population


@dataclass(frozen=True)
class EpsilonDE(PopulationMethod):
    """Epsilon-DE, the winner of CEC 2006: for cheap problems with constraints.

    Where there are equalities, small violations count as none for the first `relaxed_share` of the
    budget. Now and then an infeasible trial is repaired by Newton's steps on the constraints.
    """

    population: Annotated[int, Field(ge=4)] = 40
    f: Annotated[float, Field(gt=0, le=2)] = 0.7
    cr: Probability = 0.9
    relaxed_share: Probability = 0.2
    power: Positive = 5.0
    repair_rate: Probability = 0.01
    repair_steps: Count = 3
    elites: Annotated[int, Field(ge=0)] = 3
    restarts: bool = True

    label = "epsilon-DE"
    _needs_budget = True

    def _state_size(self, dim: int) -> int:
        return (4 * self.population + dim) * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> str:
        points = first_population(objective, rng, self.population)
        while True:
            found = objective.evaluate(points)
            # If every call failed, even the number of constraints may be unknown.
            if np.isfinite(found.values).any():
                self._evolve_until_collapse(objective, points, found, rng)
                if not self.restarts:
                    return "converged"
            objective.end_iteration()
            points = objective.space.uniform_points(rng, self.population)

    def _evolve_until_collapse(
        self, objective: Objective, points: Array, found: Evaluations, rng: np.random.Generator
    ) -> None:
        results, size, began = steps.as_results(found), len(points), objective.cost
        members = np.r_[
            :size, np.argsort(results[:, steps.VIOLATION], kind="stable")[: self.elites]
        ]
        pool, rules = steps.Group(points[members], results[members]), self._rules(objective, found)
        reals, constraints = len(rules.real), results.shape[1] - steps.CONSTRAINTS
        work = steps.Workspace(
            trials=steps.Group.empty(size, pool),
            probes=steps.Group.empty(reals, pool),
            jacobian=np.empty((constraints, reals)),
            misses=np.empty(constraints),
            step=np.empty(reals),
        )
        rows = 1 if objective.watches_iterations else _BLOCK
        longest_generation = size * (1 + self.repair_steps * (reals + 1))
        has_collapsed = False
        while not has_collapsed:
            spent = float(objective.cost - began)
            with steps.open_batches(objective, rows + longest_generation, found) as ledger:
                generations, has_collapsed = steps.evolve(
                    ledger, pool, work, rules, spent, rows, rng
                )
            objective.account.count_iterations(generations - 1)
            objective.end_iteration(population=pool.points[:size])

    def _rules(self, objective: Objective, found: Evaluations) -> steps.Rules:
        violations, epsilon = np.sort(found.violations[np.isfinite(found.values)]), 0.0
        if found.equalities.size and self.relaxed_share:
            epsilon = violations[max(0, round(_FIRST_RANK * len(violations)) - 1)]
        variables = objective.space.variables
        is_discrete = variables.is_discrete if variables else np.zeros(objective.dim, bool)
        return steps.Rules(
            f=float(self.f),
            cr=float(self.cr),
            repair_rate=float(self.repair_rate),
            repair_steps=self.repair_steps,
            first_epsilon=float(epsilon),
            power=float(self.power),
            span=max(1.0, self.relaxed_share * (objective.remaining + self.population)),
            walls=search_walls(objective),
            widths=np.ptp(objective.bounds, axis=1),
            real=np.flatnonzero(~is_discrete),
        )

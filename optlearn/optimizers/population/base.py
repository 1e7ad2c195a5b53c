"""What population methods share: their needs, their first points, their walls, and fitness."""

import math
from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs


class PopulationMethod(ABC):
    label: ClassVar[str]
    labelled: ClassVar[tuple[str, ...]] = ()
    _needs_budget = False

    @abstractmethod
    def _state_size(self, dim: int) -> int: ...

    @property
    def needs(self) -> Needs:
        advice = "Use a smaller population, or lbfgs."
        return Needs(budget=self._needs_budget, state_size=self._state_size, advice=advice)


def search_walls(objective: Objective) -> Array:
    """The lowest and the highest point to try. Angles keep to one turn, so that their differences
    mean something."""
    return objective.bounds.T.copy() if objective.space.periodic else objective.space.walls


def first_population(objective: Objective, rng: np.random.Generator, size: int) -> Array:
    """`size` points: those that are known, then uniform ones."""
    points, known = objective.space.uniform_points(rng, size), known_members(objective.known, size)
    points[: len(known)] = objective.space.inside(known)
    return points


def known_members(known: Evaluations, size: int) -> Array:
    """Every start, and the best earlier evaluations up to half of the population. Those of a run
    that converged are nearly one point, and alone they could not move."""
    starts = int(np.isnan(known.values).sum())
    return known.points[: min(size, max(starts, -(-size // 2)))]


def shares(values: Array) -> Array:
    """Thesis Algorithms 9 and 17: linear in the value, 0 for the worst, and summing to 1.

    Equal values, for which those divide 0 by 0, share evenly. An infinite value gets nothing.
    """
    worst = values.max()
    if worst == math.inf and (finite := values < math.inf).any():
        result = np.zeros(len(values))
        result[finite] = shares(values[finite])
        return result
    best = values.min()
    if not math.isfinite(best) or best == worst:
        lead = (values == best).astype(float)
    else:
        lead = (worst - values) / (worst - best)
    return lead / lead.sum()

"""NSGA-II and SMS-EMOA, which differ in how they choose among points of one rank."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Annotated

import moocore
import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import Count
from optlearn.core.evaluations import INFEASIBLE
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.space import Space
from optlearn.core.trade_off import front_ranks
from optlearn.optimizers.fronts.variation import Variation
from optlearn.optimizers.population.base import first_population

_TRIES = 10  # to make children that are new
_MUTATED = 0.9  # the share of children open to mutation, as in pymoo. All is worse on DTLZ1
_REFERENCE = 11.0  # in ranges of the front. So far out, the extremes are the last to go


@dataclass(frozen=True)
class _Evolution:
    population: Annotated[int, Field(ge=2)] = 100
    offspring: Count | None = None

    labelled = ()

    @property
    def needs(self) -> Needs:
        size = self.population + (self.offspring or self.population)
        return Needs(
            several_objectives=True,
            state_size=lambda dim: 8 * size * dim,
            advice="Use a smaller population.",
        )

    @abstractmethod
    def _chosen(self, front: Array, count: int) -> tuple[IntArray, Array]:
        """So many rows of one rank, and for each what it is worth as a parent."""

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        first = first_population(objective, rng, self.population)
        for points in self.generations(first, objective.vectors, objective.space, rng):
            objective.end_iteration(population=points)

    def generations(
        self,
        first: Array,
        evaluate: Callable[[Array], Array],
        space: Space,
        rng: np.random.Generator,
    ) -> Iterator[Array]:
        variation = Variation(space, rng)
        vectors = evaluate(points := variation.snapped(first))
        while True:
            rows, worths = self._survivors(vectors)
            points, vectors = points[rows], vectors[rows]
            yield points
            children = self._children(points, vectors, worths, variation, rng)
            points, vectors = (
                np.vstack([points, children]),
                np.vstack([vectors, evaluate(children)]),
            )

    def _survivors(self, vectors: Array) -> tuple[IntArray, Array]:
        """Rank by rank. A point that is infeasible has the rank of its violation."""
        ranks, rows, worths = front_ranks(vectors), [], []
        room, rank = self.population, 0
        while room:
            members = np.flatnonzero(ranks == rank)
            count = min(room, len(members))
            chosen, worth = np.arange(count), np.full(count, np.inf)
            if len(members) > 2 and vectors[members[0], 0] < INFEASIBLE:
                chosen, worth = self._chosen(_in_ranges(vectors[members]), count)
            rows.append(members[chosen])
            worths.append(worth)
            room, rank = room - count, rank + 1
        return np.concatenate(rows), np.concatenate(worths)

    def _children(
        self,
        points: Array,
        vectors: Array,
        worths: Array,
        variation: Variation,
        rng: np.random.Generator,
    ) -> Array:
        """Of parents that won a tournament of two: by dominance, and else by their worth."""
        count, seen = self.offspring or self.population, {each.tobytes() for each in points}
        new: list[Array] = []
        for _ in range(_TRIES):
            pairs = (count - len(new)) // 2 + 4
            rounds = [rng.permutation(len(points)) for _ in range(4 * pairs // len(points) + 1)]
            one, other = np.concatenate(rounds)[: 4 * pairs].reshape(-1, 2).T
            is_better = (vectors[one] < vectors[other]).any(axis=1)
            is_worse = (vectors[one] > vectors[other]).any(axis=1)
            wins = np.where(is_better == is_worse, worths[one] >= worths[other], is_better)
            parents = points[np.where(wins, one, other)]
            children = variation.snapped(variation.crossed(parents[::2], parents[1::2]))
            mutates = rng.random(len(children)) < _MUTATED
            children[mutates] = variation.mutated(children[mutates])
            for child in children:
                if (key := child.tobytes()) not in seen:
                    seen.add(key)
                    new.append(child)
            if len(new) >= count:
                break
        return np.array(new[:count] or children[:1])  # a repeat spends the budget, and so ends


@dataclass(frozen=True)
class NSGA2(_Evolution):
    """NSGA-II, for several objectives: of points of one rank, it keeps the least crowded.

    A generation has `offspring` children, by default as many as the population.
    """

    label = "NSGA-II"

    def _chosen(self, front: Array, count: int) -> tuple[IntArray, Array]:
        distances = np.zeros(len(front))
        for column in front.T:
            order = column.argsort(kind="stable")
            distances[order[1:-1]] += column[order[2:]] - column[order[:-2]]
            distances[order[[0, -1]]] += np.inf if column.any() else 0.0
        rows = np.argsort(-distances, kind="stable")[:count]
        return rows, distances[rows]


@dataclass(frozen=True)
class SMSEMOA(_Evolution):
    """SMS-EMOA, for two or three objectives: it drops the point that adds least hypervolume.

    A generation has `offspring` children, by default as many as the population; 1 gives the steady
    state. With four or five objectives it takes milliseconds a point.
    """

    label = "SMS-EMOA"

    def _chosen(self, front: Array, count: int) -> tuple[IntArray, Array]:
        rows = np.arange(len(front))
        while len(rows) > count and front.any():
            rows = np.delete(rows, moocore.hv_contributions(front[rows], _REFERENCE).argmin())
        return rows[:count], np.zeros(count)


def _in_ranges(front: Array) -> Array:
    ranges = np.ptp(front, axis=0)
    return (front - front.min(axis=0)) / np.where(ranges > 0, ranges, 1.0)

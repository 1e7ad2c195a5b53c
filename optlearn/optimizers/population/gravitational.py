"""The gravitational search algorithm (thesis section 3.3)."""

import math
from dataclasses import dataclass
from itertools import count
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import NonNegative, Positive
from optlearn.core.objective import Objective
from optlearn.machine.jit import jit
from optlearn.optimizers.population.base import PopulationMethod, first_population, shares
from optlearn.optimizers.population.draws import draw_position, noise

_USUAL_ITERATIONS = 10_000
_THESIS_WIDTH = 100.0  # of the box for which its gravity was chosen
_EPSILON = float(np.finfo(float).eps)


@dataclass(frozen=True)
class GravitationalSearch(PopulationMethod):
    """Bodies fall towards better ones, under a gravity that fades (thesis Algorithm 16).

    It fades over the iteration limit or the budget, whichever would end the run first. `gravity` is
    a length, in hundredths of the box's width; on a model's weights it is absolute, as published.
    """

    population: Annotated[int, Field(ge=2)] = 100
    gravity: Positive = 100.0
    decay: NonNegative = 20.0

    label = "GSA"
    revision: ClassVar = 2

    def _state_size(self, dim: int) -> int:
        return 4 * self.population * dim

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        size, horizon = self.population, self._horizon(objective)
        origin = objective.bounds.mean(axis=1)
        unit = np.ptp(objective.bounds, axis=1) / _THESIS_WIDTH
        if objective.space.natural_units:
            origin, unit = np.zeros_like(origin), np.ones_like(unit)
        box = (objective.bounds - origin[:, None]) / unit[:, None]
        points = first_population(objective, rng, size)
        # One body a column, so that the compiled loops run along the bodies.
        bodies = ((points - origin) / unit).T.copy()
        velocities = np.zeros_like(bodies)
        for time in count(1):
            masses = shares(objective.value(points))
            objective.end_iteration(population=points)
            elapsed = min(1.0, time / horizon)
            heaviest = masses.argsort(kind="stable")[-int(size - (size - 1) * elapsed) :]
            gravity = self.gravity * math.exp(-self.decay * elapsed)
            accelerate(velocities, bodies, gravity * masses, heaviest, draw_position(rng))
            _move(bodies, velocities, box)
            points = origin + unit * bodies.T

    def _horizon(self, objective: Objective) -> float:
        iterations = objective.account.stop.iterations or math.inf
        limit = min(iterations, objective.remaining / self.population)
        return _USUAL_ITERATIONS if limit == math.inf else limit


@jit
def accelerate(
    velocities: Array, bodies: Array, pulls: Array, heaviest: IntArray, position: int
) -> None:
    """Eqs. 3.2 and 3.3, with a random number for each pair of bodies in each dimension.

    A body's own mass cancels, and must: the worst body has none to divide by.
    """
    dim, size = bodies.shape
    for j in range(dim):
        for i in range(size):
            velocities[j, i] *= noise(position + i) * 2.0**-31
        position += size
    weights = np.empty(size)
    for b in heaviest:
        for i in range(size):
            weights[i] = 0.0
        for j in range(dim):
            centre = bodies[j, b]
            for i in range(size):
                weights[i] += (centre - bodies[j, i]) ** 2
        pull = pulls[b] * 2.0**-31
        for i in range(size):
            weights[i] = pull / (math.sqrt(weights[i]) + _EPSILON)
        for j in range(dim):
            centre = bodies[j, b]
            for i in range(size):
                velocities[j, i] += noise(position + i) * weights[i] * (centre - bodies[j, i])
            position += size


@jit
def _move(bodies: Array, velocities: Array, bounds: Array) -> None:
    for j in range(bodies.shape[0]):
        low, high = bounds[j, 0], bounds[j, 1]
        for i in range(bodies.shape[1]):
            bodies[j, i] = max(low, min(high, bodies[j, i] + velocities[j, i]))

"""CMA-ES through the `cmaes` library, with the restarts of Auger and Hansen (2005)."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field

from optlearn.core.arrays import Array
from optlearn.core.errors import MAX_STATE_BYTES, refuse_large_state
from optlearn.core.objective import Objective
from optlearn.optimizers.population.start import first_population

_MOST_GROWTH = 512


@dataclass(frozen=True)
class CMAES:
    """CMA-ES, which starts again with twice the population whenever it converges (IPOP).

    `sigma` is the first step size, as a part of the box's width.
    """

    sigma: Annotated[float, Field(gt=0, le=1)] = 0.2
    population: Annotated[int, Field(ge=4)] | None = None

    label: ClassVar[str] = "CMA-ES"
    labelled: ClassVar[tuple[str, ...]] = ()

    def minimize(
        self, objective: Objective, rng: np.random.Generator, starts: Array | None = None
    ) -> None:
        dim = objective.dim
        size = self.population or usual_size(dim)
        refuse_large_state(
            state_size(size, dim),
            f"CMA-ES, with {size:,} points of {dim:,} coordinates,",
            "Use lbfgs, or a smaller model.",
        )
        largest = _MOST_GROWTH * size
        while True:
            count = size if starts is None else max(size, len(np.atleast_2d(starts)))
            points = first_population(objective, rng, count, starts)
            centre = points[objective.value(points).argmin()]
            strategy = Strategy(objective, rng, centre, self.sigma, size)
            while not strategy.has_converged():
                strategy.advance()
                objective.end_iteration()
            objective.end_iteration()  # so that limits act even if it converges at once
            starts = None
            if size < largest and 8 * state_size(2 * size, dim) <= MAX_STATE_BYTES:
                size *= 2


def usual_size(dim: int) -> int:
    return 4 + int(3 * math.log(dim))


def state_size(size: int, dim: int) -> int:
    """The library's update holds two D x D matrices for each point."""
    return (2 * size + 8) * dim * dim + 64 * size


class Strategy:
    """One run of the library's CMA-ES, in coordinates where the box is the unit cube.

    Samples are mirrored into the box. The library's own way, to draw again up to 100 times, nearly
    always fails in many dimensions.
    """

    def __init__(
        self, objective: Objective, rng: np.random.Generator, centre: Array, sigma: float, size: int
    ) -> None:
        from cmaes import CMA  # slow to import

        self._objective = objective
        self._width = np.ptp(objective.bounds, axis=1)
        # Without walls a centre can run off to any size, and the library asserts that it has not.
        self._origin = objective.bounds[:, 0] if objective.problem.bounded else centre.copy()
        mean, seed = (centre - self._origin) / self._width, int(rng.integers(2**32))
        self._cma = CMA(mean, sigma, seed=seed, population_size=size)

    def advance(self) -> tuple[Array, Array]:
        """One generation's points and values."""
        samples = np.array([self._cma.ask() for _ in range(self._cma.population_size)])
        inside = 1 - np.abs(samples % 2 - 1) if self._objective.problem.bounded else samples
        points = self._origin + self._width * inside
        values = self._objective.value(points)
        self._cma.tell(list(zip(samples, values.tolist(), strict=True)))
        return points, values

    def has_converged(self) -> bool:
        return self._cma.should_stop()

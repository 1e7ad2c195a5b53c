"""CMA-ES with restarts: IPOP (Auger and Hansen 2005) or BIPOP (Hansen 2009)."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.errors import MAX_STATE_BYTES
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.population.gaussian import Gaussian, state_size, usual_size

_MOST_GROWTH = 512


@dataclass(frozen=True)
class CMAES:
    """CMA-ES, which starts again with a larger population whenever it converges (IPOP).

    With `restarts: bipop`, half of the budget goes to short runs with small populations and steps.
    `sigma` is the first step size, as a part of the box's width.
    """

    sigma: Annotated[float, Field(gt=0, le=1)] = 0.2
    population: Annotated[int, Field(ge=4)] | None = None
    restarts: Literal["ipop", "bipop"] = "ipop"
    growth: Annotated[float, Field(ge=1, le=_MOST_GROWTH)] = 2.0
    active: bool = True

    labelled: ClassVar[tuple[str, ...]] = ("restarts",)
    revision: ClassVar[int] = 3

    @property
    def label(self) -> str:
        return "BIPOP-CMA-ES" if self.restarts == "bipop" else "CMA-ES"

    @property
    def needs(self) -> Needs:
        return Needs(box=False, state_size=lambda dim: state_size(self.first_size(dim), dim))

    def first_size(self, dim: int) -> int:
        return self.population or usual_size(dim)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        """The first run is about the most promising known point, if there is one."""
        mean = next(iter(objective.known.points), None)
        if mean is not None:
            objective.value(mean)
        large = first = self.first_size(objective.dim)
        self._run(objective, rng, mean, self.sigma, first)
        lead = 0.0  # how much more the large runs have cost than the small ones
        while True:
            grown = min(math.ceil(self.growth * large), _MOST_GROWTH * first)
            if 8 * state_size(grown, objective.dim) <= MAX_STATE_BYTES:
                large = grown
            cost = self._run(objective, rng, None, self.sigma, large)
            lead += cost
            while self.restarts == "bipop" and lead > 0:
                size = int(first * max(1, large / (2 * first)) ** (rng.random() ** 2))
                sigma = self.sigma * 10 ** (-2 * rng.random())
                lead -= self._run(objective, rng, None, sigma, size, limit=cost / 2)

    def _run(
        self,
        objective: Objective,
        rng: np.random.Generator,
        mean: Array | None,
        sigma: float,
        size: int,
        limit: float = math.inf,
    ) -> float:
        """What one run cost. Without a mean it starts at the best of a uniform generation."""
        spent_before = objective.cost
        if mean is None:
            points = objective.space.uniform_points(rng, size)
            mean = points[objective.value(points).argmin()]
        gaussian = Gaussian(objective, rng, mean, sigma, size, self.active)
        while not gaussian.has_ended and objective.cost - spent_before < limit:
            objective.end_iteration(population=gaussian.advance()[0])
        return objective.cost - spent_before

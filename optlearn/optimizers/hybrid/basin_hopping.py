"""Basin hopping (Wales and Doye 1997): move, descend, and accept by Metropolis's rule."""

import itertools
import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from optlearn.base.settings import Positive
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Rehearsals, Shortcuts
from optlearn.optimizers.bowl import bowl

if TYPE_CHECKING:
    from optlearn.optimizers.hybrid.walk import Minimum, Walk

# Temperatures, as shares of `temperature`.
_HOT, COLD = 0.9, 0.2
_REHEATS = (0.35, 0.8)
_FIRST_HOPS_PER_DIM = 10
_GROWTH = 1.3  # of the cooling time, from one start to the next
_FAILED_REHEATS = 4


@dataclass(frozen=True)
class BasinHopping:
    """Hops between local minima while it cools, reheats the best, and then starts afresh and
    cools more slowly. It uses a problem's own moves if there are any, as for proteins."""

    temperature: Positive | None = None

    revision: ClassVar[int] = 2

    def rehearsals(self, problem: Shortcuts) -> Rehearsals:
        from optlearn.optimizers.hybrid.walk import Minimum, Walk

        walk, start = Walk(bowl(), np.random.default_rng(0), 1.0), Minimum(0.0, np.zeros(1))
        return [
            lambda: walk.settle(start.point),
            problem.kernel,
            problem.move_kernel,
            lambda: walk.cool(start, _HOT, COLD, hops=1),
            problem.metric_kernel,
        ]

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        from optlearn.optimizers.hybrid.walk import Walk

        walk = Walk(objective, rng, self.temperature)
        point = objective.start
        for start in itertools.count():
            hops = hops_of(start, objective.dim)
            exhaust(walk, walk.cool(walk.settle(point), _HOT, COLD, hops), hops, rng)
            point = objective.space.draw_start(rng)


def hops_of(start: int, dim: int) -> int:
    """How long the cooling takes after so many fresh starts."""
    return math.ceil(_FIRST_HOPS_PER_DIM * dim * _GROWTH**start)


def exhaust(walk: "Walk", best: "Minimum", hops: int, rng: np.random.Generator) -> None:
    """Melt part of the best minimum and cool it again, until that no longer helps."""
    failures = 0
    while failures < _FAILED_REHEATS:
        found = walk.cool(best, rng.uniform(*_REHEATS), COLD, hops // 2)
        failures = 0 if walk.is_lower(found.value, best.value) else failures + 1
        best = min(best, found, key=lambda minimum: minimum.value)

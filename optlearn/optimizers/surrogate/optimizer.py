"""A trust region around the best point, in which a model proposes the next ones.

The distances that keep proposals apart and the margins on constraints follow COBRA (Regis 2014).
The region's rule follows TuRBO (Eriksson et al. 2019).
"""

import itertools
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.settings import Count
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.optimizers.surrogate.archive import Archive
from optlearn.optimizers.surrogate.model import MOST_POINTS
from optlearn.optimizers.surrogate.proposal import Proposer

_WIDEST, _NARROWEST = 0.4, 1e-6  # radii, in widths of the box
_DISTANCES = (1e-3, 0.1, 1e-3, 0.4)  # in radii: proposals refine and explore in turn
_LEAST_PATIENCE = 4  # failures after which the radius is halved; or D
_MARGIN, _MEMORY = 0.3, 0.6  # a margin is this part of the recent errors of prediction


@dataclass(frozen=True)
class Surrogate:
    """For 50 to 1,000 costly evaluations: a model of the value and constraints picks each point.

    It starts with `initial` spread-out points, by default 2 (D + 1), among which known rows count.
    It proposes `batch` points at once, by default as many as the problem runs in parallel.
    """

    initial: Count | None = None
    batch: Count | None = None

    needs: ClassVar = Needs(state_size=lambda dim: 40 * (MOST_POINTS + 2 * dim) * dim)

    def minimize(self, objective: Objective, rng: np.random.Generator) -> None:
        from scipy.stats import qmc  # slow to import, and `portfolio` seldom needs it

        archive, batch = Archive(objective), self.batch or objective.parallel
        size = self.initial or batch * -(-2 * (objective.dim + 1) // batch)
        archive.add_known()
        has_start = objective.space.start is not None and not objective.was_known(objective.start)
        first, count = 0, max(size - archive.count_spread(size), int(has_start))
        while True:
            if count:
                design = qmc.LatinHypercube(objective.dim, seed=rng).random(count)
                if has_start:
                    design[0] = archive.cube.shares(objective.start)
                archive.evaluate(archive.cube.snapped(design))
            if np.isfinite(archive.found.values[first:]).any():
                _search_region(archive, first, batch, rng)
            first, count, has_start = len(archive.shares), size, False


def _search_region(archive: Archive, first: int, batch: int, rng: np.random.Generator) -> None:
    """Around the best point from number `first` on, until the region has shrunk to nothing."""
    patience = max(_LEAST_PATIENCE, archive.shares.shape[1])
    radius, failures, distances = _WIDEST, 0.0, itertools.cycle(_DISTANCES)
    errors = np.zeros(archive.found.inequalities.shape[1])
    while radius > _NARROWEST:
        centre, count = archive.best_since(first), len(archive.shares)
        proposer = Proposer(archive, centre, radius, rng)
        shares = np.array(
            [proposer.propose(next(distances), _MARGIN * errors) for _ in range(batch)]
        )
        archive.evaluate(shares)
        errors = _MEMORY * errors + (1 - _MEMORY) * _misses(proposer, archive, count, errors)
        if (best := archive.best_since(first)) == centre:
            failures += batch
        else:
            step = np.abs(archive.shares[best] - archive.shares[centre])
            if step[~archive.cube.is_choice].max(initial=0) > radius / 2:
                radius, failures = min(2 * radius, _WIDEST), 0
            else:
                failures += 0.5  # a gain so near the centre says that the region is too wide
        if failures >= patience:
            radius, failures = radius / 2, 0


def _misses(proposer: Proposer, archive: Archive, first: int, before: Array) -> Array:
    """By how much the model missed each inequality at the new points."""
    columns = slice(1, 1 + len(before))
    predicted = (proposer.predict(archive.shares[first:]) * proposer.model.spreads)[:, columns]
    misses = np.abs(predicted - archive.found.outputs[first:, columns])
    return np.where(np.isfinite(misses), misses, before).mean(axis=0)

"""The designs of a space, as shares of its box: what a model sees of them, and their search."""

import math
from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist
from scipy.stats import qmc

from optlearn.base.arrays import Array, Mask
from optlearn.core.space import Space
from optlearn.optimizers.surrogate.archive import Cube

_MOST_LISTED = 4096  # designs of a finite space
SAME = 1e-4  # reals that differ by less, in widths of the box, are one design
_DRAWN, _NEIGHBOURS, _LEADERS = 500, 150, 5
_ON_A_LINE = 41
_RADII = (0.3, 0.2, 0.1, 0.05, 0.02, 0.005, 0.001)
_CHOICE_STRETCH = 1.5  # two choices then differ about as much as two reals that are drawn

Score = Callable[[Array], Array]


class Designs(Cube):
    def __init__(self, space: Space) -> None:
        super().__init__(space)
        self.dim, is_choice = space.dim, self.is_choice
        # The variable that each feature belongs to.
        choices = np.repeat(np.flatnonzero(is_choice), self.levels[is_choice])
        self.owners = np.append(np.flatnonzero(~is_choice), choices)
        self._all = self._listed() if 0 < math.prod(self.levels.tolist()) <= _MOST_LISTED else None

    def features(self, shares: Array) -> Array:
        features = super().features(shares)
        features[:, self.is_choice[self.owners]] *= _CHOICE_STRETCH
        return features

    def are_same(self, first: Array, second: Array) -> Mask:
        """A row for each of the first, and a column for each of the second."""
        tolerances = np.where(self.is_discrete, 1e-13, SAME)
        return cdist(first / tolerances, second / tolerances, "chebyshev") < 1

    def spread_out(self, first: int, seed: int) -> Array:
        """A seed's even sequence from this place on, and then any others that there are."""
        sequence = qmc.Sobol(self.dim, seed=seed).random_base2((first + _DRAWN).bit_length())
        drawn = self.snapped(sequence[first:])
        return drawn if self._all is None else np.vstack([drawn, self._all])

    def along(self, shares: Array, place: int) -> Array:
        """Designs that differ from this one in one variable, from its lowest to its highest."""
        line = np.tile(shares, (max(_ON_A_LINE, 2 * self.levels[place] * self.is_choice[place]), 1))
        line[:, place] = np.linspace(0, 1, len(line))
        return np.unique(self.snapped(line), axis=0)

    def highest(self, score: Score, starts: Array, rng: np.random.Generator) -> Array | None:
        """The design with the highest score, or None if all have minus infinity."""
        tried = self._all
        if tried is None:
            tried = np.vstack([starts, self.snapped(rng.random((_DRAWN, self.dim)))])
        scores = score(tried)
        for radius in _RADII if self._all is None else ():
            leaders = tried[np.argsort(-scores, kind="stable")[:_LEADERS]]
            if radius == _RADII[0]:  # a start may be taken, and yet have the best neighbours
                leaders = np.vstack([leaders, starts])
            near = self._neighbours(leaders, radius, rng)
            tried, scores = np.vstack([tried, near]), np.append(scores, score(near))
        return tried[scores.argmax()] if scores.max() > -np.inf else None

    def _neighbours(self, leaders: Array, radius: float, rng: np.random.Generator) -> Array:
        """Each differs from a leader in a few variables."""
        shape = (_NEIGHBOURS, self.dim)
        centres = leaders[rng.integers(len(leaders), size=_NEIGHBOURS)]
        least = 0.7 * self.is_discrete / np.maximum(self.levels, 1)  # to reach the next value
        moved = centres + np.maximum(radius, least) * rng.standard_normal(shape)
        moved = np.where(self.is_choice, rng.random(shape), moved)
        moves = rng.random(shape) < rng.uniform(1 / self.dim, max(0.6, 1 / self.dim), (shape[0], 1))
        return self.snapped(np.where(moves, moved, centres))

    def _listed(self) -> Array:
        # So fine that it meets the narrowest cell of a log scale.
        line = np.linspace(0, 1, 32 * self.levels.max())
        values = map(np.unique, self.snapped(np.tile(line[:, None], self.dim)).T)
        return np.stack(np.meshgrid(*values), axis=-1).reshape(-1, self.dim)

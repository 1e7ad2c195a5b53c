"""Children by simulated binary crossover and polynomial mutation (Deb and Agrawal 1995)."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.space import Space

_CROSSOVER, _CROSSOVER_INDEX, _MUTATION_INDEX = 0.9, 15, 20


class Variation:
    """A choice has no order, so it is swapped or drawn anew. An integer that mutates does move."""

    def __init__(self, space: Space, rng: np.random.Generator) -> None:
        self._rng, self._variables = rng, space.variables
        self._low, self._high = space.bounds.T.copy()

    def snapped(self, points: Array) -> Array:
        """Within the box, with equal designs as equal points."""
        points = points.clip(self._low, self._high)
        return self._variables.snap(points) if self._variables else points

    def crossed(self, first: Array, second: Array) -> Array:
        """Two children for each pair. Their spread shrinks near a wall, so that none passes it."""
        rng, shape = self._rng, first.shape
        middle, half = (first + second) / 2, np.abs(first - second) / 2
        crosses = (rng.random(shape) < 0.5) & (rng.random((len(first), 1)) < _CROSSOVER)
        crosses &= half > 1e-14 * (self._high - self._low)
        side, draws = rng.choice([-1.0, 1.0], shape)[crosses], rng.random(shape)[crosses]
        room_below, room_above = (middle - self._low)[crosses], (self._high - middle)[crosses]
        children, power = np.stack([first, second]), _CROSSOVER_INDEX + 1
        for child, sign in zip(children, (side, -side), strict=True):
            room = np.where(sign > 0, room_above, room_below) / half[crosses]
            part = draws * (2 - np.maximum(room, 1) ** -power)
            spread = np.where(part <= 1, part, 1 / (2 - part)) ** (1 / power)
            if self._variables:
                spread[self._variables.is_choice[crosses.nonzero()[1]]] = 1.0
            child[crosses] = middle[crosses] + sign * spread * half[crosses]
        return children.reshape(-1, shape[1])

    def mutated(self, points: Array) -> Array:
        """One coordinate of each, on average."""
        rng, variables, points = self._rng, self._variables, self.snapped(points)
        rows, columns = (rng.random(points.shape) < min(0.5, 1 / points.shape[1])).nonzero()
        x, low, high = points[rows, columns], self._low[columns], self._high[columns]
        sign, draws = rng.choice([-1.0, 1.0], len(x)), rng.random(len(x))
        room, power = np.where(sign > 0, high - x, x - low) / (high - low), _MUTATION_INDEX + 1
        steps = (high - low) * (1 - (draws + (1 - draws) * (1 - room) ** power) ** (1 / power))
        moved = x + sign * steps
        if variables:
            cells = (
                variables.is_discrete[columns] * (high - low) / variables.levels[columns].clip(1)
            )
            moved = x + sign * np.maximum(steps, cells)
            moved = np.where(variables.is_choice[columns], rng.uniform(low, high), moved)
        points[rows, columns] = moved
        return self.snapped(points)

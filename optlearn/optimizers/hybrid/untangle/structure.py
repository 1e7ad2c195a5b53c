"""How a function separates: along axes (see `hybrid.axes`), and into groups of variables.

The effects of groups add up: f(x) = f_1(x_1) + f_2(x_2) + ... Two sets interact if moving one
changes what moving the other does. Sets are halved until single variables are left, as in recursive
differential grouping (Sun, Kirley and Halgamuge 2018). The moves are long, so ripples and kinks do
no harm.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.differences import rounding_of
from optlearn.core.objective import Objective
from optlearn.optimizers.hybrid import axes

_SPLITS = 5
_TEST_STEP = 0.03  # of the box

_ROUNDING_ERRORS = 8  # times the root of D: what four sums of D terms may be off by
_CHECKS = 3  # fresh pairs of points on which a group must separate again


class Tools(NamedTuple):
    """What the searches of one run share."""

    rng: np.random.Generator
    notes: dict[str, float | str]
    axes: bool
    evolution: bool
    cmaes: bool


@contextmanager
def charged_to_structure(objective: Objective, tools: Tools) -> Iterator[None]:
    """Adds the block's cost to the run's column `structure_cost`."""
    before = objective.cost
    try:
        yield
    finally:
        spent = objective.cost - before
        tools.notes["structure_cost"] = float(tools.notes.get("structure_cost", 0)) + spent


def cost_of_axes(objective: Objective) -> float:
    dim = objective.dim
    return 4 * dim * objective.account.row_cost if objective.has_gradient else (dim + 1) * (dim + 2)


def measure_axes(objective: Objective, first: Array, second: Array) -> Array:
    if objective.has_gradient:
        return axes.separating_axes(objective, first, second)
    hessians = [hessian_from_values(objective, point) for point in (first, second)]
    return axes.common_axes(hessians, np.ptp(objective.bounds, axis=1))


def hessian_from_values(objective: Objective, point: Array) -> Array:
    """In widths of the box, from (D + 1)(D + 2) / 2 values: the fewest that fix a quadratic."""
    dim, width = objective.dim, np.ptp(objective.bounds, axis=1)
    step = objective.differences.steps_at(point)
    point = point.clip(objective.space.walls[0], objective.space.walls[1] - 2 * step)
    moves = np.vstack([np.zeros(dim), np.diag(step)])
    values = np.empty((dim + 1, dim + 1))
    for row in range(dim + 1):
        values[row, row:] = values[row:, row] = objective.value(point + moves[row] + moves[row:])
    bends = values[1:, 1:] - values[1:, :1] - values[:1, 1:] + values[0, 0]
    return np.nan_to_num(bends * np.outer(width / step, width / step), posinf=0.0, neginf=0.0)


def entanglement(
    objective: Objective, rng: np.random.Generator, point: Array, lines: Array
) -> float:
    """How far long moves along two halves of the lines fail to add up, as a part of their effects.

    It is 0 for lines that separate, and about 0.1 or more for arbitrary ones.
    """
    low, high = objective.space.walls
    lengths = _TEST_STEP * rng.standard_normal((_SPLITS, len(lines)))
    in_first = rng.permuted(np.tile(np.arange(len(lines)) % 2, (_SPLITS, 1)), axis=1)
    one, other = (lengths * in_first) @ lines, (lengths * (1 - in_first)) @ lines
    room = np.abs(one) + np.abs(other)
    origins = point.clip(low + room, high - room)  # a wall would tie the lines together
    corners = np.concatenate([origins, origins + one, origins + other, origins + one + other])
    values = objective.value(corners.clip(low, high)).reshape(4, _SPLITS)
    misfits = np.abs([1, -1, -1, 1] @ values) / np.ptp(values, axis=0)
    return float(np.median(np.nan_to_num(misfits, nan=1.0)))


def separate(objective: Objective, rng: np.random.Generator) -> list[IntArray]:
    """The groups. Variables that interact with no other come as one group, which is the last."""
    groups = _Probe(objective, rng).groups()
    for _ in range(_CHECKS):
        if len(groups) > 1:
            groups = _Probe(objective, rng).regroup(groups)
    alone = [group for group in groups if len(group) == 1]
    joined = [np.sort(group) for group in groups if len(group) > 1]
    return joined + ([np.concatenate(alone)] if alone else [])


def cost_of_separating(dim: int) -> float:
    """About the most that `separate` takes."""
    return 6 * dim * (np.log2(dim) + _CHECKS)


class _Probe:
    """The corners of the box that two random points span."""

    def __init__(self, objective: Objective, rng: np.random.Generator) -> None:
        self._objective = objective
        self._here, self._there = (objective.space.draw_start(rng) for _ in range(2))
        self._value = objective.value(self._here)[0]

    def groups(self) -> list[IntArray]:
        return self.regroup(list(np.arange(self._objective.dim)[:, None]))

    def regroup(self, units: list[IntArray]) -> list[IntArray]:
        """Join those of the units that interact."""
        groups = []
        while units:
            group, units = units[0], units[1:]
            while units and (found := self._partners(group, self._at(group), units)):
                group = np.concatenate([group, *(units[at] for at in found)])
                units = [unit for at, unit in enumerate(units) if at not in found]
            groups.append(group)
        return groups

    def _partners(self, group: IntArray, moved: float, units: list[IntArray]) -> list[int]:
        """The places of the units that interact with a group, at which the value is `moved`."""
        others = np.concatenate(units)
        corners = [self._corner(others), self._corner(np.append(others, group))]
        values = np.append([self._value, moved], self._objective.value(corners))
        if self._add_up(values):
            return []
        if len(units) == 1:
            return [0]
        half = len(units) // 2
        first, second = (
            self._partners(group, moved, each) for each in (units[:half], units[half:])
        )
        # If only both halves together show it, all of them count.
        return first + [half + at for at in second] or list(range(len(units)))

    def _add_up(self, values: Array) -> bool:
        """Of neither, one, the other and both moved. Where a value is invalid, the answer is no."""
        noise = rounding_of(values) * np.abs(values).max() * np.sqrt(self._objective.dim)
        return bool(abs(values @ [1, -1, -1, 1]) <= _ROUNDING_ERRORS * noise < np.inf)

    def _at(self, moved: IntArray) -> float:
        return self._objective.value(self._corner(moved))[0]

    def _corner(self, moved: IntArray) -> Array:
        corner = self._here.copy()
        corner[moved] = self._there[moved]
        return corner

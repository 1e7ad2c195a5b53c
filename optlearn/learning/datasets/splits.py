"""Which rows train and which test. `groups` holds each row's class, or 0 for regression."""

from dataclasses import dataclass

import numpy as np

from optlearn.base.arrays import IntArray

Partition = tuple[IntArray, IntArray]


@dataclass(frozen=True)
class Whole:
    """Every row trains and every row tests, as in a truth table."""

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        return np.arange(len(groups)), np.arange(len(groups))


@dataclass(frozen=True)
class Listed:
    training: tuple[int, ...]

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        return _partition(np.array(self.training), len(groups))


@dataclass(frozen=True)
class Leading:
    """The first rows train. The rest came from a test file."""

    training: int

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        return _partition(np.arange(self.training), len(groups))


@dataclass(frozen=True)
class Balanced:
    """The same number of training rows from every class (thesis section 5.1)."""

    each: int

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        chosen = [rows[: self.each] for rows in _shuffled_groups(groups, rng)]
        return _partition(np.concatenate(chosen), len(groups))


@dataclass(frozen=True)
class Fraction:
    """A share of every class. A class of two or more rows is on both sides."""

    training: float

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        chosen, seen, taken = [], 0, 0
        for rows in _shuffled_groups(groups, rng):
            seen += len(rows)
            # Rounding the running total keeps small classes from all rounding the same way.
            count = max(1, min(round(self.training * seen) - taken, len(rows) - 1))
            chosen.append(rows[:count])
            taken += count
        return _partition(np.concatenate(chosen), len(groups))


@dataclass(frozen=True)
class Folds:
    """Stratified k folds: each row tests in exactly one."""

    count: int

    def draw(self, groups: IntArray, fold: int, rng: np.random.Generator) -> Partition:
        dealt = np.concatenate(_shuffled_groups(groups, rng))
        test, training = _partition(dealt[fold :: self.count], len(groups))
        return training, test


Split = Whole | Listed | Leading | Balanced | Fraction | Folds


def _shuffled_groups(groups: IntArray, rng: np.random.Generator) -> list[IntArray]:
    """Groups come in the order of their first rows, so that renaming a class changes nothing."""
    order = rng.permutation(len(groups))
    order = order[groups[order].argsort(kind="stable")]
    return sorted(np.split(order, np.flatnonzero(np.diff(groups[order])) + 1), key=np.min)


def _partition(chosen: IntArray, rows: int) -> Partition:
    is_chosen = np.zeros(rows, dtype=bool)
    is_chosen[chosen] = True
    return np.flatnonzero(is_chosen), np.flatnonzero(~is_chosen)

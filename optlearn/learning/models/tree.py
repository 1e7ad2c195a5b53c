"""Decision trees (thesis section 4.6): ID3 with numeric thresholds, and regression trees."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.base.settings import Count
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.kinds import FEWEST_ROWS_IN_A_MEAN, Prediction, SelfFitting

_LEAF = -1
_CELLS_AT_ONCE = 2**18


@dataclass(frozen=True)
class DecisionTree(SelfFitting):
    """A decision tree that splits by information gain, or by squared error for regression.

    It fits itself, so it runs once whatever the optimizers and errors are. A leaf has
    `min_leaf` rows or more: by default 1 for classes, and 3 for a regression, whose leaves would
    otherwise be the training rows' own values.
    """

    depth: Count | None = None
    min_leaf: Count | None = None

    revision: ClassVar = 2
    label: ClassVar = "Tree"
    labelled: ClassVar = ()

    def fit_to(self, rows: Rows, seed: int) -> Prediction:
        tree = self.fit(rows.inputs, rows.targets)
        return Prediction(tree, tree.dim)

    def fit(self, inputs: Array, targets: Array) -> "Tree":
        is_one_hot = np.isin(targets, (0, 1)).all() and (targets.sum(axis=1) == 1).all()
        classes = targets.argmax(axis=1) if is_one_hot else None
        min_leaf = self.min_leaf or (1 if is_one_hot else FEWEST_ROWS_IN_A_MEAN)
        holds_rows = False
        nodes: list[tuple[int, float, int]] = []
        means = []
        # Breadth first: a node's place in this list is its number, and siblings are neighbours.
        waiting = [(np.arange(len(inputs)), 0)]
        for number, (rows, level) in enumerate(waiting):
            waiting[number] = (rows[:0].copy(), level)
            holds_rows |= not is_one_hot and len(rows) < FEWEST_ROWS_IN_A_MEAN
            means.append(targets[rows].mean(axis=0))
            split = None
            if level < (self.depth or math.inf) and np.ptp(targets[rows], axis=0).any():
                goal = targets[rows] - means[-1] if classes is None else classes[rows]
                split = _best_split(inputs[rows], goal, min_leaf)
            nodes.append((*split, len(waiting)) if split else (_LEAF, math.nan, _LEAF))
            if split:
                is_right = inputs[rows, split[0]] > split[1]
                waiting += [(rows[~is_right], level + 1), (rows[is_right], level + 1)]
        attribute, threshold, left = map(np.array, zip(*nodes, strict=True))
        return Tree(attribute, threshold, left, np.array(means), holds_rows)


@dataclass(frozen=True)
class Tree:
    """One entry for each node. A row above the threshold goes to the node after `left`."""

    attribute: IntArray
    threshold: Array
    left: IntArray
    mean: Array
    holds_rows: bool = False

    def __post_init__(self) -> None:
        if ((self.left != _LEAF) & (self.left <= np.arange(self.dim))).any():
            raise ValueError("a node leads back to an earlier one")  # as in a damaged file

    @property
    def dim(self) -> int:
        return len(self.left)

    def __call__(self, inputs: Array) -> Array:
        reached = np.zeros(len(inputs), dtype=int)
        rows = np.arange(len(inputs))
        while len(rows := rows[self.left[reached[rows]] != _LEAF]):
            nodes = reached[rows]
            is_right = inputs[rows, self.attribute[nodes]] > self.threshold[nodes]
            reached[rows] = self.left[nodes] + is_right
        return self.mean[reached]


def _best_split(inputs: Array, goal: Array | IntArray, min_leaf: int) -> tuple[int, float] | None:
    """The attribute and threshold that leave the least impurity. A split that gains nothing
    still counts, as the first one on XOR does."""
    rows, attributes = inputs.shape
    if rows < 2 * min_leaf:
        return None
    impurity = _entropy if goal.ndim == 1 else _squared_error
    least, best = math.inf, None
    step = max(1, _CELLS_AT_ONCE // goal.size)
    for first in range(0, attributes, step):
        columns = np.ascontiguousarray(inputs[:, first : first + step].T)
        order = columns.argsort(axis=1)
        values = np.take_along_axis(columns, order, axis=1)
        # Entry (a, i) is for a cut after the i + 1 lowest rows by attribute a.
        costs = impurity(goal[order])
        costs[values[:, 1:] == values[:, :-1]] = math.inf
        costs[:, : min_leaf - 1] = costs[:, rows - min_leaf :] = math.inf
        column, cut = divmod(int(costs.argmin()), rows - 1)
        if costs[column, cut] < least:
            below, above = values[column, cut : cut + 2]
            # The middle of two neighbouring floats may round to the upper one.
            threshold = min(below / 2 + above / 2, math.nextafter(above, below))
            least, best = costs[column, cut], (first + column, threshold)
    return best


def _entropy(classes: np.ndarray) -> Array:
    """Rows times entropy, summed over both sides of each cut: f(n) - sum f(n_c), f = n log n.

    A row that crosses the cut changes only its own class's term, by an amount that depends on
    its rank in that class. So the cost does not grow with the number of classes.
    """
    sizes = np.arange(classes.shape[1] + 1)
    f = sizes * np.log(np.maximum(sizes, 1))
    counts = np.bincount(classes[0])
    ranks = sizes[:-1] - np.repeat(counts.cumsum() - counts, counts)
    growth = np.diff(f)
    changes = np.empty(classes.shape)
    by_class = classes.astype(np.min_scalar_type(len(counts))).argsort(axis=1, kind="stable")
    change = growth[ranks] - growth[np.repeat(counts, counts) - 1 - ranks]
    np.put_along_axis(changes, by_class, change[None], axis=1)
    return (f + f[::-1])[1:-1] - f[counts].sum() - changes.cumsum(axis=1)[:, :-1]


def _squared_error(centred: np.ndarray) -> Array:
    """The squared error that each cut leaves, less that of no cut."""
    rows = centred.shape[1]
    left = np.arange(1, rows)
    return -np.square(centred.cumsum(axis=1)[:, :-1]).sum(axis=2) * (rows / (left * (rows - left)))

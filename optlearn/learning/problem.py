"""The training problem (thesis eq. 4.2): a model's error on some rows, by its weights."""

from collections.abc import Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.evaluations import Evaluations
from optlearn.core.problem import Problem
from optlearn.core.shortcuts import MiniBatch
from optlearn.core.space import Space
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import CrossEntropy, fuse
from optlearn.learning.models.kinds import Weighted
from optlearn.learning.models.network import SizedModel, blocks
from optlearn.learning.models.plugin import check_error
from optlearn.learning.transfers import TRANSFERS

_SAMPLING_BOUND = 50.0
_START_BOUND = 0.25
# Work goes in tiles of rows by points whose layers stay in the processor's cache, so memory
# does not grow with the size of a population times that of the data.
_NUMBERS_PER_LAYER = 65_536


# Of `l2: auto`. experiments/study_recipe.py compares them with others.
_FOR_CROSS_ENTROPY = 0.5
_PER_UNEXPLAINED_VARIANCE = 16.0


class _Block(NamedTuple):
    """Some rows, which run along the last axis."""

    features: Array
    targets: Array
    row_weights: Array | None


class _Weights(Space):
    def __init__(self, count: int) -> None:
        box = np.tile([-_SAMPLING_BOUND, _SAMPLING_BOUND], (count, 1))
        super().__init__(box, bounded=False, natural_units=True)

    def draw_start(self, rng: np.random.Generator) -> Array:
        return rng.uniform(-_START_BOUND, _START_BOUND, self.dim)


class TrainingProblem(Problem):
    is_pure = True

    def __init__(
        self,
        rows: Rows,
        model: Weighted,
        sized: SizedModel,
        error: Any,
        batch_order: np.random.Generator | None = None,
    ) -> None:
        super().__init__(_Weights(sized.dim))
        self.sized, self._batch_order = sized, batch_order
        self._l1, self._l2 = model.l1, usual_l2(rows, error) if model.l2 == "auto" else model.l2
        output, self._error = fuse(sized.output, error)
        self._output = TRANSFERS[output]
        is_weighted = rows.is_classification and model.class_weights == "balanced"
        row_weights = blocks(rows.class_weights) if is_weighted else None
        self._blocks = [
            _Block(
                _frozen(sized.features(inputs)),
                _frozen(targets.T.copy()),
                next(row_weights) if row_weights else None,
            )
            for inputs, targets in zip(blocks(rows.inputs), blocks(rows.targets), strict=True)
        ]
        first = self._blocks[0].targets
        self._at_once = max(1, _NUMBERS_PER_LAYER // (sized.width * first.shape[1]))
        self.rows_at_once = self._at_once
        self._count = rows.targets.size
        self.has_gradient = sized.has_gradient and hasattr(error, "slope")
        check_error(error, first)
        _keep_freed_memory()

    def mini_batches(self, size: int) -> list[MiniBatch]:
        """The order is the run's, so every optimizer meets the same batches."""
        rows = self._count // len(self._blocks[0].targets)
        if not self.has_gradient or self._batch_order is None or size >= rows:
            return []
        order = self._batch_order.permutation(rows)
        # Of nearly equal sizes, as a last batch of a row or two would give a wild step.
        parts = np.array_split(order, -(-rows // size))
        return [MiniBatch(len(part) / rows, partial(self._gradient_on, part)) for part in parts]

    @cached_property
    def _by_row(self) -> list[Array | None]:
        """The parts of all the blocks, with rows along the first axis to be quick to pick."""
        parts = zip(*self._blocks, strict=True)
        return [None if each[0] is None else np.concatenate([a.T for a in each]) for each in parts]

    def _gradient_on(self, rows: IntArray, point: Array) -> Array:
        features, targets, weights = (None if a is None else a[rows].T for a in self._by_row)
        assert features is not None
        assert targets is not None
        block = _Block(features, targets, weights)
        return self._on([block], point[None], targets.size, with_value=False)[1][0]

    def evaluate(self, points: Array, gradient: bool = False) -> Evaluations:
        if gradient:
            values, gradients = self._on(self._blocks, points, self._count)
            return Evaluations(points, values, gradients=gradients)
        values = np.zeros(len(points))
        for block in self._blocks:
            for first in range(0, len(points), self._at_once):
                some = slice(first, first + self._at_once)
                outputs = self._output.apply(self.sized.forward(points[some], block.features)[-1])
                values[some] += self._loss(outputs, block)
        values /= self._count
        return Evaluations(
            points, values + self._penalty(points)[0] if self._l1 or self._l2 else values
        )

    def _on(
        self, parts: Sequence[_Block], points: Array, count: int, with_value: bool = True
    ) -> tuple[Array, Array]:
        """Values and gradients on blocks that hold `count` targets."""
        values, gradients = np.zeros(len(points)), np.zeros(points.shape)
        for block in parts:
            for first in range(0, len(points), self._at_once):
                some = slice(first, first + self._at_once)
                layers = self.sized.forward(points[some], block.features)
                outputs = self._output.apply(layers[-1])
                slope = self._output.pull_back(outputs, self._error.slope(outputs, block.targets))
                if block.row_weights is not None:
                    slope = slope * block.row_weights
                gradients[some] += self.sized.backward(points[some], block.features, layers, slope)
                if with_value:
                    values[some] += self._loss(outputs, block)
        values /= count
        gradients /= count
        if self._l1 or self._l2:
            penalties, slopes = self._penalty(points)
            return values + penalties, gradients + slopes
        return values, gradients

    def _loss(self, outputs: Array, block: _Block) -> Array:
        losses = self._error.loss(outputs, block.targets)
        if block.row_weights is not None:
            losses = losses * block.row_weights
        return np.add.reduce(losses, axis=(1, 2))

    def _penalty(self, points: Array) -> tuple[Array, Array]:
        weights = points.copy()
        weights[:, self.sized.biases] = 0.0
        penalties = self._l1 * np.abs(weights).sum(axis=1) + self._l2 * np.vecdot(weights, weights)
        return penalties, self._l1 * np.sign(weights) + 2 * self._l2 * weights


def _keep_freed_memory() -> None:
    """glibc hands a tile's memory back after each call and faults it in again, which doubles a
    population's time, until a larger block has been freed (mallopt(3), M_MMAP_THRESHOLD)."""
    np.empty(16 * _NUMBERS_PER_LAYER)


def _frozen(array: Array) -> Array:
    """So that a plug-in cannot change the data under later evaluations."""
    array.flags.writeable = False
    return array


def usual_l2(rows: Rows, error: Any) -> float:
    """`l2: auto` shrinks with more rows, and grows with the noise in the target. Both forms are
    those of a normal prior on the weights, for standardised rows."""
    if isinstance(error, CrossEntropy):
        return _FOR_CROSS_ENTROPY / len(rows)
    return _PER_UNEXPLAINED_VARIANCE * _unexplained_variance(rows) / rows.targets.size


def _unexplained_variance(rows: Rows) -> float:
    """What a least-squares line leaves. If it could fit any targets, all of their variance."""
    design = np.column_stack([rows.inputs, np.ones(len(rows))])
    weights, _, rank, _ = np.linalg.lstsq(design, rows.targets)
    if rank >= len(rows):
        return float(rows.targets.var(axis=0).mean())
    residuals = design @ weights - rows.targets
    return float(np.square(residuals).mean() * len(rows) / (len(rows) - rank))

"""The training problem (thesis eq. 4.2): a model's error on some rows, by its weights."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.problem import Problem
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import fuse
from optlearn.learning.models.layered import Layered
from optlearn.learning.models.network import Network
from optlearn.learning.models.plugin import PluginNetwork, check_error
from optlearn.learning.transfers import TRANSFERS

_SAMPLING_BOUND = 50.0
_START_BOUND = 0.25
# Work goes in tiles of rows by points whose layers stay in the processor's cache, so memory
# does not grow with the size of a population times that of the data.
_ROWS_AT_ONCE = 1024
_NUMBERS_PER_LAYER = 65_536


class TrainingProblem(Problem):
    bounded = False
    natural_units = True
    is_pure = True

    def __init__(self, rows: Rows, model: Any, error: Any, rng: np.random.Generator) -> None:
        is_built_in = isinstance(model, Layered)
        network: Network = model.network(rows, rng) if is_built_in else PluginNetwork(model, rows)
        super().__init__(np.tile([-_SAMPLING_BOUND, _SAMPLING_BOUND], (network.dim, 1)))
        self._network = network
        self._l1: float = model.l1 if is_built_in else 0.0
        self._l2: float = model.l2 if is_built_in else 0.0
        output, self._error = fuse(network.output, error)
        self._output = TRANSFERS[output]
        self._blocks = [
            (_frozen(network.features(inputs)), _frozen(targets.T.copy()))
            for inputs, targets in zip(_blocks(rows.inputs), _blocks(rows.targets), strict=True)
        ]
        self._count = rows.targets.size
        self._at_once = max(1, _NUMBERS_PER_LAYER // (network.width * self._blocks[0][1].shape[1]))
        self.rows_at_once = self._at_once
        self.has_gradient = network.has_gradient and hasattr(error, "slope")
        check_error(error, self._blocks[0][1])
        _keep_freed_memory()

    def draw_start(self, rng: np.random.Generator) -> Array:
        return rng.uniform(-_START_BOUND, _START_BOUND, self.dim)

    def predict(self, point: Array, inputs: Array) -> Array:
        """(rows, attributes) -> (rows, outputs), with these weights."""
        network, output = self._network, TRANSFERS[self._network.output]
        sums = (network.forward(point[None], network.features(x))[-1] for x in _blocks(inputs))
        return np.concatenate([output.apply(block)[0].T for block in sums])

    def _value(self, points: Array) -> Array:
        values = np.zeros(len(points))
        for features, targets in self._blocks:
            for first in range(0, len(points), self._at_once):
                some = slice(first, first + self._at_once)
                outputs = self._output.apply(self._network.forward(points[some], features)[-1])
                values[some] += np.add.reduce(self._error.loss(outputs, targets), axis=(1, 2))
        values /= self._count
        return values + self._penalty(points)[0] if self._l1 or self._l2 else values

    def _value_and_gradient(self, points: Array) -> tuple[Array, Array]:
        if not self.has_gradient:
            return super()._value_and_gradient(points)
        values, gradients = np.zeros(len(points)), np.zeros(points.shape)
        for features, targets in self._blocks:
            for first in range(0, len(points), self._at_once):
                some = slice(first, first + self._at_once)
                layers = self._network.forward(points[some], features)
                outputs = self._output.apply(layers[-1])
                slope = self._output.pull_back(outputs, self._error.slope(outputs, targets))
                gradients[some] += self._network.backward(points[some], features, layers, slope)
                values[some] += np.add.reduce(self._error.loss(outputs, targets), axis=(1, 2))
        values /= self._count
        gradients /= self._count
        if self._l1 or self._l2:
            penalties, slopes = self._penalty(points)
            return values + penalties, gradients + slopes
        return values, gradients

    def _penalty(self, points: Array) -> tuple[Array, Array]:
        weights = points.copy()
        weights[:, self._network.biases] = 0.0
        penalties = self._l1 * np.abs(weights).sum(axis=1) + self._l2 * np.vecdot(weights, weights)
        return penalties, self._l1 * np.sign(weights) + 2 * self._l2 * weights


def _keep_freed_memory() -> None:
    """glibc hands a tile's memory back after each call and faults it in again, which doubles a
    population's time, until a larger block has been freed (mallopt(3), M_MMAP_THRESHOLD)."""
    np.empty(16 * _NUMBERS_PER_LAYER)


def _blocks(table: Array) -> Iterator[Array]:
    return (table[first : first + _ROWS_AT_ONCE] for first in range(0, len(table), _ROWS_AT_ONCE))


def _frozen(array: Array) -> Array:
    """So that a plug-in cannot change the data under later evaluations."""
    array.flags.writeable = False
    return array

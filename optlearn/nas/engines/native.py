"""The native engine: numba kernels, compiled once, that interpret any plan on the processor."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.compiled import Ledger, evaluate, lend, rows_left
from optlearn.core.jit import REORDER, jit
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import Network
from optlearn.nas.engines.planes import LANES, drain
from optlearn.nas.engines.program import Program, aligned, backward, forward, lower
from optlearn.nas.training import BETA_1, BETA_2, EPSILON, GRADIENT_LIMIT, Box

_ROWS_AT_ONCE = 64
# Added to every gradient, so that Adam's moments never decay into denormal numbers, which some
# processors take a hundred times longer over.
_FLOOR = 1e-17


class _Batch(NamedTuple):
    features: Array
    feature_slopes: Array
    outputs: Array  # and then their slopes
    point: Array
    point_gradient: Array
    gradient: Array  # at the weights


class NativeNetwork(Network):
    engine = "native"
    _workspace: tuple[Program, _Batch] | None = None

    def features(self, inputs: Array) -> Array:
        inputs = np.ascontiguousarray(inputs, self.dtype)
        program = lower(self.plan, _ROWS_AT_ONCE, self.dtype)
        features = np.empty((len(inputs), self.plan.features), self.dtype)
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            _forward(program, self.weights, inputs, first, features[first : first + _ROWS_AT_ONCE])
        return features

    def train(self, objective: Objective, rows: int, batch_size: int, rate: float) -> Array:
        program, batch = self._workspace_for(batch_size)
        box = Box.of(objective.problem)
        state = self.weights, self.moments, self.steps
        with lend(objective, rows) as ledger:
            self.steps, used = _train(
                ledger, box, program, batch, self.inputs, self.rows, *state, rate
            )
            self.rows += used
        return ledger.values[:used]

    def _workspace_for(self, rows: int) -> tuple[Program, _Batch]:
        if not self._workspace or len(self._workspace[1].outputs) != rows:
            plan, dtype = self.plan, self.dtype
            batch = _Batch(
                aligned(rows * plan.features, dtype).reshape(rows, -1),
                aligned(rows * plan.features, dtype).reshape(rows, -1),
                np.empty((rows, plan.dim), dtype),
                np.empty(plan.dim),
                np.empty(plan.dim),
                np.empty(plan.size, dtype),
            )
            self._workspace = lower(plan, rows, dtype), batch
        return self._workspace


@jit
def _forward(program: Program, weights: Array, inputs: Array, first: int, features: Array) -> None:
    forward(program, weights, inputs, first, features)


@jit(fastmath=REORDER)
def _train(
    ledger: Ledger,
    box: Box,
    program: Program,
    batch: _Batch,
    inputs: Array,
    first_input: int,
    weights: Array,
    moments: Array,
    steps: int,
    rate: float,
) -> tuple[int, int]:
    """Spend the ledger. Returns Adam's count of steps, and the rows evaluated."""
    width, dim = batch.features.shape[1], len(batch.point)
    body, first_bias = len(program.sums) // LANES, len(weights) - dim
    gradient, sums = batch.gradient, program.sums
    matrix = weights[body:first_bias].reshape(width, dim)
    matrix_gradient = gradient[body:first_bias].reshape(width, dim)
    biases, bias_gradient = weights[first_bias:], gradient[first_bias:]
    done = 0
    while rows_left(ledger):
        rows = min(rows_left(ledger), len(batch.outputs))
        features, outputs = batch.features[:rows], batch.outputs[:rows]
        feature_slopes = batch.feature_slopes[:rows]
        forward(program, weights, inputs, first_input + done, features)
        np.dot(features, matrix, outputs)
        _evaluate_rows(ledger, box, batch, outputs, biases, bias_gradient)
        np.dot(features.T, outputs, matrix_gradient)
        np.dot(outputs, matrix.T, feature_slopes)
        backward(program, weights, feature_slopes)
        _collect(sums, gradient)
        steps, done = steps + 1, done + rows
        size = rate * math.sqrt(1 - BETA_2 ** float(steps)) / (1 - BETA_1 ** float(steps))
        _adam(weights, gradient, moments[0], moments[1], size)
    return steps, ledger.rows[0]


@jit(fastmath=REORDER, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _evaluate_rows(
    ledger: Ledger, box: Box, batch: _Batch, outputs: Array, biases: Array, bias_gradient: Array
) -> None:
    """Replace the outputs by the mean value's gradient: `Box.points`, then `Box.pull_back`."""
    point, gradient = batch.point, batch.point_gradient
    centre, scale, low, high = box
    rows, dim = outputs.shape
    for i in range(dim):
        bias_gradient[i] = 0.0
    for row in range(rows):
        for i in range(dim):
            output = outputs[row, i] + biases[i]
            output = output if abs(output) < np.inf else 0.0
            point[i] = min(max(centre[i] + scale[i] * output, low[i]), high[i])
        evaluate(ledger, point, gradient)
        squares = 0.0
        for i in range(dim):
            slope = gradient[i]
            blocked = (point[i] <= low[i]) & (slope > 0) | (point[i] >= high[i]) & (slope < 0)
            gradient[i] = 0.0 if blocked else slope * scale[i]
            squares += gradient[i] * gradient[i]
        shrink = GRADIENT_LIMIT / max(math.sqrt(squares), GRADIENT_LIMIT) / rows
        for i in range(dim):
            outputs[row, i] = gradient[i] * shrink if squares < np.inf else 0.0
            bias_gradient[i] += outputs[row, i]


@jit(fastmath=REORDER, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _collect(sums: Array, gradient: Array) -> None:
    for i in range(len(sums) // LANES):
        gradient[i] = drain(sums, i * LANES)


@jit(fastmath={"contract"}, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _adam(weights: Array, gradient: Array, mean: Array, square: Array, size: float) -> None:
    real = weights.dtype.type
    for i in range(len(weights)):
        slope = gradient[i] + real(_FLOOR)
        mean[i] += real(1 - BETA_1) * (slope - mean[i])
        square[i] += real(1 - BETA_2) * (slope * slope - square[i])
        weights[i] -= real(size) * mean[i] / (np.sqrt(square[i]) + real(EPSILON))

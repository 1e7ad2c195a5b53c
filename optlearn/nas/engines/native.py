"""The native engine: numba kernels, compiled once, that interpret any plan on the processor."""

import math
from typing import Any, NamedTuple

import numpy as np

from optlearn.core.arrays import Array, Index
from optlearn.core.ledger import Ledger, evaluate, open_ledger, rows_left
from optlearn.core.machine.jit import REORDER, jit
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import Network
from optlearn.nas.engines.planes import LANES, drain
from optlearn.nas.engines.program import Program, aligned, backward, forward, lower
from optlearn.nas.training import BETA_1, BETA_2, EPSILON, GRADIENT_LIMIT, Box, rate_factors

_ROWS_AT_ONCE = 64
# Added to every gradient, so that Adam's moments never decay into denormal numbers, which some
# processors take a hundred times longer over.
_FLOOR = 1e-17

_fused = jit(fastmath={"contract"}, _nrt=False, no_cpython_wrapper=True, no_cfunc_wrapper=True)


class _Adam(NamedTuple):
    weights: Array
    mean: Array
    square: Array
    rate_factors: Array


class _Scratch(NamedTuple):
    features: Array
    feature_slopes: Array
    outputs: Array  # and then their slopes
    point: Array
    point_gradient: Array
    gradient: Array  # at the weights
    rate_factors: Array


class NativeNetwork(Network):
    engine = "native"
    _workspace: tuple[Program, _Scratch] | None = None

    def features(self, inputs: Array) -> Array:
        inputs = np.ascontiguousarray(inputs, self.dtype)
        program = lower(self.plan, _ROWS_AT_ONCE, self.dtype)
        features = np.empty((len(inputs), self.plan.features), self.dtype)
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            _forward(program, self.weights, inputs, first, features[first : first + _ROWS_AT_ONCE])
        return features

    def train(self, objective: Objective, rows: int, batch_size: int, rate: float) -> Array:
        program, scratch = self._workspace_for(batch_size)
        box = Box.of(objective.problem)
        state = self.weights, self.moments, self.steps
        with open_ledger(objective, rows) as ledger:
            self.steps, used = _train(
                ledger, box, program, scratch, self.inputs, self.rows, *state, rate
            )
            self.rows += used
        return ledger.values[:used]

    def _workspace_for(self, rows: int) -> tuple[Program, _Scratch]:
        if not self._workspace or len(self._workspace[1].outputs) != rows:
            plan, dtype = self.plan, self.dtype
            scratch = _Scratch(
                aligned(rows * plan.features, dtype).reshape(rows, -1),
                aligned(rows * plan.features, dtype).reshape(rows, -1),
                np.empty((rows, plan.dim), dtype),
                np.empty(plan.dim),
                np.empty(plan.dim),
                np.empty(plan.size, dtype),
                rate_factors(plan).astype(dtype),
            )
            self._workspace = lower(plan, rows, dtype), scratch
        return self._workspace


@jit
def _forward(program: Program, weights: Array, inputs: Array, first: int, features: Array) -> None:
    forward(program, weights, inputs, first, features)


@jit(fastmath=REORDER)
def _train(
    ledger: Ledger,
    box: Box,
    program: Program,
    scratch: _Scratch,
    inputs: Array,
    first_input: int,
    weights: Array,
    moments: Array,
    steps: int,
    rate: float,
) -> tuple[int, int]:
    """Spend the ledger. Returns Adam's count of steps, and the rows evaluated."""
    width, dim = scratch.features.shape[1], len(scratch.point)
    body, first_bias = len(program.sums) // LANES, len(weights) - dim
    adam = _Adam(weights, moments[0], moments[1], scratch.rate_factors)
    gradient = scratch.gradient
    matrix = weights[body:first_bias].reshape(dim, width)
    matrix_gradient = gradient[body:first_bias].reshape(dim, width)
    biases, bias_gradient = weights[first_bias:], gradient[first_bias:]
    while rows_left(ledger):
        rows, steps = min(rows_left(ledger), len(scratch.outputs)), steps + 1
        size = rate * math.sqrt(1 - BETA_2 ** float(steps)) / (1 - BETA_1 ** float(steps))
        features, outputs = scratch.features[:rows], scratch.outputs[:rows]
        feature_slopes = scratch.feature_slopes[:rows]
        forward(program, weights, inputs, first_input, features)
        np.dot(features, matrix.T, outputs)
        _evaluate_rows(ledger, box, scratch, outputs, biases, bias_gradient)
        if rows == 1:
            _step_matrix(adam, body, features[0], outputs[0], feature_slopes[0], size)
        else:
            np.dot(outputs, matrix, feature_slopes)
            np.dot(outputs.T, features, matrix_gradient)
            _step(adam, body, first_bias, gradient, size)
        backward(program, weights, feature_slopes)
        for i in range(body):
            gradient[i] = drain(program.sums, i * LANES)
        _step(adam, np.int64(0), body, gradient, size)
        _step(adam, first_bias, len(weights), gradient, size)
        first_input += rows
    return steps, ledger.rows[0]


@jit(fastmath=REORDER, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _evaluate_rows(
    ledger: Ledger, box: Box, scratch: _Scratch, outputs: Array, biases: Array, bias_gradient: Array
) -> None:
    """Replace the outputs by the mean value's gradient: `Box`'s three methods in turn."""
    point, gradient = scratch.point, scratch.point_gradient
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


@_fused
def _step(adam: _Adam, first: Index, last: int, gradient: Array, size: float) -> None:
    weights, mean, square, factors = adam
    step = weights.dtype.type(size)
    for i in range(np.uint64(first), np.uint64(last)):
        mean[i], square[i], direction = _moved(mean[i], square[i], gradient[i], weights.dtype.type)
        weights[i] -= step * factors[i] * direction


@_fused
def _step_matrix(
    adam: _Adam, first: int, features: Array, slopes: Array, feature_slopes: Array, size: float
) -> None:
    """The head's backward pass and its step for a lone row, in one sweep over the matrix."""
    real, width = features.dtype.type, len(features)
    for i in range(width):
        feature_slopes[i] = 0.0
    for output in range(len(slopes)):
        at, slope = first + output * width, slopes[output]
        weights, mean, square = adam.weights[at:], adam.mean[at:], adam.square[at:]
        for i in range(width):
            feature_slopes[i] += slope * weights[i]
            mean[i], square[i], direction = _moved(mean[i], square[i], slope * features[i], real)
            weights[i] -= real(size) * direction


@_fused
def _moved(mean: float, square: float, slope: float, real: Any) -> tuple[float, float, float]:
    """Adam's two moments after a gradient, and the direction that they give."""
    slope += real(_FLOOR)
    mean += real(1 - BETA_1) * (slope - mean)
    square += real(1 - BETA_2) * (slope * slope - square)
    return mean, square, mean / (np.sqrt(square) + real(EPSILON))

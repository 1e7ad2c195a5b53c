"""The native engine: numba kernels, compiled once, that interpret any plan on the processor."""

import math
from typing import NamedTuple

import numpy as np

from optlearn.core.arrays import Array
from optlearn.core.ledger import Ledger, evaluate, open_ledger, rows_left
from optlearn.core.machine.jit import REORDER, jit
from optlearn.core.objective import Objective
from optlearn.nas.engines.native_adam import AdamState, step_head, step_range, step_size
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.engines.planes import LANES, drain
from optlearn.nas.engines.program import Program, aligned, backward, forward, lower
from optlearn.nas.training import GRADIENT_LIMIT, OutputMap, in_box, rate_factors

_ROWS_AT_ONCE = 64


class _Scratch(NamedTuple):
    features: Array
    feature_slopes: Array
    outputs: Array  # and then their slopes
    point: Array
    point_gradient: Array
    gradient: Array  # at the weights
    rate_factors: Array


class NativeNetwork(PointNetwork):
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
        box = OutputMap.of(objective.problem)
        state = self.weights, self.moments, self.steps
        with open_ledger(objective, rows) as ledger:
            self.steps, used = _train(
                ledger, box, program, scratch, self.inputs, self.rows, *state, rate
            )
            self.rows += used
            ledger.best_point[:] = in_box(ledger.best_point, objective.problem)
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
    box: OutputMap,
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
    adam = AdamState(weights, moments[0], moments[1], scratch.rate_factors)
    gradient = scratch.gradient
    matrix = weights[body:first_bias].reshape(dim, width)
    matrix_gradient = gradient[body:first_bias].reshape(dim, width)
    biases, bias_gradient = weights[first_bias:], gradient[first_bias:]
    while rows_left(ledger):
        rows, steps = min(rows_left(ledger), len(scratch.outputs)), steps + 1
        size = step_size(rate, steps)
        features, outputs = scratch.features[:rows], scratch.outputs[:rows]
        feature_slopes = scratch.feature_slopes[:rows]
        forward(program, weights, inputs, first_input, features)
        np.dot(features, matrix.T, outputs)
        _evaluate_rows(ledger, box, scratch, outputs, biases, bias_gradient)
        if rows == 1:
            step_head(adam, body, features[0], outputs[0], feature_slopes[0], size)
        else:
            np.dot(outputs, matrix, feature_slopes)
            np.dot(outputs.T, features, matrix_gradient)
            step_range(adam, body, first_bias, gradient, size)
        backward(program, weights, feature_slopes)
        for i in range(body):
            gradient[i] = drain(program.sums, i * LANES)
        step_range(adam, np.int64(0), body, gradient, size)
        step_range(adam, first_bias, len(weights), gradient, size)
        first_input += rows
    return steps, ledger.rows[0]


@jit(fastmath=REORDER, no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _evaluate_rows(
    ledger: Ledger,
    box: OutputMap,
    scratch: _Scratch,
    outputs: Array,
    biases: Array,
    bias_gradient: Array,
) -> None:
    """Replace the outputs by the mean value's gradient: `OutputMap`'s three methods in turn."""
    point, gradient = scratch.point, scratch.point_gradient
    centre, scale, low, high, shortest = box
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
        shrink = GRADIENT_LIMIT / max(math.sqrt(squares), shortest) / rows
        for i in range(dim):
            outputs[row, i] = gradient[i] * shrink if squares < np.inf else 0.0
            bias_gradient[i] += outputs[row, i]

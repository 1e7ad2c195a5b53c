"""The native engine: numba kernels, compiled once, that interpret any plan on the processor."""

import math
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from optlearn.base.arrays import Array, IntArray
from optlearn.core.objective import Objective
from optlearn.core.shortcuts import Rehearsals
from optlearn.machine.jit import REORDER, jit, part
from optlearn.machine.ledger import Ledger, evaluate, open_ledger, rows_left
from optlearn.machine.memory import aligned
from optlearn.machine.references import by_reference
from optlearn.nas.engines import kernels
from optlearn.nas.engines.kernels import LANES, drain
from optlearn.nas.engines.native_adam import AdamState, step_head, step_range, step_size
from optlearn.nas.engines.network import Chunk, PointNetwork
from optlearn.nas.engines.program import Program, backward, forward, lower
from optlearn.nas.notation import CHAIN, parse
from optlearn.nas.plan import PIXELS, Plan, build_plan
from optlearn.nas.training import BIAS_FACTOR, GRADIENT_LIMIT, OutputMap, in_box

_ROWS_AT_ONCE = 32


@by_reference
class _Scratch(NamedTuple):
    features: Array
    feature_slopes: Array
    outputs: Array  # and then their slopes
    point: Array
    point_gradient: Array
    gradient: Array  # at the weights
    body: IntArray  # a row for each layer: where its kernel starts, and its biases start and stop

    @classmethod
    def of(cls, plan: Plan, rows: int, dtype: np.dtype) -> "_Scratch":
        return cls(
            aligned(rows * plan.features, dtype).reshape(rows, -1),
            aligned(rows * plan.features, dtype).reshape(rows, -1),
            np.empty((rows, plan.dim), dtype),
            np.empty(plan.dim),
            np.empty(plan.dim),
            np.empty(plan.size, dtype),
            np.array(
                [(each.kernel.start, each.bias.start, each.bias.stop) for each in plan.layers]
            ),
        )


class NativeNetwork(PointNetwork):
    engine = "native"

    @cached_property
    def _workspaces(self) -> dict[int, tuple[Program, _Scratch]]:
        return {}

    def _workspace(self, rows: int) -> tuple[Program, _Scratch]:
        if rows not in self._workspaces:
            plan, dtype = self.plan, self.dtype
            self._workspaces[rows] = lower(plan, rows, dtype), _Scratch.of(plan, rows, dtype)
        return self._workspaces[rows]

    def features(self, inputs: Array) -> Array:
        inputs = np.ascontiguousarray(inputs, self.dtype)
        program, _ = self._workspace(_ROWS_AT_ONCE)
        features = np.empty((len(inputs), self.plan.features), self.dtype)
        for first in range(0, len(inputs), _ROWS_AT_ONCE):
            rows = features[first : first + _ROWS_AT_ONCE]
            forward(program, self.weights, inputs, first, len(rows), rows)
        return features

    def step(self, slopes: Array, rate: float) -> None:
        program, scratch = self._workspace(rows := len(slopes))
        forward(program, self.weights, self.inputs, self.next_input, rows, scratch.features)
        scratch.outputs[:] = slopes / rows
        scratch.gradient[-self.plan.dim :] = scratch.outputs.sum(axis=0)
        self.steps, self.next_input = self.steps + 1, self.next_input + rows
        adam, size = AdamState(self.weights, *self.moments), step_size(float(rate), self.steps)
        _step(program, scratch, adam, rows, size, BIAS_FACTOR)

    @classmethod
    def train_together(
        cls, objective: Objective, networks: Sequence[Self], chunks: Sequence[Chunk]
    ) -> list[Array]:
        pairs = zip(networks, chunks, strict=True)
        return [network._learn(objective, chunk) for network, chunk in pairs]

    def _learn(self, objective: Objective, chunk: Chunk) -> Array:
        workspace = self._workspace(chunk.batch_size)
        box, adam = OutputMap.of(objective), AdamState(self.weights, *self.moments)
        rates = float(chunk.rate), float(chunk.decay), float(chunk.place_factor)
        with self.charged(objective), open_ledger(objective, chunk.rows) as ledger:
            self.steps, used = _train(
                ledger, box, *workspace, self.inputs, self.next_input, adam, self.steps, *rates
            )
            self.next_input += used
            ledger.best_point[:] = in_box(ledger.best_point, objective.space)
        return self.met(ledger.values[:used])


def rehearsals(dtype: str) -> Rehearsals:
    """The two kernels that `_train` calls."""
    plan = build_plan(parse(CHAIN).graph, dim=1)
    network = NativeNetwork(plan, np.zeros(plan.size), np.zeros((1, PIXELS)), dtype)
    adam = AdamState(network.weights, *network.moments)
    return [
        lambda: _step(*network._workspace(1), adam, 1, 0.0, 0.0),
        lambda: network.features(network.inputs),
    ]


@jit(fastmath=REORDER, _nrt=False)
def _train(
    ledger: Ledger,
    box: OutputMap,
    program: Program,
    scratch: _Scratch,
    inputs: Array,
    next_input: int,
    adam: AdamState,
    steps: int,
    rate: float,
    decay: float,
    place_factor: float,
) -> tuple[int, int]:
    """Spend the ledger. Returns Adam's count of steps, and the rows evaluated."""
    features, outputs, weights = scratch.features, scratch.outputs, adam.weights
    matrix, biases = len(program.sums) // LANES, len(weights) - len(scratch.point)
    while rows_left(ledger):
        rows, steps = min(rows_left(ledger), len(outputs)), steps + 1
        size = step_size(rate, steps)
        forward(program, weights, inputs, next_input, rows, features)
        kernels.project(features, rows, weights, matrix, outputs)
        _evaluate_rows(ledger, box, scratch, rows, weights, biases)
        _step(program, scratch, adam, rows, size, place_factor)
        next_input += rows
        rate *= decay
    return steps, ledger.rows[0]


@jit(fastmath=REORDER, _nrt=False)
def _step(
    program: Program,
    scratch: _Scratch,
    adam: AdamState,
    rows: int,
    size: float,
    place_factor: float,
) -> None:
    """After a forward pass, with the slopes of the outputs and of their biases in `scratch`."""
    features, feature_slopes, outputs = scratch.features, scratch.feature_slopes, scratch.outputs
    weights, gradient, body = adam.weights, scratch.gradient, scratch.body
    matrix, biases = len(program.sums) // LANES, len(weights) - len(scratch.point)
    if rows == 1:
        step_head(adam, matrix, features, outputs, feature_slopes, size)
    else:
        kernels.pull_back(outputs, rows, weights, matrix, feature_slopes)
        kernels.matrix_gradient(outputs, rows, features, gradient, matrix)
        step_range(adam, matrix, biases, gradient, size)
    backward(program, weights, rows, feature_slopes)
    for i in range(matrix):
        gradient[i] = drain(program.sums, i * LANES)
    for layer in range(len(body)):
        step_range(adam, body[layer, 0], body[layer, 1], gradient, size)
        step_range(adam, body[layer, 1], body[layer, 2], gradient, size * BIAS_FACTOR)
    step_range(adam, biases, len(weights), gradient, size * place_factor)


@part(fastmath=REORDER)
def _evaluate_rows(
    ledger: Ledger, box: OutputMap, scratch: _Scratch, rows: int, weights: Array, biases: int
) -> None:
    """Replace the outputs by the mean value's gradient: `OutputMap`'s three methods in turn."""
    outputs, point, slopes = scratch.outputs, scratch.point, scratch.point_gradient
    centre, scale, low, high, shortest = box
    for i in range(len(point)):
        scratch.gradient[biases + i] = 0.0
    for row in range(rows):
        for i in range(len(point)):
            output = outputs[row, i] + weights[np.uint64(biases + i)]
            output = output if abs(output) < np.inf else 0.0
            point[i] = min(max(centre[i] + scale[i] * output, low[i]), high[i])
        evaluate(ledger, point, slopes)
        squares = 0.0
        for i in range(len(point)):
            slope = slopes[i]
            blocked = (point[i] <= low[i]) & (slope > 0) | (point[i] >= high[i]) & (slope < 0)
            slopes[i] = 0.0 if blocked else slope * scale[i]
            squares += slopes[i] * slopes[i]
        shrink = GRADIENT_LIMIT / max(math.sqrt(squares), shortest) / rows
        for i in range(len(point)):
            outputs[row, i] = slopes[i] * shrink if squares < np.inf else 0.0
            scratch.gradient[np.uint64(biases + i)] += outputs[row, i]

"""The TensorFlow engine: many steps in one call of one graph, the objective included."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from optlearn.core import clock
from optlearn.core.arrays import Array
from optlearn.core.objective import Objective
from optlearn.nas.engines.network import PointNetwork
from optlearn.nas.engines.tensorflow_adam import Learner, adam_step
from optlearn.nas.engines.tensorflow_layers import Tensor, run_plan
from optlearn.nas.engines.tensorflow_setup import tf, worker_device
from optlearn.nas.plan import PIXELS, Plan
from optlearn.nas.training import GRADIENT_LIMIT, OutputMap, in_box, rate_factors

# XLA compiles for each shape that it meets, so every call logs into a table of this many rows.
_ROWS_A_CALL = 4096

# Points -> values, gradients, and whether to go on.
Evaluator = Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]


class _State(NamedTuple):
    weights: Tensor
    mean: Tensor
    square: Tensor
    values: Tensor  # (steps, batch size)
    best_value: Tensor
    best_point: Tensor


class TensorFlowNetwork(PointNetwork):
    engine = "tensorflow"
    _loop: "TrainingLoop | None" = None

    def features(self, inputs: Array) -> Array:
        with tf.device(worker_device().name):
            return run_plan(self.plan, self.weights, inputs.astype(self.dtype))[0].numpy()

    def train(self, objective: Objective, rows: int, batch_size: int, rate: float) -> Array:
        if not self._loop or self._loop.problem is not objective.problem:
            with clock.stopped(), tf.device(worker_device().name):
                self._loop = TrainingLoop(self.plan, self.dtype, objective, uses_xla())
                self._loop.function.get_concrete_function()
        left, values = objective.reserve(rows), []
        while left:
            size = min(batch_size, left)
            steps = min(left // size, max(1, _ROWS_A_CALL // size))
            values.append(self._run(self._loop, objective, steps, size, rate))
            left -= steps * size
        return np.concatenate(values)

    @cached_property
    def _inputs_on_device(self) -> Tensor:
        return tf.identity(self.inputs)

    def _run(
        self, loop: "TrainingLoop", objective: Objective, steps: int, size: int, rate: float
    ) -> Array:
        log = np.zeros((max(1, _ROWS_A_CALL // size), size))
        mean, square = self.moments
        start = _State(self.weights, mean, square, log, np.float64(np.inf), objective.start)
        counts = np.array([self.rows % len(self.inputs), self.steps, steps], np.int64)
        with tf.device(worker_device().name):
            end = loop.run(objective, start, self._inputs_on_device, counts, np.float64(rate))
        self.weights, self.moments = end.weights.numpy(), np.stack([end.mean, end.square])
        self.steps, self.rows = self.steps + steps, self.rows + steps * size
        values = end.values.numpy()[:steps].ravel()
        loop.settle(objective, values, end.best_point.numpy())
        return values


def uses_xla() -> bool:
    """On a CPU, XLA's convolutions are slower than TensorFlow's own."""
    return worker_device().device_type == "GPU"


class TrainingLoop:
    """One trace that trains one plan on one problem, at any batch size and rate.

    It holds no variables: the state goes in and comes out, so nothing outlives the network.
    """

    def __init__(self, plan: Plan, dtype: np.dtype, objective: Objective, xla: bool) -> None:
        self.problem = objective.problem
        form = self.problem.tensorflow_form()
        self._host = None if form else _HostObjective()
        evaluate = _differentiated(form) if form else self._host
        flat, real = tf.TensorSpec([plan.size], dtype), tf.TensorSpec([], tf.float64)
        log, point = tf.TensorSpec([None, None], tf.float64), tf.TensorSpec([plan.dim], tf.float64)
        self.function = tf.function(
            _loop(plan, OutputMap.of(self.problem), evaluate),
            input_signature=[
                _State(flat, flat, flat, log, real, point),
                tf.TensorSpec([None, PIXELS], dtype),
                tf.TensorSpec([3], tf.int64),
                real,
            ],
            autograph=False,
            jit_compile=xla and bool(form),
        )

    def run(self, objective: Objective, *arguments: Any) -> _State:
        if self._host:
            self._host.objective, self._host.raised = objective, None
        return self.function(*arguments)

    def settle(self, objective: Objective, values: Array, best_point: Array) -> None:
        """Charge the rows of the last run, or raise what stopped it."""
        if not self._host:
            objective.report(values, in_box(best_point, self.problem))
        elif self._host.raised:
            raise self._host.raised


class _HostObjective:
    """A problem with no TensorFlow form, called through the objective, which charges it."""

    objective: Objective
    raised: BaseException | None = None

    def __call__(self, points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        kinds = [tf.float64, tf.float64, tf.bool]
        values, gradients, going = tf.numpy_function(self._evaluate, [points], kinds)
        shaped = tf.ensure_shape
        return shaped(values, [None]), shaped(gradients, points.shape), shaped(going, [])

    def _evaluate(self, points: Array) -> tuple[Array, Array, bool]:
        try:
            with np.errstate(all="ignore"):  # the run's setting does not reach this thread
                return *self.objective.value_and_gradient(points), True
        except BaseException as error:  # it cannot cross TensorFlow: raise it after the loop
            self.raised = error
            return np.full(len(points), np.inf), np.zeros_like(points), False


def _differentiated(form: Callable[[Tensor], Tensor]) -> Evaluator:
    def evaluate(points: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values = form(points)
        gradients = tf.convert_to_tensor(tf.gradients(values, points)[0])
        return _where(tf.math.is_nan(values), np.inf, values), gradients, tf.constant(True)

    return evaluate


def _loop(plan: Plan, box: OutputMap, evaluate: Any) -> Callable[..., _State]:
    def train(start: _State, inputs: Tensor, counts: Tensor, rate: Tensor) -> _State:
        first_input, steps_before, steps = tf.unstack(counts)
        size = tf.shape(start.values, tf.int64)[1]
        factors = tf.constant(rate_factors(plan), start.weights.dtype)
        batch, total = tf.range(size), tf.shape(inputs, tf.int64)[0]

        def step(index: Tensor, _: Tensor, state: _State) -> tuple[Tensor, Tensor, _State]:
            chosen = tf.gather(inputs, (first_input + index * size + batch) % total)
            outputs = run_plan(plan, state.weights, chosen)[1]
            points = _points(box, tf.cast(outputs, tf.float64))
            values, gradients, going = evaluate(points)
            slopes = _pull_back(box, points, gradients) / tf.cast(size, tf.float64)
            gradient = tf.gradients(outputs, state.weights, tf.cast(slopes, outputs.dtype))[0]
            learner = Learner(*state[:3], tf.cast(steps_before + index, tf.float64))
            moved = adam_step(learner, gradient, rate, factors)[:3]
            return index + 1, going, _State(*moved, *_log(state, index, values, points))

        first = tf.constant(0, tf.int64), tf.constant(True), start
        return tf.while_loop(lambda index, going, _: going & (index < steps), step, first)[2]

    return train


def _where(condition: Tensor, number: float, otherwise: Tensor) -> Tensor:
    return tf.where(condition, tf.constant(number, otherwise.dtype), otherwise)


def _points(box: OutputMap, outputs: Tensor) -> Tensor:
    finite = _where(~tf.math.is_finite(outputs), 0.0, outputs)
    return tf.minimum(tf.maximum(finite * box.scale + box.centre, box.low), box.high)


def _pull_back(box: OutputMap, points: Tensor, gradients: Tensor) -> Tensor:
    blocked = (points <= box.low) & (gradients > 0) | (points >= box.high) & (gradients < 0)
    slopes = _where(blocked, 0.0, gradients * box.scale)
    lengths = tf.sqrt(tf.reduce_sum(tf.square(slopes), 1, keepdims=True))
    clipped = slopes * (GRADIENT_LIMIT / tf.maximum(lengths, box.shortest))
    return _where(~tf.math.is_finite(lengths), 0.0, clipped)


def _log(state: _State, index: Tensor, values: Tensor, points: Tensor) -> tuple[Tensor, ...]:
    best = tf.argmin(values)
    lowest = tf.gather(values, best)
    return (
        tf.tensor_scatter_nd_update(state.values, tf.reshape(index, (1, 1)), values[None]),
        tf.minimum(lowest, state.best_value),
        tf.where(lowest < state.best_value, tf.gather(points, best), state.best_point),
    )

"""The TensorFlow engine's training step. It holds no variables and no architecture."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from optlearn.nas.engines.frame import Circuit, Frame, Parameters
from optlearn.nas.engines.tensorflow_layers import Activations, Passes
from optlearn.nas.engines.tensorflow_setup import Tensor, tf
from optlearn.nas.training import BETA_1, BETA_2, BIAS_FACTOR, EPSILON, GRADIENT_LIMIT, OutputMap

# A call logs into a table of this many rows for each network.
ROWS_A_CALL = 2048

Form = Callable[[Tensor], Tensor]


class Shape(NamedTuple):
    """All that a trace depends on, beside the problem."""

    frame: Frame
    capacity: int
    pieces: int  # of the head's pool
    batch_size: int
    skips: bool


class Chunks(NamedTuple):
    """Each has a number for each member."""

    rows: Tensor
    next_input: Tensor
    steps: Tensor  # that Adam has made before
    rate: Tensor
    decay: Tensor
    place_factor: Tensor


class Task(NamedTuple):
    circuit: Circuit
    chunks: Chunks
    box: OutputMap
    inputs: Tensor  # all of them, which stay on the device


class State(NamedTuple):
    weights: Parameters
    first_moments: Parameters
    second_moments: Parameters


class Log(NamedTuple):
    values: Tensor  # (step, member, row)
    best_values: Tensor
    best_points: Tensor


class _Forward(NamedTuple):
    index: Tensor  # of the step
    passes: Passes
    activations: Activations
    points: Tensor  # (member, row, dim)


def features(shape: Shape, weights: Parameters, circuit: Circuit, inputs: Tensor) -> Tensor:
    """Of a lone network, as (piece, row, channel and pixel)."""
    return Passes(shape.frame, circuit, weights, shape.skips).forward(inputs[None]).features


def propose(shape: Shape, weights: Parameters, task: Task, index: Tensor) -> Tensor:
    """The points of a step, as (member, row, dim)."""
    return _forward(shape, weights, task, index).points


def learn(shape: Shape, state: State, task: Task, index: Tensor, gradients: Tensor) -> State:
    """A step, given the problem's gradients at the points of `propose`."""
    run = _forward(shape, state.weights, task, index)
    return _move(shape, _remember(shape, state, task, run, gradients), task, index)


def train(form: Form, shape: Shape, state: State, task: Task) -> tuple[State, Log]:
    """Every step of the chunks, with the problem inside the loop."""
    capacity, size, dim = shape.capacity, shape.batch_size, shape.frame.dim
    steps = -(-tf.reduce_max(task.chunks.rows) // size)

    def step(index: Tensor, state: State, log: Log) -> tuple[Tensor, State, Log]:
        # Each step ends in the next. In the usual order XLA copies the weights and both moments.
        state = _move(shape, state, task, index - 1)
        run = _forward(shape, state.weights, task, index)
        flat = tf.reshape(run.points, (-1, dim))
        values = form(flat)
        gradients = tf.reshape(
            tf.convert_to_tensor(tf.gradients(values, flat)[0]), run.points.shape
        )
        values = tf.reshape(values, (capacity, size))
        values = _unless(_is_due(shape, task, index) & tf.math.is_finite(values), np.inf, values)
        state = _remember(shape, state, task, run, gradients)
        return index + 1, state, _logged(log, index, values, run.points)

    empty = Log(
        tf.zeros((max(1, ROWS_A_CALL // size), capacity, size), tf.float64),
        tf.constant(np.full(capacity, np.inf)),
        tf.zeros((capacity, dim), tf.float64),
    )
    _, state, log = tf.while_loop(lambda index, *_: index < steps, step, (0, state, empty))
    return _move(shape, state, task, steps - 1), log


def _forward(shape: Shape, weights: Parameters, task: Task, index: Tensor) -> _Forward:
    passes, box = Passes(shape.frame, task.circuit, weights, shape.skips), task.box
    rows = task.chunks.next_input[:, None] + index * shape.batch_size + tf.range(shape.batch_size)
    activations = passes.forward(tf.gather(task.inputs, rows % task.inputs.shape[0]))
    outputs = tf.cast(passes.outputs(activations), tf.float64)
    points = box.centre + box.scale * _unless(tf.math.is_finite(outputs), 0.0, outputs)
    return _Forward(index, passes, activations, tf.minimum(tf.maximum(points, box.low), box.high))


def _is_due(shape: Shape, task: Task, index: Tensor) -> Tensor:
    """(member, row): False for rows that only fill the shape. They are never counted or used."""
    return index * shape.batch_size + tf.range(shape.batch_size) < task.chunks.rows[:, None]


def _remember(shape: Shape, state: State, task: Task, run: _Forward, gradients: Tensor) -> State:
    """The first half of Adam's step: the backward pass, and the moments."""
    is_due, dtype = _is_due(shape, task, run.index), task.inputs.dtype
    rows = tf.reduce_sum(tf.cast(is_due, tf.float64), 1)
    slopes = _pull_back(task.box, run.points, gradients) / rows[:, None, None]
    slopes = tf.cast(_unless(is_due[..., None], 0.0, slopes), dtype)
    gradient = run.passes.backward(run.activations, slopes)
    counts = _by_member(task.circuit, tf.cast(rows > 0, dtype))
    first, second = zip(*map(remembered, *state[1:], gradient, counts), strict=True)
    return State(state.weights, Parameters(*first), Parameters(*second))


def _move(shape: Shape, state: State, task: Task, index: Tensor) -> State:
    """The second half: the weights. Nothing moves before step 0, or after its chunk's end."""
    circuit, chunks, dtype = task.circuit, task.chunks, task.inputs.dtype
    done = tf.cast(index, tf.float64)
    size = step_size(chunks.rate * chunks.decay**done, chunks.steps + done + 1)
    size = _unless((index >= 0) & _is_due(shape, task, index)[:, 0], 0.0, size)
    usual = _by_member(circuit, tf.cast(size, dtype))
    sizes = Parameters(
        usual.kernels * circuit.learns,
        usual.biases * BIAS_FACTOR * circuit.has_biases[..., None],
        usual.head,
        tf.cast(size * chunks.place_factor, dtype)[:, None],
    )
    return state._replace(weights=Parameters(*map(moved, *state, sizes)))


def _by_member(circuit: Circuit, numbers: Tensor) -> Parameters:
    """A number for each member, shaped to broadcast over its weights."""
    by_piece, column = tf.gather(tf.pad(numbers, [(0, 1)]), circuit.piece_owners), numbers[:, None]
    return Parameters(column[..., None], column, by_piece[:, None, None], column)


def _unless(condition: Tensor, number: float, tensor: Tensor) -> Tensor:
    return tf.where(condition, tensor, tf.constant(number, tensor.dtype))


def _pull_back(box: OutputMap, points: Tensor, gradients: Tensor) -> Tensor:
    """As `OutputMap.inward`, and then `pull_back`."""
    blocked = (points <= box.low) & (gradients > 0) | (points >= box.high) & (gradients < 0)
    slopes = _unless(~blocked, 0.0, gradients * box.scale)
    lengths = tf.sqrt(tf.reduce_sum(tf.square(slopes), -1, keepdims=True))
    clipped = slopes * (GRADIENT_LIMIT / tf.maximum(lengths, box.shortest))
    return _unless(tf.math.is_finite(lengths), 0.0, clipped)


def _logged(log: Log, index: Tensor, values: Tensor, points: Tensor) -> Log:
    lowest = tf.reduce_min(values, 1)
    best = tf.gather(points, tf.argmin(values, 1), batch_dims=1)
    return Log(
        tf.tensor_scatter_nd_update(log.values, tf.reshape(index, (1, 1)), values[None]),
        tf.minimum(lowest, log.best_values),
        tf.where((lowest < log.best_values)[:, None], best, log.best_points),
    )


# Adam, in the form that ends section 2 of Kingma and Ba 2015. The strategies' LSTMs use it too.


def step_size(rate: Tensor, steps: Tensor) -> Tensor:
    """The rate with both moments' corrections for their start at zero."""
    return rate * (tf.sqrt(1 - BETA_2**steps) / (1 - BETA_1**steps))


def remembered(
    first: Tensor, second: Tensor, gradient: Tensor, counts: Tensor = 1.0
) -> tuple[Tensor, Tensor]:
    """The two moments after a gradient. They stay as they are where `counts` is 0."""
    first += counts * (1 - BETA_1) * (gradient - first)
    second += counts * (1 - BETA_2) * (tf.square(gradient) - second)
    return first, second


def moved(weights: Tensor, first: Tensor, second: Tensor, size: Tensor) -> Tensor:
    return weights - size * first / (tf.sqrt(second) + EPSILON)

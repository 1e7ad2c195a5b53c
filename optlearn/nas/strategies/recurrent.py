"""The LSTM that the controller and the predictor share.

Weights are one flat tensor that is passed in and out. No function holds a variable, so each is
traced once a process and a search leaves nothing behind.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from optlearn.nas.engines.tensorflow_setup import Tensor, tf
from optlearn.nas.engines.tensorflow_step import moved, remembered, step_size

Shapes = dict[str, tuple[int, ...]]


class Learner(NamedTuple):
    """Weights with Adam's state."""

    weights: Tensor
    first_moment: Tensor
    second_moment: Tensor
    steps: Tensor


FLAT = tf.TensorSpec([None])
SCALAR = tf.TensorSpec([])
LEARNER = Learner(FLAT, FLAT, FLAT, SCALAR)


def traced(*signature: Any) -> Callable[[Callable[..., Any]], Any]:
    """Run on the CPU, where networks this small are faster and the results repeat."""

    def decorate(function: Callable[..., Any]) -> Any:
        def on_cpu(*arguments: Any) -> Any:
            with tf.device("/CPU:0"):
                return function(*arguments)

        graph = tf.function(on_cpu, input_signature=signature, autograph=False)
        graph.get_concrete_function()  # now, outside any run's clock
        return graph

    return decorate


def new_learner(shapes: Shapes, scales: dict[str, float], rng: np.random.Generator) -> Learner:
    """Weights uniform within their part's scale. A part without a scale starts at zero."""
    parts = [scales.get(name, 0) * rng.uniform(-1, 1, math.prod(s)) for name, s in shapes.items()]
    weights = np.concatenate(parts, dtype=np.float32)
    return Learner(weights, np.zeros_like(weights), np.zeros_like(weights), np.float32(0))


def unpack(weights: Tensor, shapes: Shapes) -> dict[str, Tensor]:
    parts = tf.split(weights, [math.prod(shape) for shape in shapes.values()])
    return {name: tf.reshape(part, shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def lstm(inputs: Tensor, kernel: Tensor, bias: Tensor, state: Any = None) -> tuple[Tensor, Any]:
    """(time, batch, width) -> (time, batch, units), and the last state. One fused operation."""
    units = bias.shape[0] // 4
    memory, output = state or [tf.zeros([tf.shape(inputs)[1], units])] * 2
    no_peephole = tf.zeros([units])
    steps = tf.raw_ops.BlockLSTMV2(
        seq_len_max=tf.shape(inputs, tf.int64)[0],
        x=inputs,
        cs_prev=memory,
        h_prev=output,
        w=kernel,
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=bias,
    )
    return steps.h, (steps.cs[-1], steps.h[-1])


def descend(learner: Learner, loss: Callable[[Tensor], Tensor], rate: Tensor) -> Learner:
    (gradient,) = tf.gradients(loss(learner.weights), [learner.weights])
    steps = learner.steps + 1
    moments = remembered(*learner[1:3], tf.convert_to_tensor(gradient))
    return Learner(moved(learner.weights, *moments, step_size(rate, steps)), *moments, steps)

"""The suites in TensorFlow, for networks that train by autodiff. It compiles under XLA."""

from collections.abc import Callable, Sequence

import numpy as np
import tensorflow as tf

from optlearn.problems.cec import tensorflow_basic
from optlearn.problems.cec.components import Component
from optlearn.problems.cec.definitions import CENTRE_WEIGHT, LEAST_WEIGHT
from optlearn.problems.cec.tensorflow_basic import Tensor


def tensorflow_form(components: Sequence[Component], optimum: float) -> Callable[[Tensor], Tensor]:
    def value(points: Tensor) -> Tensor:
        points = tf.convert_to_tensor(points, tf.float64)
        values = [_component(each, points) for each in components]
        if len(values) == 1:
            return values[0] + optimum
        biased = tf.stack(values, axis=1) + np.array([each.bias for each in components], float)
        return tf.reduce_sum(_shares(components, points) * biased, axis=-1) + optimum

    return value


def _component(component: Component, points: Tensor) -> Tensor:
    names, lengths = zip(*component.terms, strict=True)
    z = tf.matmul(points - component.shift, component.matrix.T)
    slices = zip(names, tf.split(z, lengths, axis=1), strict=True)
    terms = [getattr(tensorflow_basic, name)(part) for name, part in slices]
    return component.height * tf.add_n(terms)


def _shares(components: Sequence[Component], points: Tensor) -> Tensor:
    shifts = np.stack([each.shift for each in components])
    spreads = shifts.shape[1] * np.array([each.width for each in components], dtype=float) ** 2
    distances = tf.reduce_sum(tf.square(points[:, None] - shifts), axis=-1)
    centred = tf.equal(distances, 0)
    safe = tf.where(centred, tf.ones_like(distances), distances)
    logs = -0.5 * (safe / spreads + tf.math.log(safe))
    logs = tf.where(centred, np.log(CENTRE_WEIGHT), tf.maximum(logs, np.log(LEAST_WEIGHT)))
    return tf.nn.softmax(logs)

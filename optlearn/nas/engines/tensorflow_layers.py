"""A plan in TensorFlow operations, as a pure function of the flat weights.

Images are (row, column, channel, batch), and a convolution is a matrix product for each row. With
four channels, TensorFlow's own convolution spends its time on setting up and on short vectors.
"""

from typing import Any

import numpy as np

from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.plan import CHANNELS, SIDE, Kind, Layer, Plan, Window

Tensor = Any
_IMAGES = (SIDE, SIDE, CHANNELS, -1)
_POOLS = {Kind.MAX_POOL: tf.nn.max_pool2d, Kind.AVERAGE_POOL: tf.nn.avg_pool2d}


def run_plan(plan: Plan, weights: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The features and the outputs."""
    slices = [part for layer in plan.layers for part in (layer.kernel, layer.bias)]
    sizes = [part.stop - part.start for part in slices]
    # One split has one concatenation for its gradient; slices would each pad theirs with zeros.
    *parts, matrix, biases = tf.split(weights, [*sizes, plan.features * plan.dim, plan.dim])
    tensors = [tf.reshape(tf.transpose(inputs), (SIDE, SIDE, 1, -1))]
    for layer, kernel, bias in zip(plan.layers, parts[::2], parts[1::2], strict=True):
        tensors.append(_apply(layer, [tensors[i] for i in layer.sources], kernel, bias))
    batch_first = tf.transpose(tf.concat([tensors[i] for i in plan.outputs], 2), (3, 2, 0, 1))
    features = tf.reshape(batch_first, (-1, plan.features))
    products = tf.matmul(features, tf.reshape(matrix, (plan.dim, -1)), transpose_b=True)
    return features, tf.nn.bias_add(products, biases)


def _apply(layer: Layer, sources: list[Tensor], kernel: Tensor, bias: Tensor) -> Tensor:
    if layer.kind is Kind.SUM:
        return tf.add_n(sources)
    images = tf.concat(sources, 2)
    if layer.kind in _POOLS:
        stacked = tf.reshape(images, (1, SIDE, SIDE, -1))
        return tf.reshape(_POOLS[layer.kind](stacked, layer.window[:2], 1, "SAME"), _IMAGES)
    banded = _banded(layer, kernel)
    rows = tf.reshape(_rows_under(layer.window, images), (SIDE, banded.shape[1], -1))
    products = tf.matmul(banded, rows)
    if layer.kind is Kind.CONVOLUTION:
        products += tf.tile(bias, [SIDE])[:, None]
    return tf.reshape(products, _IMAGES)


def _rows_under(window: Window, images: Tensor) -> Tensor:
    """For each row of the output, the rows that its window covers."""
    downs = [down for down, _ in window.offsets[:: window.width]]
    margin = downs[-1]
    padded = tf.pad(tf.reshape(images, (SIDE, -1)), [(margin, margin), (0, 0)])
    return tf.gather(padded, np.arange(SIDE)[:, None] + downs + margin)


def _banded(layer: Layer, kernel: Tensor) -> Tensor:
    """The kernel as a matrix, from the rows under a window to one row of the output."""
    height, width, channels, _ = layer.shape
    if layer.kind is Kind.DEPTHWISE:
        kernel = tf.reshape(kernel, layer.shape) * np.eye(CHANNELS)
    shifts = [np.eye(SIDE, k=right).ravel() for _, right in layer.window.offsets[:width]]
    bands = tf.matmul(
        tf.constant(np.transpose(shifts), kernel.dtype), tf.reshape(kernel, (height, width, -1))
    )
    # (tap, column out, column in, channel in, channel out), with the two outs brought first
    bands = tf.reshape(bands, (height, SIDE, SIDE * channels, CHANNELS))
    return tf.reshape(tf.transpose(bands, (1, 3, 0, 2)), (SIDE * CHANNELS, -1))

"""A plan in TensorFlow operations, as a pure function of the flat weights."""

from typing import Any

import numpy as np

from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.plan import CHANNELS, SIDE, Kind, Layer, Plan

Tensor = Any
_POOLS = {Kind.MAX_POOL: tf.nn.max_pool2d, Kind.AVERAGE_POOL: tf.nn.avg_pool2d}


def run_plan(plan: Plan, weights: Tensor, inputs: Tensor) -> tuple[Tensor, Tensor]:
    """The features and the outputs."""
    slices = [part for layer in plan.layers for part in (layer.kernel, layer.bias)]
    sizes = [part.stop - part.start for part in slices]
    # One split has one concatenation for its gradient; slices would each pad theirs with zeros.
    *parts, matrix, biases = tf.split(weights, [*sizes, plan.features * plan.dim, plan.dim])
    tensors = [tf.reshape(inputs, (-1, SIDE, SIDE, 1))]
    for layer, kernel, bias in zip(plan.layers, parts[::2], parts[1::2], strict=True):
        tensors.append(_apply(layer, [tensors[i] for i in layer.sources], kernel, bias))
    channels_first = tf.transpose(tf.concat([tensors[i] for i in plan.outputs], 3), (0, 3, 1, 2))
    features = tf.reshape(channels_first, (-1, plan.features))
    products = tf.matmul(features, tf.reshape(matrix, (plan.dim, -1)), transpose_b=True)
    return features, tf.nn.bias_add(products, biases)


def _apply(layer: Layer, sources: list[Tensor], kernel: Tensor, bias: Tensor) -> Tensor:
    if layer.kind is Kind.SUM:
        return tf.add_n(sources)
    images = tf.concat(sources, 3)
    if layer.kind in _POOLS:
        # With the batch among the channels, the pool has long vectors to work on.
        stacked = tf.reshape(tf.transpose(images, (1, 2, 0, 3)), (1, SIDE, SIDE, -1))
        pooled = _POOLS[layer.kind](stacked, layer.window[:2], 1, "SAME")
        return tf.transpose(tf.reshape(pooled, (SIDE, SIDE, -1, CHANNELS)), (2, 0, 1, 3))
    # Four channels leave most of a vector unit idle, so a whole row of pixels acts as channels.
    rows = tf.reshape(images, (-1, SIDE, 1, SIDE * images.shape[3]))
    rows = tf.nn.conv2d(rows, _row_kernel(layer, kernel), 1, "SAME")
    if layer.kind is Kind.CONVOLUTION:
        rows = tf.nn.bias_add(rows, tf.tile(bias, [SIDE]))
    return tf.reshape(rows, (-1, SIDE, SIDE, CHANNELS))


def _row_kernel(layer: Layer, kernel: Tensor) -> Tensor:
    """The kernel as one banded matrix for each vertical offset, from a row to a row.

    Dilation is zeros between the taps: on a CPU, TensorFlow has no gradient for its own.
    """
    height, width, dilation = layer.window
    down, _, column_in, channel_in, column_out, channel_out = np.indices(
        ((height - 1) * dilation + 1, 1, SIDE, layer.shape[2], SIDE, CHANNELS)
    )
    right = column_in - column_out + width // 2 * dilation
    is_tap = (down % dilation == 0) & (right % dilation == 0)
    is_tap &= (right >= 0) & (right // dilation < width)
    if layer.kind is Kind.DEPTHWISE:
        is_tap &= channel_in == channel_out
    taps = down // dilation, right // dilation, channel_in, channel_out
    chosen = tf.gather(kernel, np.ravel_multi_index(taps, layer.shape, mode="clip")) * is_tap
    return tf.reshape(chosen, (len(down), 1, -1, SIDE * CHANNELS))

"""A plan in TensorFlow operations, as a pure function of the flat weights."""

from typing import Any

import numpy as np

from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.plan import CHANNELS, SIDE, Kind, Layer, Plan

Tensor = Any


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
    images, size = tf.concat(sources, 3), layer.window[:2]
    if layer.kind is Kind.MAX_POOL:
        return tf.nn.max_pool2d(images, size, 1, "SAME")
    if layer.kind is Kind.AVERAGE_POOL:
        return tf.nn.avg_pool2d(images, size, 1, "SAME")
    kernel = _dilate(tf.reshape(kernel, layer.shape), layer.window.dilation)
    if layer.kind is Kind.DEPTHWISE:
        kernel *= np.eye(CHANNELS)
        return tf.nn.conv2d(images, kernel, 1, "SAME")
    return tf.nn.bias_add(tf.nn.conv2d(images, kernel, 1, "SAME"), bias)


def _dilate(kernel: Tensor, dilation: int) -> Tensor:
    """Zeros between the taps: on a CPU, TensorFlow has no gradient for its own dilation."""
    if dilation == 1:
        return kernel
    height, width, *channels = kernel.shape
    gap = (0, dilation - 1)
    spaced = tf.pad(kernel[:, None, :, None], [(0, 0), gap, (0, 0), gap, (0, 0), (0, 0)])
    grid = tf.reshape(spaced, (height * dilation, width * dilation, *channels))
    return grid[: 1 - dilation, : 1 - dilation]

"""A trained network as a model of plain Keras layers, which loads without optlearn."""

from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.nas.engines.tensorflow_setup import tf
from optlearn.nas.plan import SIDE, Kind, Layer, Plan
from optlearn.nas.training import REACH

keras = tf.keras


def keras_network(plan: Plan, weights: Array) -> Any:
    """(n, 8, 8, 1) -> (n, dim), in the network's own coordinates and the weights' precision."""
    layers, dtype = keras.layers, weights.dtype.name
    tensors = [layers.Input((SIDE, SIDE, 1), dtype=dtype)]
    for layer in plan.layers:
        tensors.append(_applied(layer, [tensors[source] for source in layer.sources], weights))
    read = [tensors[index] for index in plan.outputs]
    joined = layers.Concatenate(dtype=dtype)(read) if len(read) > 1 else read[0]
    features = layers.Flatten(dtype=dtype)(layers.Permute((3, 1, 2), dtype=dtype)(joined))
    head = layers.Dense(plan.dim, dtype=dtype)
    model = keras.Model(tensors[0], head(features))
    head.set_weights(plan.split_head(weights))
    return model


def keras_model(plan: Plan, weights: Array, output_map: Array) -> Any:
    """The network, and then the map to the problem's box: its centre, scale and two walls."""
    network, (centre, scale, *walls) = keras_network(plan, weights), output_map
    outputs = network.outputs[0]
    if np.isfinite(walls).all():
        outputs = keras.ops.clip(outputs, -REACH, REACH)
    points = keras.layers.Rescaling(scale.tolist(), centre.tolist(), dtype="float64")(outputs)
    return keras.Model(network.inputs[0], points)


def _applied(layer: Layer, sources: list[Any], weights: Array) -> Any:
    layers, (*size, dilation), dtype = keras.layers, layer.window, weights.dtype.name
    if layer.kind is Kind.SUM:
        return layers.Add(dtype=dtype)(sources)
    same = {"strides": 1, "padding": "same", "dtype": dtype, "data_format": "channels_last"}
    if layer.kind in (Kind.MAX_POOL, Kind.AVERAGE_POOL):
        pool = layers.MaxPooling2D if layer.kind is Kind.MAX_POOL else layers.AveragePooling2D
        return pool(size, **same)(sources[0])
    own = [weights[layer.kernel].reshape(layer.shape)]
    if layer.kind is Kind.DEPTHWISE:
        made = layers.DepthwiseConv2D(size, use_bias=False, **same)
    else:
        made = layers.Conv2D(layer.shape[-1], size, dilation_rate=dilation, **same)
        own.append(weights[layer.bias])
    output = made(sources[0])
    made.set_weights(own)
    return output

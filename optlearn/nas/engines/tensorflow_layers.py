"""The forward and backward passes of a round, with its architectures as data.

Images are (network, channel, row of the batch, pixel). The backward pass is written out, since
autodiff of a loop would keep nine shifted copies of every tensor.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from optlearn.nas.engines.frame import Circuit, Frame, Parameters
from optlearn.nas.engines.tensorflow_setup import Tensor, tf
from optlearn.nas.plan import PIXELS, POOL, SIDE, Window


class Activations(NamedTuple):
    tensors: Tensor  # (tensor, *images)
    winners: Tensor  # (layer, *images): the tap that gave each maximum
    features: Tensor  # (piece, row, channel and pixel)


class Passes:
    """With `skips`, work that no network of the round needs is left out.

    That suits a processor. A GPU would have to wait for the host at each such branch.
    """

    def __init__(self, frame: Frame, circuit: Circuit, weights: Parameters, skips: bool) -> None:
        self._frame, self._circuit, self._weights, self._skips = frame, circuit, weights, skips
        self._depth = circuit.depth if skips else frame.layers

    def forward(self, inputs: Tensor) -> Activations:
        """From (network, row, pixel)."""
        frame, rows = self._frame, inputs.shape[1]
        padding = [(0, frame.layers), (0, 0), (0, frame.channels - 1), (0, 0), (0, 0)]
        tensors = tf.pad(inputs[None, :, None], padding)
        winners = tf.zeros(tensors[1:].shape, tf.int8)
        _, tensors, winners = tf.while_loop(
            lambda layer, *_: layer < self._depth, self._forward_layer, (0, tensors, winners)
        )
        read = tf.gather(tf.reshape(tensors, (-1, *tensors.shape[2:])), self._circuit.piece_tensors)
        features = tf.reshape(tf.transpose(read, (0, 2, 1, 3)), (-1, rows, frame.channels * PIXELS))
        return Activations(tensors, winners, features)

    def outputs(self, activations: Activations) -> Tensor:
        """(network, row, dim)"""
        pieces = tf.matmul(activations.features, self._weights.head, transpose_b=True)
        own = tf.unstack(_gather_or_zero(pieces, self._circuit.own_pieces), axis=1)
        return tf.add_n(own) + self._weights.places[:, None]

    def backward(self, activations: Activations, slopes: Tensor) -> Parameters:
        """The gradient at the weights, from that at the outputs."""
        circuit, weights, tensors = self._circuit, self._weights, activations.tensors
        piece_slopes = _gather_or_zero(slopes, circuit.piece_owners)
        at_features = tf.matmul(piece_slopes, weights.head)
        at_features = tf.reshape(at_features, (*at_features.shape[:2], -1, PIXELS))
        at_features = _with_zeros(tf.transpose(at_features, (0, 2, 1, 3)))
        readers = tf.transpose(circuit.reads, (2, 1, 0))

        def step(done: Tensor, at_sums: Tensor, kernels: Tensor, biases: Tensor) -> Any:
            layer = self._depth - 1 - done
            slope = tf.gather(at_features, tf.gather(circuit.tensor_pieces, layer + 1))
            slope += self._sum(tf.gather(readers, layer + 1), at_sums)
            found = self._backward_layer(layer, slope, activations)
            pairs = zip((at_sums, kernels, biases), found, strict=True)
            return done + 1, *(_replaced(whole, layer, part) for whole, part in pairs)

        start = (0, *map(tf.zeros_like, (tensors[1:], weights.kernels, weights.biases)))
        *_, kernels, biases = tf.while_loop(lambda done, *_: done < self._depth, step, start)
        if slopes.shape[1] == 1:  # as a product, XLA fuses it into Adam's step
            head = piece_slopes[:, 0, :, None] * activations.features
        else:
            head = tf.matmul(piece_slopes, activations.features, transpose_a=True)
        return Parameters(kernels, biases, head, tf.reduce_sum(slopes, 1))

    def _forward_layer(self, layer: Tensor, tensors: Tensor, winners: Tensor) -> Any:
        circuit, weights = self._circuit, self._weights
        images = self._sum(tf.gather(circuit.reads, layer), tensors)

        def convolve() -> list[Tensor]:
            products = tf.matmul(
                tf.gather(weights.kernels, layer), _patches(images, self._frame.window)
            )
            products = tf.reshape(products, images.shape) * self._scale(layer, images.dtype)
            return [products + tf.gather(weights.biases, layer)[..., None, None]]

        [filtered] = self._where_needed(circuit.filters, layer, convolve)
        maxima, taps = self._where_needed(circuit.maxima, layer, lambda: _max_pool(images))
        result = tf.where(_by_network(tf.gather(circuit.maxima, layer)), maxima, filtered)
        return layer + 1, _replaced(tensors, layer + 1, result), _replaced(winners, layer, taps)

    def _backward_layer(self, layer: Tensor, slope: Tensor, activations: Activations) -> Any:
        """The gradients at the layer's sum, its kernel and its biases."""
        circuit, (networks, channels, *_) = self._circuit, slope.shape

        def mirrored(kernel: Tensor) -> Tensor:
            """A backward pass is the forward one with taps reversed and channels swapped."""
            taps = tf.reshape(kernel, (networks, channels, -1, channels))
            return tf.reshape(tf.transpose(taps[:, :, ::-1], (0, 3, 2, 1)), kernel.shape)

        def convolve() -> list[Tensor]:
            images = self._sum(tf.gather(circuit.reads, layer), activations.tensors)
            patches = _patches(slope * self._scale(layer, slope.dtype), self._frame.window)
            at_sum = tf.matmul(mirrored(tf.gather(self._weights.kernels, layer)), patches)
            columns = tf.transpose(tf.reshape(images, (networks, channels, -1)), (0, 2, 1))
            at_kernel = mirrored(tf.transpose(tf.matmul(patches, columns), (0, 2, 1)))
            return [tf.reshape(at_sum, slope.shape), at_kernel, tf.reduce_sum(slope, (2, 3))]

        def pool() -> list[Tensor]:
            return [_max_pool_backward(slope, tf.gather(activations.winners, layer))]

        at_sum, at_kernel, at_biases = self._where_needed(circuit.filters, layer, convolve)
        [pooled] = self._where_needed(circuit.maxima, layer, pool)
        at_sum = tf.where(_by_network(tf.gather(circuit.maxima, layer)), pooled, at_sum)
        return at_sum, at_kernel, at_biases

    def _sum(self, factors: Tensor, tensors: Tensor) -> Tensor:
        """(network, n) and (n, *images) -> images"""
        if not (self._skips and factors.shape[0] == 1 and tensors.shape[3] > 1):
            return _weighted_sum(factors, tensors)
        # Most layers read one tensor. In a large batch, reading all costs more than a branch.
        [own] = tf.unstack(factors)
        return tf.cond(
            tf.math.count_nonzero(own) > 1,
            lambda: _weighted_sum(factors, tensors),
            lambda: tf.reduce_max(own) * tf.gather(tensors, tf.argmax(own)),
        )

    def _scale(self, layer: Tensor, dtype: Any) -> Tensor:
        """What turns a sum over a window into a mean over its pixels inside the image."""
        shares = tf.constant(1 / POOL.mask.sum(axis=0), dtype)
        return tf.where(
            _by_network(tf.gather(self._circuit.averages, layer)), shares, tf.ones((), dtype)
        )

    def _where_needed(self, users: Tensor, layer: Tensor, work: Callable[[], list[Tensor]]) -> Any:
        if not self._skips:
            return work()
        found: list[Tensor] = []

        def worked() -> list[Tensor]:
            found.extend(work())
            return found

        def skipped() -> list[Tensor]:
            return [tf.zeros(each.shape, each.dtype) for each in found]

        return tf.cond(tf.reduce_any(tf.gather(users, layer)), worked, skipped)


def _shifted(images: Tensor, window: Window, outside: float) -> list[Tensor]:
    """For each tap, the pixel that it reads for each pixel of the images."""
    shifts = [down * SIDE + right for down, right in window.offsets]
    flat = tf.reshape(images, (images.shape[0], -1))
    size, margin = flat.shape[1], shifts[-1]
    padded = tf.pad(flat, [(0, 0), (margin, margin)])
    copies = (padded[:, margin + shift : margin + shift + size] for shift in shifts)
    return [
        tf.where(mask > 0, tf.reshape(copy, images.shape), tf.constant(outside, images.dtype))
        for copy, mask in zip(copies, window.mask, strict=True)
    ]


def _patches(images: Tensor, window: Window) -> Tensor:
    """(network, tap and channel, row and pixel)"""
    networks, _, rows, _ = images.shape
    return tf.reshape(tf.stack(_shifted(images, window, 0), 1), (networks, -1, rows * PIXELS))


def _max_pool(images: Tensor) -> list[Tensor]:
    """The maxima and their taps: the first of equals."""
    best, *others = _shifted(images, POOL, -np.inf)
    winners = tf.zeros(images.shape, tf.int8)
    for tap, other in enumerate(others, 1):
        best, winners = tf.maximum(other, best), tf.where(other > best, np.int8(tap), winners)
    return [best, winners]


def _max_pool_backward(slope: Tensor, winners: Tensor) -> Tensor:
    """A pixel takes the slope of each neighbour whose winning tap points back at it."""
    neighbours = zip(_shifted(slope, POOL, 0), _shifted(winners, POOL, -1), strict=True)
    last, zero = len(POOL.offsets) - 1, tf.zeros((), slope.dtype)
    return tf.add_n(
        [tf.where(won == last - tap, each, zero) for tap, (each, won) in enumerate(neighbours)]
    )


def _weighted_sum(factors: Tensor, tensors: Tensor) -> Tensor:
    """(network, n) and (n, *images) -> images"""
    pairs = zip(tf.unstack(factors, axis=1), tf.unstack(tensors), strict=True)
    return tf.add_n([_by_network(factor) * tensor for factor, tensor in pairs])


def _by_network(numbers: Tensor) -> Tensor:
    return tf.reshape(numbers, (-1, 1, 1, 1))


def _replaced(array: Tensor, index: Tensor, part: Tensor) -> Tensor:
    return tf.tensor_scatter_nd_update(array, tf.reshape(index, (1, 1)), part[None])


def _with_zeros(array: Tensor) -> Tensor:
    return tf.pad(array, [(0, 1), *[(0, 0)] * (len(array.shape) - 1)])


def _gather_or_zero(array: Tensor, indices: Tensor) -> Tensor:
    """Not a product with a matrix of ones, through which one network's NaN would reach all."""
    return tf.gather(_with_zeros(array), indices)

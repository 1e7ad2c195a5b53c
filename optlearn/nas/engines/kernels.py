"""The native engine's layers. Each adds to its target, for every row of a batch.

A site's `source` and `target` are where two tensors start in a flat array, each laid out as
(row, channel, pixel). A plane is one channel of an image, as one vector. Windows are symmetric, so
a backward pass is the forward one with the taps' weights in reverse. A tensor here has four
channels, which are written out to stay in registers: a wider one is several of them.
"""

from typing import Any, NamedTuple

import numpy as np

from optlearn.base.arrays import Array, Index, IntArray
from optlearn.machine.jit import part
from optlearn.machine.vectors import (
    add_pieces,
    filler,
    loader,
    store,
    total,
    where_equal,
    where_greater,
)
from optlearn.nas.plan import PIXELS

LANES = 16  # running sums for each weight

load, filled = loader(PIXELS), filler(PIXELS)
_load_sums, _filled_sums = loader(LANES), filler(LANES)

CHANNELS = 4
ROW = CHANNELS * PIXELS

Layout = tuple[int, int, Index, Index]  # the first weight; the strides of tap, channel in and out


@part(forceinline=True)
def accumulate(sums: Array, index: Index, plane: Any) -> None:
    """Add a plane's pixels to LANES running sums, which is far cheaper than to one."""
    store(sums, index, add_pieces(_load_sums(sums, index), plane))


@part(forceinline=True)
def drain(sums: Array, index: int) -> float:
    """The total of LANES running sums, which go back to zero."""
    result = total(_load_sums(sums, index))
    store(sums, index, _filled_sums(sums, 0.0))
    return result


class Site(NamedTuple):
    source: int
    target: int
    rows: int
    shifts: IntArray  # how many pixels along each tap reads its plane
    masks: Array  # for each tap, 0 at the pixels that fall outside the image


@part
def add(memory: Array, source: int, target: int, rows: int) -> None:
    for at in range(0, rows * ROW, PIXELS):
        store(memory, target + at, load(memory, target + at) + load(memory, source + at))


@part
def add_biases(memory: Array, target: int, rows: int, weights: Array, first: int) -> None:
    for plane in range(rows * CHANNELS):
        at = target + plane * PIXELS
        store(memory, at, load(memory, at) + weights[first + plane % CHANNELS])


@part
def bias_gradient(slopes: Array, target: int, rows: int, sums: Array, first: int) -> None:
    for plane in range(rows * CHANNELS):
        accumulate(sums, (first + plane % CHANNELS) * LANES, load(slopes, target + plane * PIXELS))


@part
def convolve(memory: Array, site: Site, channels: int, weights: Array, layout: Layout) -> None:
    source, target, rows, shifts, masks = site
    first, per_tap, per_in, per_out = layout
    zero = filled(memory, 0.0)
    for row in range(0, rows * ROW, ROW):
        at = target + row
        a, b = load(memory, at), load(memory, at + PIXELS)
        c, d = load(memory, at + 2 * PIXELS), load(memory, at + 3 * PIXELS)
        for tap in range(len(shifts)):
            mask = load(masks, tap * PIXELS)
            for channel in range(channels):
                x = load(memory, source + row + channel * PIXELS + shifts[tap])
                x = where_greater(mask, zero, x, zero)
                w = first + tap * per_tap + channel * per_in
                a += x * weights[np.uint64(w)]  # unsigned, or numba tests for a negative index
                b += x * weights[np.uint64(w + per_out)]
                c += x * weights[np.uint64(w + 2 * per_out)]
                d += x * weights[np.uint64(w + 3 * per_out)]
        store(memory, at, a)
        store(memory, at + PIXELS, b)
        store(memory, at + 2 * PIXELS, c)
        store(memory, at + 3 * PIXELS, d)


@part
def convolution_gradient(
    images: Array, slopes: Array, site: Site, channels: int, sums: Array, layout: Layout
) -> None:
    source, target, rows, shifts, masks = site
    first, per_tap, per_in, _ = layout
    zero = filled(images, 0.0)
    for row in range(0, rows * ROW, ROW):
        at = target + row
        a, b = load(slopes, at), load(slopes, at + PIXELS)
        c, d = load(slopes, at + 2 * PIXELS), load(slopes, at + 3 * PIXELS)
        for tap in range(len(shifts)):
            mask = load(masks, tap * PIXELS)
            for channel in range(channels):
                x = load(images, source + row + channel * PIXELS + shifts[tap])
                x = where_greater(mask, zero, x, zero)
                w = (first + tap * per_tap + channel * per_in) * LANES
                accumulate(sums, w, x * a)
                accumulate(sums, w + LANES, x * b)
                accumulate(sums, w + 2 * LANES, x * c)
                accumulate(sums, w + 3 * LANES, x * d)


@part
def filter_channels(memory: Array, site: Site, weights: Array, first: int, per_tap: int) -> None:
    """A depthwise convolution. Masks multiply, so with weights of 1 they can also average."""
    source, target, rows, shifts, masks = site
    for row in range(0, rows * ROW, ROW):
        at = target + row
        a, b = load(memory, at), load(memory, at + PIXELS)
        c, d = load(memory, at + 2 * PIXELS), load(memory, at + 3 * PIXELS)
        for tap in range(len(shifts)):
            mask = load(masks, tap * PIXELS)
            x, w = source + row + shifts[tap], first + tap * per_tap
            a += load(memory, x) * mask * weights[np.uint64(w)]
            b += load(memory, x + PIXELS) * mask * weights[np.uint64(w + 1)]
            c += load(memory, x + 2 * PIXELS) * mask * weights[np.uint64(w + 2)]
            d += load(memory, x + 3 * PIXELS) * mask * weights[np.uint64(w + 3)]
        store(memory, at, a)
        store(memory, at + PIXELS, b)
        store(memory, at + 2 * PIXELS, c)
        store(memory, at + 3 * PIXELS, d)


@part
def filter_gradient(
    images: Array, slopes: Array, site: Site, sums: Array, first: int, per_tap: int
) -> None:
    source, target, rows, shifts, masks = site
    for plane in range(rows * CHANNELS):
        slope = load(slopes, target + plane * PIXELS)
        for tap in range(len(shifts)):
            x = load(images, source + plane * PIXELS + shifts[tap]) * load(masks, tap * PIXELS)
            accumulate(sums, (first + tap * per_tap + plane % CHANNELS) * LANES, x * slope)


@part
def max_pool(images: Array, winners: Array, site: Site) -> None:
    """Notes the tap that wins each pixel: the first of equals, as in TensorFlow."""
    source, target, rows, shifts, masks = site
    zero, lowest = filled(images, 0.0), filled(images, -np.inf)
    for at in range(0, rows * ROW, PIXELS):
        best, winner = lowest, zero
        for tap in range(len(shifts)):
            x = load(images, source + at + shifts[tap])
            x = where_greater(load(masks, tap * PIXELS), zero, x, lowest)
            winner = where_greater(x, best, filled(images, tap), winner)
            best = where_greater(x, best, x, best)
        store(images, target + at, best)
        store(winners, target + at, winner)


@part
def max_pool_backward(slopes: Array, winners: Array, site: Site) -> None:
    source, target, rows, shifts, masks = site
    zero = filled(slopes, 0.0)
    for at in range(0, rows * ROW, PIXELS):
        total = load(slopes, source + at)
        for tap in range(len(shifts)):
            neighbour, opposite = target + at + shifts[tap], filled(slopes, len(shifts) - 1 - tap)
            won = where_equal(load(winners, neighbour), opposite, load(masks, tap * PIXELS), zero)
            total += won * load(slopes, neighbour)
        store(slopes, source + at, total)


# The head's matrix products for a batch. numba's own would triple the time to compile.


@part
def project(features: Array, rows: int, weights: Array, first: int, outputs: Array) -> None:
    """outputs = features @ matrix.T, for the matrix that starts at `weights[first]`."""
    width = features.shape[1]
    for output in range(outputs.shape[1]):
        for row in range(rows):
            sums = filled(features, 0.0)
            for at in range(0, width, PIXELS):
                plane = load(features, row * width + at)
                sums += plane * load(weights, first + output * width + at)
            outputs[row, output] = total(sums)


@part
def pull_back(slopes: Array, rows: int, weights: Array, first: int, feature_slopes: Array) -> None:
    """feature_slopes = slopes @ matrix"""
    width = feature_slopes.shape[1]
    for at in range(0, width, PIXELS):
        for row in range(rows):
            sums = filled(weights, 0.0)
            for output in range(slopes.shape[1]):
                sums += slopes[row, output] * load(weights, first + output * width + at)
            store(feature_slopes, row * width + at, sums)


@part
def matrix_gradient(
    slopes: Array, rows: int, features: Array, gradient: Array, first: Index
) -> None:
    """slopes.T @ features, written from `gradient[first]` on."""
    width = features.shape[1]
    for at in range(0, width, PIXELS):
        for output in range(slopes.shape[1]):
            sums = filled(features, 0.0)
            for row in range(rows):
                sums += slopes[row, output] * load(features, row * width + at)
            store(gradient, first + output * width + at, sums)

"""The native engine's layers. Each adds to its target, for every row of a batch.

`source` and `target` are where two tensors start in a flat array, each laid out as (row, channel,
pixel). A tap reads a plane `shifts[tap]` pixels along, and `masks` blanks the pixels that fall
outside the image. Windows are symmetric, so a backward pass is the forward one with the taps'
weights in reverse. A tensor here has four channels, which are written out to stay in registers:
a wider one is several of them.
"""

import numpy as np

from optlearn.base.arrays import Array, Index, IntArray
from optlearn.machine.jit import part
from optlearn.machine.vectors import store, where_equal, where_greater
from optlearn.nas.engines.planes import LANES, accumulate, filled, load
from optlearn.nas.plan import PIXELS

CHANNELS = 4
ROW = CHANNELS * PIXELS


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
def convolve(
    memory: Array,
    source: int,
    target: int,
    rows: int,
    channels: int,
    shifts: IntArray,
    masks: Array,
    weights: Array,
    layout: tuple[int, int, Index, Index],
) -> None:
    """`layout` is the first weight, and the strides of tap, channel in and channel out."""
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
    images: Array,
    slopes: Array,
    source: int,
    target: int,
    rows: int,
    channels: int,
    shifts: IntArray,
    masks: Array,
    sums: Array,
    first: int,
    per_tap: int,
    per_in: int,
) -> None:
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
def filter_channels(
    memory: Array,
    source: int,
    target: int,
    rows: int,
    shifts: IntArray,
    masks: Array,
    weights: Array,
    first: int,
    per_tap: int,
) -> None:
    """A depthwise convolution. Masks multiply, so with weights of 1 they can also average."""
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
    images: Array,
    slopes: Array,
    source: int,
    target: int,
    rows: int,
    shifts: IntArray,
    masks: Array,
    sums: Array,
    first: int,
    per_tap: int,
) -> None:
    for plane in range(rows * CHANNELS):
        slope = load(slopes, target + plane * PIXELS)
        for tap in range(len(shifts)):
            x = load(images, source + plane * PIXELS + shifts[tap]) * load(masks, tap * PIXELS)
            accumulate(sums, (first + tap * per_tap + plane % CHANNELS) * LANES, x * slope)


@part
def max_pool(
    images: Array,
    winners: Array,
    source: int,
    target: int,
    rows: int,
    shifts: IntArray,
    masks: Array,
) -> None:
    """Notes the tap that wins each pixel: the first of equals, as in TensorFlow."""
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
def max_pool_backward(
    slopes: Array,
    winners: Array,
    source: int,
    target: int,
    rows: int,
    shifts: IntArray,
    masks: Array,
) -> None:
    zero = filled(slopes, 0.0)
    for at in range(0, rows * ROW, PIXELS):
        total = load(slopes, source + at)
        for tap in range(len(shifts)):
            neighbour, opposite = target + at + shifts[tap], filled(slopes, len(shifts) - 1 - tap)
            won = where_equal(load(winners, neighbour), opposite, load(masks, tap * PIXELS), zero)
            total += won * load(slopes, neighbour)
        store(slopes, source + at, total)

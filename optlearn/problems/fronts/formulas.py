"""ZDT (Zitzler, Deb and Thiele 2000) and DTLZ (Deb, Thiele, Laumanns and Zitzler 2005).

In each, some variables place a point along the front, and the others give its distance g.
"""

import numpy as np

from optlearn.base.arrays import Array


def zdt(function: int, x: Array) -> Array:
    first, rest = x[:, 0], x[:, 1:]
    if function == 4:
        g = 1 + (rest**2 + 10 - 10 * np.cos(4 * np.pi * rest)).sum(axis=1)
    elif function == 6:
        first = 1 - np.exp(-4 * first) * np.sin(6 * np.pi * first) ** 6
        g = 1 + 9 * rest.mean(axis=1) ** 0.25
    else:
        g = 1 + 9 * rest.mean(axis=1)
    h = 1 - (first / g) ** (2 if function in (2, 6) else 0.5)
    if function == 3:
        h -= first / g * np.sin(10 * np.pi * first)
    return np.column_stack([first, g * h])


def dtlz(function: int, objectives: int, x: Array) -> Array:
    place, rest = x[:, : objectives - 1], x[:, objectives - 1 :]
    if function == 7:
        g = 1 + 9 * rest.mean(axis=1, keepdims=True)
        dips = (place * (1 + np.sin(3 * np.pi * place))).sum(axis=1, keepdims=True)
        return np.hstack([place, (1 + g) * objectives - dips])
    terms = rest**0.1 if function == 6 else (rest - 0.5) ** 2
    if function in (1, 3):
        terms = 100 * (1 + terms - np.cos(20 * np.pi * (rest - 0.5)))
    g = terms.sum(axis=1, keepdims=True)
    if function == 1:
        return (1 + g) / 2 * _products(place, 1 - place)
    if function == 4:
        place = place**100
    if function in (5, 6):
        place = np.hstack([place[:, :1], (1 + 2 * g * place[:, 1:]) / (2 + 2 * g)])
    return (1 + g) * _products(np.cos(np.pi / 2 * place), np.sin(np.pi / 2 * place))


def _products(factors: Array, lasts: Array) -> Array:
    """The first objective has all the factors. Each next one has one fewer, times its last."""
    ones = np.ones((len(factors), 1))
    return (np.hstack([ones, factors]).cumprod(axis=1) * np.hstack([lasts, ones]))[:, ::-1]

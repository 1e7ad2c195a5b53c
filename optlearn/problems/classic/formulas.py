"""The formulas as machine code, in the form of `cec/basic.py`, which supplies half of them."""

import math
from functools import cache
from typing import Any

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.shortcuts import Kernel
from optlearn.machine.calls import call_address, kernel_function
from optlearn.machine.memory import Pointer
from optlearn.problems.cec import basic
from optlearn.problems.cec.compiled import compile_basic
from optlearn.problems.compiled.problem import KernelPair

# A kernel's integers. Its reals are the formula's origin.
_WANTED, _DIM, _ADDRESS = range(3)


def kernels_of(name: str, origin: Array) -> KernelPair:
    formula, address = compile_basic(_FORMULAS[name]).address, _caller().address
    integers = (np.array([wanted, len(origin), formula]) for wanted in (1, 0))
    return KernelPair(*(Kernel(address, origin, each) for each in integers))


@cache
def _caller() -> Any:
    return kernel_function(_evaluate)


def _evaluate(x: Pointer, gradient: Pointer, origin: Pointer, integers: Pointer) -> float:
    wanted, dim = integers[_WANTED], integers[_DIM]
    z = np.empty(dim)  # too long for the stack, perhaps
    for i in range(dim):
        z[i] = x[i] - origin[i]
        if wanted:
            gradient[i] = 0.0
    return call_address(integers[_ADDRESS], z, dim, gradient, wanted)


def _sphere(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        total += z[i] * z[i]
        if wanted:
            slope[i] = 2.0 * z[i]
    return total


def _rosenbrock(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n - 1):
        gap, miss = z[i] * z[i] - z[i + 1], z[i] - 1.0
        total += 100.0 * gap * gap + miss * miss
        if wanted:
            slope[i] += 400.0 * gap * z[i] + 2.0 * miss
            slope[i + 1] = -200.0 * gap
    return total


def _styblinski_tang(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        square = z[i] * z[i]
        total += 0.5 * square * (square - 16.0) + 2.5 * z[i]
        if wanted:
            slope[i] = z[i] * (2.0 * square - 16.0) + 2.5
    return total


def _himmelblau(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    x, y = z[0], z[1]
    first, second = x * x + y - 11.0, x + y * y - 7.0
    if wanted:
        slope[0], slope[1] = 4.0 * x * first + 2.0 * second, 2.0 * first + 4.0 * y * second
    return first * first + second * second


def _beale(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    x, y = z[0], z[1]
    first, second = 1.5 + x * (y - 1.0), 2.25 + x * (y * y - 1.0)
    third = 2.625 + x * (y * y * y - 1.0)
    if wanted:
        slope[0] = 2.0 * (first * (y - 1.0) + second * (y * y - 1.0) + third * (y * y * y - 1.0))
        slope[1] = 2.0 * x * (first + 2.0 * y * second + 3.0 * y * y * third)
    return first * first + second * second + third * third


def _branin(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    x, y = z[0], z[1]
    bend, tilt, ripple = 5.1 / (4.0 * math.pi * math.pi), 5.0 / math.pi, 10.0 - 1.25 / math.pi
    valley = y - bend * x * x + tilt * x - 6.0
    if wanted:
        slope[0] = 2.0 * valley * (tilt - 2.0 * bend * x) - ripple * math.sin(x)
        slope[1] = 2.0 * valley
    return valley * valley + ripple * math.cos(x) + 10.0


def _six_hump_camel(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    x, y = z[0], z[1]
    xx, yy = x * x, y * y
    if wanted:
        slope[0] = x * (8.0 - 8.4 * xx + 2.0 * xx * xx) + y
        slope[1] = x + y * (16.0 * yy - 8.0)
    return xx * (4.0 - 2.1 * xx + xx * xx / 3.0) + x * y + 4.0 * yy * (yy - 1.0)


_FORMULAS = {
    "sphere": _sphere,
    "ellipsoid": basic.elliptic,
    "zakharov": basic.zakharov,
    "rosenbrock": _rosenbrock,
    "rastrigin": basic.rastrigin,
    "ackley": basic.ackley,
    "griewank": basic.griewank,
    "levy": basic.levy,
    # The textbook's within its box. Beyond, where a shift can lead, it has no lower minimum.
    "schwefel": basic.schwefel,
    "styblinski_tang": _styblinski_tang,
    "himmelblau": _himmelblau,
    "beale": _beale,
    "branin": _branin,
    "six_hump_camel": _six_hump_camel,
}

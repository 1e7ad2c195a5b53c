"""The basic functions, as loops that `compiled.py` compiles when a problem first needs them.

Each returns its value at the n numbers of z. If a gradient is `wanted`, it is added to `slope`,
which starts as zeros. A term whose slope is undefined at a point contributes none.
"""

import math

import numpy as np

from optlearn.machine.jit import REORDER, part
from optlearn.machine.memory import Pointer, scratch
from optlearn.machine.trigonometry import TURN, cosine, sine, versine

_TRIPLINGS, _HALVINGS = 3.0 ** np.arange(21), 0.5 ** np.arange(33)
_DOUBLINGS = 1 / _HALVINGS


def cigar(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        weight = 1e6 if i > 0 else 1.0
        total += weight * z[i] * z[i]
        if wanted:
            slope[i] = 2.0 * weight * z[i]
    return total


def discus(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        weight = 1.0 if i > 0 else 1e6
        total += weight * z[i] * z[i]
        if wanted:
            slope[i] = 2.0 * weight * z[i]
    return total


def elliptic(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total, weight, ratio = 0.0, 1.0, 1e6 ** (1.0 / (n - 1))
    for i in range(n):
        total += weight * z[i] * z[i]
        if wanted:
            slope[i] = 2.0 * weight * z[i]
        weight *= ratio
    return total


def zakharov(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    squares = t = 0.0
    for i in range(n):
        squares += z[i] * z[i]
        t += 0.5 * (i + 1) * z[i]
    if wanted:
        for i in range(n):
            slope[i] = 2.0 * z[i] + (i + 1) * t * (1.0 + 2.0 * t * t)
    return squares + t * t * (1.0 + t * t)


def rosenbrock(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total, gaps = 0.0, scratch(n)
    for i in range(n - 1):
        gaps[i] = z[i] * (z[i] + 2.0) - z[i + 1]  # u_i^2 - u_(i+1), with u = z + 1
        total += 100.0 * gaps[i] * gaps[i] + z[i] * z[i]
    if wanted:
        for i in range(n - 1):
            slope[i] = 400.0 * gaps[i] * (z[i] + 1.0) + 2.0 * z[i]
        for i in range(n - 1):
            slope[i + 1] -= 200.0 * gaps[i]
    return total


def rastrigin(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        total += z[i] * z[i] + 10.0 * versine(z[i])
    if wanted:
        for i in range(n):
            slope[i] = 2.0 * z[i] + 10.0 * TURN * sine(z[i])
    return total


def lunacek_funnels(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    flatness = 1.0 - 1.0 / (2.0 * math.sqrt(n + 20.0) - 8.2)
    apart = 2.5 + math.sqrt(5.25 / flatness)  # mu_0 - mu_1
    near, far = 0.0, float(n)
    for i in range(n):
        near += z[i] * z[i]
        far += flatness * (z[i] + apart) * (z[i] + apart)
    if wanted:
        for i in range(n):
            slope[i] = 2.0 * z[i] if near < far else 2.0 * flatness * (z[i] + apart)
    return near if near < far else far


def lunacek_ripples(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        total += 10.0 * versine(z[i])
    if wanted:
        for i in range(n):
            slope[i] = 10.0 * TURN * sine(z[i])
    return total


def levy(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    return _levy_around(1.0, z, n, slope, wanted)


def centred_levy(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    return _levy_around(0.0, z, n, slope, wanted)


@part(fastmath=REORDER, forceinline=True)
def _levy_around(centre: float, z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    """In terms of v = w - 1 = (z - centre) / 4, with sin^2(pi t) = versine(t) / 2."""
    first, last, phase = 0.25 * (z[0] - centre), 0.25 * (z[n - 1] - centre), 1.0 / math.pi
    last_ripple = 1.0 + 0.5 * versine(2.0 * last)
    total = 0.5 * versine(first) + last * last * last_ripple
    for i in range(n - 1):
        v = 0.25 * (z[i] - centre)
        ripple = 1.0 + 5.0 * versine(v + phase)
        total += v * v * ripple
        if wanted:
            slope[i] = 0.5 * v * ripple + 1.25 * TURN * v * v * sine(v + phase)
    if wanted:
        slope[n - 1] = 0.5 * last * last_ripple + 0.25 * TURN * last * last * sine(2.0 * last)
        slope[0] += 0.125 * TURN * sine(first)
    return total


def schwefel(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total, penalty = 0.0, 1e-4 / n
    for i in range(n):
        u = z[i] + 420.9687462275036
        size, sign = abs(u), math.copysign(1.0, u)
        outside = size > 500.0
        excess = size - 500.0 if outside else 0.0
        folded = 500.0 * (np.floor(size / 500.0) + 1.0) - size if outside else size
        root = math.sqrt(folded)
        wave = sine(root / TURN)
        total += 418.9828872724338 - sign * folded * wave + penalty * excess * excess
        if wanted:
            rise = wave + 0.5 * root * cosine(root / TURN)
            slope[i] = rise + 2.0 * penalty * sign * excess if outside else -rise
    return total


def ackley(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    squares = ripples = 0.0
    for i in range(n):
        squares += z[i] * z[i]
        ripples += versine(z[i])
    radius = math.sqrt(squares / n)
    cone, waves = math.exp(-0.2 * radius), math.exp(-ripples / n)
    if wanted:
        outward = 4.0 * cone / (n * radius) if radius > 0.0 else 0.0
        for i in range(n):
            slope[i] = outward * z[i] + math.e * waves * TURN / n * sine(z[i])
    return 20.0 * (1.0 - cone) + math.e * (1.0 - waves)


def griewank(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    squares, product, rates, cosines = 0.0, 1.0, scratch(n), scratch(n)
    for i in range(n):
        squares += z[i] * z[i]
        rates[i] = 1.0 / math.sqrt(i + 1.0)
        cosines[i] = cosine(z[i] * rates[i] / TURN)
        product *= cosines[i]
    if wanted:
        # The product of the other cosines, from both ends: dividing by one would fail at zero.
        before = after = 1.0
        for i in range(n):
            slope[i] = before
            before *= cosines[i]
        for i in range(n - 1, -1, -1):
            slope[i] *= after
            after *= cosines[i]
        for i in range(n):
            slope[i] = z[i] / 2000.0 + slope[i] * rates[i] * sine(z[i] * rates[i] / TURN)
    return squares / 4000.0 + (1.0 - product)


def weierstrass(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    """3^j is odd, so cos(2 pi 3^j (z + 1/2)) - cos(pi 3^j) is the versine of 3^j z."""
    total = 0.0
    for i in range(n):
        rise = 0.0
        for j in range(21):
            total += _HALVINGS[j] * versine(_TRIPLINGS[j] * z[i])
            if wanted:
                rise += _HALVINGS[j] * _TRIPLINGS[j] * sine(_TRIPLINGS[j] * z[i])
        slope[i] = TURN * rise
    return total


def katsuura(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    product = 1.0
    for i in range(n):
        teeth = rise = 0.0
        for j in range(1, 33):
            rest = _DOUBLINGS[j] * z[i] - np.rint(_DOUBLINGS[j] * z[i])
            teeth += abs(rest) * _HALVINGS[j]
            rise += math.copysign(1.0, rest) if rest != 0.0 else 0.0
        factor = 1.0 + (i + 1) * teeth
        product *= factor
        slope[i] = (i + 1) * rise / factor
    scale, power = 10.0 / (n * n), 10.0 / float(n) ** 1.2
    raised = product**power
    if wanted:
        for i in range(n):
            slope[i] *= scale * power * raised
    return scale * (raised - 1.0)


def happycat(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    """With u = z - 1: sum u^2 - n = squares - 2 total, and the linear term is squares / 2n."""
    squares = total = 0.0
    for i in range(n):
        squares += z[i] * z[i]
        total += z[i]
    groove = squares - 2.0 * total
    wall = math.sqrt(math.sqrt(abs(groove)))
    if wanted:
        steepness = 0.5 * wall / groove if groove != 0.0 else 0.0
        for i in range(n):
            slope[i] = steepness * (z[i] - 1.0) + z[i] / n
    return wall + 0.5 * squares / n


def hgbat(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    """With u = z - 1, R = sum u^2 and T = sum u: R^2 - T^2 = (R + T) (R - T)."""
    squares = total = 0.0
    for i in range(n):
        squares += z[i] * z[i]
        total += z[i]
    plus, minus = squares - total, squares - 3.0 * total + 2.0 * n
    wall = math.sqrt(abs(plus * minus))
    if wanted:
        steepness = 0.5 * wall / (plus * minus) if wall > 0.0 else 0.0
        for i in range(n):
            rise = minus * (2.0 * z[i] - 1.0) + plus * (2.0 * z[i] - 3.0)
            slope[i] = steepness * rise + z[i] / n
    return wall + 0.5 * squares / n


def grierosen(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total = 0.0
    for i in range(n):
        following = i + 1 if i + 1 < n else 0
        gap = z[i] * (z[i] + 2.0) - z[following]
        t = 100.0 * gap * gap + z[i] * z[i]
        total += t * t / 4000.0 + versine(t / TURN)
        if wanted:
            rise = t / 2000.0 + sine(t / TURN)
            slope[i] += rise * (400.0 * gap * (z[i] + 1.0) + 2.0 * z[i])
            slope[following] -= rise * 200.0 * gap
    return total


def schaffer6(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total, rises = 0.0, scratch(n)
    for i in range(n):
        following = z[i + 1] if i + 1 < n else z[0]
        square = z[i] * z[i] + following * following
        radius, damping = math.sqrt(square), 1.0 / (1.0 + 0.001 * square)
        wave = 0.5 * (versine(radius / math.pi) - 1.0)  # sin^2(radius) - 1/2
        total += 0.5 + wave * damping * damping
        if wanted:
            ripple = sine(radius / math.pi) / radius if radius > 0.0 else 2.0
            rises[i] = (ripple - 0.004 * wave * damping) * damping * damping
    if wanted:
        for i in range(n):
            slope[i] = z[i] * (rises[i] + rises[i - 1 if i > 0 else n - 1])
    return total


def schaffer7(z: Pointer, n: int, slope: Pointer, wanted: int) -> float:
    total, squares, phases, rises = 0.0, scratch(n), scratch(n), scratch(n)
    for i in range(n - 1):  # a loop of its own, since a call to pow stops vectorisation
        squares[i] = z[i] * z[i] + z[i + 1] * z[i + 1]
        phases[i] = 100.0 * squares[i] ** 0.1
    for i in range(n - 1):
        root = math.sqrt(math.sqrt(squares[i]))
        ripple = 1.0 + 0.5 * versine(phases[i] / TURN)
        total += root * ripple
        if wanted:
            rise = root * (0.5 * ripple + 0.1 * phases[i] * sine(phases[i] / TURN))
            rises[i] = rise / squares[i] if squares[i] > 0.0 else 0.0
    mean = total / (n - 1)
    if wanted:
        for i in range(n):
            both = (rises[i] if i < n - 1 else 0.0) + (rises[i - 1] if i > 0 else 0.0)
            slope[i] = 2.0 * mean / (n - 1) * z[i] * both
    return mean * mean

"""g01 to g24. Each returns its value, and writes its inequalities to g and its equalities to h.

Variables are numbered from 1, as in the technical report, and constraints are in its order.
"""

from math import cos, exp, log, pi, sin, sqrt
from typing import Any

import numpy as np

Numbers = Any  # a pointer in machine code, or an array


def g01(x: Numbers, g: Numbers, h: Numbers) -> float:
    g[0] = 2 * x[0] + 2 * x[1] + x[9] + x[10] - 10
    g[1] = 2 * x[0] + 2 * x[2] + x[9] + x[11] - 10
    g[2] = 2 * x[1] + 2 * x[2] + x[10] + x[11] - 10
    for i in range(3):
        g[3 + i] = x[9 + i] - 8 * x[i]
        g[6 + i] = x[9 + i] - 2 * x[3 + 2 * i] - x[4 + 2 * i]
    value = 0.0
    for i in range(13):
        value += 5 * x[i] * (1 - x[i]) if i < 4 else -x[i]
    return value


def g02(x: Numbers, g: Numbers, h: Numbers) -> float:
    total = fourth_powers = weighted_squares = 0.0
    product = cosines = 1.0
    for i in range(20):
        square = cos(x[i]) ** 2
        total, product = total + x[i], product * x[i]
        fourth_powers, cosines = fourth_powers + square * square, cosines * square
        weighted_squares += (i + 1) * x[i] * x[i]
    g[0], g[1] = 0.75 - product, total - 150
    return -abs(fourth_powers - 2 * cosines) / sqrt(weighted_squares)


def g03(x: Numbers, g: Numbers, h: Numbers) -> float:
    squares, product = 0.0, 1.0
    for i in range(10):
        squares, product = squares + x[i] * x[i], product * x[i]
    h[0] = squares - 1
    return -1e5 * product


def g04(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5 = x[0], x[1], x[2], x[3], x[4]
    u = 85.334407 + 0.0056858 * x2 * x5 + 0.0006262 * x1 * x4 - 0.0022053 * x3 * x5
    v = 80.51249 + 0.0071317 * x2 * x5 + 0.0029955 * x1 * x2 + 0.0021813 * x3 * x3
    w = 9.300961 + 0.0047026 * x3 * x5 + 0.0012547 * x1 * x3 + 0.0019085 * x3 * x4
    g[0], g[1], g[2], g[3], g[4], g[5] = u - 92, -u, v - 110, 90 - v, w - 25, 20 - w
    return 5.3578547 * x3 * x3 + 0.8356891 * x1 * x5 + 37.293239 * x1 - 40792.141


def g05(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4 = x[0], x[1], x[2], x[3]
    g[0], g[1] = x3 - x4 - 0.55, x4 - x3 - 0.55
    h[0] = 1000 * (sin(-x3 - 0.25) + sin(-x4 - 0.25)) + 894.8 - x1
    h[1] = 1000 * (sin(x3 - 0.25) + sin(x3 - x4 - 0.25)) + 894.8 - x2
    h[2] = 1000 * (sin(x4 - 0.25) + sin(x4 - x3 - 0.25)) + 1294.8
    return 3 * x1 + 1e-6 * x1**3 + 2 * x2 + 2e-6 / 3 * x2**3


def g06(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2 = x[0], x[1]
    g[0] = 100 - (x1 - 5) ** 2 - (x2 - 5) ** 2
    g[1] = (x1 - 6) ** 2 + (x2 - 5) ** 2 - 82.81
    return (x1 - 10) ** 3 + (x2 - 20) ** 3


def g07(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5 = x[0], x[1], x[2], x[3], x[4]
    x6, x7, x8, x9, x10 = x[5], x[6], x[7], x[8], x[9]
    g[0] = 4 * x1 + 5 * x2 - 3 * x7 + 9 * x8 - 105
    g[1] = 10 * x1 - 8 * x2 - 17 * x7 + 2 * x8
    g[2] = 2 * x2 - 8 * x1 + 5 * x9 - 2 * x10 - 12
    g[3] = 3 * (x1 - 2) ** 2 + 4 * (x2 - 3) ** 2 + 2 * x3 * x3 - 7 * x4 - 120
    g[4] = 5 * x1 * x1 + 8 * x2 + (x3 - 6) ** 2 - 2 * x4 - 40
    g[5] = x1 * x1 + 2 * (x2 - 2) ** 2 - 2 * x1 * x2 + 14 * x5 - 6 * x6
    g[6] = (x1 - 8) ** 2 / 2 + 2 * (x2 - 4) ** 2 + 3 * x5 * x5 - x6 - 30
    g[7] = 6 * x2 - 3 * x1 + 12 * (x9 - 8) ** 2 - 7 * x10
    value = x1 * (x1 + x2 - 14) + x2 * (x2 - 16) + (x3 - 10) ** 2 + 4 * (x4 - 5) ** 2
    value += (x5 - 3) ** 2 + 2 * (x6 - 1) ** 2 + 5 * x7 * x7 + 7 * (x8 - 11) ** 2
    return value + 2 * (x9 - 10) ** 2 + (x10 - 7) ** 2 + 45


def g08(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2 = x[0], x[1]
    g[0], g[1] = x1 * x1 - x2 + 1, 1 - x1 + (x2 - 4) ** 2
    return -((sin(2 * pi * x1) / x1) ** 3) * sin(2 * pi * x2) / (x1 + x2)


def g09(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7 = x[0], x[1], x[2], x[3], x[4], x[5], x[6]
    g[0] = 2 * x1 * x1 + 3 * x2**4 + x3 + 4 * x4 * x4 + 5 * x5 - 127
    g[1] = 7 * x1 + 3 * x2 + 10 * x3 * x3 + x4 - x5 - 282
    g[2] = 23 * x1 + x2 * x2 + 6 * x6 * x6 - 8 * x7 - 196
    g[3] = 4 * x1 * x1 + x2 * x2 - 3 * x1 * x2 + 2 * x3 * x3 + 5 * x6 - 11 * x7
    value = (x1 - 10) ** 2 + 5 * (x2 - 12) ** 2 + x3**4 + 3 * (x4 - 11) ** 2 + 10 * x5**6
    return value + x6 * (7 * x6 - 4 * x7 - 10) + x7**4 - 8 * x7


def g10(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7, x8 = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
    g[0] = 0.0025 * (x4 + x6) - 1
    g[1] = 0.0025 * (x5 + x7 - x4) - 1
    g[2] = 0.01 * (x8 - x5) - 1
    g[3] = x1 * (100 - x6) + 833.33252 * x4 - 83333.333
    g[4] = x2 * (x4 - x7) + 1250 * (x5 - x4)
    g[5] = x3 * (x5 - x8) + 2500 * (500 - x5)
    return x1 + x2 + x3


def g11(x: Numbers, g: Numbers, h: Numbers) -> float:
    h[0] = x[1] - x[0] ** 2
    return x[0] ** 2 + (x[1] - 1) ** 2


def g12(x: Numbers, g: Numbers, h: Numbers) -> float:
    """A point is feasible within any of 729 balls, so only the nearest matters."""
    to_ball = to_middle = 0.0
    for i in range(3):
        to_ball += (x[i] - min(max(np.rint(x[i]), 1.0), 9.0)) ** 2
        to_middle += (x[i] - 5) ** 2
    g[0] = to_ball - 0.0625
    return to_middle / 100 - 1


def g13(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5 = x[0], x[1], x[2], x[3], x[4]
    h[0] = x1 * x1 + x2 * x2 + x3 * x3 + x4 * x4 + x5 * x5 - 10
    h[1], h[2] = x2 * x3 - 5 * x4 * x5, x1**3 + x2**3 + 1
    return exp(x1 * x2 * x3 * x4 * x5)


_G14_C = np.array(
    [-6.089, -17.164, -34.054, -5.914, -24.721, -14.986, -24.1, -10.708, -26.662, -22.179]
)


def g14(x: Numbers, g: Numbers, h: Numbers) -> float:
    h[0] = x[0] + 2 * (x[1] + x[2]) + x[5] + x[9] - 2
    h[1] = x[3] + 2 * x[4] + x[5] + x[6] - 1
    h[2] = x[2] + x[6] + x[7] + 2 * x[8] + x[9] - 1
    total = value = 0.0
    for i in range(10):
        total += x[i]
    for i in range(10):
        value += x[i] * (_G14_C[i] + log(x[i] / total))
    return value


def g15(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3 = x[0], x[1], x[2]
    h[0], h[1] = x1 * x1 + x2 * x2 + x3 * x3 - 25, 8 * x1 + 14 * x2 + 7 * x3 - 56
    return 1000 - x1 * (x1 + x2 + x3) - 2 * x2 * x2 - x3 * x3


# The least and the most that each of y1 to y17 may be.
_G16_LIMITS = np.array(
    [
        *((213.1, 405.23), (17.505, 1053.6667), (11.275, 35.03), (214.228, 665.585)),
        *((7.458, 584.463), (0.961, 265.916), (1.612, 7.046), (0.146, 0.222), (107.99, 273.366)),
        *((922.693, 1286.105), (926.832, 1444.046), (18.766, 537.141), (1072.163, 3247.039)),
        *((8961.448, 26844.086), (0.063, 0.386), (71084.33, 140_000), (2_802_713, 12_146_108)),
    ]
)


def g16(x: Numbers, g: Numbers, h: Numbers) -> float:
    """Of the report's intermediate values c, those used once are written in place."""
    x1, x2, x3, x4, x5 = x[0], x[1], x[2], x[3], x[4]
    y1 = x2 + x3 + 41.6
    y2 = 12.5 / (0.024 * x4 - 4.62) + 12
    y3 = x1 * (0.0003535 * x1 + 0.5311 + 0.08705 * y2) / (x1 * (0.052 + 0.002377 * y2) + 78)
    y4 = 19 * y3
    c4 = 0.04782 * (x1 - y3) + 0.1956 * (x1 - y3) ** 2 / x2 + 0.6376 * y4 + 1.594 * y3
    y5 = (x1 - y3 - y4) * (0.95 - c4 / (100 * x2))
    y6 = x1 - y5 - y4 - y3
    c8 = 0.995 * (y5 + y4)
    y7, y8 = c8 / y1, c8 / 3798
    y9 = 96.82 / (y7 - 0.0663 * y7 / y8 - 0.3153) + 0.321 * y1
    y10 = 1.29 * y5 + 1.258 * y4 + 2.29 * y3 + 1.71 * y6
    y11 = 1.71 * x1 - 0.452 * y4 + 0.58 * y3
    c12 = 0.995 * y10 + 1998
    y12 = x1 * (12.3 / 752.3 + 1.75 * 0.995 * y2 / c12)
    y13 = c12 - 1.75 * y2
    y14 = 3623 + 64.4 * x2 + 58.4 * x3 + 146_312 / (y9 + x5)
    y15 = y13 / (0.995 * y10 + 60.8 * x2 + 48 * x4 - 0.1121 * y14 - 5095)
    y16 = 148_000 - 331_000 * y15 + y13 * (40 - 61 * y15)
    y17 = 14_130_000 - 1328 * y10 - 531 * y11 + (2324 * y10 - 28_740_000 * y2) / c12

    g[0], g[1] = 0.28 / 0.72 * y5 - y4, x3 - 1.5 * x2
    g[2], g[3] = 3496 * y2 / c12 - 21, 110.6 + y1 - 62_212 / (y9 + x5)
    y = y1, y2, y3, y4, y5, y6, y7, y8, y9, y10, y11, y12, y13, y14, y15, y16, y17
    for i in range(17):
        g[4 + 2 * i], g[5 + 2 * i] = _G16_LIMITS[i, 0] - y[i], y[i] - _G16_LIMITS[i, 1]
    value = 0.000117 * y14 + 0.1365 + 0.00002358 * y13 + 0.000001502 * y16 + 0.0321 * y12
    value += 0.004324 * y5 + 0.0001 * (y13 / y15 - y13 / 0.52) / (1.104 - 0.72 * y15)
    return value + 37.48 * y2 / c12 - 0.0000005843 * y17


def g17(x: Numbers, g: Numbers, h: Numbers) -> float:
    """As in the organisers' code, x1 and x2 set the prices, but what is priced is the values
    that the equalities imply for them."""
    x1, x2, x3, x4, x5, x6 = x[0], x[1], x[2], x[3], x[4], x[5]
    both, third, fourth = x3 * x4 / 131.078, 0.90798 * x3**2 / 131.078, 0.90798 * x4**2 / 131.078
    implied1 = 300 - both * cos(1.48477 - x6) + third * cos(1.47588)
    implied2 = fourth * cos(1.47588) - both * cos(1.48477 + x6)
    h[0], h[1] = implied1 - x1, implied2 - x2
    h[2] = fourth * sin(1.47588) - both * sin(1.48477 + x6) - x5
    h[3] = 200 - both * sin(1.48477 - x6) + third * sin(1.47588)
    return (30 + (x1 >= 300)) * implied1 + (28 + (x2 >= 100) + (x2 >= 200)) * implied2


def g18(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7, x8, x9 = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]
    # A hexagon's diagonals, none of which may be longer than 1.
    across = x3, 0.0, x5, x1, x1 - x5, x1 - x7, x3 - x5, x3 - x7, x7
    up = x4, x9, x6, x2 - x9, x2 - x6, x2 - x8, x4 - x6, x4 - x8, x8 - x9
    for i in range(9):
        g[i] = across[i] ** 2 + up[i] ** 2 - 1
    g[9], g[10], g[11], g[12] = x2 * x3 - x1 * x4, -x3 * x9, x5 * x9, x6 * x7 - x5 * x8
    return (g[9] + g[10] + g[11] + g[12]) / 2


_G19_A = np.array(
    [
        [-16, 0, -3.5, 0, 0, 2, -1, -1, 1, 1],
        [2, -2, 0, -2, -9, 0, -1, -2, 2, 1],
        [0, 0, 2, 0, -2, -4, -1, -3, 3, 1],
        [1, 0.4, 0, -4, 1, 0, -1, -2, 4, 1],
        [0, 2, 0, -1, -2.8, 0, -1, -1, 5, 1],
    ]
)
_G19_B = np.array([-40, -2, -0.25, -4, -4, -1, -40, -60, 5, 1])
_G19_C = np.array(
    [
        [30, -20, -10, 32, -10],
        [-20, 39, -6, -31, 32],
        [-10, -6, 10, -6, -10],
        [32, -31, -6, 39, -20],
        [-10, 32, -10, -20, 30],
    ]
)
_G19_D, _G19_E = np.array([4, 8, 10, 6, 2]), np.array([-15, -27, -36, -18, -12])


def g19(x: Numbers, g: Numbers, h: Numbers) -> float:
    value = 0.0
    for i in range(10):
        value -= _G19_B[i] * x[i]
    for j in range(5):
        own, linear, coupling = x[10 + j], 0.0, 0.0
        for i in range(10):
            linear += _G19_A[j, i] * x[i]
        for i in range(5):
            coupling += _G19_C[j, i] * x[10 + i]
        g[j] = linear - 2 * coupling - 3 * _G19_D[j] * own * own - _G19_E[j]
        value += own * (coupling + 2 * _G19_D[j] * own * own)
    return value


# Each of twelve substances has two variables, x[i] and x[12 + i], which share a and b.
_G20_A, _G20_B, _G20_C, _G20_D = np.array(
    [
        [0.0693, 0.0577, 0.05, 0.2, 0.26, 0.55, 0.06, 0.1, 0.12, 0.18, 0.1, 0.09],
        [44.094, 58.12, 58.12, 137.4, 120.9, 170.9, 62.501, 84.94, 133.425, 82.507, 46.07, 60.097],
        [123.7, 31.7, 45.7, 14.7, 84.7, 27.7, 49.7, 7.1, 2.1, 17.7, 0.85, 0.64],
        [31.244, 36.12, 34.784, 92.7, 82.7, 91.6, 56.708, 82.7, 80.8, 64.517, 49.4, 49.1],
    ]
)
_G20_E = np.array([0.1, 0.3, 0.4, 0.3, 0.6, 0.3])


def g20(x: Numbers, g: Numbers, h: Numbers) -> float:
    value = total = liquid = vapour = volume = 0.0
    for i in range(12):
        value += _G20_A[i] * (x[i] + x[12 + i])
        total += x[i] + x[12 + i]
        liquid, vapour = liquid + x[i] / _G20_B[i], vapour + x[12 + i] / _G20_B[i]
        volume += x[i] / _G20_D[i]
    for i in range(12):
        h[i] = (x[12 + i] / vapour - _G20_C[i] * x[i] / (40 * liquid)) / _G20_B[i]
    h[12], h[13] = total - 1, volume + 0.7302 * 530 * 14.7 / 40 * vapour - 1.671
    for j in range(6):
        i = j if j < 3 else j + 3
        g[j] = (x[i] + x[12 + i]) / (total + _G20_E[j])
    return value


def g21(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7 = x[0], x[1], x[2], x[3], x[4], x[5], x[6]
    g[0] = 35 * (x2**0.6 + x3**0.6) - x1
    h[0] = (x4 - 300) * (x3 + 25 * (x6 - x5))
    h[1] = (100 - x4) * (x2 + 25 * x7 - 155.365)
    h[2], h[3], h[4] = log(900 - x4) - x5, log(x4 + 300) - x6, log(700 - 2 * x4) - x7
    return x1


def g22(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7, x8 = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
    x9, x10, x11, x12, x13, x14, x15 = x[8], x[9], x[10], x[11], x[12], x[13], x[14]
    x16, x17, x18, x19, x20, x21, x22 = x[15], x[16], x[17], x[18], x[19], x[20], x[21]
    g[0] = x2**0.6 + x3**0.6 + x4**0.6 - x1
    h[0], h[1], h[2] = x5 + 1e5 * (100 - x8), x6 + 1e5 * (x8 - x9), x7 + 1e5 * (x9 - 500)
    h[3], h[4], h[5] = x5 + 1e5 * (x10 - 330), x6 + 1e5 * (x11 - 440), x7 + 1e5 * (x12 - 660)
    h[6], h[7], h[8] = x5 - 120 * x2 * x13, x6 - 80 * x3 * x14, x7 - 40 * x4 * x15
    h[9], h[10] = x8 - x11 + x16, x9 - x12 + x17
    h[11], h[12], h[13] = log(x10 - 100) - x18, log(300 - x8) - x19, log(x16) - x20
    h[14], h[15] = log(400 - x9) - x21, log(x17) - x22
    h[16] = x13 * (x18 - x19) - x8 - x10 + 400
    h[17] = x14 * (x20 - x21) + x8 - x9 - x11 + 400
    h[18] = x15 * (x22 - 4.60517) + x9 - x12 + 100
    return x1


def g23(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2, x3, x4, x5, x6, x7, x8, x9 = x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8]
    g[0], g[1] = x9 * x3 + 0.02 * x6 - 0.025 * x5, x9 * x4 + 0.02 * x7 - 0.015 * x8
    h[0], h[1] = x1 + x2 - x3 - x4, 0.03 * x1 + 0.01 * x2 - x9 * (x3 + x4)
    h[2], h[3] = x3 + x6 - x5, x4 + x7 - x8
    return 6 * x1 + 16 * x2 + 10 * (x6 + x7) - 9 * x5 - 15 * x8


def g24(x: Numbers, g: Numbers, h: Numbers) -> float:
    x1, x2 = x[0], x[1]
    g[0] = x2 - 2 * (x1 * (x1 - 2)) ** 2 - 2
    g[1] = x2 - 4 * ((x1 - 1) * (x1 - 3)) ** 2
    return -x1 - x2

"""The formulas. Each returns its value, and writes its inequalities to g.

A constraint is a quantity over its limit, less 1, so that a violation is a share of the limit.
"""

from math import pi, sqrt
from typing import Any

from optlearn.machine.jit import part

Numbers = Any  # a pointer in machine code, or an array

_ROOT_2 = sqrt(2)
_LOAD, _OVERHANG, _YOUNG, _SHEAR = 6000.0, 14.0, 3e7, 1.2e7  # of the beam, in pounds and inches


def spring(x: Numbers, g: Numbers, h: Numbers) -> float:
    wire, coil, turns = x[0], x[1], x[2]
    g[0] = 1 - coil**3 * turns / (71785 * wire**4)  # deflection
    stress = coil * (4 * coil - wire) / (12566 * wire**3 * (coil - wire)) + 1 / (5108 * wire**2)
    g[1] = stress - 1
    g[2] = 1 - 140.45 * wire / (coil**2 * turns)  # frequency of surges
    g[3] = (wire + coil) / 1.5 - 1
    return (turns + 2) * coil * wire**2


@part
def _vessel(shell: float, head: float, radius: float, length: float, g: Numbers) -> float:
    g[0], g[1] = 0.0193 * radius / shell - 1, 0.00954 * radius / head - 1
    g[2] = 1 - pi * radius**2 * (length + 4 / 3 * radius) / 1_296_000
    g[3] = length / 240 - 1
    material = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    return material + shell**2 * (3.1661 * length + 19.84 * radius)


def stepped_vessel(x: Numbers, g: Numbers, h: Numbers) -> float:
    return _vessel(x[0] / 16, x[1] / 16, x[2], x[3], g)


def continuous_vessel(x: Numbers, g: Numbers, h: Numbers) -> float:
    return _vessel(x[0], x[1], x[2], x[3], g)


@part
def _beam(x: Numbers, g: Numbers, polar: float, buckling: float, deflection: float) -> float:
    """The variants differ in the divisors in the weld's polar moment and the buckling load, and
    in the deflection."""
    weld, length, height, width = x[0], x[1], x[2], x[3]
    direct = _LOAD / (_ROOT_2 * weld * length)
    reach = sqrt(length**2 + (weld + height) ** 2) / 2
    moment = 2 * _ROOT_2 * weld * length * (length**2 / polar + (weld + height) ** 2 / 4)
    torsion = _LOAD * (_OVERHANG + length / 2) * reach / moment
    critical = 4.013 * _YOUNG * height * width**3 / (sqrt(buckling) * _OVERHANG**2)
    critical *= 1 - height * sqrt(_YOUNG / (4 * _SHEAR)) / (2 * _OVERHANG)
    g[0] = sqrt(direct**2 + direct * torsion * length / reach + torsion**2) / 13_600 - 1
    g[1] = 6 * _LOAD * _OVERHANG / (width * height**2) / 30_000 - 1
    g[2], g[3], g[4] = weld / width - 1, deflection / 0.25 - 1, 1 - critical / _LOAD
    return 1.10471 * weld**2 * length + 0.04811 * height * width * (_OVERHANG + length)


_BENDING = _LOAD * _OVERHANG**3 / _YOUNG


def beam_of_2020(x: Numbers, g: Numbers, h: Numbers) -> float:
    return _beam(x, g, 4.0, 30.0, 6 * _BENDING / (x[2] ** 2 * x[3]))


def classic_beam(x: Numbers, g: Numbers, h: Numbers) -> float:
    return _beam(x, g, 12.0, 36.0, 4 * _BENDING / (x[2] ** 3 * x[3]))


def stiff_weld_beam(x: Numbers, g: Numbers, h: Numbers) -> float:
    return _beam(x, g, 4.0, 36.0, 4 * _BENDING / (x[2] ** 3 * x[3]))


def speed_reducer(x: Numbers, g: Numbers, h: Numbers) -> float:
    face, module, teeth = x[0], x[1], x[2]
    length1, length2, shaft1, shaft2 = x[3], x[4], x[5], x[6]
    pitch = module * teeth
    g[0], g[1] = 27 / (face * module * pitch) - 1, 397.5 / (face * pitch**2) - 1
    g[2] = 1.93 * length1**3 / (pitch * shaft1**4) - 1
    g[3] = 1.93 * length2**3 / (pitch * shaft2**4) - 1
    g[4] = sqrt(16.91e6 + (745 * length1 / pitch) ** 2) / (110 * shaft1**3) - 1
    g[5] = sqrt(157.5e6 + (745 * length2 / pitch) ** 2) / (85 * shaft2**3) - 1
    g[6], g[7], g[8] = pitch / 40 - 1, 5 * module / face - 1, face / (12 * module) - 1
    g[9], g[10] = (1.5 * shaft1 + 1.9) / length1 - 1, (1.1 * shaft2 + 1.9) / length2 - 1
    gears = 0.7854 * face * module**2 * (3.3333 * teeth**2 + 14.9334 * teeth - 43.0934)
    gears -= 1.508 * face * (shaft1**2 + shaft2**2)
    shafts = 7.477 * (shaft1**3 + shaft2**3) + 0.7854 * (length1 * shaft1**2 + length2 * shaft2**2)
    return gears + shafts


def three_bar_truss(x: Numbers, g: Numbers, h: Numbers) -> float:
    outer, middle = x[0], x[1]
    stiffness = outer * (_ROOT_2 * outer + 2 * middle)
    g[0], g[1] = (_ROOT_2 * outer + middle) / stiffness - 1, middle / stiffness - 1
    g[2] = 1 / (outer + _ROOT_2 * middle) - 1
    return 100 * (2 * _ROOT_2 * outer + middle)


def gear_train(x: Numbers, g: Numbers, h: Numbers) -> float:
    return (1 / 6.931 - x[0] * x[1] / (x[2] * x[3])) ** 2

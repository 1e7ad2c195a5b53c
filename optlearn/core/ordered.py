"""The values of an ordered variable, each the float that its decimal digits stand for."""

import math
from fractions import Fraction
from typing import Literal

from optlearn.base.errors import InputError

Series = Literal["E6", "E12", "E24", "E48", "E96", "E192"]

_MOST_STEPS = 10**6
_ROUNDING = 1e-12  # of an end that the user computed

# IEC 60063. Eight numbers of E24, and one of E192, are not the rounded powers of ten.
_E24 = (
    *(100, 110, 120, 130, 150, 160, 180, 200, 220, 240, 270, 300),
    *(330, 360, 390, 430, 470, 510, 560, 620, 680, 750, 820, 910),
)
_E192 = tuple(920 if place == 185 else round(100 * 10 ** (place / 192)) for place in range(192))


def series_values(series: Series, low: float, high: float) -> list[float]:
    """A whole one is an int whatever the range, so that a design is always spelt alike."""
    if low <= 0:
        raise InputError(f"a series needs 'low' above 0, not {low:g}")
    count = int(series[1:])
    decade = _E24[:: 24 // count] if count <= 24 else _E192[:: 192 // count]
    powers = range(math.floor(math.log10(low)) - 2, math.ceil(math.log10(high)) - 1)
    values = [float(f"{digits}e{power}") for power in powers for digits in decade]
    inside = [each for each in values if low * (1 - _ROUNDING) <= each <= high * (1 + _ROUNDING)]
    if not inside:
        raise InputError(f"{series} has no value from {low:g} to {high:g}")
    return [int(each) if each.is_integer() and each < 1e15 else each for each in inside]


def stepped_values(low: float, high: float, step: float) -> list[float]:
    """From `low`, as far as `high` allows. They are ints if `low` and `step` are whole."""
    if (high - low) / step > _MOST_STEPS:
        raise InputError(f"it has over {_MOST_STEPS:,} steps: leave 'step' out, or widen it")
    first, stride = _as_meant(low), _as_meant(step)
    count = math.floor((_as_meant(high) - first) / stride * (1 + _ROUNDING)) + 1
    scale = math.lcm(first.denominator, stride.denominator)
    start, gap = int(first * scale), int(stride * scale)
    wholes = range(start, start + count * gap, gap)
    return list(wholes) if scale == 1 else [each / scale for each in wholes]


def _as_meant(number: float) -> Fraction:
    """A tenth for 0.1, and a third for 1 / 3."""
    simple = Fraction(number).limit_denominator(1000)
    return simple if float(simple) == number else Fraction(str(number))

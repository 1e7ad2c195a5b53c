"""Line searches (thesis section 2.2). Each sees only a function of the step length."""

import math
from enum import StrEnum
from typing import NamedTuple, Protocol

BACKTRACKING_C1, BACKTRACKING_RATE, BACKTRACKING_TRIALS = 0.5, 0.5, 40
WOLFE_C1, WOLFE_C2, WOLFE_GROWTH, WOLFE_TRIALS = 1e-4, 0.9, 1.5, 30

# An infinite value says nothing of how far back to go, so the retreat is fast and brief.
_RETREAT, _RETREATS = 0.1, 10
# A bracket this narrow, relative to its step, is taken to hold a kink, where no slope is small.
_NARROW = 0.1


class Line(Protocol):
    def value(self, step: float) -> float:
        """f(x + step p), with infinity for NaN."""

    def slope(self, step: float) -> float:
        """f'(x + step p) . p, at a step whose value has been asked for."""


class Trial(NamedTuple):
    step: float
    value: float
    slope: float = math.nan


class Ending(StrEnum):
    ACCEPTED = "accepted"
    UPHILL = "uphill"
    FLAT = "flat"
    INFINITE = "infinite"
    ROUNDING = "rounding"
    KINK = "kink"
    TRIALS = "trials"


class Found(NamedTuple):
    """A search that ends badly still gives its best step of sufficient decrease, or else 0."""

    step: float
    ending: Ending


def fixed(line: Line, origin: Trial, step: float) -> Found:
    """The step as given, uphill or not. It is shortened only to reach a finite value."""
    for _ in range(_RETREATS):
        if line.value(step) < math.inf:
            return Found(step, Ending.ACCEPTED)
        step *= _RETREAT
    return Found(0.0, Ending.INFINITE)


def backtracking(line: Line, origin: Trial, step: float) -> Found:
    """Algorithm 5, bounded."""
    if not origin.slope < 0:
        return Found(0.0, Ending.UPHILL)
    previous, retreats = math.nan, 0
    for _ in range(BACKTRACKING_TRIALS):
        if origin.value + step * origin.slope == origin.value:
            return Found(0.0, Ending.ROUNDING)
        value = line.value(step)
        if _decreases(origin, step, value, BACKTRACKING_C1):
            return Found(step, Ending.ACCEPTED)
        if value == previous == origin.value:
            return Found(0.0, Ending.FLAT)
        retreats += value == math.inf
        if retreats == _RETREATS:
            return Found(0.0, Ending.INFINITE)
        previous = value
        step *= BACKTRACKING_RATE if value < math.inf else _RETREAT
    return Found(0.0, Ending.TRIALS)


def wolfe(line: Line, origin: Trial, step: float) -> Found:
    """Algorithms 6 and 7 as one bounded loop: `high` is None until a minimum is bracketed."""
    if not origin.slope < 0:
        return Found(0.0, Ending.UPHILL)
    low, retreats = origin, 0
    high: Trial | None = None
    for _ in range(WOLFE_TRIALS):
        if origin.value + step * origin.slope == origin.value:
            return Found(low.step, Ending.ROUNDING)
        value = line.value(step)
        if value < low.value and _decreases(origin, step, value, WOLFE_C1):
            slope = line.slope(step)
            if abs(slope) <= -WOLFE_C2 * origin.slope:  # eq. 2.5, in its strong form
                return Found(step, Ending.ACCEPTED)
            if not math.isfinite(slope):
                high = Trial(step, math.inf)
            else:
                if slope * (step - low.step) >= 0:
                    high = low
                low = Trial(step, value, slope)
        elif high and value == high.value == origin.value:
            return Found(low.step, Ending.FLAT)
        else:
            high = Trial(step, value)

        if high is None:
            step *= WOLFE_GROWTH
            continue
        retreats += value == math.inf
        if retreats == _RETREATS:
            return Found(low.step, Ending.INFINITE)
        if abs(high.step - low.step) < _NARROW * low.step:
            return Found(low.step, Ending.KINK)
        step = _interpolate(low, high)
    return Found(low.step, Ending.TRIALS)


def _decreases(origin: Trial, step: float, value: float, c1: float) -> bool:
    """Eq. 2.4, as a difference, so that rounding cannot pass an unchanged value."""
    return value - origin.value <= c1 * step * origin.slope


def _interpolate(low: Trial, high: Trial) -> float:
    """The bottom of the parabola through both values and `low`'s slope, kept off the ends."""
    width = high.step - low.step
    fall = -low.slope * width
    bend = high.value - low.value + fall
    fraction = 0.5 * fall / bend if bend > 0 else 0.5
    return low.step + width * min(0.9, max(_RETREAT, fraction))

"""Line searches (thesis section 2.2). Each sees only functions of the step length.

`value_at(line, step)` is f(x + step p), with infinity for NaN. `slope_at(line)` is the derivative
at the step last tried. A search that ends badly gives its best step of sufficient decrease, or 0.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from optlearn.machine.jit import part
from optlearn.optimizers.gradient import descent_settings as choices
from optlearn.optimizers.gradient.descent_settings import Settings

Line = Any
ValueAt = Callable[[Line, float], float]
SlopeAt = Callable[[Line], float]

MOST_TRIALS = 40
_WOLFE_TRIALS = 30
# An infinite value says nothing of how far back to go, so the retreat is fast and brief.
_RETREAT, _RETREATS = 0.1, 10
# A bracket this narrow, relative to its step, is taken to hold a kink, where no slope is small.
_NARROW = 0.1


class Trial(NamedTuple):
    step: float
    value: float
    slope: float


@part
def fixed(line: Line, value_at: ValueAt, step: float) -> float:
    """The step as given, uphill or not. It is shortened only to reach a finite value."""
    for _ in range(_RETREATS):
        if value_at(line, step) < math.inf:
            return step
        step *= _RETREAT
    return 0.0


@part
def backtracking(
    line: Line, value_at: ValueAt, origin: Trial, step: float, settings: Settings
) -> float:
    """Algorithm 5, bounded. With a `shrink` of 0, each trial is at the bottom of a parabola."""
    previous, retreats = math.nan, 0
    for _ in range(MOST_TRIALS):
        if not _could_decrease(origin, step):
            break
        value = value_at(line, step)
        if _decreases(origin, step, value, settings.c1):
            return step
        retreats += value == math.inf
        if value == previous == origin.value or retreats == _RETREATS:
            break
        previous = value
        if settings.shrink and value < math.inf:
            step *= settings.shrink
        else:
            step = _interpolate(origin, Trial(step, value, math.nan))
    return 0.0


@part
def wolfe(
    line: Line, value_at: ValueAt, slope_at: SlopeAt, origin: Trial, step: float, settings: Settings
) -> float:
    """Algorithms 6 and 7 as one bounded loop. `high` is at infinity until it brackets a minimum."""
    low, high, retreats = origin, Trial(math.inf, math.inf, math.nan), 0
    for _ in range(_WOLFE_TRIALS):
        if not _could_decrease(origin, step):
            break
        value = value_at(line, step)
        if value < low.value and _decreases(origin, step, value, settings.c1):
            slope = slope_at(line)
            if abs(slope) <= -settings.c2 * origin.slope:  # eq. 2.5, in its strong form
                return step
            if not math.isfinite(slope):
                high = Trial(step, math.inf, math.nan)
            else:
                if slope * (step - low.step) >= 0:
                    high = low
                low = Trial(step, value, slope)
        elif value == high.value == origin.value:  # the line is flat
            break
        else:
            high = Trial(step, value, math.nan)

        if high.step == math.inf:
            step *= settings.growth
            continue
        retreats += value == math.inf
        if retreats == _RETREATS or abs(high.step - low.step) < _NARROW * low.step:
            break
        step = _interpolate(low, high)
    return low.step


@part
def _could_decrease(origin: Trial, step: float) -> bool:
    """False uphill, and where the decrease would be lost in rounding."""
    return origin.value + step * origin.slope < origin.value


@part
def _decreases(origin: Trial, step: float, value: float, c1: float) -> bool:
    """Eq. 2.4, as a difference, so that rounding cannot pass an unchanged value."""
    return value < origin.value and value - origin.value <= c1 * step * origin.slope


@part
def _interpolate(low: Trial, high: Trial) -> float:
    """The bottom of the parabola through both values and `low`'s slope, kept off the ends."""
    width = high.step - low.step
    fall = -low.slope * width
    bend = high.value - low.value + fall
    fraction = 0.5 * fall / bend if bend > 0 else 0.5
    return low.step + width * min(0.9, max(_RETREAT, fraction))


@part
def first_trial(settings: Settings, step: float, before: Trial, now: Trial) -> float:
    """A guess from the iteration before (section 2.2.3), which took `step`."""
    if settings.first_trial == choices.CONSTANT or not now.slope < 0:
        return settings.step
    if settings.first_trial == choices.FIRST_ORDER:  # eq. 2.8: expect the same first-order change
        return step * before.slope / now.slope
    if settings.first_trial == choices.QUADRATIC:  # eq. 2.9: the same decrease, on a parabola
        return 2 * (now.value - before.value) / now.slope
    longer = settings.increment * step  # eq. 2.7
    if not settings.memory + settings.reset:
        return longer
    # A quasi-Newton direction's natural step is 1. Backtracking, which can only shorten a step,
    # starts no lower, and Wolfe's search starts no higher.
    return max(1.0, longer) if settings.search == choices.BACKTRACKING else min(1.0, longer)

"""Axes of costs and of values. Logarithms are plotted as numbers, as a log axis draws slowly."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.figures.frame import Ticks, plain_ticks, powers_of_ten, round_numbers

COST_LABEL = "cost, in evaluations"
FAR = 1e300  # stands in for infinity, which has no quartiles
_MAX_POINTS = 160


class ValueScale(NamedTuple):
    """Turns one problem's values into heights on a plot."""

    sign: int
    floor: float | None  # where a log axis shows 0. None for a linear axis

    def heights(self, values: Array) -> Array:
        """NaN where failed runs decide."""
        values = self.sign * np.where(np.abs(values) < FAR / 1e3, values, np.nan)
        return values if self.floor is None else np.log10(np.maximum(values, self.floor))

    def ticks(self, low: float, high: float) -> Ticks:
        return (plain_ticks if self.floor is None else powers_of_ten)(low, high)


def value_scale(comparison: Comparison, problem: str, values: Array) -> ValueScale:
    """Logarithmic where the values allow it, unless the options ask for a linear axis."""
    sign = comparison.sign(problem)
    shown = sign * values[np.abs(values) < FAR / 1e3]
    is_error = comparison.has_optimum(problem) or comparison.kind == "training"
    allows_log = (shown >= 0).all() if is_error else (shown > 0).all()
    if not allows_log or comparison.options.y_axis == "linear":
        return ValueScale(sign, None)
    least = shown[shown > 0].min() / (10 if (shown == 0).any() else 1) if shown.any() else 1e-8
    resolution = comparison.ties[problem].resolution if is_error else None
    return ValueScale(sign, resolution or float(least))


def quartiles(values: Array) -> Array:
    """Of each column. A failed run counts as the highest."""
    return np.percentile(np.clip(values, -FAR, FAR), [25, 50, 75], axis=0)


def thinned(costs: Array, is_log: bool) -> Array:
    """Few enough to draw, evenly spread on their axis."""
    costs = costs[costs > 0]
    if len(costs) <= _MAX_POINTS:
        return costs
    wanted = (np.geomspace if is_log else np.linspace)(costs[0], costs[-1], _MAX_POINTS)
    return costs[np.unique(costs.searchsorted(wanted).clip(max=len(costs) - 1))]


def cost_axis(axes: Axes, left: float, right: float, is_log: bool) -> Ticks:
    """`left` and `right` are places on the axis."""
    right += 0.03 * (right - left)
    axes.set_xlim(left, right)
    if is_log:
        return powers_of_ten(left, right)
    return {cost: _short_count(cost) for cost in round_numbers(left, right, 4, integer=True)}


def _short_count(count: float) -> str:
    """300k for 300,000."""
    if count >= 1e6:
        return f"{count / 1e6:g}M"
    return f"{count / 1e3:g}k" if count >= 1e4 else f"{count:g}"


def marked(places: Array, series: int, count: int) -> list[int]:
    """Markers staggered between series, and one at the end."""
    markers = 5 if count <= 6 else 3
    shares = (np.arange(markers) + series / count) / markers
    wanted = places[0] + shares * (places[-1] - places[0])
    return sorted({*places.searchsorted(wanted).tolist(), len(places) - 1})


def row_axis(axes: Axes, count: int) -> Ticks:
    """For series that lie one under another, at heights from 0. `paneled` names them."""
    axes.set_ylim(count - 0.4, -0.6)
    return dict.fromkeys(range(count), "")

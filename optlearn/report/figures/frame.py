"""A panel's two axes and its grid. matplotlib's own take longer to draw than all the rest."""

import math
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.path import Path
from matplotlib.textpath import text_to_path
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import IdentityTransform

from optlearn.report.digits import short_exponents

Ticks = Mapping[float, str]  # labels by their places

_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
_GRID = "#e6e6e6"
# In points.
_SIZE = 7
_TICK = 2.5
_GAP = 5  # between a label and its axis, or the next label
_DIGIT_HEIGHT = 0.73 * _SIZE


class Frame(Artist):
    zorder = 0

    def __init__(self, x: Ticks, y: Ticks) -> None:
        super().__init__()
        self.x, self.y = x, y

    def draw(self, renderer: Any) -> None:
        axes: Any = self.axes
        (left, bottom), (right, top) = axes.bbox.get_points()
        xs = axes.transData.transform([(place, 0) for place in [0, *self.x]])[1:, 0]
        ys = axes.transData.transform([(0, place) for place in [0, *self.y]])[1:, 1]
        point = renderer.points_to_pixels(1.0)
        grid = [((x, bottom), (x, top)) for x in xs] + [((left, y), (right, y)) for y in ys]
        lines = [((left, top), (left, bottom)), ((left, bottom), (right, bottom))]
        lines += [((x, bottom), (x, bottom - _TICK * point)) for x in xs]
        lines += [((left, y), (left - _TICK * point, y)) for y in ys]
        pen = renderer.new_gc()
        for segments, colour in ((grid, _GRID), (lines, "black")):
            pen.set_foreground(colour)
            pen.set_linewidth(0.5)
            path = Path(np.reshape(segments, (-1, 2)), [Path.MOVETO, Path.LINETO] * len(segments))
            renderer.draw_path(pen, path, IdentityTransform())

        font, page_height = FontProperties(size=_SIZE), renderer.get_canvas_width_height()[1]

        def write(text: str, x: float, y: float) -> None:
            renderer.draw_text(pen, x, page_height - y if renderer.flipy() else y, text, font, 0)

        free_from = -math.inf
        for x, text in zip(xs, self.x.values(), strict=True):
            half = _width(text) * point / 2
            if x - half >= free_from:  # or it would touch the last one
                write(text, x - half, bottom - (_GAP + _DIGIT_HEIGHT) * point)
                free_from = x + half + _GAP * point
        for y, text in zip(ys, self.y.values(), strict=True):
            if text:
                write(text, left - (_GAP + _width(text)) * point, y - _DIGIT_HEIGHT * point / 2)
        pen.restore()


@lru_cache(maxsize=1024)
def _width(text: str) -> float:
    """In points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=_SIZE), False)[0]


def add_frame(axes: Axes, x: Ticks, y: Ticks) -> None:
    """Once the limits of the axes are set."""
    axes.set_axis_off()
    axes.add_artist(Frame(x, y))


def round_numbers(low: float, high: float, most: int = 5, integer: bool = False) -> list[float]:
    places = np.asarray(
        MaxNLocator(most, steps=[1, 2, 5, 10], integer=integer).tick_values(low, high)
    )
    slack = 1e-9 * (high - low)
    return (places[(places >= low - slack) & (places <= high + slack)] + 0.0).tolist()


def plain_ticks(low: float, high: float) -> Ticks:
    """Each label stands alone: a common factor over the axis would run into the panel's title."""
    digits = 3 + math.ceil(math.log10(max(abs(low), abs(high)) / (high - low)))
    return {x: short_exponents(f"{x:.{max(4, digits)}g}") for x in round_numbers(low, high)}


def powers_of_ten(low: float, high: float) -> Ticks:
    """For an axis on which base-10 logarithms are plotted."""
    if high - low >= 2:
        step = math.ceil((high - low) / 5)
        powers = range(math.ceil(low / step) * step, math.floor(high) + 1, step)
        return {power: f"10{str(power).translate(_SUPERSCRIPTS)}" for power in powers}
    if high - low <= 0.7:
        return {math.log10(value): text for value, text in plain_ticks(10**low, 10**high).items()}
    leading = [1, 2, 5] if high - low < 1.3 else [1, 3]
    values = np.outer(10.0 ** np.arange(math.floor(low), high), leading).ravel()
    ticks = {math.log10(value): short_exponents(f"{value:.4g}") for value in values}
    return {place: text for place, text in ticks.items() if low <= place <= high}

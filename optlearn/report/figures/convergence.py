"""The best value so far against cost: the paper's Figs. 5 and 9."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.curves import Curves
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Drawing
from optlearn.report.figures.frame import add_frame
from optlearn.report.figures.scales import ValueScale
from optlearn.report.figures.shown import figure_of, problem_plots, shown_optimizers
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_SPAN_SHOWN = 1000  # a log axis starts this factor before the shortest run ends
_OF_SEVERAL = (
    ": the median of the runs, in a band between the quartiles. A line ends where its longest "
    "run does."
)

# For each series, its costs and three rows of quartiles.
Lines = dict[int, tuple[Array, Array]]


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        runs, curves = comparison.runs, selection.curves
        traced = runs[runs.index.isin(curves.traces) & (runs["cost"] > 0)]
        if not traced["cost"].max() > 1:
            continue
        optimizers, fewer_optimizers = shown_optimizers(comparison, traced["optimizer"])
        drawing = partial(_curves, comparison, optimizers, curves)
        plots, fewer_problems = problem_plots(comparison, traced["problem"], drawing)
        caption = sentences(
            f"The best {captions.measure(comparison)} so far"
            + (_OF_SEVERAL if comparison.cells["runs"].max() > 1 else "."),
            "A line starts once most of its runs are feasible." * comparison.is_constrained,
            captions.direction(comparison),
            fewer_optimizers,
            fewer_problems,
            captions.legend([comparison], captions.names(comparison, optimizers)),
        )
        names, word = captions.names(comparison, optimizers), "convergence"
        labels = scales.COST_LABEL, captions.axis_label(comparison)
        yield from figure_of(comparison, word, word, caption, plots, names, labels)


def _curves(comparison: Comparison, optimizers: list[str], curves: Curves, problem: str) -> Drawing:
    runs, is_log = comparison.runs_on(problem), comparison.options.x_axis == "log"
    own = runs.index.groupby(runs["optimizer"])
    cells = {at: own[label].tolist() for at, label in enumerate(optimizers) if label in own}
    marks = {at: costs for at, cell in cells.items() if (costs := curves.marks(cell)).any()}
    first = min((costs[-1] for costs in marks.values()), default=0) / _SPAN_SHOWN
    lines: Lines = {}
    for at, recorded in marks.items():
        costs = scales.thinned(recorded[recorded >= first], is_log)
        lines[at] = costs, scales.quartiles(curves.at(cells[at], costs))
    return partial(draw_lines, lines, scale_of(comparison, problem, lines), is_log)


def scale_of(comparison: Comparison, problem: str, lines: Lines) -> ValueScale:
    seen = np.concatenate([[], *(figures.ravel() for _, figures in lines.values())])
    return scales.value_scale(comparison, problem, seen)


def draw_lines(lines: Lines, scale: ValueScale, is_log: bool, axes: Axes) -> None:
    if not lines:
        return
    lines = {at: (np.log10(x) if is_log else x, scale.heights(q)) for at, (x, q) in lines.items()}
    left = min(x[0] for x, _ in lines.values()) if is_log else 0.0
    right = max(*(x[-1] for x, _ in lines.values()), left + 0.3)
    low, high = _limits(lines, scale, (left + right) / 2 if is_log else right / 100)
    far = 10 * (high - low)
    for at, (x, heights) in lines.items():
        better, median, worse = np.clip(heights, low - far, high + far)
        worse = np.nan_to_num(worse, nan=high + far if scale.sign > 0 else low - far)
        look = style.line_style(at)
        if (worse != better).any():
            # As bare artists, since `fill_between` and `plot` take three times as long.
            edges = np.column_stack([x, better, x, worse])[~np.isnan(better)]
            outline = np.vstack([edges[:, :2], edges[::-1, 2:]])
            alpha = 0.18 if len(lines) <= 6 else 0.07
            axes.add_artist(Polygon(outline, color=look["color"], alpha=alpha, linewidth=0))
        axes.add_artist(Line2D(x, median, markevery=scales.marked(x, at, len(lines)), **look))
    axes.set_ylim(low, high)
    add_frame(axes, scales.cost_axis(axes, left, right, is_log), scale.ticks(low, high))


def _limits(lines: Lines, scale: ValueScale, middle: float) -> tuple[float, float]:
    """A linear axis leaves out the early values, which can be 1e30 for a knotted protein."""
    sign = scale.sign
    everything = sign * np.concatenate([heights.ravel() for _, heights in lines.values()])
    if np.isnan(everything).all():
        return 0.0, 1.0
    best, worst = np.nanmin(everything), np.nanmax(everything)
    if scale.floor is None:
        halfway = pd.Series([sign * np.interp(middle, x, q[1]) for x, q in lines.values()])
        finals = pd.Series([halfway.median(), *(sign * q[1, -1] for _, q in lines.values())])
        if finals.max() > best:
            worst = min(worst, best + 1.6 * (finals.max() - best))
    low, high = sorted([float(sign * best), float(sign * worst)])
    size = 1.0 if scale.floor else abs(low) or 1.0
    margin = 0.05 * (high - low) if high - low > 1e-9 * size else size / (2 if scale.floor else 100)
    return low - margin, high + margin

"""Progress against cost: convergence (the paper's Figs. 5 and 9) and the share of targets met."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optlearn.core.arrays import Array
from optlearn.report import captions
from optlearn.report.figures import style
from optlearn.report.figures.curves import Curves
from optlearn.report.figures.style import Plate
from optlearn.report.statistics import RESOLUTION
from optlearn.report.suite import Suite

_COST_LABEL = "cost, in evaluations"
_DECADES_SHOWN = 3  # of cost, before the shortest run ends
_TARGETS_PER_DECADE = 5
_FINEST_UNKNOWN = 1e-4  # the nearest target where the best value found stands in for an optimum
_FAR = 1e300


def convergence(suite: Suite, curves: Curves) -> Iterator[Plate]:
    optimizers, fewer_optimizers = style.shown_optimizers(suite)
    finished = suite.runs[(suite.runs["status"] == "ok") & suite.runs["optimizer"].isin(optimizers)]
    problems, fewer_problems = style.shown_problems(finished["problem"].unique())
    caption = captions.sentences(
        f"The best {captions.measure(suite)} so far: the median of the runs, in a band between the",
        "quartiles. A line ends where its longest run does.",
        fewer_optimizers,
        fewer_problems,
        captions.protocol(suite.runs, suite.results),
    )
    names = [captions.starred(suite, label) for label in optimizers]
    labels = (_COST_LABEL, captions.measure(suite))
    for name, page in style.pages(f"convergence_{suite.key}", problems):
        figure, grid = style.panels(len(page), suite.title, names, labels)
        for axes, problem in zip(grid, page, strict=True):
            runs = suite.runs[suite.runs["problem"] == problem]
            cells = [runs[runs["optimizer"] == label] for label in optimizers]
            lines = {
                at: _quartiles(cell, curves)
                for at, cell in enumerate(cells)
                if cell["cost"].max() > 0
            }
            is_error = suite.has_optimum(problem) or suite.kind == "training"
            draw_quartiles(axes, lines, is_error and (runs["value"] >= 0).all())
            axes.set_title(style.panel_title(suite, problem))
        yield Plate(name, caption, figure)


def quartiles(values: Array) -> Array:
    """Of each column. A failed run counts as the highest."""
    return np.percentile(np.clip(values, -_FAR, _FAR), [25, 50, 75], axis=0)


def _quartiles(runs: pd.DataFrame, curves: Curves) -> tuple[Array, Array]:
    end = runs["cost"].max()
    during = curves.costs < end
    values = np.column_stack([curves.of(runs)[:, during], runs["value"]])
    return np.log10([*curves.costs[during], end]), quartiles(values)


def draw_quartiles(axes: Axes, lines: dict[int, tuple[Array, Array]], is_error: bool) -> None:
    if not lines:
        return
    ends = [x[-1] for x, _ in lines.values()]
    left, right = max(0.0, min(ends) - _DECADES_SHOWN), max(*ends, 0.3)
    seen = {at: (x[x >= left], q[:, x >= left]) for at, (x, q) in lines.items()}
    logarithmic = is_error or all((q > 0).all() for _, q in seen.values())
    if logarithmic:
        seen = {at: (x, np.log10(np.maximum(q, RESOLUTION))) for at, (x, q) in seen.items()}
    low, high = _limits(list(seen.values()), logarithmic, (left + right) / 2)
    for at, (x, q) in seen.items():
        lower, median, upper = np.minimum(q, high + 10 * (high - low))
        look = style.line_style(at)
        if (upper > lower).any():
            alpha = 0.18 if len(lines) <= 6 else 0.07
            axes.fill_between(x, lower, upper, color=look["color"], alpha=alpha, linewidth=0)
        axes.plot(x, median, markevery=_marked(len(x), at, len(lines)), **look)
    _cost_axis(axes, left, right)
    axes.set_ylim(low, high)
    if logarithmic:
        style.powers_of_ten(axes.yaxis, low, high)
    else:
        axes.locator_params("y", nbins=5)


def _limits(
    lines: list[tuple[Array, Array]], logarithmic: bool, middle: float
) -> tuple[float, float]:
    """A linear axis leaves out the early values, which can be 1e30 for a knotted protein."""
    far = math.log10(_FAR) - 2 if logarithmic else _FAR / 100
    everything = np.concatenate([q.ravel() for _, q in lines])
    everything = everything[np.abs(everything) < far]
    if not len(everything):
        return 0.0, 1.0
    low, high = everything.min(), everything.max()
    if not logarithmic:
        halfway = np.median([np.interp(middle, x, q[1]) for x, q in lines])
        finals = [q[1, -1] for _, q in lines if q[1, -1] < far]
        high = min(high, low + 1.6 * (max([halfway, *finals]) - low) or high)
    margin = 0.05 * (high - low) if high - low > 1e-6 * max(1, abs(low)) else 0.5 + abs(low) / 100
    return float(low - margin), float(high + margin)


def _marked(length: int, series: int, count: int) -> list[int]:
    """Markers staggered between series, and one at the end."""
    step = max(2, length // (5 if count <= 6 else 3))
    return [*range(series * step // count % step, length - 1, step), length - 1]


def _cost_axis(axes: Axes, left: float, right: float) -> None:
    right += 0.03 * (right - left)
    axes.set_xlim(left, right)
    style.powers_of_ten(axes.xaxis, left, right)
    axes.grid(True)


def distances(suite: Suite, curves: Curves, runs: pd.DataFrame) -> Array:
    """From the optimum, or from the best value that any run found where it is unknown."""
    lowest = suite.cells["best"].groupby("problem").min()
    lowest[list(filter(suite.has_optimum, suite.problems))] = 0.0
    lowest = lowest.replace([-np.inf, np.inf], 0.0)
    return curves.of(runs) - runs["problem"].map(lowest).to_numpy()[:, None]


def share_of_targets(gaps: Array, targets: Array, weights: Array) -> Array:
    """At each cost, the weighted mean over runs of the share of these ascending targets met."""
    met = len(targets) - np.searchsorted(targets, gaps)
    return weights @ met / (weights.sum() * len(targets))


def ecdf(suite: Suite, curves: Curves) -> Iterator[Plate]:
    optimizers, fewer_optimizers = style.shown_optimizers(suite)
    runs = suite.runs[suite.runs["problem"].isin(suite.medians.index)]
    runs = runs[runs["optimizer"].isin(optimizers)]
    if not runs["cost"].max() > 1:
        return
    gaps = distances(suite, curves, runs)
    known = all(map(suite.has_optimum, suite.problems))
    hardest = np.nan_to_num(
        pd.Series(gaps[:, -1]).groupby(runs["problem"].to_numpy()).min(), posinf=0
    )
    first = round(math.log10(RESOLUTION if known else _FINEST_UNKNOWN))
    last = math.ceil(math.log10(max(100.0 if known else 10.0, 10 * hardest.max())))
    targets = np.logspace(first, last, _TARGETS_PER_DECADE * (last - first) + 1)
    weights = 1 / runs.groupby(["problem", "optimizer"])["value"].transform("size").to_numpy()
    names = [captions.starred(suite, label) for label in optimizers]
    figure, (axes,) = style.panels(1, suite.title, names, (_COST_LABEL, "share of targets met"))
    ends = runs.groupby("optimizer")["cost"].max()
    for at, label in enumerate(optimizers):
        if ends[label] > 0:
            own = (runs["optimizer"] == label).to_numpy()
            count = np.searchsorted(curves.costs, ends[label]) + 1
            share = share_of_targets(gaps[own, :count], targets, weights[own])
            x = np.log10(np.minimum(curves.costs[:count], ends[label]))
            axes.plot(x, share, markevery=_marked(count, at, len(names)), **style.line_style(at))
    _cost_axis(axes, 0, math.log10(ends.max()))
    axes.set_ylim(bottom=0)
    origin = "the optimum" if known else "the best value found (or the optimum, where it is known)"
    caption = captions.sentences(
        f"The share of {len(targets)} targets met, over all runs on",
        f"{captions.counted(len(suite.medians), 'problem')}. The targets lie from 1e{first} to",
        f"1e{last} above {origin}, evenly spaced on a log scale.",
        fewer_optimizers,
        captions.protocol(runs, suite.results),
    )
    yield Plate(f"ecdf_{suite.key}", caption, figure)

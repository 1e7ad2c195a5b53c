"""The share of targets met against cost: the ECDF, and data profiles (Moré and Wild 2009)."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from numpy.typing import NDArray

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.curves import Curves
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import general
from optlearn.report.figures import scales, style
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.frame import add_frame, plain_ticks
from optlearn.report.figures.shown import figure_of, shown_optimizers
from optlearn.report.prose import captions
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import counted, sentences

_TARGETS_PER_DECADE = 5
_FINEST_KNOWN = 1e-8
_FINEST_UNKNOWN = 1e-4  # where the best value found stands in for an optimum
_TOLERANCES = (1e-1, 1e-3, 1e-5, 1e-7)  # Moré and Wild's

Lines = dict[int, tuple[Array, Array]]
Costs = list[tuple[NDArray[np.bool_], Array]]  # by optimizer: its runs, and where to plot


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        runs, curves = comparison.runs, selection.curves
        runs = runs[runs["problem"].isin(comparison.order.index)]
        traced = runs[runs.index.isin(curves.traces) & (runs["cost"] > 0)]
        optimizers, fewer = shown_optimizers(comparison, traced["optimizer"])
        # On one problem they would repeat its convergence curves.
        # A lone optimizer would set its own targets, unless the optima are known.
        has_targets = len(optimizers) > 1 or comparison.has_optima
        if traced["cost"].max() > 1 and len(comparison.order) > 1 and has_targets:
            runs = _with_references(comparison, runs[runs["optimizer"].isin(optimizers)], curves)
            marks = captions.legend([comparison], captions.names(comparison, optimizers))
            remarks = sentences(fewer, marks)
            yield from _ecdf(comparison, runs, curves, optimizers, remarks)
            if comparison.kind != "training":
                yield from _data_profiles(comparison, runs, curves, optimizers, remarks)


def _with_references(comparison: Comparison, runs: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    """`lowest` is the optimum or the best found, and `way` the usual start's distance from it."""
    lowest = comparison.cells["best"].groupby("problem").min().replace(np.inf, 0.0)
    lowest[list(filter(comparison.has_optimum, comparison.problems))] = 0.0
    own = runs[~runs["imported"]]
    values = (curves.trace(run)[:, 1] for run in own.index)
    starts = pd.Series([next(iter(v[np.isfinite(v)]), np.nan) for v in values], own.index, float)
    way = starts.groupby(own["problem"]).median() - lowest
    return runs.assign(
        lowest=runs["problem"].map(lowest),
        way=runs["problem"].map(way).clip(lower=0).fillna(0.0),
        weight=1 / runs.groupby(CELL)["value"].transform("size"),
    )


def _hits(runs: pd.DataFrame, curves: Curves, targets: Array) -> Array:
    """The cost at which each run met each of its row of targets."""
    return np.array(list(map(curves.first_costs, runs.index, targets)))


def _costs(runs: pd.DataFrame, curves: Curves, optimizers: list[str], units: Array) -> Costs:
    """Costs are counted in each run's `units`."""
    found = []
    for label in optimizers:
        is_own = (runs["optimizer"] == label).to_numpy()
        marks = [curves.marks(runs.index[is_own & (units == x)]) / x for x in set(units[is_own])]
        found.append((is_own, scales.thinned(np.unique(np.concatenate(marks)), is_log=True)))
    return found


def _lines(runs: pd.DataFrame, costs: Costs, hits: Array) -> Lines:
    """None where no target was met."""
    lines = {}
    for at, (is_own, own_costs) in enumerate(costs):
        weights = np.repeat(runs["weight"].to_numpy()[is_own], hits.shape[1])
        order = hits[is_own].argsort(axis=None)
        shares = np.append(0.0, weights[order].cumsum()) / weights.sum()
        met = hits[is_own].ravel()[order].searchsorted(own_costs, side="right")
        lines[at] = own_costs, shares[met]
    return lines if np.isfinite(hits).any() else {}


def _ecdf(
    comparison: Comparison, runs: pd.DataFrame, curves: Curves, optimizers: list[str], remarks: str
) -> Iterator[Chart]:
    known = comparison.has_optima
    origin = "the optimum" if known else "the best value found (or the optimum, where it is known)"
    resolution = comparison.family.resolution if comparison.resolution else None  # if all share one
    finest = (resolution or _FINEST_KNOWN) if known else _FINEST_UNKNOWN
    first, last, scale = round(math.log10(finest)), 0, runs["way"].to_numpy()
    where = f"of the way from {origin} to the median starting value"
    if resolution:  # the values have a known scale
        nearest = (runs["value"] - runs["lowest"]).groupby(runs["problem"]).min()
        hardest = nearest.replace(np.inf, 0.0).max()
        last = max(first + 1, math.ceil(math.log10(max(100.0 if known else 10.0, 10 * hardest))))
        scale, where = np.ones(len(runs)), f"from {origin}"
    steps = np.logspace(first, last, _TARGETS_PER_DECADE * (last - first) + 1)
    targets = runs["lowest"].to_numpy()[:, None] + np.outer(scale, steps)
    costs = _costs(runs, curves, optimizers, np.ones(len(runs)))
    lines = _lines(runs, costs, _hits(runs, curves, targets))
    caption = sentences(
        f"The share of {len(steps)} targets met, over all runs on",
        f"{counted(len(comparison.order), 'problem')}. The targets lie 1e{first} to",
        f"{f'1e{last}' if last else 1} {where}, evenly spaced on a log scale.",
        remarks,
    )
    plots = [Plot("", partial(_draw, lines, comparison.options.x_axis == "log", None))] * bool(
        lines
    )
    names = captions.names(comparison, optimizers)
    labels = scales.COST_LABEL, "share of targets met"
    return figure_of(comparison, "ecdf", "targets met", caption, plots, names, labels)


def _data_profiles(
    comparison: Comparison, runs: pd.DataFrame, curves: Curves, optimizers: list[str], remarks: str
) -> Iterator[Chart]:
    plots, units = [], runs["dim"].fillna(0).to_numpy(float) + 1
    targets = runs["lowest"].to_numpy()[:, None] + np.outer(runs["way"], _TOLERANCES)
    costs = _costs(runs, curves, optimizers, units)
    hits = _hits(runs, curves, targets) / units[:, None]
    for tolerance, own in zip(_TOLERANCES, hits.T, strict=True):
        if lines := _lines(runs, costs, own[:, None]):
            draw = partial(_draw, lines, comparison.options.x_axis == "log", 1.03)
            plots.append(Plot(f"τ = {general(tolerance)}", draw))
    caption = sentences(
        f"The share of runs on {counted(len(comparison.order), 'problem')} that have covered all",
        "but τ of the way from the median starting value to the optimum, or to the best value",
        f"found where that is unknown {cite('data_profile')}.",
        "No run met a smaller τ." * (len(plots) < len(_TOLERANCES)),
        remarks,
    )
    stem, title, names = "data_profile", "data profiles", captions.names(comparison, optimizers)
    labels = "cost, in units of D + 1 evaluations", "share of runs"
    return figure_of(comparison, stem, title, caption, plots, names, labels, aspect=0.45)


def _draw(lines: Lines, is_log: bool, top: float | None, axes: Axes) -> None:
    lines = {at: (np.log10(x) if is_log else x, shares) for at, (x, shares) in lines.items()}
    for at, (x, shares) in lines.items():
        axes.plot(x, shares, markevery=scales.marked(x, at, len(lines)), **style.line_style(at))
    left = min(x[0] for x, _ in lines.values()) if is_log else 0.0
    right = max(*(x[-1] for x, _ in lines.values()), left + 0.3)
    add_frame(
        axes, scales.cost_axis(axes, left, right, is_log), plain_ticks(*axes.set_ylim(0, top))
    )

"""The best point of a search on each of a suite's functions: the paper's Fig. 6."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from optlearn.base.arrays import Array
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.shown import figure_of, found_by, shown_problems
from optlearn.report.prose.wording import sentences

_MAX_RADARS = 12
_RINGS = (0.25, 0.5, 0.75, 1.0)


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.of_kind("suite"):
        if comparison.runs["candidates"].isna().all():
            continue
        best = comparison.best_runs()
        best = best[(best["dim"] > 2) & ~(best["violation"] >= 0)]
        problems, fewer_problems = shown_problems(comparison, best["problem"], _MAX_RADARS)
        best = best[best["problem"].isin(problems)]
        points = selection.points(best.index)
        if not points:
            continue
        reach = _round_above(max(np.abs(point).max() for point in points.values()))
        plots = [
            Plot(found_by(comparison, run), partial(_draw, (points[run.Index] / reach + 1) / 2))
            for run in best.itertuples()
        ]
        caption = sentences(
            "The best point found on each function, with its optimizer and result. A spoke is a",
            f"coordinate, numbered clockwise; it runs from {-reach:g} at the centre to {reach:g}",
            "at the rim.",
            fewer_problems,
        )
        yield from figure_of(comparison, "radar", "best points", caption, plots, aspect=0.8)


def _round_above(size: float) -> float:
    """1, 2 or 5 times a power of ten."""
    unit = 10.0 ** np.floor(np.log10(size or 1.0))
    return next(float(step * unit) for step in (1, 2, 5, 10) if step * unit >= size)


def _directions(count: int) -> Array:
    angles = np.linspace(0, 2 * np.pi, count + 1)
    return np.column_stack([np.sin(angles), np.cos(angles)])


def _draw(radii: Array, axes: Axes) -> None:
    spokes, numbered = _directions(len(radii)), range(0, len(radii), max(1, len(radii) // 10))
    web = [ring * _directions(48) for ring in _RINGS] + [[(0, 0), spokes[at]] for at in numbered]
    axes.add_collection(LineCollection(web, colors="#cccccc", linewidths=0.5, zorder=0))
    for at in numbered:
        x, y = 1.14 * spokes[at]
        axes.text(x, y, str(at + 1), ha="center", va="center", fontsize=7)
    outline = np.append(radii, radii[0])[:, None] * spokes
    axes.fill(*outline.T, facecolor="#0072B233", edgecolor="#0072B2", linewidth=0.9)
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()

"""The best score of an architecture search against the candidates that it has seen."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.convergence import Lines, draw_lines
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.shown import shown_optimizers, shown_problems
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.tables.candidates import log_of


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        log = comparison.remembered(log_of)
        if not (log["candidate"] > 1).any():
            continue
        runs = comparison.runs.loc[log.index.unique()]
        optimizers, fewer_optimizers = shown_optimizers(comparison, runs["optimizer"])
        problems, fewer_problems = shown_problems(comparison, runs["problem"])
        best = _best_so_far(selection, log)
        plots = [
            _plot(comparison, problem, optimizers, runs[runs["problem"] == problem], best)
            for problem in problems
        ]
        caption = sentences(
            f"The best {captions.measure(comparison)} among the candidates so far, before the best",
            "is trained further: the median of the runs, in a band between the quartiles.",
            captions.direction(comparison),
            fewer_optimizers,
            fewer_problems,
        )
        yield from paneled(
            selection.options,
            f"candidates_{comparison.key}",
            f"{comparison.title}: the search",
            caption,
            plots,
            series=optimizers,
            labels=("Candidates seen", captions.axis_label(comparison)),
        )


def _best_so_far(selection: Selection, log: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and a column for each count of candidates. Lower is better."""
    signs = log["problem"].map(selection.results.sign)
    optima = log["problem"].map(lambda problem: selection.ties[problem].optimum)
    values = log.assign(value=(signs * log["score"] - optima).fillna(np.inf))
    return values.pivot(columns="candidate", values="value").cummin(axis=1)


def _plot(
    comparison: Comparison,
    problem: str,
    optimizers: list[str],
    runs: pd.DataFrame,
    best: pd.DataFrame,
) -> Plot:
    lines: Lines = {}
    for at, label in enumerate(optimizers):
        if len(own := best.loc[runs.index[runs["optimizer"] == label]]):
            own = own.dropna(axis=1, how="all").ffill(axis=1)
            lines[at] = own.columns.to_numpy(float), scales.quartiles(own.to_numpy())
    seen = np.concatenate([[], *(figures.ravel() for _, figures in lines.values())])
    scale = scales.value_scale(comparison, problem, seen)
    return Plot(captions.problem_title(comparison, problem), partial(_draw, lines, scale))


def _draw(lines: Lines, scale: scales.ValueScale, axes: Axes) -> None:
    draw_lines(lines, scale, False, axes)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True))

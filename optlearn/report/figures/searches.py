"""Architecture searches: the best score against the candidates seen, and the best cell found."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import scales, shown
from optlearn.report.figures.chart import Chart, Drawing, Plot
from optlearn.report.figures.convergence import Lines, draw_lines, scale_of
from optlearn.report.figures.style import INK
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences

_POOLS = ("max", "avg")


def charts(selection: Selection) -> Iterator[Chart]:
    yield from _progress(selection)
    yield from _best_cells(selection)


def _progress(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        log = comparison.candidates
        if not (log["candidate"] > 1).any():
            continue
        runs = comparison.runs.loc[log.index.unique()]
        optimizers, fewer_optimizers = shown.shown_optimizers(comparison, runs["optimizer"])
        drawing = partial(_curves, comparison, optimizers, _best_so_far(selection, log))
        plots, fewer_problems = shown.problem_plots(comparison, runs["problem"], drawing)
        caption = sentences(
            f"The best {captions.measure(comparison)} among the candidates so far, before the best",
            "is trained further: the median of the runs, in a band between the quartiles.",
            captions.direction(comparison),
            fewer_optimizers,
            fewer_problems,
        )
        labels = "candidates seen", captions.axis_label(comparison)
        stem, title = "candidates", "the search"
        yield from shown.figure_of(comparison, stem, title, caption, plots, optimizers, labels)


def _best_so_far(selection: Selection, log: pd.DataFrame) -> pd.DataFrame:
    """A row for each run and a column for each count of candidates. Lower is better."""
    signs = log["problem"].map(selection.results.sign)
    optima = log["problem"].map(lambda problem: selection.ties[problem].optimum)
    values = log.assign(value=(signs * log["score"] - optima).fillna(np.inf))
    return values.pivot(columns="candidate", values="value").cummin(axis=1)


def _curves(comparison: Comparison, labels: list[str], best: pd.DataFrame, problem: str) -> Drawing:
    runs = comparison.runs_on(problem)
    runs = runs[runs.index.isin(best.index)]
    lines: Lines = {}
    for at, label in enumerate(labels):
        if len(own := best.loc[runs.index[runs["optimizer"] == label]]):
            own = own.dropna(axis=1, how="all").ffill(axis=1)
            lines[at] = own.columns.to_numpy(float), scales.quartiles(own.to_numpy())
    return partial(draw_lines, lines, scale_of(comparison, problem, lines), False)


def _best_cells(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        best = comparison.best_runs(among=comparison.runs["candidates"].notna())
        problems, fewer_problems = shown.shown_problems(comparison, best["problem"])
        plots = [
            Plot(shown.found_by(comparison, run), partial(_draw_cell, graph))
            for run in best[best["problem"].isin(problems)].itertuples()
            if (graph := selection.results.artifacts(run.Index).get("cell"))
        ]
        about = "The cell of the best architecture search on each problem."
        caption = sentences(about, fewer_problems)
        yield from shown.figure_of(comparison, "cell", "best cells", caption, plots, aspect=0.85)


def _layout(count: int, edges: list[list[int]]) -> dict[int, tuple[float, int]]:
    """Each node one level under the deepest that feeds it. Edges run from lower numbers."""
    depths = [0] * count
    for source, target in sorted(edges):
        depths[target] = max(depths[target], depths[source] + 1)
    levels = defaultdict(list)
    for node, depth in enumerate(depths):
        levels[depth].append(node)
    return {
        node: ((at + 0.5) / len(level), depth)
        for depth, level in levels.items()
        for at, node in enumerate(level)
    }


def _draw_cell(graph: Mapping[str, Any], axes: Axes) -> None:
    places = _layout(len(graph["nodes"]), graph["edges"])
    depths = [depth for _, depth in places.values()]
    boxes = []
    for node, label in enumerate(graph["nodes"]):
        colour = "#eeeeee" if "put" in label else "#fbe3c0" if label in _POOLS else "#cfe6f5"
        box = {"boxstyle": "round,pad=0.3", "fc": colour, "ec": INK, "lw": 0.5}
        crowded, (x, y) = depths.count(places[node][1]) > 2, places[node]
        text = label.replace("_", " ").replace(" ", "\n" if crowded else " ")
        boxes.append(axes.text(x, y, text, ha="center", va="center", fontsize=7, bbox=box))
    for source, target in graph["edges"]:
        (x, y), (to_x, to_y) = places[source], places[target]
        # An edge that skips a level bends outward, round the nodes between.
        is_right = x + to_x > 1 or (x + to_x == 1 and source % 2)
        bend = 0 if to_y - y == 1 else -0.75 if is_right else 0.75
        arrow = FancyArrowPatch(
            (x, y), (to_x, to_y), arrowstyle="-|>", mutation_scale=7, color=INK, linewidth=0.6,
            patchA=boxes[source].get_bbox_patch(), patchB=boxes[target].get_bbox_patch(),
            shrinkA=0, shrinkB=1, connectionstyle=f"arc3,rad={bend}", zorder=4, clip_on=False,
        )  # fmt: skip
        axes.add_patch(arrow)
    half_width = max(0.5, axes.bbox.width / axes.bbox.height / 2.4)
    axes.set(xlim=(0.5 - half_width, 0.5 + half_width), ylim=(max(depths) + 0.3, -0.4))
    axes.set_axis_off()

"""The cell that the best architecture search on each problem found."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.patches import FancyArrowPatch

from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.chart import Chart, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.figures.shown import found_by, shown_problems
from optlearn.report.figures.style import INK
from optlearn.report.prose.wording import sentences

_POOLS = ("max", "avg")


def charts(selection: Selection) -> Iterator[Chart]:
    for comparison in selection.comparisons:
        best = comparison.best_runs(among=comparison.runs["candidates"].notna())
        problems, fewer_problems = shown_problems(comparison, best["problem"])
        plots = [
            Plot(found_by(comparison, run), partial(_draw, graph))
            for run in best[best["problem"].isin(problems)].itertuples()
            if (graph := selection.results.artifacts(run.Index).get("cell"))
        ]
        caption = sentences(
            "The cell of the best architecture search on each problem.", fewer_problems
        )
        name, title = f"cell_{comparison.key}", f"{comparison.title}: best cells"
        yield from paneled(selection.options, name, title, caption, plots, aspect=0.85)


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


def _draw(graph: Mapping[str, Any], axes: Axes) -> None:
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
        bend = (
            0
            if to_y - y == 1
            else (-0.75 if (x + to_x > 1 or (x + to_x == 1 and source % 2)) else 0.75)
        )
        arrow = FancyArrowPatch(
            (x, y), (to_x, to_y), arrowstyle="-|>", mutation_scale=7, color=INK, linewidth=0.6,
            patchA=boxes[source].get_bbox_patch(), patchB=boxes[target].get_bbox_patch(),
            shrinkA=0, shrinkB=1, connectionstyle=f"arc3,rad={bend}", zorder=4, clip_on=False,
        )  # fmt: skip
        axes.add_patch(arrow)
    half_width = max(0.5, axes.bbox.width / axes.bbox.height / 2.4)
    axes.set(xlim=(0.5 - half_width, 0.5 + half_width), ylim=(max(depths) + 0.3, -0.4))
    axes.set_axis_off()

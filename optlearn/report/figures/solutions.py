"""What the best runs found: points on a radar chart (Fig. 6), cells and conformations."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyArrowPatch

from optlearn.core.arrays import Array
from optlearn.core.files import file_stem
from optlearn.report import captions
from optlearn.report.figures import style
from optlearn.report.figures.style import INK, Plate
from optlearn.report.suite import Suite
from optlearn.report.table import energy, significant

_MAX_RADARS = 12
_CEC_BOUND = 100
_RINGS = np.array([-50, 0, 50, 100])


def pictured_runs(suite: Suite) -> pd.DataFrame:
    """The runs whose points the figures show, by problem."""
    if suite.kind not in ("cec", "protein"):
        return pd.DataFrame({"id": []})
    best = suite.best_runs().rename_axis("id").reset_index().set_index("problem")
    return best.loc[style.shown_problems(best.index)[0]]


def _found_by(suite: Suite, problem: str, run: pd.Series) -> str:
    title = style.shortened(captions.problem_title(suite, problem), 32)
    return f"{title}\n{style.shortened(run['optimizer'], 24)}: {significant(run['value'])}"


def radar(suite: Suite, points: Mapping[int, Array]) -> Iterator[Plate]:
    best = pictured_runs(suite)
    if suite.kind != "cec" or best.empty:
        return
    problems, fewer_problems = style.shown_problems(best.index, _MAX_RADARS)
    figure, grid = style.panels(len(problems), f"{suite.title}: best points", aspect=0.8)
    for axes, problem in zip(grid, problems, strict=True):
        _draw_radar(axes, points[best.at[problem, "id"]])
        axes.set_title(_found_by(suite, problem, best.loc[problem]))
    caption = captions.sentences(
        "The best point found on each function, with its optimizer and gap. A spoke is a",
        "coordinate, numbered clockwise; it runs from -100 at the centre to 100 at the rim.",
        fewer_problems,
    )
    yield Plate(f"radar_{suite.key}", caption, figure)


def _draw_radar(axes: Axes, point: Array) -> None:
    def directions(count: int) -> Array:
        angles = np.linspace(0, 2 * np.pi, count + 1)
        return np.column_stack([np.sin(angles), np.cos(angles)])

    def radius(values: Array) -> Array:
        return (values + _CEC_BOUND) / (2 * _CEC_BOUND)

    spokes, numbered = directions(len(point)), range(0, len(point), max(1, len(point) // 10))
    web = [r * directions(48) for r in radius(_RINGS)] + [[(0, 0), spokes[i]] for i in numbered]
    axes.add_collection(LineCollection(web, colors="#cccccc", linewidths=0.5, zorder=0))
    for at in numbered:
        x, y = 1.12 * spokes[at]
        axes.text(x, y, str(at + 1), ha="center", va="center", fontsize=6)
    outline = radius(np.append(point, point[0]))[:, None] * spokes
    axes.fill(*outline.T, facecolor="#0072B233", edgecolor="#0072B2", linewidth=0.9)
    axes.set(xlim=(-1.2, 1.2), ylim=(-1.2, 1.2), aspect="equal")
    axes.set_axis_off()


def conformations(suite: Suite, points: Mapping[int, Array]) -> Iterator[Plate]:
    if suite.kind != "protein":
        return
    from optlearn.report.conformation import draw_conformation  # no other report needs proteins

    for problem, run in pictured_runs(suite).iterrows():
        facts = suite.facts(str(problem))
        title = f"{style.shortened(facts['sequence'], 40)}: energy {energy(run['value'])}"
        figure = draw_conformation(facts["chain"], facts["space"], points[run["id"]], title)
        name = f"conformation_{facts['space']}_{file_stem(facts['sequence'])}"
        yield Plate(name, f"The lowest conformation of all runs, by {run['optimizer']}.", figure)


def cells(suite: Suite) -> Iterator[Plate]:
    best = suite.best_runs(among=suite.runs["candidates"].notna())
    ids = dict(zip(best["problem"], best.index, strict=True))
    problems, fewer_problems = style.shown_problems(list(ids))
    graphs = {
        problem: suite.results.artifacts(ids[problem]).get("cell", {}) for problem in problems
    }
    caption = f"The cell of the best architecture search on each problem. {fewer_problems}".strip()
    for name, page in style.pages(f"cell_{suite.key}", [p for p in problems if graphs[p]]):
        figure, grid = style.panels(len(page), f"{suite.title}: best cells", aspect=0.85)
        for axes, problem in zip(grid, page, strict=True):
            _draw_cell(axes, graphs[problem])
            axes.set_title(_found_by(suite, problem, best.loc[ids[problem]]))
        yield Plate(name, caption, figure)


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


def _draw_cell(axes: Axes, graph: Mapping[str, Any]) -> None:
    places = _layout(len(graph["nodes"]), graph["edges"])
    depths = [depth for _, depth in places.values()]
    boxes = []
    for node, label in enumerate(graph["nodes"]):
        colour = "#eeeeee" if "put" in label else "#fbe3c0" if "pool" in label else "#cfe6f5"
        box = {"boxstyle": "round,pad=0.3", "fc": colour, "ec": INK, "lw": 0.5}
        crowded = depths.count(places[node][1]) > 2
        text = label.replace("_", " ").replace(" ", "\n" if crowded else " ")
        (x, y), size = places[node], 5.5 if crowded else 7
        boxes.append(axes.text(x, y, text, ha="center", va="center", fontsize=size, bbox=box))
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

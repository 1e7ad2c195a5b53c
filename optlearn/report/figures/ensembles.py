"""The result against the number of an ensemble's members: the paper's Fig. 8."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from optlearn.report import captions
from optlearn.report.figures import style
from optlearn.report.figures.progress import quartiles
from optlearn.report.figures.style import Plate
from optlearn.report.statistics import RESOLUTION
from optlearn.report.suite import Suite


def plates(suite: Suite) -> Iterator[Plate]:
    families = _families(suite)
    if not families:
        return
    problems, fewer_problems = style.shown_problems(suite.problems)
    caption = captions.sentences(
        f"The final {captions.measure(suite)} by ensemble size: the median of the runs, with bars",
        "to the quartiles.",
        fewer_problems,
        captions.protocol(suite.runs, suite.results),
    )
    names = [_family_name(captions.starred(suite, sizes[min(sizes)])) for sizes in families]
    for name, page in style.pages(f"ensemble_size_{suite.key}", problems):
        labels = ("members", captions.measure(suite))
        figure, grid = style.panels(len(page), suite.title, names, labels)
        for axes, problem in zip(grid, page, strict=True):
            runs = suite.runs[suite.runs["problem"] == problem]
            _draw(axes, runs, families, suite.has_optimum(problem))
            axes.set_title(style.panel_title(suite, problem))
        yield Plate(name, caption, figure)


def _families(suite: Suite) -> list[dict[int, str]]:
    """Labels by size, for optimizers that differ in nothing else. A budget may grow with size."""
    families: dict[str, dict[int, str]] = defaultdict(dict)
    for label in suite.optimizers:
        optimizer = suite.results.optimizers[label]
        settings = dict(optimizer["settings"])
        if isinstance(size := settings.pop("members", None), int):
            family = repr([optimizer["name"], settings, optimizer["gradient_cost"]])
            while size in families[family]:
                family += "'"
            families[family][size] = label
    return [sizes for sizes in families.values() if len(sizes) > 1]


def _family_name(label: str) -> str:
    return re.sub(r"\(members=\d+\)|, members=\d+|members=\d+, ", "", label)


def _draw(axes: Axes, runs: pd.DataFrame, families: list[dict[int, str]], is_gap: bool) -> None:
    samples = {label: part.to_numpy() for label, part in runs.groupby("optimizer")["value"]}
    for at, family in enumerate(families):
        sizes = sorted(size for size, label in family.items() if label in samples)
        if sizes:
            figures = np.column_stack([quartiles(samples[family[size]]) for size in sizes])
            figures[figures > 1e200] = np.nan  # decided by failed runs
            if is_gap:
                figures = np.log10(np.maximum(figures, RESOLUTION))
            spread = np.diff(figures, axis=0)
            axes.errorbar(
                sizes, figures[1], spread, capsize=2, elinewidth=0.6, **style.line_style(at)
            )
    every_size = sorted({size for family in families for size in family})
    axes.set_xticks(every_size[:: 1 + len(every_size) // 9])
    axes.grid(True)
    if is_gap:
        style.powers_of_ten(axes.yaxis, *axes.get_ylim())

"""Every figure that a selection's runs allow. Only those that have changed are drawn."""

import hashlib
import io
import pickle
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor
from typing import TYPE_CHECKING

import matplotlib as mpl

from optlearn.report.figures import (
    boxes,
    by_setting,
    candidates,
    cells,
    conformations,
    convergence,
    model_scores,
    radar,
    ranks,
    sensitivity,
    style,
    targets,
)
from optlearn.report.figures.chart import Chart
from optlearn.report.output import Output
from optlearn.report.page import Picture
from optlearn.report.selection import Selection
from optlearn.report.stamp import code_version

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MAKERS = [
    *(model_scores, ranks, convergence, boxes, targets, sensitivity, by_setting),
    *(radar, candidates, cells, conformations),
]
# A process takes about as long to start as this many figures take to draw.
_FIGURES_A_PROCESS = 6


def write_figures(selection: Selection, output: Output) -> list[Picture]:
    charts = [chart for maker in _MAKERS for chart in maker.charts(selection)]
    keys = {chart.name: _key(chart) for chart in charts}
    due = [
        chart
        for chart in charts
        if not all(output.reuse(path, keys[chart.name]) for path in _paths(chart))
    ]
    for chart, contents in zip(due, _drawn(due), strict=True):
        for path, content in zip(_paths(chart), contents, strict=True):
            output.bytes(path, content, keys[chart.name])
    pngs = [(output.folder / _paths(chart)[0]).read_bytes() for chart in charts]
    return [
        Picture(chart.name, chart.title, chart.caption, chart.width, png)
        for chart, png in zip(charts, pngs, strict=True)
    ]


def _paths(chart: Chart) -> list[str]:
    return [f"figures/{chart.name}.{kind}" for kind in ("png", "pdf")]


def _key(chart: Chart) -> str:
    """Of all that decides the picture. The pickle is only hashed, and never loaded."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, protocol=4)
    pickler.fast = True  # or the bytes would depend on which equal objects are one object
    pickler.dump((code_version(), mpl.__version__, chart.draw))
    return hashlib.sha256(buffer.getbuffer()).hexdigest()[:32]


def _drawn(charts: Sequence[Chart]) -> Iterable[tuple[bytes, bytes]]:
    drawings = [chart.draw for chart in charts]
    if len(charts) < 2 * _FIGURES_A_PROCESS:
        return map(_files, drawings)
    import loky

    processes = min(loky.cpu_count(), len(charts) // _FIGURES_A_PROCESS)
    if processes < 2:
        return map(_files, drawings)
    pool: Executor = loky.ProcessPoolExecutor(processes)
    with pool:
        return list(pool.map(_files, drawings))


def _files(draw: Callable[[], "Figure"]) -> tuple[bytes, bytes]:
    with style.house_style():
        figure = draw()
        return style.as_png(figure), style.as_pdf(figure)

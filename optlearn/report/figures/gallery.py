"""Every figure that a selection's runs allow. Only those that have changed are drawn."""

import hashlib
import io
import pickle
from collections.abc import Iterable, Sequence
from concurrent.futures import Executor

import matplotlib as mpl

from optlearn.report.analysis.selection import Selection
from optlearn.report.figures import (
    boxes,
    conformations,
    convergence,
    fronts,
    model_scores,
    radar,
    ranks,
    recorded,
    searches,
    sensitivity,
    style,
    targets,
)
from optlearn.report.figures.chart import Chart, Picture
from optlearn.report.output import Output
from optlearn.report.stamp import code_version

_MAKERS = [
    *(fronts, model_scores, ranks, convergence, boxes, targets, sensitivity),
    *(recorded, radar, searches, conformations),
]
# A process takes about as long to start as this many figures take to draw.
_FIGURES_A_PROCESS = 8
_MOST_AT_A_GLANCE = 6  # problems, each in a panel


def charts(selection: Selection) -> list[Chart]:
    """The one that says most comes first, and the page opens with it."""
    has_many = any(len(each.problems) > _MOST_AT_A_GLANCE for each in selection.comparisons)
    leading = [fronts, model_scores, targets if has_many else convergence]
    makers = sorted(_MAKERS, key=lambda maker: maker not in leading)
    return [chart for maker in makers for chart in maker.charts(selection)]


def write_figures(selection: Selection, output: Output) -> list[Picture]:
    found = charts(selection)
    keys = {chart.name: _key(chart) for chart in found}
    due = [
        chart
        for chart in found
        if not all(output.reuse(path, keys[chart.name]) for path in _paths(chart))
    ]
    for chart, contents in zip(due, _drawn(due), strict=True):
        for path, content in zip(_paths(chart), contents, strict=True):
            output.bytes(path, content, keys[chart.name])
    shown = [_paths(chart)[-1] for chart in found]
    return [
        Picture(c.name, c.title, c.caption, c.width, output.contents[path], path.rpartition(".")[2])
        for c, path in zip(found, shown, strict=True)
    ]


def _paths(chart: Chart) -> list[str]:
    """The last is the one in the page."""
    kinds = ("pdf", "png", "gif") if chart.frames else ("pdf", "png")
    return [f"figures/{chart.name}.{kind}" for kind in kinds]


def _key(chart: Chart) -> str:
    """Of all that decides the picture. The pickle is only hashed, and never loaded."""
    buffer = io.BytesIO()
    pickler = pickle.Pickler(buffer, protocol=4)
    pickler.fast = True  # or the bytes would depend on which equal objects are one object
    pickler.dump((code_version(), mpl.__version__, chart.draw, chart.frames))
    return hashlib.sha256(buffer.getbuffer()).hexdigest()[:32]


def _drawn(charts: Sequence[Chart]) -> Iterable[list[bytes]]:
    if len(charts) < 2 * _FIGURES_A_PROCESS:
        return map(_files, charts)
    import loky

    processes = min(loky.cpu_count(), len(charts) // _FIGURES_A_PROCESS)
    if processes < 2:
        return map(_files, charts)
    pool: Executor = loky.ProcessPoolExecutor(processes)
    with pool:
        return list(pool.map(_files, charts))


def _files(chart: Chart) -> list[bytes]:
    with style.house_style():
        figure = chart.draw()
        files = [style.as_pdf(figure), style.as_png(figure)]
        return [*files, style.as_gif(figure, chart.frames(figure))] if chart.frames else files

"""Every figure that a selection's runs allow."""

from collections.abc import Iterator

from optlearn.report.figures import ensembles, progress, ranks, solutions, style
from optlearn.report.figures.curves import read_curves
from optlearn.report.output import Output
from optlearn.report.page import Picture
from optlearn.report.selection import Selection


def write_figures(selection: Selection, output: Output) -> list[Picture]:
    pictures = []
    with style.house_style():
        for name, caption, figure in _plates(selection):
            png = style.as_png(figure)
            output.bytes(f"figures/{name}.png", png)
            output.bytes(f"figures/{name}.pdf", style.as_pdf(figure))
            pictures.append(Picture(name, caption, png, figure.get_figwidth() < style.WIDTH))
    return pictures


def _plates(selection: Selection) -> Iterator[style.Plate]:
    curves = read_curves(selection)
    wanted = {run for suite in selection.suites for run in solutions.pictured_runs(suite)["id"]}
    stored = selection.results.points() if wanted else ()
    points = {run: point for run, point in stored if run in wanted}
    for suite in selection.suites:
        yield from ensembles.plates(suite)
        yield from progress.convergence(suite, curves)
        yield from progress.ecdf(suite, curves)
        yield from ranks.plates(suite)
        yield from solutions.radar(suite, points)
        yield from solutions.cells(suite)
        yield from solutions.conformations(suite, points)

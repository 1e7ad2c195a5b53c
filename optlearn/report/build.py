"""From stored results to tables/, figures/, report.html and a summary for the terminal."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from optlearn.core.files import replacing
from optlearn.report import latex, page, terminal
from optlearn.report.captions import counted
from optlearn.report.output import rewriting
from optlearn.report.published import cec, protein, thesis
from optlearn.report.selection import Selection, select
from optlearn.report.statistics import TestName
from optlearn.report.table import Table
from optlearn.report.tables import benchmarks, models, standings, training
from optlearn.report.verdict import verdict
from optlearn.runner.results import Results

_MAKERS = [benchmarks, training, models, standings, cec, protein, thesis]
_MAX_BRIEF_MODELS = 40


@dataclass(frozen=True)
class Report:
    name: str
    page: Path
    scope: str  # how many runs, problems and optimizers
    notes: list[str]
    verdicts: list[str]
    summary: str


def write_report(
    results: Results,
    baseline: str | None = None,
    only: Sequence[str] = (),
    test: TestName = "rank-sum",
    figures: bool = True,
) -> Report:
    selection = select(results, baseline, only, test)
    tables = make_tables(selection)
    verdicts = _verdicts(selection, tables)
    pictures = []
    with rewriting(results.folder) as output:
        for table in tables:
            output.csv(f"tables/{table.name}.csv", table.data)
            if table.panels:
                output.text(f"tables/{table.name}.tex", latex.render(table))
        if figures and selection.suites:
            from optlearn.report.figures.gallery import write_figures  # slow to import

            pictures = write_figures(selection, output)
        output.text("report.html", page.report_page(selection, verdicts, tables, pictures))
    path = results.folder / "report.html"
    files = [
        f"Report:  {path}",
        *[f"Tables:  {results.folder / 'tables'} ({counted(len(tables), 'table')})"][: len(tables)],
        *[f"Figures: {results.folder / 'figures'} ({counted(len(pictures), 'figure')})"][
            : len(pictures)
        ],
    ]
    findings = "\n".join(map(terminal.paragraph, [*selection.notes, *verdicts]))
    parts = [
        *terminal.tables([p for table in tables for p in table.brief]),
        findings,
        "\n".join(files),
    ]
    summary = "\n\n".join(filter(None, parts))
    return Report(results.name, path, selection.scope, selection.notes, verdicts, summary)


def make_tables(selection: Selection) -> list[Table]:
    """The main table comes first."""
    tables = [table for maker in _MAKERS for table in maker.tables(selection)]
    named = {table.name: table for table in tables}
    if "optimizer_summary" in named and named["optimizer_summary"].brief:
        # The experiment is about optimizers, and a long list of models would bury that.
        comparison = named["model_comparison"]
        comparison.brief = comparison.brief if len(comparison.data) <= _MAX_BRIEF_MODELS else []
    return sorted(tables, key=lambda table: not table.brief)


def _verdicts(selection: Selection, tables: list[Table]) -> list[str]:
    verdicts = list(filter(None, map(verdict, selection.suites)))
    return verdicts + [each for table in tables if table.brief for each in table.verdicts]


def write_index(folder: Path, reports: Sequence[Report]) -> Path:
    """A page in `folder` that links to each report."""
    entries = [(Path(os.path.relpath(each.page, folder)).as_posix(), each) for each in reports]
    path = folder / "index.html"
    with replacing(path) as temporary:
        temporary.write_text(page.index_page(folder.resolve().name, entries), "utf-8")
    return path

"""From results to tables/, figures/, report.html, paper.tex and a summary for the terminal."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.selection import Selection, select
from optlearn.report.output import Output, rewriting
from optlearn.report.prose.verdict import verdict
from optlearn.report.prose.wording import counted
from optlearn.report.published import cec17, entries, protein, thesis
from optlearn.report.render import latex, page, paper, terminal
from optlearn.report.render import two_column as journal
from optlearn.report.render.page import Picture
from optlearn.report.stamp import Report
from optlearn.report.table import Absent, Table
from optlearn.report.tables import (
    baseline_tests,
    benchmarks,
    candidates,
    complexity,
    costs,
    ert,
    feasibility,
    models,
    sensitivity,
    standings,
    training,
    u_score,
)
from optlearn.report.tables.designs import Designs
from optlearn.store.results import Results

_MAKERS = [
    *(benchmarks, feasibility, training, models),
    *(standings, baseline_tests, u_score, cec17, ert, sensitivity, costs, complexity),
    *(candidates, entries, protein, thesis),
]
_MAX_BRIEF_MODELS = 40


def write_report(results: Results, folder: Path, **chosen: Any) -> Report:
    """With runs.csv. `chosen` are `ReportOptions`, and win over the experiment's own."""
    selection = select(results, **chosen)
    tables, absent = make_tables(selection)
    designs = Designs(selection)
    verdicts = [*designs.remarks, *_verdicts(selection, tables)]
    tables = [*designs.tables, *tables] if designs.comes_first else [*tables, *designs.tables]
    name, is_journal = folder.resolve().name, selection.options.style == "journal"
    stem = file_stem(name)
    with rewriting(folder) as output:
        output.leave("index.html")
        output.csv("runs.csv", results.runs_csv())
        for table in tables:
            output.csv(f"tables/{table.name}.csv", table.data)
            if table.panels:
                source = journal.render(table, stem) if is_journal else latex.render(table)
                output.text(f"tables/{table.name}.tex", source)
        designs.write_records(output)
        pictures = _write_figures(selection, output)
        output.text("report.html", page.report_page(selection, verdicts, tables, absent, pictures))
        lead = [selection.scope, *selection.notes, *verdicts]
        output.text("paper.tex", paper.document(name, stem, lead, tables, pictures, is_journal))
    findings = [*selection.notes, *verdicts, *map(str, absent)]
    parts = [
        *terminal.tables([panel for table in tables for panel in table.brief]),
        "\n".join(map(terminal.paragraph, findings)),
    ]
    counts = {"table": len(tables), "figure": len(pictures)}
    return Report(
        name=name,
        folder=folder,
        scope=selection.scope,
        notes=selection.notes,
        verdicts=verdicts,
        findings="\n\n".join(filter(None, parts)),
        planned=results.planned,
        failed=int((results.runs["status"] == "failed").sum()),
        counts={f"{noun}s": counted(count, noun) for noun, count in counts.items() if count},
        files=list(output.contents),
    )


def make_tables(selection: Selection) -> tuple[list[Table], list[Absent]]:
    """The main table comes first."""
    made = [table for maker in _MAKERS for table in maker.tables(selection)]
    tables = [table for table in made if isinstance(table, Table)]
    named = {table.name: table for table in tables}
    if "optimizer_summary" in named and named["optimizer_summary"].brief:
        # The experiment is about optimizers, and a long list of models would bury that.
        comparison = named["model_comparison"]
        comparison.brief = comparison.brief if len(comparison.data) <= _MAX_BRIEF_MODELS else []
    absent = list(dict.fromkeys(each for each in made if isinstance(each, Absent)))
    return sorted(tables, key=lambda table: not table.brief), absent


def _write_figures(selection: Selection, output: Output) -> list[Picture]:
    if not selection.options.figures:
        output.leave("figures")
        return []
    from optlearn.report.figures import gallery  # slow to import

    return gallery.write_figures(selection, output)


def _verdicts(selection: Selection, tables: list[Table]) -> list[str]:
    verdicts = list(filter(None, map(verdict, selection.comparisons)))
    return verdicts + [each for table in tables if table.brief for each in table.verdicts]


def write_index(folder: Path, reports: Sequence[Report]) -> Path:
    """A page in `folder` that links to each report."""
    links = [(Path(os.path.relpath(each.page, folder)).as_posix(), each) for each in reports]
    with rewriting(folder) as output:
        output.leave()  # a merged report may be here too
        output.text("index.html", page.index_page(folder.resolve().name, links))
    return folder / "index.html"

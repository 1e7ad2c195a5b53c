"""From results to tables/, figures/, report.html, paper.tex and a summary for the terminal."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.fronts import front_log
from optlearn.report.analysis.selection import Selection, select
from optlearn.report.figures.chart import Picture
from optlearn.report.output import Output, rewriting
from optlearn.report.prose import captions, cautions, protocol, references
from optlearn.report.prose.verdict import verdict
from optlearn.report.prose.wording import counted
from optlearn.report.render import latex, page, paper, terminal, two_column
from optlearn.report.render.bibliography import Bibliography
from optlearn.report.stamp import Report
from optlearn.report.table import Table
from optlearn.report.tables import make_tables
from optlearn.report.tables.designs import Designs
from optlearn.store.results import Results

_MOST_FRONT_ROWS = 200_000


def write_report(results: Results, folder: Path, **chosen: Any) -> Report:
    selection = select(results, **chosen)
    scope, notes = captions.scope(selection), list(cautions.notes(selection))
    tables, absent = make_tables(selection)
    designs = Designs(selection)
    verdicts = [*designs.remarks, *_verdicts(selection, tables)]
    tables = [*designs.tables, *tables] if designs.comes_first else [*tables, *designs.tables]
    name, is_two_column = folder.resolve().name, selection.options.is_two_column
    stem = file_stem(name)
    method, sources = protocol.paragraphs(selection), Bibliography(references.entries(results))
    with rewriting(folder) as output:
        output.leave("index.html")
        output.csv("runs.csv", results.runs_csv())
        for table in tables:
            output.csv(f"tables/{table.name}.csv", table.data)
            if table.panels:
                source = two_column.render(table, stem) if is_two_column else latex.render(table)
                output.text(f"tables/{table.name}.tex", sources.linked(source))
        output.text("tables/protocol.tex", sources.linked(paper.paragraphs([*method, *notes])))
        designs.write_records(output)
        if results.scales:
            output.csv("front.csv", front_log(results, _MOST_FRONT_ROWS))
        pictures = _write_figures(selection, output)
        html = page.report_page(selection, scope, notes, verdicts, tables, absent, pictures)
        output.text("report.html", html)
        document = paper.document(name, stem, verdicts, tables, pictures, is_two_column)
        output.text("paper.tex", sources.linked(document))
        output.text("references.bib", sources.bibtex)
    findings = [*notes, *verdicts, *map(str, absent)]
    parts = [
        *terminal.tables([panel for table in tables for panel in table.brief]),
        "\n".join(map(terminal.paragraph, findings)),
    ]
    counts = {"table": len(tables), "figure": len(pictures)}
    return Report(
        name=name,
        folder=folder,
        scope=scope,
        notes=notes,
        verdicts=verdicts,
        findings="\n\n".join(filter(None, parts)),
        planned=results.planned,
        failed=int((results.runs["status"] == "failed").sum()),
        counts={f"{noun}s": counted(count, noun) for noun, count in counts.items() if count},
        files=list(output.contents),
    )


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

"""From results to tables/, figures/, report.html, paper.tex and a summary for the terminal."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.fronts import front_log
from optlearn.report.analysis.selection import Selection, select
from optlearn.report.answer import answer
from optlearn.report.figures.chart import Picture
from optlearn.report.output import Output, rewriting
from optlearn.report.prose import captions, cautions, protocol, references
from optlearn.report.prose.wording import sentences
from optlearn.report.render import latex, page, paper, terminal, two_column
from optlearn.report.render.bibliography import Bibliography
from optlearn.report.stamp import Report
from optlearn.report.tables import make_tables
from optlearn.report.tables.designs import Designs
from optlearn.store.results import Results

_MOST_FRONT_ROWS = 200_000


def write_report(results: Results, folder: Path, **chosen: Any) -> Report:
    selection = select(results, **chosen)
    tables, absent = make_tables(selection)
    scope, designs = captions.scope(selection), Designs(selection)
    notes = [*cautions.notes(selection, designs.failures), *designs.failures.values()]
    tables = [*designs.tables, *tables] if designs.comes_first else [*tables, *designs.tables]
    headline, verdicts, main = answer(selection, tables)
    verdicts += designs.misses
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
        html = page.report_page(selection, method, notes, verdicts, main, tables, absent, pictures)
        output.text("report.html", html)
        document = paper.document(name, stem, verdicts, tables, pictures, is_two_column)
        output.text("paper.tex", sources.linked(document))
        output.text("references.bib", sources.bibtex)
    findings = [*terminal.tables(main), "\n".join(map(terminal.paragraph, [*notes, *verdicts]))]
    failed = int((results.runs["status"] == "failed").sum())
    is_whole = len(results.runs) >= results.planned and not failed
    return Report(
        name=name,
        folder=folder,
        scope=scope,
        headline=sentences(
            headline or next(iter(verdicts), scope), *([] if is_whole else notes[:1])
        ),
        notes=notes,
        verdicts=verdicts,
        findings="\n\n".join(filter(None, findings)),
        planned=results.planned,
        failed=failed,
        files=list(output.contents),
    )


def _write_figures(selection: Selection, output: Output) -> list[Picture]:
    if not selection.options.figures:
        output.leave("figures")
        return []
    from optlearn.report.figures import gallery  # slow to import

    return gallery.write_figures(selection, output)


def write_index(folder: Path, reports: Sequence[Report]) -> Path:
    """A page in `folder` that links to each report."""
    links = [(Path(os.path.relpath(each.page, folder)).as_posix(), each) for each in reports]
    with rewriting(folder) as output:
        output.leave()  # a merged report may be here too
        output.text("index.html", page.index_page(folder.resolve().name, links))
    return folder / "index.html"

"""report.html and the index: single files that need no network and no scripts."""

import base64
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import jinja2
import yaml

from optlearn.base.private_paths import concealed, concealed_facts
from optlearn.base.settings import plain
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.chart import Picture
from optlearn.report.table import Absent, Number, Panel, Table

_MAX_FAILURE_KINDS = 50
_MAX_OPEN_ROWS = 40


class Failure(NamedTuple):
    message: str
    runs: list[str]
    traceback: str


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("optlearn.report.render"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.tests["figure"] = lambda cell: isinstance(cell, Number)
    environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
    environment.filters["concealed"] = concealed
    environment.filters["yaml"] = _yaml
    return environment


def _yaml(value: Any) -> str:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 110}
    return yaml.safe_dump(concealed_facts(plain(value)), default_flow_style=None, **options)


def report_page(
    selection: Selection,
    scope: str,
    notes: Sequence[str],
    verdicts: Sequence[str],
    tables: Sequence[Table],
    absent: Sequence[Absent],
    pictures: Sequence[Picture],
) -> str:
    failures = _failures(selection)
    ranks = next((table for table in tables if table.name == "mean_ranks"), None)
    main = [table for table in tables if table.brief]
    template = _templates().get_template("report.html")
    return template.render(
        scope=scope,
        notes=notes,
        results=selection.results,
        optimizers={label: each.stored for label, each in selection.results.optimizers.items()},
        verdicts=verdicts,
        ranks=ranks,
        main=[shown for table in main for shown in _main_panels(table)],
        others=[table for table in tables if not table.brief and table is not ranks],
        absent=absent,
        pictures=pictures,
        failures=failures[:_MAX_FAILURE_KINDS],
        more_failures=sum(len(failure.runs) for failure in failures[_MAX_FAILURE_KINDS:]),
    )


def _main_panels(table: Table) -> list[tuple[Table, Panel, bool]]:
    """Each with whether it starts open. A long table gives way to its overview."""
    is_long = sum(len(panel.rows) for panel in table.panels) > _MAX_OPEN_ROWS
    overview = [(table, panel, True) for panel in table.overview if is_long]
    return overview + [
        (table, panel, not overview and len(panel.rows) <= _MAX_OPEN_ROWS) for panel in table.panels
    ]


def index_page(title: str, entries: Sequence[tuple[str, Any]]) -> str:
    """`entries` are links with their reports."""
    return _templates().get_template("index.html").render(title=title, entries=entries)


def _failures(selection: Selection) -> list[Failure]:
    """One entry for each message, the commonest first."""
    failed = selection.runs[selection.runs["status"] != "ok"]
    names = {r.Index: f"{r.optimizer} on {r.problem}, run {r.run}" for r in failed.itertuples()}
    runs, tracebacks = defaultdict(list), {}
    for run, traceback in selection.results.failures() if names else ():
        if run in names:
            traceback = concealed(traceback)
            message = traceback.strip().rpartition("\n")[2]
            runs[message].append(names[run])
            tracebacks[message] = traceback
    failures = [Failure(message, runs[message], tracebacks[message]) for message in runs]
    return sorted(failures, key=lambda failure: -len(failure.runs))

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
from optlearn.report.prose import captions
from optlearn.report.table import Absent, Number, Panel, Table

_MAX_FAILURE_KINDS = 50
_MOST_OPEN_ROWS = 40


class Failure(NamedTuple):
    message: str
    runs: list[str]
    traceback: str


class Shown(NamedTuple):
    name: str  # of its files, if it has any
    panel: Panel
    verdicts: Sequence[str] = ()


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
    environment.filters["by_subject"] = _by_subject
    return environment


def _by_subject(titles: Sequence[str]) -> list[tuple[str, list[tuple[int, str]]]]:
    """For the contents: what follows "CEC 2017, D = 10:" in each title, with its number."""
    found = defaultdict(list)
    for number, title in enumerate(titles, start=1):
        subject, _, rest = title.rpartition(": ")
        found[subject].append((number, rest))
    return list(found.items())


def _yaml(value: Any) -> str:
    options: dict[str, Any] = {"sort_keys": False, "allow_unicode": True, "width": 110}
    return yaml.safe_dump(concealed_facts(plain(value)), default_flow_style=None, **options)


def report_page(
    selection: Selection,
    method: Sequence[str],
    notes: Sequence[str],
    verdicts: Sequence[str],
    main: Sequence[Panel],
    tables: Sequence[Table],
    absent: Sequence[Absent],
    pictures: Sequence[Picture],
) -> str:
    """It opens with the verdicts, the first of `main` and the first picture."""
    failures = _failures(selection)
    shown = [each for table in tables for each in _shown(table, verdicts)]
    # The terminal's form of a panel has its title, and a shorter caption.
    same = [each for each in shown if main and each.panel.title == main[0].title]
    first = same[0] if same else Shown("", main[0]) if main else None
    template = _templates().get_template("report.html")
    return template.render(
        scope=captions.scope(selection),
        method=method,
        notes=notes,
        results=selection.results,
        optimizers={label: each.stored for label, each in selection.results.optimizers.items()},
        verdicts=verdicts,
        main=first,
        others=[each for each in shown if each is not first],
        unshown=[table.name for table in tables if not table.is_shown],
        absent=absent,
        most_open_rows=_MOST_OPEN_ROWS,
        pictures=pictures,
        failures=failures[:_MAX_FAILURE_KINDS],
        more_failures=sum(len(failure.runs) for failure in failures[_MAX_FAILURE_KINDS:]),
    )


def _shown(table: Table, said: Sequence[str]) -> list[Shown]:
    """Verdicts that the page does not open with follow their table."""
    if not table.is_shown:
        return []
    *panels, last = table.panels
    verdicts = [each for each in table.verdicts if each not in said]
    return [*(Shown(table.name, panel) for panel in panels), Shown(table.name, last, verdicts)]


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

"""The tables of a report. A new one is a module with `tables(selection)`, listed in `_MAKERS`."""

from optlearn.report.analysis.selection import Selection
from optlearn.report.prose.captions import legend
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Absent, Panel, Table
from optlearn.report.tables import (
    benchmarks,
    candidates,
    costs,
    ert,
    feasibility,
    fronts,
    models,
    ranks,
    sensitivity,
    settings,
    training,
    u_score,
)
from optlearn.report.tables.published import cec17, entries, protein, thesis

_MAKERS = [
    *(fronts, benchmarks, feasibility, training, models, ranks, u_score, cec17, ert),
    *(sensitivity, costs, settings, candidates, entries, protein, thesis),
]


def make_tables(selection: Selection) -> tuple[list[Table], list[Absent]]:
    """The main table comes first."""
    made = [table for maker in _MAKERS for table in maker.tables(selection)]
    tables = [table for table in made if isinstance(table, Table)]
    for panel in (panel for table in tables for panel in table.panels):
        _explain_marks(panel, selection)
    absent = list(dict.fromkeys(each for each in made if isinstance(each, Absent)))
    return sorted(tables, key=lambda table: not table.brief), absent


def _explain_marks(panel: Panel, selection: Selection) -> None:
    own = [each for each in selection.comparisons if panel.title.startswith(f"{each.title}:")]
    cells = (cell for row in [panel.header, *panel.rows] for cell in row)
    texts = {cell if isinstance(cell, str) else cell.mark for cell in cells}
    panel.caption = sentences(panel.caption, legend(own or selection.comparisons, texts))

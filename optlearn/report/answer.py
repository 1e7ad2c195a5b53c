"""What a report comes to: the terminal prints it, and the page opens with it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose.verdict import headline, verdict
from optlearn.report.render import terminal
from optlearn.report.table import Panel, Table
from optlearn.report.tables.main import layouts


class Answer(NamedTuple):
    headline: str  # may be empty
    verdicts: list[str]
    panels: list[Panel]  # the main one first


def answer(selection: Selection, tables: Sequence[Table]) -> Answer:
    """Designs and models are the answer, unless optimizers meet on several problems."""
    compared = [each for each in selection.comparisons if each.kind != "training"]
    is_contest = any(len(each.optimizers) > 1 for each in compared)
    is_benchmark = is_contest and sum(len(each.problems) for each in compared) > 1
    shown = [] if is_benchmark else [table for table in tables if table.brief]
    panels = [panel for table in shown for panel in table.brief]
    if compared and (is_contest or not panels):
        panels.append(_fullest_that_fits(compared))
    judged = [each for each in selection.comparisons if len(each.optimizers) > 1 or not shown]
    found = [each for table in shown for each in table.verdicts]
    openings = [*map(headline, judged), *(re.split(r"(?<=\.) ", text)[0] for text in found)]
    verdicts = [*filter(None, map(verdict, judged)), *found]
    return Answer(next(filter(None, openings), ""), verdicts, panels)


def _fullest_that_fits(comparisons: Sequence[Comparison]) -> Panel:
    for panel in layouts(comparisons):
        if terminal.fits(panel):
            break
    return panel

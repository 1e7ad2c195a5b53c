"""Our lowest energies beside the lowest that we have seen published."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import published_energy
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Panel, Row, Table, contest, number
from optlearn.store.results.facts import ProteinFacts

_COLUMNS = ["sequence", "space", "optimizer", "best", "lowest_published", "difference", "source"]


def tables(selection: Selection) -> Iterator[Table]:
    frames = [(comparison, _records(comparison)) for comparison in selection.of_kind("protein")]
    frames = [(comparison, frame) for comparison, frame in frames if len(frame)]
    if frames:
        data = pd.concat([frame for _, frame in frames])
        yield Table("protein_published", data, [_panel(*each) for each in frames])


def _records(comparison: Comparison) -> pd.DataFrame:
    proteins, rows = comparison.results.problems_of(ProteinFacts), []
    for run in comparison.best_runs().itertuples():
        facts = proteins[run.problem]
        if (lowest := facts.lowest_published) is not None:
            found = [facts.sequence, facts.space, run.optimizer, run.value]
            rows.append([*found, lowest, run.value - lowest, facts.published_source])
    return pd.DataFrame(rows, columns=_COLUMNS)


def _panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    sources = {source: f"[{at}]" for at, source in enumerate(frame["source"].unique(), start=1)}
    rows: list[Row] = [
        [
            row.sequence,
            captions.starred(comparison, row.optimizer),
            *contest([row.best, row.lowest_published], published_energy),
            number(row.difference, published_energy),
            sources[row.source],
        ]
        for row in frame.itertuples()
    ]
    caption = sentences(
        "Ours is the best of all runs. The published figures had budgets of their own, some are",
        "rounded, and lower ones may exist.",
        *(f"{key} {source}." for source, key in sources.items()),
    )
    header = ["Protein", "Found by", "Ours", "Published", "Difference", "Source"]
    return Panel(f"{comparison.title}: lowest energies", caption, header, [rows])

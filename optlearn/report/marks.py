"""Each optimizer against the baseline, with one family for Holm's correction a problem."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from optlearn.report import statistics
from optlearn.report.statistics import ALPHA, Finding, Moments
from optlearn.report.values import CELL

if TYPE_CHECKING:
    from optlearn.report.comparison import Comparison


def against_baseline(comparison: "Comparison") -> pd.DataFrame:
    """A row for each cell whose runs are enough for a test."""
    tests, rows = _Tests(comparison), []
    is_corrected = comparison.options.correction == "holm"
    present = set(comparison.untested_cells.index)
    for problem in comparison.problems:
        labels = [label for label in comparison.optimizers if (problem, label) in present]
        if comparison.baseline not in labels:
            continue
        labels.remove(comparison.baseline)
        family = len(labels) if is_corrected else 1
        attempts = {label: tests.compare(problem, label, family) for label in labels}
        findings = {label: finding for label, finding in attempts.items() if finding}
        adjusted = statistics.holm([finding.p_value for finding in findings.values()])
        for (label, finding), holm in zip(findings.items(), adjusted, strict=True):
            mark = statistics.mark(finding, holm if is_corrected else finding.p_value)
            rows.append((problem, label, finding.p_value, holm, mark))
    return pd.DataFrame(rows, columns=[*CELL, "p_value", "holm_p_value", "mark"]).set_index(CELL)


class _Tests:
    def __init__(self, comparison: "Comparison") -> None:
        runs = comparison.runs
        self._comparison = comparison
        self._positions = runs.groupby(CELL, sort=False).indices
        self._standings = comparison.standings.to_numpy()
        self._imported = runs["imported"].to_numpy()
        # Runs with one number here had the same split and starting point.
        self._starts = runs.groupby(["member", "run", "fold"], dropna=False).ngroup().to_numpy()

    def compare(self, problem: str, optimizer: str, family: int) -> Finding | None:
        cells = [(problem, optimizer), (problem, self._comparison.baseline)]
        if not all(cell in self._positions for cell in cells):
            return self._by_moments(problem, cells)
        own, base = (self._positions[cell] for cell in cells)
        # Runs made elsewhere share nothing with ours, so they cannot be paired.
        is_imported = self._imported[own[0]] or self._imported[base[0]]
        test = "rank-sum" if is_imported else self._comparison.options.test
        if test == "signed-rank":
            starts = self._starts
            _, mine, theirs = np.intersect1d(starts[own], starts[base], return_indices=True)
            own, base = own[mine], base[theirs]
        if statistics.least_p_value(test, len(own), len(base)) * family > ALPHA:
            return None
        samples = self._standings[own], self._standings[base]
        if test == "rank-sum":
            return statistics.rank_sum(*samples)
        return statistics.signed_rank(*samples, self._comparison.ties[problem].resolution)

    def _by_moments(self, problem: str, cells: list[tuple[str, str]]) -> Finding | None:
        rows = self._comparison.untested_cells.loc[cells]
        if rows["std"].isna().any() or rows["runs"].min() < 2:
            return None
        means = self._comparison.ties[problem].levelled(self._comparison.means[cells])
        return statistics.welch(*map(Moments, means.tolist(), rows["std"], rows["runs"]))

"""Each optimizer against the baseline, with one family for Holm's correction a problem."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.report.analysis import statistics
from optlearn.report.analysis.statistics import ALPHA, Finding, Moments
from optlearn.report.analysis.values import CELL

if TYPE_CHECKING:
    from optlearn.report.analysis.comparison import Comparison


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
            return self._by_summary(problem, cells, family)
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

    def _by_summary(
        self, problem: str, cells: list[tuple[str, str]], family: int
    ) -> Finding | None:
        """Welch's test, held within what the rank-sum test could find of the unknown runs.

        Unheld, one wild run of ours hides that every other is worse than 0 ± 0 too.
        """
        rows, ties = self._comparison.untested_cells.loc[cells], self._comparison.ties[problem]
        if rows["std"].isna().any() or rows["runs"].min() < 2:
            return None
        (own_low, own_high), (base_low, base_high) = map(self._extremes, cells)
        if statistics.least_p_value("rank-sum", len(own_low), len(base_low)) * family > ALPHA:
            return None
        means = ties.levelled(self._comparison.means[cells])
        findings = [statistics.welch(*map(Moments, means.tolist(), rows["std"], rows["runs"]))]
        for own, base in ((own_low, base_high), (own_high, base_low)):
            levelled = ties.levelled(np.concatenate([own, base]))
            findings.append(statistics.rank_sum(levelled[: len(own)], levelled[len(own) :]))
        return statistics.middle(findings)

    def _extremes(self, cell: tuple[str, str]) -> tuple[Array, Array]:
        """The lowest and the highest that a cell's runs can have been."""
        if cell in self._positions:
            runs = self._standings[self._positions[cell]]
            return runs, runs
        summary = self._comparison.summaries.set_index(CELL).loc[cell]
        low, high = statistics.extreme_samples(Moments(*summary[["mean", "std", "runs"]]))
        is_gap = self._comparison.has_optimum(cell[0]) and summary["mean"] >= 0
        rounding = np.nan_to_num(summary["rounding"])
        return np.maximum(low - rounding, 0 if is_gap else -np.inf), high + rounding

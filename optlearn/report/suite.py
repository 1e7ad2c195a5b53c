"""Problems that are ranked together, and what their runs show."""

import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from optlearn.report import statistics
from optlearn.report.statistics import ALPHA, Finding, TestName
from optlearn.runner.results import Results

Kind = Literal["cec", "protein", "own", "training"]
CELL = ["problem", "optimizer"]


@dataclass
class Suite:
    """CEC at one dimension, proteins in one space, models under one error, or all the rest.

    `runs` has the column `value`: the gap where the optimum is known, else the best value, and
    infinity for a failed run, so that it ranks last.
    """

    kind: Kind
    key: str
    title: str
    runs: pd.DataFrame
    results: Results
    baseline: str
    test: TestName

    @cached_property
    def problems(self) -> list[str]:
        return list(self.runs["problem"].unique())

    @cached_property
    def optimizers(self) -> list[str]:
        present = set(self.runs["optimizer"].unique())
        return [label for label in self.results.optimizers if label in present]

    @cached_property
    def gradient_users(self) -> set[str]:
        return set(self.runs.loc[self.runs["gradients"] > 0, "optimizer"].unique())

    def facts(self, problem: str) -> dict[str, Any]:
        facts = self.results.problems[problem]
        return {**facts.get("settings", {}), **facts}

    def has_optimum(self, problem: str) -> bool:
        return self.facts(problem).get("optimum") is not None

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Statistics by problem and optimizer. Only `mean` and `std` leave failed runs out."""
        runs = self.runs.assign(
            failed=self.runs["status"] != "ok",
            finished=self.runs["value"].where(self.runs["status"] == "ok"),
        )
        cells = runs.groupby(CELL, sort=False).agg(
            runs=("value", "size"),
            failed=("failed", "sum"),
            best=("value", "min"),
            worst=("value", "max"),
            median=("value", "median"),
            mean=("finished", "mean"),
            std=("finished", "std"),
        )
        grid = pd.MultiIndex.from_product([self.problems, self.optimizers], names=CELL)
        cells = cells.loc[grid[grid.isin(cells.index)]].join(self._tests())
        return cells.assign(mark=cells["mark"].fillna(""))

    @property
    def is_tested(self) -> bool:
        return bool((self.cells["mark"] != "").any())

    @cached_property
    def medians(self) -> pd.DataFrame:
        """Rounded, with a row for each problem that every optimizer has met."""
        wide = self.cells["median"].unstack().loc[self.problems, self.optimizers].dropna()
        return pd.DataFrame(statistics.rounded(wide), wide.index, wide.columns)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Best first. Empty where there is nothing to rank."""
        if self.medians.empty or len(self.optimizers) < 2:
            return pd.Series(dtype=float)
        return self.medians.rank(axis=1).mean().sort_values(kind="stable")

    def tally(self, optimizer: str) -> tuple[int, ...] | None:
        """Wins, ties and losses against the baseline, if any test could be made."""
        marks = self.cells["mark"].xs(optimizer, level="optimizer")
        counts = tuple(int((marks == sign).sum()) for sign in "+=-")
        return counts if any(counts) else None

    @cached_property
    def friedman(self) -> float | None:
        if len(self.medians) < 2 or len(self.optimizers) < 3:
            return None
        return statistics.friedman(self.medians.rank(axis=1).to_numpy())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Signed-rank tests across problems. Empty where so few could show no difference."""
        pairs = list(itertools.combinations(self.mean_ranks.index, 2))
        count = len(self.medians)
        if statistics.least_p_value("signed-rank", count, count) * len(pairs) > ALPHA:
            pairs = []
        columns = {label: column.to_numpy() for label, column in self.medians.items()}
        p_values = [statistics.signed_rank(columns[a], columns[b]).p_value for a, b in pairs]
        tests = pd.DataFrame(pairs, columns=["first", "second"])
        tests = tests.assign(p_value=p_values, holm_p_value=statistics.holm(p_values))
        any_differ = self.friedman is None or self.friedman <= ALPHA
        return tests.assign(differ=(tests["holm_p_value"] <= ALPHA) & any_differ)

    def _tests(self) -> pd.DataFrame:
        """Each optimizer against the baseline, with one family for Holm's correction a problem."""
        positions = self.runs.groupby(CELL, sort=False).indices
        rows = []
        for problem in self.problems:
            samples = {
                o: positions[problem, o] for o in self.optimizers if (problem, o) in positions
            }
            base = samples.pop(self.baseline, None)
            if base is None:
                continue
            attempts = {o: self._compare(own, base, len(samples)) for o, own in samples.items()}
            findings = {o: finding for o, finding in attempts.items() if finding}
            adjusted = statistics.holm([finding.p_value for finding in findings.values()])
            for (label, finding), holm in zip(findings.items(), adjusted, strict=True):
                rows.append((problem, label, finding.p_value, holm, statistics.mark(finding, holm)))
        columns = [*CELL, "p_value", "holm_p_value", "mark"]
        return pd.DataFrame(rows, columns=columns).set_index(CELL)

    def _compare(self, own: np.ndarray, base: np.ndarray, family: int) -> Finding | None:
        if self.test == "signed-rank":
            instances = self._instances
            _, mine, theirs = np.intersect1d(instances[own], instances[base], return_indices=True)
            own, base = own[mine], base[theirs]
        if statistics.least_p_value(self.test, len(own), len(base)) * family > ALPHA:
            return None
        compare = statistics.rank_sum if self.test == "rank-sum" else statistics.signed_rank
        return compare(self._rounded[own], self._rounded[base])

    @cached_property
    def _rounded(self) -> np.ndarray:
        return statistics.rounded(self.runs["value"])

    @cached_property
    def _instances(self) -> np.ndarray:
        """Runs with one number here had the same split and starting point."""
        return self.runs.groupby(["run", "fold"], dropna=False).ngroup().to_numpy()

    def best_runs(self, among: pd.Series | None = None) -> pd.DataFrame:
        """The run with the lowest value on each problem that has a successful one."""
        runs = self.runs if among is None else self.runs[among]
        runs = runs[runs["status"] == "ok"]
        return runs.loc[runs.groupby("problem", sort=False)["value"].idxmin()]

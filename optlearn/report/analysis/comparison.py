"""Problems that are ranked together, what their runs show, and the tests against the baseline."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.report.analysis import statistics
from optlearn.report.analysis.candidates import candidate_log
from optlearn.report.analysis.statistics import ALPHA, Finding, Moments
from optlearn.report.analysis.ties import Ties
from optlearn.report.analysis.values import CELL, standings
from optlearn.store.report_options import ReportOptions
from optlearn.store.results import Results
from optlearn.store.results.facts import Family, Kind, ProblemFacts, TrainingFacts

Result = TypeVar("Result")

_FIGURES = ["best", "worst", "median", "mean"]


@dataclass
class Comparison:
    """A suite at one dimension, proteins in one space, models under one error, or all the rest.

    `runs` and `summaries` are as `values.py` leaves them: lower is better, and repeats of one
    problem share a label, for which `members` has the labels of the grid.
    """

    family: Family
    key: str
    title: str
    runs: pd.DataFrame
    summaries: pd.DataFrame
    members: dict[str, list[str]]
    ties: dict[str, Ties]
    results: Results
    baseline: str
    options: ReportOptions
    _remembered: dict[Any, Any] = field(default_factory=dict)

    def remembered(self, work: Callable[..., Result], *more: Any) -> Result:
        """The result of work that many tables and figures need, done once."""
        if (work, more) not in self._remembered:
            self._remembered[work, more] = work(self, *more)
        return self._remembered[work, more]

    @property
    def kind(self) -> Kind:
        return self.family.kind

    @cached_property
    def problems(self) -> list[str]:
        present = {*self.runs["problem"].unique(), *self.summaries["problem"]}
        return [label for label in self.members if label in present]

    @cached_property
    def optimizers(self) -> list[str]:
        present = {*self.runs["optimizer"].unique(), *self.summaries["optimizer"]}
        return [label for label in self.results.optimizers if label in present]

    @cached_property
    def optimizers_with_runs(self) -> list[str]:
        present = set(self.runs["optimizer"].unique())
        return [label for label in self.optimizers if label in present]

    @cached_property
    def imported(self) -> list[str]:
        return [x for x in self.optimizers if self.results.optimizers[x].imported]

    @cached_property
    def gradient_users(self) -> set[str]:
        return set(self.runs.loc[self.runs["gradients"] > 0, "optimizer"].unique())

    @cached_property
    def chosen_problems(self) -> list[str]:
        """Those that the option `functions` names, in its order."""
        named = [each for typed in self.options.functions for each in self.problems_named(typed)]
        return list(dict.fromkeys(named))

    def problems_named(self, typed: object) -> list[str]:
        def names(problem: str) -> list[object]:
            facts = self.facts(problem)
            data = [facts.dataset.label] if isinstance(facts, TrainingFacts) else []
            known = [facts.function, facts.title, facts.described("sequence")]
            return [problem, f"F{facts.function}", *data, *filter(None, known)]

        wanted = str(typed).casefold()
        return [p for p in self.problems if wanted in (str(x).casefold() for x in names(p))]

    def runs_on(self, problem: str) -> pd.DataFrame:
        return self.runs.iloc[self._positions.get(problem, [])]

    @cached_property
    def _positions(self) -> dict[Any, Any]:
        return self.runs.groupby("problem", sort=False).indices

    def facts(self, problem: str) -> ProblemFacts:
        return self.results.problems[self.members[problem][0]]

    def has_optimum(self, problem: str) -> bool:
        return self.facts(problem).optimum is not None

    def sign(self, problem: str) -> int:
        """The factor that turns a value into the figure shown. A gap is shown as it is."""
        return 1 if self.has_optimum(problem) else self.facts(problem).sign

    @cached_property
    def resolution(self) -> float | None:
        """The one that all the problems share, if they do."""
        shared = {self.ties[problem].resolution for problem in self.problems}
        return shared.pop() if len(shared) == 1 else None

    @property
    def average(self) -> str:
        """What ranks and bold go by, which is the same throughout a report."""
        return self.options.rank_by or ("mean" if self.options.is_two_column else "median")

    @property
    def is_corrected(self) -> bool:
        return self.options.correction == "holm"

    @property
    def has_optima(self) -> bool:
        return all(map(self.has_optimum, self.problems))

    @cached_property
    def is_constrained(self) -> bool:
        return bool(self.runs["violation"].notna().any())

    @cached_property
    def feasibility(self) -> pd.DataFrame:
        """By cell, on the problems with constraints. A failed run is not a feasible one."""
        constrained = self.runs.loc[self.runs["violation"].notna(), "problem"]
        cells = self.runs[self.runs["problem"].isin(constrained)].groupby(CELL, sort=False)
        return cells.agg(
            runs=("value", "size"),
            feasible=("is_solution", "sum"),
            feasible_share=("is_solution", "mean"),
            mean_violation=("violation", "mean"),
            least_violation=("violation", "min"),
        )

    @cached_property
    def standings(self) -> pd.Series:
        """For each run, a number that orders it on its problem, and is equal for runs that tie."""
        return standings(self.runs, self.ties)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Statistics by problem and optimizer, and the tests against the baseline.

        Only `mean` and `std` leave out runs that failed or ended infeasible.
        """
        tests = _against_baseline(self)
        cells = self.untested_cells.drop(columns="infeasible").join(tests)
        return cells.assign(mark=cells["mark"].fillna(""))

    @cached_property
    def untested_cells(self) -> pd.DataFrame:
        runs = self.runs.assign(
            failed=self.runs["status"] != "ok",
            infeasible=self.runs["violation"] > 0,
            solved=self.runs["value"].where(self.runs["is_solution"]),
        )
        cells = runs.groupby(CELL, sort=False).agg(
            runs=("value", "size"),
            failed=("failed", "sum"),
            infeasible=("infeasible", "sum"),
            best=("value", "min"),
            worst=("value", "max"),
            median=("value", "median"),
            mean=("solved", "mean"),
            std=("solved", "std"),
        )
        if len(self.summaries):
            known = self.summaries.assign(failed=0, infeasible=0).set_index(CELL)
            cells = pd.concat([cells, known[cells.columns]])
        grid = pd.MultiIndex.from_product([self.problems, self.optimizers], names=CELL)
        return cells.loc[grid[grid.isin(cells.index)]]

    @cached_property
    def shown_cells(self) -> pd.DataFrame:
        """`cells` with the user's own sign."""
        signs = np.array([self.sign(problem) for problem, _ in self.cells.index])
        return self.cells.assign(**{name: self.cells[name] * signs + 0.0 for name in _FIGURES})

    @property
    def is_tested(self) -> bool:
        return bool((self.cells["mark"] != "").any())

    @cached_property
    def means(self) -> pd.Series:
        """By cell, as they are compared: one that leaves out a run is infinite."""
        cells = self.untested_cells
        means = cells["mean"].mask(cells["failed"] + cells["infeasible"] > 0, np.inf)
        for row in self.summaries[self.summaries["rounding"] > 0].itertuples():
            others = means[row.problem].drop(row.optimizer)
            distances = (others - row.mean).abs()
            if distances.min() <= row.rounding:
                means[row.problem, row.optimizer] = others[distances.idxmin()]
        return means

    @cached_property
    def averages(self) -> pd.DataFrame:
        """Equal where they tie, with a row for each problem that every optimizer has met."""
        figures = self.means if self.average == "mean" else self.untested_cells["median"]
        wide = figures.unstack().loc[self.problems, self.optimizers].dropna()
        rows = zip(wide.index, wide.to_numpy(), strict=True)
        levelled = [self.ties[problem].levelled(row) for problem, row in rows]
        return pd.DataFrame(np.reshape(levelled, wide.shape), wide.index, wide.columns)

    @cached_property
    def order(self) -> pd.DataFrame:
        """`averages`, with those that infeasible runs make infinite ordered by how far they are."""
        if not self.is_constrained:
            return self.averages
        by_cell = self.standings.groupby([self.runs[name] for name in CELL])
        wide = by_cell.agg(self.average).unstack().reindex_like(self.averages)
        return self.averages.mask(np.isinf(self.averages), wide)

    @cached_property
    def mean_ranks(self) -> pd.Series:
        """Best first. Empty where there is nothing to rank."""
        if self.order.empty or len(self.optimizers) < 2:
            return pd.Series(dtype=float)
        return self.order.rank(axis=1).mean().sort_values(kind="stable")

    @property
    def is_ranked(self) -> bool:
        """Whether there are mean ranks over several problems."""
        return len(self.order) > 1 and len(self.optimizers) > 1

    def tally(self, optimizer: str) -> tuple[int, ...] | None:
        """Wins, ties and losses against the baseline, if any test could be made."""
        own = self.cells["mark"].xs(optimizer, level="optimizer")
        counts = tuple(int((own == sign).sum()) for sign in "+=-")
        return counts if any(counts) else None

    @cached_property
    def friedman(self) -> float | None:
        if len(self.order) < 2 or len(self.optimizers) < 3:
            return None
        return statistics.friedman(self.order.rank(axis=1).to_numpy())

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Signed-rank tests across problems. Empty where so few could show no difference."""
        pairs = list(itertools.combinations(self.mean_ranks.index, 2))
        count, family = len(self.order), len(pairs) if self.is_corrected else 1
        if statistics.least_p_value("signed-rank", count, count) * family > ALPHA:
            pairs = []
        columns = {label: column.to_numpy() for label, column in self.order.items()}
        findings = [
            statistics.signed_rank(columns[a], columns[b], self.resolution) for a, b in pairs
        ]
        p_values = [finding.p_value for finding in findings]
        tests = pd.DataFrame(pairs, columns=["first", "second"])
        tests = tests.assign(p_value=p_values, holm_p_value=statistics.holm(p_values))
        any_differ = self.friedman is None or self.friedman <= ALPHA
        deciding = tests["holm_p_value" if self.is_corrected else "p_value"]
        return tests.assign(differ=(deciding <= ALPHA) & any_differ)

    @cached_property
    def candidates(self) -> pd.DataFrame:
        return candidate_log(self.results, self.runs)

    def best_runs(self, among: pd.Series | None = None) -> pd.DataFrame:
        """On each problem, the best of our own runs that ended at a solution."""
        runs = self.runs if among is None else self.runs[among]
        runs = runs[runs["is_solution"] & ~runs["imported"]]
        return runs.loc[runs.groupby("problem", sort=False)["value"].idxmin()]


def _against_baseline(comparison: Comparison) -> pd.DataFrame:
    """A row for each cell whose runs are enough for a test. Holm's family is one problem."""
    tests, rows = _Tests(comparison), []
    present = set(comparison.untested_cells.index)
    for problem in comparison.problems:
        labels = [label for label in comparison.optimizers if (problem, label) in present]
        if comparison.baseline not in labels:
            continue
        labels.remove(comparison.baseline)
        family = len(labels) if comparison.is_corrected else 1
        attempts = {label: tests.compare(problem, label, family) for label in labels}
        findings = {label: finding for label, finding in attempts.items() if finding}
        adjusted = statistics.holm([finding.p_value for finding in findings.values()])
        for (label, finding), holm in zip(findings.items(), adjusted, strict=True):
            mark = statistics.mark(finding, holm if comparison.is_corrected else finding.p_value)
            rows.append((problem, label, finding.p_value, holm, mark))
    return pd.DataFrame(rows, columns=[*CELL, "p_value", "holm_p_value", "mark"]).set_index(CELL)


class _Tests:
    def __init__(self, comparison: Comparison) -> None:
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

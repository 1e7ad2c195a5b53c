"""What a report may know of results, wherever they come from."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.digest import digest
from optlearn.core.front import StoredFront
from optlearn.core.trade_off import Scale
from optlearn.store.results.facts import OptimizerFacts, ProblemFacts

Problem = TypeVar("Problem", bound=ProblemFacts)

WHOLE_COLUMNS = (
    *("function", "dim", "run", "fold", "seed", "budget", "values", "gradients", "iterations"),
)
SUMMARY_COLUMNS = (
    *("problem", "optimizer", "runs", "mean", "std", "best", "worst", "median"),
    *("budget", "rounding"),
)
_NUMBERS = [
    "best", "gap", "budget", "gradient_cost", "values", "gradients", "cost", "dim", "fold",
    "gradient_norm", "train_score", "test_score", "seconds",
    # Only some runs note these.
    "source_cost", "invalid", "best_se", "race_mean", "solved_at", "violation", "candidates",
    "best_was_known", "balanced_accuracy", "f1", "auc", "rmse", "r2",
    "baseline_score", "baseline_balanced_accuracy", "baseline_rmse", "front_size",
]  # fmt: skip
_TEXTS = ["tuned", "engine_used"]


class Identity(NamedTuple):
    """What a problem or an optimizer is, whatever its label."""

    settings: str
    code: str = ""
    inputs: tuple[tuple[str, str], ...] = ()  # each file and package that it read, with its state


def no_summaries() -> pd.DataFrame:
    return pd.DataFrame(columns=list(SUMMARY_COLUMNS))


@dataclass(kw_only=True)
class Results(ABC):
    """Runs, with the facts of their problems and optimizers. Values have the user's own sign.

    `runs` is runs.csv. Its index is the id that `traces`, `points` and `artifacts` speak of.
    `problem` and `optimizer` hold labels, which are the keys of `problems` and `optimizers`.
    `summaries` has a row for each result of which only statistics are known.
    """

    name: str
    folder: Path = Path()  # where its report belongs
    runs: pd.DataFrame
    planned: int
    problems: dict[str, ProblemFacts]
    optimizers: dict[str, OptimizerFacts]
    summaries: pd.DataFrame = field(default_factory=no_summaries)
    experiment: dict[str, Any] = field(default_factory=dict)  # the file, after --set
    command: str = ""
    notices: list[str] = field(default_factory=list)  # what the grid left out, and why
    warnings: list[str] = field(default_factory=list)  # what no reader should miss
    # Versions and hardware, one for each kind of worker.
    environments: list[dict[str, str]] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)  # of data sets and plug-ins
    # A text that changes whenever the results do, or "" if there is none.
    version: str = ""
    # For each problem with several objectives, the one box in which all its runs are scored.
    scales: dict[str, Scale] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """A run's `best` becomes its hypervolume."""
        several = {label: each.trade_off for label, each in self.problems.items() if each.trade_off}
        for label, trade_off in several.items():
            runs = self.runs.index[self.runs["problem"] == label]
            fronts = {run: each.front_vectors for run, each in self.fronts(runs).items()}
            vectors = np.vstack([np.empty((0, len(trade_off.names))), *fronts.values()])
            self.scales[label] = scale = trade_off.scale(vectors)
            self.runs.loc[list(fronts), "best"] = list(map(scale.hypervolume, fronts.values()))

    def fronts(self, runs: Iterable[int]) -> dict[int, StoredFront]:
        """Of those that have one, which is not empty."""
        artifacts = {run: self.artifacts(run) for run in runs}
        return {
            run: StoredFront.of(own)
            for run, own in artifacts.items()
            if len(own.get("front_x", ()))
        }

    def _rescored(self, traces: Iterable[tuple[int, Array]]) -> Iterator[tuple[int, Array]]:
        """With each front's hypervolumes in the box of these results."""
        for run, trace in traces:
            scale = self.scales and self.scales.get(self.runs.at[run, "problem"])
            front = self.fronts([run]).get(run) if scale else None
            yield run, front.trace(scale, trace[-1, 0]) if scale and front else trace

    @abstractmethod
    def traces(self) -> Iterator[tuple[int, Array]]:
        """Rows of (cost, best value so far) for each successful run that has them."""

    def points(self) -> Iterator[tuple[int, Array]]:
        """The best point of each successful run that has one."""
        return iter(())

    def artifacts(self, run: int) -> dict[str, Any]:
        return {}

    def failures(self) -> Iterator[tuple[int, str]]:
        """The traceback of each failed run; its last line is the message."""
        return iter(())

    def problem_identity(self, label: str) -> Identity:
        facts = self.problems[label]
        return Identity(digest([facts.name, facts.settings] if facts.name else facts.stored))

    def optimizer_identity(self, label: str) -> Identity:
        facts = self.optimizers[label]
        return Identity(digest(facts.name, facts.settings, facts.imported))

    def stop(self, problem: str, optimizer: str) -> dict[str, Any]:
        """The limits of an optimizer's runs on a problem."""
        limits = self.problems[problem].stops.get(optimizer, self.optimizers[optimizer].stop or {})
        return {name: limit for name, limit in limits.items() if limit is not None}

    def problems_of(self, kind: type[Problem]) -> dict[str, Problem]:
        return {label: each for label, each in self.problems.items() if isinstance(each, kind)}

    def sign(self, problem: str) -> int:
        """The factor that turns the problem's values into ones to be minimised, and back."""
        return self.problems[problem].sign

    def fits_itself(self, optimizer: str) -> bool:
        """Whether the label stands for no optimizer at all, as for a tree."""
        return self.optimizers[optimizer].gradient_cost is None

    def with_notes(self) -> pd.DataFrame:
        """`runs` with every column that a report reads, empty where no run noted it."""
        runs = self.runs.reindex(columns=self.runs.columns.union([*_NUMBERS, *_TEXTS], sort=False))
        for name in runs[_NUMBERS].select_dtypes(exclude="float64"):
            runs[name] = pd.to_numeric(runs[name], errors="coerce").astype(float)
        return runs

    def runs_csv(self) -> pd.DataFrame:
        """`runs`, with no decimals in its counts."""
        whole = [name for name in WHOLE_COLUMNS if is_whole(self.runs[name])]
        return self.runs.astype(dict.fromkeys(whole, "Int64"))


def is_whole(column: pd.Series) -> bool:
    """Whether it holds whole numbers, perhaps as floats because some are missing."""
    return column.dtype.kind in "if" and bool((column.dropna() % 1 == 0).all())

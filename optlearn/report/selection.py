"""Which runs a report covers, and the suites that they fall into."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from optlearn.core.errors import InputError, unknown
from optlearn.core.files import file_stem
from optlearn.report.captions import counted
from optlearn.report.statistics import RESOLUTION, TestName
from optlearn.report.suite import Kind, Suite
from optlearn.runner.results import Results

NO_OPTIMIZER = "none"  # the label of a model that fits itself
_NUMBERS = [
    "best", "gap", "budget", "gradient_cost", "values", "gradients", "cost", "dim", "fold",
    "gradient_norm", "train_score", "test_score", "candidates", "source_cost",
]  # fmt: skip
_TEXTS = ["tuned", "engine_used"]


@dataclass
class Selection:
    results: Results
    runs: pd.DataFrame
    suites: list[Suite]
    notes: list[str]

    @property
    def scope(self) -> str:
        labels = self.runs[["optimizer", "problem"]].nunique()
        optimizers, problems = (counted(count, str(noun)) for noun, count in labels.items())
        return f"{counted(len(self.runs), 'run')} of {optimizers} on {problems}."

    def of_kind(self, kind: Kind) -> list[Suite]:
        return [suite for suite in self.suites if suite.kind == kind]


def select(
    results: Results,
    baseline: str | None = None,
    only: Sequence[str] = (),
    test: TestName = "rank-sum",
) -> Selection:
    kept = [_label(typed, results) for typed in only]
    if baseline is not None:
        baseline = _label(baseline, results)
    runs = with_values(results.runs)
    if kept:
        runs = runs[runs["optimizer"].isin([*kept, baseline])]
    compared = runs[runs["optimizer"] != NO_OPTIMIZER]
    places = {label: _place(facts) for label, facts in results.problems.items()}
    keys = compared["problem"].map({label: place[1] for label, place in places.items()})
    wanted = baseline or _match(str(results.experiment.get("baseline")), results)
    suites = []
    for _, part in compared.groupby(keys, sort=False):
        present = set(part["optimizer"].unique())
        chosen = next(label for label in [wanted, *results.optimizers] if label in present)
        suites.append(Suite(*places[part["problem"].iloc[0]], part, results, str(chosen), test))
    return Selection(results, runs, suites, _notes(results, runs, bool(kept)))


def with_values(runs: pd.DataFrame) -> pd.DataFrame:
    """The runs with every column that a report reads, and the `value` that it compares."""
    runs = runs.reindex(columns=runs.columns.union([*_NUMBERS, *_TEXTS], sort=False))
    runs[_NUMBERS] = runs[_NUMBERS].apply(pd.to_numeric, errors="coerce").astype(float)
    gap = runs["gap"].mask(runs["gap"].abs() <= RESOLUTION, 0.0)
    return runs.assign(value=gap.fillna(runs["best"]).where(runs["status"] == "ok", np.inf))


def error_label(facts: dict[str, Any]) -> str:
    return "tuned" if facts["error"]["name"] == "tuned" else facts["error"]["label"]


def _match(typed: str, results: Results) -> str | None:
    if typed in results.optimizers:
        return typed
    return next((each for each in results.optimizers if each.casefold() == typed.casefold()), None)


def _label(typed: str, results: Results) -> str:
    label = _match(typed, results)
    if label is None:
        raise InputError(f"{results.name}: {unknown('optimizer', typed, results.optimizers)}")
    return label


def _place(facts: dict[str, Any]) -> tuple[Kind, str, str]:
    """A problem's suite: its kind, a key for file names, and a title."""
    if "name" not in facts:
        error = error_label(facts)
        return "training", f"training_{file_stem(error)}", f"Training, {error}"
    facts = {**facts.get("settings", {}), **facts}
    if facts["name"] == "cec17":
        return "cec", f"cec_d{facts['dim']}", f"CEC 2017, D = {facts['dim']}"
    if facts["name"] == "protein":
        return "protein", f"protein_{facts['space']}", f"AB proteins in {facts['space'].upper()}"
    return "own", "problems", "Problems"


def _notes(results: Results, runs: pd.DataFrame, narrowed: bool) -> list[str]:
    notes = []
    if len(results.runs) < results.planned:
        notes.append(f"Unfinished: {len(results.runs):,} of {results.planned:,} runs are stored.")
    if failed := int((runs["status"] != "ok").sum()):
        notes.append(f"{failed:,} of {len(runs):,} runs failed.")
    if narrowed:
        shown = runs["optimizer"].nunique()
        notes.append(f"Narrowed to {shown} of the {len(results.optimizers)} optimizers.")
    return notes

"""Several experiments as one. Runs are joined by what they are, whatever their labels."""

import itertools
from collections import ChainMap, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.digest import digest
from optlearn.store.report_options import check_report_options
from optlearn.store.results.interface import Identity, Results
from optlearn.store.results.runs_table import with_types

_CELL = ["problem", "optimizer"]


@dataclass(kw_only=True)
class MergedResults(Results):
    _parts: Sequence[Results]
    _origins: list[tuple[int, int]]  # each run's part, and its id there
    _stops: dict[tuple[str, str], dict[str, Any]]

    def traces(self) -> Iterator[tuple[int, Array]]:
        return self._rescored(self._gathered(lambda part: part.traces()))

    def points(self) -> Iterator[tuple[int, Array]]:
        return self._gathered(lambda part: part.points())

    def failures(self) -> Iterator[tuple[int, str]]:
        return self._gathered(lambda part: part.failures())

    def artifacts(self, run: int) -> dict[str, Any]:
        part, own_id = self._origins[run]
        return self._parts[part].artifacts(own_id)

    def stop(self, problem: str, optimizer: str) -> dict[str, Any]:
        return self._stops.get((problem, optimizer), {})

    def _gathered(
        self, read: Callable[[Results], Iterator[tuple[int, Any]]]
    ) -> Iterator[tuple[int, Any]]:
        ids = {origin: run for run, origin in enumerate(self._origins)}
        for number, part in enumerate(self._parts):
            for own_id, content in read(part):
                if (number, own_id) in ids:
                    yield ids[number, own_id], content


class _Terms(NamedTuple):
    """All that decides a cell's runs beside its problem, its optimizer and their seeds."""

    budget: float
    others: str


@dataclass
class _Member:
    """A problem or an optimizer of the merged results."""

    identity: Identity
    facts: Any
    experiment: str  # the first that had it
    terms: dict[str, _Terms] = field(default_factory=dict)  # an optimizer's, by problem


class _Axis:
    """The problems or the optimizers, each under one label, and the clashes between them."""

    def __init__(self, noun: str) -> None:
        self.noun = noun
        self.members: dict[str, _Member] = {}
        self.clashes: list[str] = []

    def add(self, incoming: dict[str, _Member]) -> dict[str, str]:
        """One experiment's members. Returns the label that each has from now on."""
        by_settings = defaultdict(list)
        for label, member in self.members.items():
            by_settings[member.identity.settings].append(label)
        labels: dict[str, str] = {}
        taken: set[str] = set()
        for label, new in incoming.items():
            alike = sorted(by_settings[new.identity.settings], key=lambda known: known != label)
            differences = {known: _difference(self.members[known], new) for known in alike}
            same = [known for known in alike if not differences[known] and known not in taken]
            if same:
                labels[label] = same[0]
                self.members[same[0]].terms |= new.terms
            else:
                labels[label] = self._add_apart(label, new, differences)
            taken.add(labels[label])
        return labels

    def _add_apart(self, label: str, new: _Member, differences: dict[str, str]) -> str:
        numbered = (f"{label} [{new.experiment} {number}]" for number in itertools.count(2))
        choices = itertools.chain([label, f"{label} [{new.experiment}]"], numbered)
        free = next(choice for choice in choices if choice not in self.members)
        if label in self.members and not differences.get(label):
            differences = {label: "other settings"}
        for known, difference in differences.items():
            if difference:
                self.clashes.append(
                    f"The {self.noun} '{label}' of {new.experiment} has {difference} than "
                    f"'{known}' of {self.members[known].experiment}, so it stands apart"
                    + (f" as '{free}'." if free != label else ".")
                )
                break
        self.members[free] = new
        return free


def _difference(known: _Member, new: _Member) -> str:
    if known.identity.code != new.identity.code:
        return "another revision of its code"
    inputs = dict(known.identity.inputs)
    for name, state in new.identity.inputs:
        if inputs.get(name, state) != state:
            return f"another version of {name.removeprefix('./')}"
    shared = [(terms, known.terms[at]) for at, terms in new.terms.items() if at in known.terms]
    if any(mine.budget != theirs.budget for mine, theirs in shared):
        return "another budget"
    return "other limits or prices" if any(mine != theirs for mine, theirs in shared) else ""


def merge(parts: Sequence[Results], folder: Path) -> MergedResults:
    problems, optimizers = _Axis("problem"), _Axis("optimizer")
    frames, summaries, stops, shared = [], [], {}, []
    for number, (part, first_run) in enumerate(zip(parts, _first_runs(parts), strict=True)):
        new_problems = problems.add(_problems(part))
        new_optimizers = optimizers.add(_optimizers(part, new_problems))
        labels = {"problem": new_problems, "optimizer": new_optimizers}
        runs, summary = (
            frame.assign(**{axis: frame[axis].map(labels[axis]) for axis in _CELL})
            for frame in (part.runs, part.summaries)
        )
        runs["run"] += (first_run - 1) * runs["seed"].notna()
        frames.append(runs.set_axis(pd.MultiIndex.from_product([[number], runs.index])))
        summaries.append(summary)
        shared.append(_shared_choices(part, new_optimizers))
        for problem, optimizer in part.runs[_CELL].drop_duplicates().to_numpy():
            stops[new_problems[problem], new_optimizers[optimizer]] = part.stop(problem, optimizer)
    runs = _each_once(pd.concat(frames), list(problems.members), list(optimizers.members))
    machines = {digest(each): each for part in parts for each in part.environments}
    return MergedResults(
        name=folder.resolve().name,
        folder=folder,
        runs=with_types(runs.reset_index(drop=True)),
        planned=len(runs) + sum(part.planned - len(part.runs) for part in parts),
        problems={label: each.facts for label, each in problems.members.items()},
        optimizers={label: each.facts for label, each in optimizers.members.items()},
        summaries=pd.concat(summaries).drop_duplicates(_CELL, ignore_index=True),
        experiment=_experiment(parts, shared),
        command="\n".join(part.command for part in parts),
        notices=list(dict.fromkeys(notice for part in parts for notice in part.notices)),
        warnings=[*problems.clashes, *optimizers.clashes, *_uneven_budgets(runs)],
        environments=list(machines.values()),
        checksums={f"{p.name}: {key}": each for p in parts for key, each in p.checksums.items()},
        version=digest([p.version for p in parts]) if all(p.version for p in parts) else "",
        _parts=parts,
        _origins=list(runs.index),
        _stops=stops,
    )


def _problems(part: Results) -> dict[str, _Member]:
    return {
        label: _Member(part.problem_identity(label), facts, part.name)
        for label, facts in part.problems.items()
    }


def _optimizers(part: Results, problem_labels: dict[str, str]) -> dict[str, _Member]:
    members = {
        label: _Member(part.optimizer_identity(label), facts, part.name)
        for label, facts in part.optimizers.items()
    }
    spent = part.runs.reindex(columns=[*_CELL, "budget", "source_cost"]).groupby(_CELL).max()
    for (problem, optimizer), budget, source_cost in spent.fillna(0).itertuples():
        stop = part.stop(problem, optimizer)
        # A budget is the same whether it was given whole or for each dimension.
        limits = {name: limit for name, limit in stop.items() if not name.startswith("budget")}
        others = digest(limits, part.optimizers[optimizer].gradient_cost, float(source_cost))
        members[optimizer].terms[problem_labels[problem]] = _Terms(budget, others)
    return members


def _first_runs(parts: Sequence[Results]) -> list[int]:
    """Runs under another seed are further runs, so their numbers follow on."""
    seeds = [str(part.experiment.get("seed", 0)) for part in parts]
    lasts: dict[str, int] = defaultdict(int)
    for seed, part in zip(seeds, parts, strict=True):
        own = part.runs.loc[part.runs["seed"].notna(), "run"]
        lasts[seed] = max([lasts[seed], *own])
    firsts = dict(zip(lasts, itertools.accumulate(lasts.values(), initial=1), strict=False))
    return [firsts[seed] for seed in seeds]


def _each_once(runs: pd.DataFrame, problems: list[str], optimizers: list[str]) -> pd.DataFrame:
    """In the order of the grid. Of two copies of a run, one that succeeded is kept."""
    keys = pd.DataFrame(
        {
            "problem": pd.Categorical(runs["problem"], problems).codes,
            "optimizer": pd.Categorical(runs["optimizer"], optimizers).codes,
            "fold": runs["fold"].to_numpy(),
            "run": runs["run"].to_numpy(),
            "failed": (runs["status"] != "ok").to_numpy(),
        }
    )
    return runs.iloc[keys.sort_values(list(keys)).drop_duplicates([*_CELL, "fold", "run"]).index]


def _uneven_budgets(runs: pd.DataFrame) -> list[str]:
    """Budgets that differ within one experiment were meant to, and its captions give them."""
    own = runs[runs["seed"].notna()].rename_axis(["part", "id"]).dropna(subset="budget")
    budgets = own.groupby(["problem", "part"], sort=False)["budget"].agg(frozenset)
    uneven = budgets.groupby("problem", sort=False).filter(lambda each: len(set(each)) > 1)
    if uneven.empty:
        return []
    problems = uneven.index.unique("problem")
    figures = " and ".join(f"{each:,.0f}" for each in sorted(set().union(*uneven[problems[0]])))
    others = f", and {len(problems) - 1:,} more differ too" if len(problems) > 1 else ""
    return [f"The experiments' budgets differ: {problems[0]} had {figures} evaluations{others}."]


def _shared_choices(part: Results, labels: dict[str, str]) -> dict[str, Any]:
    """What an experiment's file asks of any report. `only` and `functions` are for its own."""
    options = check_report_options(part.experiment.get("report"))
    typed = str(options.pop("baseline", None) or part.experiment.get("baseline") or "").casefold()
    baseline = next((new for label, new in labels.items() if label.casefold() == typed), None)
    options = {name: value for name, value in options.items() if name not in ("only", "functions")}
    return options | ({"baseline": baseline} if baseline else {})


def _experiment(parts: Sequence[Results], choices: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Every file, and for each option of a report the first choice that any makes."""
    merged: dict[str, Any] = {"report": dict(ChainMap(*choices))}
    notes = dict.fromkeys(str(p.experiment["note"]) for p in parts if p.experiment.get("note"))
    merged |= {"note": " ".join(notes)} if notes else {}
    return merged | {"merged": [{part.name: part.experiment} for part in parts]}

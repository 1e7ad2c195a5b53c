"""Which runs a report covers, and the comparisons that they fall into."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, unknown
from optlearn.base.safe_text import file_stem
from optlearn.report.analysis import values
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.curves import Curves, read_curves
from optlearn.report.analysis.ties import Ties
from optlearn.store.report_options import ReportOptions, check_report_options
from optlearn.store.results import Results
from optlearn.store.results.facts import Kind, ProblemFacts, ProteinFacts, TrainingFacts


@dataclass
class Selection:
    """What the makers of tables and figures are given."""

    results: Results
    options: ReportOptions
    runs: pd.DataFrame  # see `values.compared_runs`
    comparisons: list[Comparison]
    kept: int  # the optimizers that the option `only` leaves, or 0 without it
    ties: dict[str, Ties]  # by the labels of the grid

    @cached_property
    def curves(self) -> Curves:
        return read_curves(self.results, self.runs, self.ties)

    @cached_property
    def is_about_trainers(self) -> bool:
        """Whether optimizers compete on several data sets, so that the models are only a means."""
        problems = self.results.problems_of(TrainingFacts).values()
        is_contest = any(len(each.optimizers) > 1 for each in self.of_kind("training"))
        return is_contest and len({each.dataset.label for each in problems}) > 1

    def points(self, runs: Iterable[int]) -> dict[int, Array]:
        """The best points of these runs."""
        wanted = set(runs)
        return {run: x for run, x in self.results.points() if run in wanted} if wanted else {}

    def of_kind(self, kind: Kind) -> list[Comparison]:
        return [each for each in self.comparisons if each.kind == kind]

    def by_family(self, *kinds: Kind) -> list[list[Comparison]]:
        """The comparisons of these kinds, with those of one suite together."""
        families = defaultdict(list)
        for each in (each for kind in kinds for each in self.of_kind(kind)):
            families[each.kind, each.family.key].append(each)
        return list(families.values())


def select(results: Results, **chosen: Any) -> Selection:
    """`chosen` are `ReportOptions`, which take the place of those in the experiment's file."""
    written = check_report_options(results.experiment.get("report"))
    return select_with(results, ReportOptions(**written | check_report_options(chosen)))


def select_with(results: Results, options: ReportOptions) -> Selection:
    typed = options.baseline
    named = _label(typed, results) if typed else _match(results.experiment.get("baseline"), results)
    optimizers = [label for label in results.optimizers if not results.fits_itself(label)]
    baseline = named or next(iter(optimizers), None)
    kept = {*(_label(typed, results) for typed in options.only), baseline}

    pooled = _pooled_labels(results.problems)
    ties = values.ties_of(results, options.resolution)
    runs = values.compared_runs(results, ties, pooled)
    summaries = values.compared_summaries(results, ties, pooled)
    if options.only:
        runs, summaries = (each[each["optimizer"].isin(kept)] for each in (runs, summaries))
    if len(summaries):  # only their means are sure to be known, and can be tested
        options = replace(options, rank_by="mean")

    groups: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for label, facts in results.problems.items():
        groups[_group_of(facts)][pooled[label]].append(label)
    comparisons = []
    for (key, title), members in groups.items():
        own = runs[runs["problem"].isin(members) & runs["optimizer"].isin(optimizers)]
        known = summaries[summaries["problem"].isin(members)]
        present = {*own["optimizer"].unique(), *known["optimizer"]}
        if not present:
            continue
        family = results.problems[next(iter(members.values()))[0]].family
        rules = {problem: ties[labels[0]] for problem, labels in members.items()}
        first = next(each for each in [baseline, *optimizers] if each and each in present)
        comparisons.append(
            Comparison(
                family, key, title, own, known, dict(members), rules, results, first, options
            )
        )
    for function in options.functions if comparisons else ():
        if not any(each.problems_named(function) for each in comparisons):
            raise InputError(f"functions: {unknown('problem', str(function), results.problems)}")
    return Selection(results, options, runs, comparisons, len(kept) if options.only else 0, ties)


def _match(typed: object, results: Results) -> str | None:
    if typed is None or typed in results.optimizers:
        return typed and str(typed)
    folded = str(typed).casefold()
    return next((label for label in results.optimizers if label.casefold() == folded), None)


def _label(typed: str, results: Results) -> str:
    label = _match(typed, results)
    if label is None:
        raise InputError(f"{results.name}: {unknown('optimizer', typed, results.optimizers)}")
    return label


def _group_of(facts: ProblemFacts) -> tuple[str, str]:
    """A key for file names and a title, shared by the problems that are ranked together."""
    family = facts.family
    if isinstance(facts, ProteinFacts):
        return f"protein_{facts.space}", f"{family.title} in {facts.space.upper()}"
    apart = {"D" if name == "dim" else name: facts.described(name) for name in family.ranked_apart}
    apart = {name: value for name, value in apart.items() if value is not None}
    keys = [file_stem(f"{name.lower()}{value}") for name, value in apart.items()]
    titles = [f"{name} = {value}" for name, value in apart.items()]
    return "_".join([family.key, *keys]), ", ".join([family.title, *titles])


def _pooled_labels(problems: dict[str, ProblemFacts]) -> dict[str, str]:
    """For each problem, one label that it shares with its repeats, or else its own."""
    names = {}
    for label, facts in problems.items():
        kept = {k: v for k, v in facts.settings.items() if k not in facts.family.pooled}
        given = ", ".join(f"{key}={value}" for key, value in kept.items() if value is not None)
        shared = f"{facts.name}({given})" if given else facts.name
        names[label] = shared if len(kept) < len(facts.settings) else label
    uses = Counter(names.values())
    return {label: name if uses[name] > 1 else label for label, name in names.items()}

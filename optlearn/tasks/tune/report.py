"""What `optlearn tune` found: the entry to use, and how it fares on unseen instances."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import yaml
from scipy.special import bdtr

from optlearn.base.settings import name_key, plain, show
from optlearn.experiment.file.tuned import FILE_NAME, RACES, Race
from optlearn.report.digits import Digits, p_value
from optlearn.report.output import rewriting
from optlearn.report.prose.wording import counted, listing, span
from optlearn.report.render.terminal import paragraph
from optlearn.report.table import contest
from optlearn.store.columns import as_cell
from optlearn.tasks.trials import Trial
from optlearn.tasks.tune.tuner import TUNED, Tuned, score

_LEVEL = 0.05
_MAX_ROWS = 40
_NEAR_AN_END = 0.02  # of a range
_RIVALS = {"defaults": "the defaults", "midpoint": "the ranges' midpoint"}


class _SignTest(NamedTuple):
    """The winner of the races against a rival, by signs alone, as problems differ in scale."""

    wins: int
    ties: int
    losses: int

    @property
    def p_value(self) -> float:
        """One-sided: the only question is whether the winner is the better."""
        return bdtr(self.losses, self.wins + self.losses, 0.5) if self.wins else 1.0


def _sign_test(tuned: Tuned, role: str) -> _SignTest:
    pairs = zip(map(score, tuned.trials[TUNED]), map(score, tuned.trials[role]), strict=True)
    tally = Counter((own < other) - (own > other) for own, other in pairs)
    return _SignTest(tally[1], tally[0], tally[-1])


def _keeps_defaults(tuned: Tuned) -> bool:
    """Some candidate always wins the races, so only the unseen instances can show a gain."""
    return "defaults" in tuned.trials and _sign_test(tuned, "defaults").p_value >= _LEVEL


def write_tuning(found: Sequence[Tuned], document: Mapping[str, Any], folder: Path) -> str:
    """Write the files, and return the text for the terminal. `document` is the experiment."""
    entries = [_entry_text(each, document) for each in found]
    with rewriting(folder) as output:
        output.text("tuned.yaml", "optimizers:\n" + "".join(entries))
        output.bytes(FILE_NAME, RACES.dump_json(list(map(_race, found)), indent=1))
        for name, rows_of in (("candidates", _candidate_rows), ("unseen", _unseen_rows)):
            rows = [{"entry": n} | row for n, each in enumerate(found, 1) for row in rows_of(each)]
            output.csv(f"tables/{name}.csv", pd.DataFrame(rows))
    parts = [part for pair in zip(found, entries, strict=True) for part in _summary(*pair)]
    ending = (
        f"The entry, the candidates and the test's runs are in {folder}.\nName that folder as an "
        "experiment's 'tuned', and its report says what was tuned, and how."
    )
    return "\n\n".join([*parts, ending])


def _settings_to_use(tuned: Tuned) -> dict[str, Any]:
    dropped = tuned.racing.space.open if _keeps_defaults(tuned) else ()
    return plain({k: v for k, v in tuned.variant.spec.settings.items() if k not in dropped})


def _race(tuned: Tuned) -> Race:
    problems = {each.problem.label: each.problem for each in tuned.unseen}.values()
    titles = (f"{p.suite.title}, D = {p.outline.dim}" if p.suite else p.label for p in problems)
    budget = span(pd.Series(tuned.budgets, dtype=float))
    terms = (
        f"up to {tuned.max_runs:,} runs{f' of {budget} evaluations' if budget else ''}, on fresh "
        f"{_what_is_fresh(tuned)} of {counted(len(problems), 'problem')} ({listing(titles)})"
    )
    ranges = {name: plain(tune.options) for name, tune in tuned.racing.space.open.items()}
    variant = tuned.variant
    return Race(variant.spec.name, variant.label, _settings_to_use(tuned), ranges, terms)


def _what_is_fresh(tuned: Tuned) -> str:
    return "instances" if all(each.number is not None for each in tuned.unseen) else "seeds"


def _entry_text(tuned: Tuned, document: Mapping[str, Any]) -> str:
    variant = tuned.variant
    entries = document["optimizers"]
    written = entries[variant.entry] if isinstance(entries, list) else entries
    own_keys = set(map(name_key, written))
    stop = dict(variant.terms)
    price = stop.pop("gradient_cost", None)
    entry: dict[str, Any] = {"name": variant.spec.name}
    entry |= {"label": variant.label} if variant.label else {}
    entry |= _settings_to_use(tuned)
    for key, value in (("stop", stop), ("gradient_cost", price)):
        if name_key(key) in own_keys:
            entry[key] = value
    style: dict[str, Any] = {"default_flow_style": True, "sort_keys": False, "width": math.inf}
    return "  - " + yaml.safe_dump(entry, allow_unicode=True, **style)


def _candidate_rows(tuned: Tuned) -> Iterator[dict[str, Any]]:
    for each in tuned.racing.candidates:
        yield {
            "optimizer": tuned.variant.label or each.spec.name,
            "won": each.spec is tuned.variant.spec,
            "first_race": each.first_race,
            "last_race": each.last_race,
            "runs": len(each.scores),
            **{f"optimizer.{k}": as_cell(each.spec.settings[k]) for k in tuned.racing.space.open},
        }


def _unseen_rows(tuned: Tuned) -> Iterator[dict[str, Any]]:
    for role, trials in tuned.trials.items():
        for instance, trial in zip(tuned.unseen, trials, strict=True):
            best = trial.get("best")
            is_negated = instance.problem.facts.get("maximize") and best is not None
            yield {
                "optimizer": tuned.variant.label or tuned.variant.spec.name,
                "settings": role,
                "problem": instance.problem.label,
                "instance": instance.number,
                **{name: trial.get(name) for name in ("seed", "status")},
                "best": -trial["best"] if is_negated else best,
                **{name: trial.get(name) for name in ("gap", "violation", "cost")},
            }


def _summary(tuned: Tuned, entry: str) -> Iterator[str]:
    racing, name = tuned.racing, tuned.variant.label or tuned.variant.spec.name
    noun = _what_is_fresh(tuned)
    yield paragraph(
        f"Tuned {name}: {len(racing.candidates):,} candidates raced in {racing.runs:,} runs, on "
        f"{racing.instances:,} fresh {noun}."
    )
    yield _medians(tuned, noun)
    yield "\n".join(paragraph(_verdict(tuned, role)) for role in _RIVALS if role in tuned.trials)
    if _keeps_defaults(tuned):
        if _SignTest(len(tuned.unseen), 0, 0).p_value >= _LEVEL:
            yield f"So few unseen {noun} can show no gain: raise tuning.test_runs."
        yield f"Keep the defaults: nothing was shown to be better.\n{entry.rstrip()}"
    else:
        yield from map(paragraph, _range_hints(tuned))
        yield f"Paste this under 'optimizers':\n{entry.rstrip()}"


def _medians(tuned: Tuned, noun: str) -> str:
    values = pd.DataFrame(
        (instance.problem.label, role, _value(trial))
        for role, trials in tuned.trials.items()
        for instance, trial in zip(tuned.unseen, trials, strict=True)
    )
    table = values.groupby([0, 1], sort=False)[2].median().unstack()[list(tuned.trials)]
    problems = {each.problem.label: each.problem for each in tuned.unseen}
    table = table.loc[list(problems)].rename_axis(index=None, columns=None)
    has_optimum = [each.facts.get("optimum") is not None for each in problems.values()]
    rows = []
    for (label, problem), is_gap in zip(problems.items(), has_optimum, strict=True):
        is_negated = bool(problem.facts.get("maximize")) and not is_gap
        medians = [-x if is_negated and x < math.inf else x for x in table.loc[label]]
        cells = contest(medians, Digits(".{}g", 4), highest=is_negated)
        rows.append([cell.text for cell in cells])
    measure = "gap to the optimum" if all(has_optimum) else "best value"
    if any(has_optimum) and not all(has_optimum):
        measure = "gap to the optimum, or best value where that is unknown,"
    shown = pd.DataFrame(rows, table.index, table.columns)
    text = shown.to_string(max_rows=_MAX_ROWS, col_space=10)
    return f"The median {measure} on {len(tuned.unseen):,} unseen {noun}:\n{text}"


def _value(trial: Trial) -> float:
    if "failure" in trial or trial.get("violation"):
        return math.inf
    return trial["best"] if trial["gap"] is None else trial["gap"]


def _verdict(tuned: Tuned, role: str) -> str:
    if tuned.variant.spec == getattr(tuned.racing.space, role):
        return f"The winner is {_RIVALS[role]}."
    test = _sign_test(tuned, role)
    verdict = "significantly better" if test.p_value < _LEVEL else "not shown to be better"
    return (
        f"Against {_RIVALS[role]}: {verdict} (won {test.wins}, tied {test.ties}, "
        f"lost {test.losses}; one-sided sign test, p = {p_value(test.p_value)})."
    )


def _range_hints(tuned: Tuned) -> Iterator[str]:
    racing = tuned.racing
    winner = next(each for each in racing.candidates if each.spec is tuned.variant.spec)
    for name, share in racing.space.shares_by_name(winner.draw).items():
        tune, value = racing.space.open[name], winner.spec.settings[name]
        if tune.is_range and (value in tune.options or min(share, 1 - share) < _NEAR_AN_END):
            yield (
                f"'{name}' is at an end of its range {show(tune.options)}: where it can go "
                "further, a wider range may do better."
            )

"""The sentences that say how a comparison was made."""

from collections import defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from optlearn.report.statistics import ALPHA
from optlearn.report.suite import CELL, Suite
from optlearn.report.table import FAILED
from optlearn.runner.results import Results

BOLD = "Bold: the best, at the precision shown."
_LIMITS = {
    "gap": "a gap of {:g}",
    "gradient_norm": "a gradient norm of {:g}",
    "iterations": "{:,} iterations",
    "patience": "{:,} iterations without gain",
    "seconds": "{:g} seconds",
}
_MAX_NAMED = 4


def sentences(*parts: str) -> str:
    return " ".join(filter(None, parts))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def starred(suite: Suite, optimizer: str) -> str:
    return f"{optimizer}*" if optimizer in suite.gradient_users else optimizer


def problem_title(suite: Suite, problem: str) -> str:
    facts = suite.facts(problem)
    if suite.kind == "cec":
        return f"F{facts['function']} {facts.get('title', '')}".strip()
    if suite.kind == "training":
        return f"{facts['dataset']['label']}, {facts['model']['label']}"
    return str(facts["sequence"]) if suite.kind == "protein" else problem


def measure(suite: Suite) -> str:
    """What the suite's values are."""
    known = {suite.has_optimum(problem) for problem in suite.problems}
    if known == {True}:
        return "gap to the optimum"
    if True in known:
        return "gap to the optimum, or value where that is unknown"
    return {"protein": "energy", "training": "training error"}.get(suite.kind, "value")


def protocol(runs: pd.DataFrame, results: Results, star: bool = True) -> str:
    """Runs, budget, the price of a gradient, failures, and the experiment's own note."""
    sizes = runs.groupby(CELL, sort=False).size()
    folds = " (folds counted)" if runs["fold"].nunique() > 1 else ""
    parts = {str(label): part for label, part in runs.groupby("optimizer", sort=False)}
    stops = {label: _stop(results.optimizers.get(label, {})) for label in parts}
    budgets = {label: _budget(part) for label, part in parts.items()}
    sources = {label: _span(part["source_cost"]) for label, part in parts.items()}
    failed = int((runs["status"] != "ok").sum())
    return sentences(
        f"Runs{folds}: {_span(sizes)} each.",
        f"Budget: {_by_optimizer(budgets)}.",
        f"Stop: {_by_optimizer(stops, 'the budget')}." if any(stops.values()) else "",
        _gradients(runs, star),
        f"Spent on source runs, apart from the budget: {_by_optimizer(sources, 'none')}."
        if any(sources.values())
        else "",
        f"{counted(failed, 'run')} failed: failures rank last, and a figure marked {FAILED} "
        "leaves them out."
        if failed
        else "",
        "The experiment is unfinished." if len(results.runs) < results.planned else "",
        str(results.experiment.get("note") or ""),
    )


def tests(suites: Iterable[Suite]) -> str:
    """What the marks mean, or why there are none."""
    return sentences(*dict.fromkeys(map(_tests, suites)))


def _tests(suite: Suite) -> str:
    rivals = len(suite.optimizers) - 1
    if not rivals:
        return "With one optimizer there is nothing to test."
    if not suite.is_tested:
        return f"Too few runs for a {suite.test} test to reach significance, so there are no marks."
    family = f"Holm's correction over the {rivals} comparisons on each problem"
    untested = (suite.cells["mark"].drop(suite.baseline, level="optimizer") == "").any()
    return sentences(
        f"Marks: better than (+), not shown to differ from (=) or worse than (-) {suite.baseline},",
        f"by a two-sided {suite.test} test at {ALPHA} on values rounded to 1e-8",
        f"({family if rivals > 1 else 'one comparison on each problem, so no correction'}).",
        "No mark: too few runs for significance." if untested else "",
    )


def across_problems(suite: Suite) -> str:
    """How the mean ranks were made and tested."""
    left_out = len(suite.problems) - len(suite.medians)
    ranked = f"Ranks are by median, over {counted(len(suite.medians), 'problem')}"
    friedman = "" if suite.friedman is None else f"Friedman's test: p = {suite.friedman:.2g}."
    return sentences(
        f"{ranked}; {left_out} that not every optimizer has met are left out."
        if left_out
        else f"{ranked}.",
        friedman,
        "Too few problems for a pairwise test to reach significance."
        if suite.pairs.empty
        else f"Pairs are compared by a signed-rank test across problems at {ALPHA}, with Holm's "
        f"correction over {counted(len(suite.pairs), 'pair')}.",
    )


def _span(values: pd.Series) -> str:
    ends = dict.fromkeys(values.dropna().agg(["min", "max"]).dropna())
    return " to ".join(f"{end:,.10g}" for end in ends)


def _budget(runs: pd.DataFrame) -> str:
    per_dim = runs["budget"] / runs["dim"]
    if runs["budget"].nunique() > 1 and per_dim.nunique() == 1:
        return f"{_span(per_dim)} D evaluations"
    return f"{_span(runs['budget'])} evaluations" if runs["budget"].notna().any() else "none"


def _stop(optimizer: Mapping) -> str:
    stop = optimizer.get("stop") or {}
    limits = [text.format(stop[key]) for key, text in _LIMITS.items() if stop.get(key) is not None]
    return " or ".join(limits)


def _gradients(runs: pd.DataFrame, star: bool) -> str:
    users = runs[runs["gradients"] > 0]
    if users.empty:
        return "No gradients were used."
    prices = {str(label): _price(part) for label, part in users.groupby("optimizer", sort=False)}
    return sentences(
        "A star marks those that used gradients." * star,
        f"A gradient costs {_by_optimizer(prices)}.",
    )


def _price(runs: pd.DataFrame) -> str:
    # From the accounts, since the setting may be the word "dim".
    prices = ((runs["cost"] - runs["values"]) / runs["gradients"]).round(6)
    if prices.nunique() > 1 and (prices == runs["dim"]).all():
        return "D evaluations"
    return "1 evaluation" if (prices == 1).all() else f"{_span(prices)} evaluations"


def _by_optimizer(texts: Mapping[str, str], blank: str = "") -> str:
    """One text if all share it; else each with its optimizers, and the commonest for the rest."""
    holders = defaultdict(list)
    for label, text in texts.items():
        holders[text or blank].append(label)
    if len(holders) > _MAX_NAMED:
        return "varies by optimizer (see the table of costs)"
    *rare, common = sorted(holders, key=lambda text: len(holders[text]))
    if len(holders[common]) == 1 and rare:
        return "; ".join(f"{text} for {labels[0]}" for text, labels in holders.items())
    named = [f"{text} for {_listing(holders[text])}" for text in rare]
    return "; ".join([*named, f"otherwise {common}" if rare else common])


def _listing(labels: list[str]) -> str:
    more = len(labels) - _MAX_NAMED
    return ", ".join(labels[:_MAX_NAMED]) + (f" and {more} more" if more > 0 else "")

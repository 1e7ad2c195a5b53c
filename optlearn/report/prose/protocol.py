"""How the runs were made and compared: said once in a report, so that no table has to."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import pandas as pd

from optlearn.report.analysis.comparison import CELL
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import general
from optlearn.report.prose import references
from optlearn.report.prose.wording import MAX_NAMED, counted, listing, sentences, series, span
from optlearn.store.results import Results

_LIMITS = {
    "gap": "a gap of {}",
    "target": "a value of {}",
    "gradient_norm": "a gradient norm of {}",
    "iterations": "{} iterations",
    "patience": "{} iterations without gain",
    "seconds": "{} seconds",
}
_LIBRARIES = ("scipy", "pycma", "optuna", "pymoo", "minion", "nevergrad")
_CODE = dict.fromkeys(_LIBRARIES, "the library's own code") | dict.fromkeys(
    ["sgde", *references.SEARCHES], "optlearn's reconstruction from an incomplete account"
)


class Limits(NamedTuple):
    """Of the runs that were made here, in words. Each is empty where there is none."""

    runs: str
    budget: str
    stop: str
    source_cost: str


def paragraphs(selection: Selection) -> list[str]:
    results, runs = selection.results, selection.runs
    families = runs["member"].map({k: each.family.title for k, each in results.problems.items()})
    made = [_on_family(results, own) for _, own in runs.groupby(families, sort=False)]
    if runs["budget"].notna().any() and not (runs["gradients"] > 0).any():
        made.append("No gradients were used.")
    what = sentences(*made, str(results.experiment.get("note") or ""))
    whose = sentences(*_origins(selection), *_imported(selection))
    return list(filter(None, [what, whose, _rule(selection)]))


def limits(runs: pd.DataFrame, results: Results) -> Limits:
    own = runs[~runs["imported"]]
    searched = own[~own["optimizer"].isin(list(filter(results.fits_itself, results.optimizers)))]
    return Limits(
        span(own.groupby(CELL, sort=False).size()) if len(own) else "",
        _by_optimizer(searched, _budget, "no limit"),
        _by_optimizer(searched, lambda part: _stop(results, part), "the budget"),
        _by_optimizer(searched, lambda part: span(part["source_cost"]), "none"),
    )


def gradient_price(runs: pd.DataFrame) -> str:
    return _by_optimizer(runs[runs["gradients"] > 0], _price)


def _on_family(results: Results, runs: pd.DataFrame) -> str:
    facts, made = results.problems[runs["member"].iloc[0]], limits(runs, results)
    problems = counted(runs["problem"].nunique(), "problem")
    if facts.family.kind == "training":
        problems = counted(runs["problem"].nunique(), "training problem")
    elif facts.family.kind != "own":
        problems = sentences(problems, "of", facts.family.title, references.source_of(facts))
    if facts.family.kind == "suite" and len(dims := runs["dim"].dropna().unique()):
        many = len(dims) > MAX_NAMED
        problems += f" at D = {span(runs['dim']) if many else series(map(general, sorted(dims)))}"
    pools, price = runs.groupby("problem")["member"].nunique(), gradient_price(runs)
    return made.runs and sentences(
        f"On each of {problems}," if runs["problem"].nunique() > 1 else f"On {problems},",
        f"we made {made.runs} run{'s' * (made.runs != '1')}"
        + " of each method" * (runs["optimizer"].nunique() > 1)
        + ", counting folds" * (runs["fold"].nunique() > 1)
        + (f", spread over {span(pools)} instances." if pools.max() > 1 else "."),
        f"The budget was {made.budget}." if made.budget else "",
        f"A run stopped at {made.stop}." if made.stop else "",
        f"A gradient cost {price}." if price else "",
        f"Earlier runs cost a further {made.source_cost}." if made.source_cost else "",
    )


def _origins(selection: Selection) -> Iterator[str]:
    """Whose code was run for each optimizer that has a source."""
    kinds = defaultdict(list)
    for text, facts in references.cited_optimizers(selection):
        code = _CODE.get(facts.name, "optlearn's reimplementation, not the authors' code")
        kinds["a plug-in" if facts.plugin else code].append(text)
    return (f"For {series(texts)} we ran {code}." for code, texts in kinds.items())


def _imported(selection: Selection) -> Iterator[str]:
    counts: dict[str, list[int]] = defaultdict(list)
    for comparison in selection.comparisons:
        for label in comparison.imported:
            counts[label] += list(comparison.untested_cells["runs"].xs(label, level="optimizer"))
    for label, sizes in counts.items():
        name = sentences(label, references.entry_named(label, selection.results))
        source = selection.results.optimizers[label].imported
        yield f"We did not run {name}: its results, of {span(pd.Series(sizes))} runs, are imported"
        yield f"({source})."


def _rule(selection: Selection) -> str:
    comparisons = [each for each in selection.comparisons if len(each.optimizers) > 1]
    if not comparisons:
        return ""
    summarised = [x for each in selection.comparisons for x in each.summaries["optimizer"]]
    reason = f", since only summaries are known of {listing(summarised)}" if summarised else ""
    steps = sorted({each.resolution for each in comparisons if each.resolution})
    failed = selection.runs["status"] != "ok"
    return sentences(
        "Ranks, bold figures and tests across problems go by the",
        f"{comparisons[0].average} of the runs{reason}.",
        f"Values are rounded to {series(map(general, steps))} before they are compared"
        + ("." if all(each.resolution for each in comparisons) else ", where a suite asks it.")
        if steps
        else "",
        "Infeasible runs rank below every feasible one, by their violation."
        * bool((selection.runs["violation"] > 0).any()),
        "Failed runs rank last." * bool(failed.any()),
    )


def _budget(runs: pd.DataFrame) -> str:
    per_dim = runs["budget"] / runs["dim"]
    if runs["budget"].nunique() > 1 and per_dim.nunique() == 1:
        return f"{span(per_dim)} D evaluations"
    return f"{span(runs['budget'])} evaluations" if runs["budget"].notna().any() else ""


def _stop(results: Results, runs: pd.DataFrame) -> str:
    optimizer = runs["optimizer"].iloc[0]
    stops = [results.stop(problem, optimizer) for problem in runs["member"].unique()]
    found = [(text, stop[key]) for key, text in _LIMITS.items() for stop in stops if key in stop]
    texts = (text.format(f"{n:,}" if type(n) is int else general(n)) for text, n in found)
    return " or ".join(dict.fromkeys(texts))


def _price(runs: pd.DataFrame) -> str:
    # From the accounts, since the setting may be the word "dim".
    prices = ((runs["cost"] - runs["values"]) / runs["gradients"]).round(6)
    if prices.nunique() > 1 and (prices == runs["dim"]).all():
        return "D evaluations"
    return "1 evaluation" if (prices == 1).all() else f"{span(prices)} evaluations"


def _by_optimizer(runs: pd.DataFrame, text_of: Callable[..., str], blank: str = "") -> str:
    """One text if all share it; else each with its optimizers, and the commonest for the rest."""
    holders = defaultdict(list)
    for label, own in runs.groupby("optimizer", sort=False):
        holders[text_of(own)].append(str(label))
    if len(holders) < 2:
        return next(iter(holders), "")
    if len(holders) > MAX_NAMED:
        return "a figure that varies by optimizer"
    *rare, common = sorted(holders, key=lambda text: len(holders[text]))
    if len(holders[common]) == 1:
        return "; ".join(f"{text or blank} for {listing(own)}" for text, own in holders.items())
    named = [f"{text or blank} for {listing(holders[text])}" for text in rare]
    return "; ".join([*named, f"otherwise {common or blank}"])

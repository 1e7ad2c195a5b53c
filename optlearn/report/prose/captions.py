"""The sentences that say how a comparison was made."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping

import pandas as pd

from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.statistics import ALPHA, friedman_statistic
from optlearn.report.analysis.sweeps import Sweep
from optlearn.report.prose import cautions
from optlearn.report.prose.wording import MAX_NAMED, counted, listing, power, sentences, span
from optlearn.report.table import FAILED
from optlearn.store.results import Results
from optlearn.store.results.facts import ProteinFacts, TrainingFacts

BOLD = "Bold: the best, and any that tie with it."
IMPORTED = "‡"
_LIMITS = {
    "gap": "a gap of {:g}",
    "target": "a value of {:g}",
    "gradient_norm": "a gradient norm of {:g}",
    "iterations": "{:,} iterations",
    "patience": "{:,} iterations without gain",
    "seconds": "{:g} seconds",
}


def scope(selection: Selection) -> str:
    """How many runs, optimizers and problems a report covers."""
    alone = selection.runs["optimizer"].map(selection.results.fits_itself).astype(bool)
    labels = {label for each in selection.comparisons for label in each.optimizers}
    compared = selection.runs[~alone]
    problems = counted(compared["problem"].nunique(), "problem")
    main = f"{counted(len(compared), 'run')} of {counted(len(labels), 'optimizer')}"
    fits = f"{counted(int(alone.sum()), 'run')} of models that need no optimizer"
    if not alone.any():
        return f"{main} on {problems}."
    return f"{fits}." if alone.all() else f"{main} on {problems}, and {fits}."


def starred(comparison: Comparison, optimizer: str) -> str:
    """A label with its marks, for the use of gradients and for results made elsewhere."""
    if comparison.results.optimizers[optimizer].imported:
        return f"{optimizer}{IMPORTED}"
    return f"{optimizer}*" if optimizer in comparison.gradient_users else optimizer


def names(comparison: Comparison, optimizers: Iterable[str]) -> list[str]:
    return [starred(comparison, label) for label in optimizers]


def problem_titles(comparison: Comparison) -> dict[str, str]:
    """Short names, but labels where two problems would share one."""
    titles = {problem: _title(comparison, problem) for problem in comparison.problems}
    uses = Counter(titles.values())
    return {problem: title if uses[title] == 1 else problem for problem, title in titles.items()}


def problem_title(comparison: Comparison, problem: str) -> str:
    return comparison.remembered(problem_titles)[problem]


def short_titles(comparison: Comparison) -> dict[str, str]:
    """F5 for F5 Rastrigin, where the numbers alone tell the problems apart."""
    titles = comparison.remembered(problem_titles)
    numbers = {problem: comparison.facts(problem).function for problem in titles}
    is_numbered = comparison.kind == "suite" and all(type(n) is int for n in numbers.values())
    if is_numbered and len(set(numbers.values())) == len(numbers):
        return {problem: f"F{number}" for problem, number in numbers.items()}
    return titles


def row_titles(comparison: Comparison) -> dict[str, str]:
    """For the first column of a table, which a two-column paper has little room for."""
    is_narrow = comparison.options.is_two_column
    return comparison.remembered(short_titles if is_narrow else problem_titles)


def _title(comparison: Comparison, problem: str) -> str:
    facts = comparison.facts(problem)
    if isinstance(facts, TrainingFacts):
        return f"{facts.dataset.label}, {facts.model.label}"
    if isinstance(facts, ProteinFacts):
        return str(facts.sequence)
    if comparison.kind == "own" or facts.function is None:
        return problem
    if isinstance(facts.function, int):
        return f"F{facts.function} {facts.title or ''}".strip()
    return str(facts.title or facts.function)


def measure(comparison: Comparison) -> str:
    """What the values are."""
    if (fronts := {bool(comparison.facts(p).trade_off) for p in comparison.problems}) != {False}:
        return "hypervolume" if all(fronts) else "hypervolume, or gap or value with one objective"
    known = {comparison.has_optimum(problem) for problem in comparison.problems}
    if known == {True}:
        return "gap to the optimum"
    if True in known:
        return "gap to the optimum, or value where that is unknown"
    return {"protein": "energy", "training": "training error"}.get(comparison.kind, "value")


def axis_label(comparison: Comparison) -> str:
    text = measure(comparison)
    return text if "," not in text else "score" if "hypervolume" in text else "gap or value"


def direction(comparison: Comparison) -> str:
    """Says where a higher figure is the better one."""
    maximised = [problem for problem in comparison.problems if comparison.sign(problem) < 0]
    if len(maximised) == len(comparison.problems):
        return "Higher is better."
    return f"Higher is better on {listing(maximised)}." if maximised else ""


def terms(comparison: Comparison, summaries: bool = True) -> str:
    """The protocol of a whole comparison, with what is known of its imported rivals."""
    return comparison.remembered(_terms, summaries)


def _terms(comparison: Comparison, summaries: bool) -> str:
    known = comparison.summaries if summaries and len(comparison.summaries) else None
    pools = pd.Series([len(comparison.members[problem]) for problem in comparison.problems])
    return sentences(
        protocol(comparison.runs, comparison.results, summaries=known),
        f"The runs of a problem are spread over {span(pools)} instances." * int(pools.max() > 1),
        *cautions.other_budgets(comparison),
    )


def protocol(
    runs: pd.DataFrame, results: Results, star: bool = True, summaries: pd.DataFrame | None = None
) -> str:
    """Runs, budget, the price of a gradient, failures, and the experiment's own note."""
    own = runs[~runs["imported"]]
    folds = " (folds counted)" if runs["fold"].nunique() > 1 else ""
    parts = {str(label): part for label, part in own.groupby("optimizer", sort=False)}
    parts = {label: part for label, part in parts.items() if not results.fits_itself(label)}
    stops = {label: _stop(results, part) for label, part in parts.items()}
    budgets = {label: _budget(part) for label, part in parts.items()}
    sources = {label: span(part["source_cost"]) for label, part in parts.items()}
    return sentences(
        f"Runs{folds}: {span(own.groupby(CELL, sort=False).size())} each." if len(own) else "",
        f"Budget: {_by_optimizer(budgets)}." if parts else "",
        f"Stop: {_by_optimizer(stops, 'the budget')}." if any(stops.values()) else "",
        _gradients(own, star) if parts else "",
        f"Spent on source runs, apart from the budget: {_by_optimizer(sources, 'none')}."
        if any(sources.values())
        else "",
        _imported(runs[runs["imported"]], summaries, results),
        _unsolved(runs),
        "The experiment is unfinished." if len(results.runs) < results.planned else "",
        str(results.experiment.get("note") or ""),
    )


def tests(comparisons: Iterable[Comparison]) -> str:
    """What the marks mean, or why there are none."""
    return sentences(*dict.fromkeys(map(_tests, comparisons)))


def _tests(comparison: Comparison) -> str:
    rivals, test = len(comparison.optimizers) - 1, comparison.options.test
    if not rivals:
        return "With one optimizer there is nothing to test."
    if not comparison.is_tested:
        return f"Too few runs for a {test} test to reach significance, so there are no marks."
    family = f"Holm's correction over the {rivals} comparisons on each problem"
    if rivals == 1:
        family = "one comparison on each problem, so no correction"
    elif comparison.options.correction == "none":
        family = f"not corrected for the {rivals} comparisons on each problem"
    resolution, summarised = comparison.resolution, listing(comparison.summaries["optimizer"])
    ties = f" on values rounded to {power(resolution)}" if resolution else ""
    untested = (comparison.cells["mark"].drop(comparison.baseline, level="optimizer") == "").any()
    return sentences(
        "Marks: better than (+), not shown to differ from (=) or worse than (-)",
        f"{listing([comparison.baseline])}, by a two-sided {test} test at {ALPHA}{ties}",
        f"({family}).",
        "Imported runs cannot be paired, so they get a rank-sum test."
        if test == "signed-rank" and comparison.runs["imported"].any()
        else "",
        f"For {summarised} only summaries are known, so the test is Welch's, held within what the "
        "rank-sum test could find of any runs with that mean and deviation."
        if summarised
        else "",
        "No mark: too few runs for significance." if untested else "",
    )


def ranking(comparison: Comparison) -> str:
    """How the mean ranks were made."""
    ranked, summarised = len(comparison.order), listing(comparison.summaries["optimizer"])
    text = f"Ranks are by {comparison.average}, over {counted(ranked, 'problem')}"
    if left_out := len(comparison.problems) - ranked:
        text += f", leaving out {left_out} that not every optimizer has met"
    return f"{text}; only summaries are known of {summarised}." if summarised else f"{text}."


def friedman(comparison: Comparison) -> str:
    if comparison.friedman is None:
        return ""
    statistic = friedman_statistic(comparison.order.rank(axis=1).to_numpy())
    return (
        f"Friedman's chi-squared is {statistic:.2f} on {len(comparison.optimizers) - 1} degrees of "
        f"freedom, p = {comparison.friedman:.2g}."
    )


def across_problems(comparison: Comparison) -> str:
    """How the mean ranks were made and tested."""
    pairs = counted(len(comparison.pairs), "pair")
    return sentences(
        ranking(comparison),
        friedman(comparison),
        "Too few problems for a pairwise test to reach significance."
        if comparison.pairs.empty
        else f"Pairs are compared by a signed-rank test across problems at {ALPHA}, "
        + (
            f"with Holm's correction over {pairs}."
            if comparison.is_corrected
            else "with no correction."
        ),
    )


def sweep_method(comparison: Comparison, sweep: Sweep) -> str:
    combinations = math.prod(sweep.levels.nunique())
    return sentences(
        f"The {len(sweep.ranks)} variants of {sweep.name} are ranked by their",
        f"{comparison.average} on each of {counted(sweep.problems, 'problem')}. A value's rank",
        "is the mean over the variants that have it; lower is better.",
        "Not every combination was run, so one setting's effect may include another's."
        * (len(sweep.levels.drop_duplicates()) < combinations),
    )


def _imported(runs: pd.DataFrame, summaries: pd.DataFrame | None, results: Results) -> str:
    sizes = runs.groupby(CELL, sort=False).size()
    if summaries is not None:
        sizes = pd.concat([sizes, summaries.set_index(CELL)["runs"]])
    rivals = [
        f"{label} ({results.optimizers[str(label)].imported}; {span(counts)} runs)"
        for label, counts in sizes.groupby("optimizer", sort=False)
    ]
    return f"{IMPORTED} Imported, not run here: {', '.join(rivals)}." if rivals else ""


def _unsolved(runs: pd.DataFrame) -> str:
    failed, infeasible = int((runs["status"] != "ok").sum()), int((runs["violation"] > 0).sum())
    left_out = f"and a figure marked {FAILED} leaves them out."
    return sentences(
        f"{counted(failed, 'run')} failed: failures rank last, {left_out}" if failed else "",
        f"{counted(infeasible, 'run')} ended infeasible: these rank below every feasible run, by "
        f"their violation, {left_out}"
        if infeasible
        else "",
    )


def _budget(runs: pd.DataFrame) -> str:
    per_dim = runs["budget"] / runs["dim"]
    if runs["budget"].nunique() > 1 and per_dim.nunique() == 1:
        return f"{span(per_dim)} D evaluations"
    return f"{span(runs['budget'])} evaluations" if runs["budget"].notna().any() else "no limit"


def _stop(results: Results, runs: pd.DataFrame) -> str:
    optimizer = runs["optimizer"].iloc[0]
    stops = [results.stop(problem, optimizer) for problem in runs["member"].unique()]
    limits = [text.format(s[key]) for key, text in _LIMITS.items() for s in stops if key in s]
    return " or ".join(dict.fromkeys(limits))


def _gradients(runs: pd.DataFrame, star: bool) -> str:
    users = runs[runs["gradients"] > 0]
    if users.empty:
        return "No gradients were used."
    prices = {str(label): _price(part) for label, part in users.groupby("optimizer", sort=False)}
    return sentences(
        "A star marks those that used gradients." if star else "",
        f"A gradient costs {_by_optimizer(prices)}.",
    )


def _price(runs: pd.DataFrame) -> str:
    # From the accounts, since the setting may be the word "dim".
    prices = ((runs["cost"] - runs["values"]) / runs["gradients"]).round(6)
    if prices.nunique() > 1 and (prices == runs["dim"]).all():
        return "D evaluations"
    return "1 evaluation" if (prices == 1).all() else f"{span(prices)} evaluations"


def _by_optimizer(texts: Mapping[str, str], blank: str = "") -> str:
    """One text if all share it; else each with its optimizers, and the commonest for the rest."""
    holders = defaultdict(list)
    for label, text in texts.items():
        holders[text or blank].append(label)
    if len(holders) > MAX_NAMED:
        return "varies by optimizer (see the table of costs)"
    *rare, common = sorted(holders, key=lambda text: len(holders[text]))
    if len(holders[common]) == 1 and rare:
        return "; ".join(f"{text} for {listing(labels)}" for text, labels in holders.items())
    named = [f"{text} for {listing(holders[text])}" for text in rare]
    return "; ".join([*named, f"otherwise {common}" if rare else common])

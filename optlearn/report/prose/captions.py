"""The sentences that say how a comparison was made."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.statistics import ALPHA, friedman_statistic
from optlearn.report.analysis.sweeps import Sweep
from optlearn.report.digits import Format, energy, p_value, scientific
from optlearn.report.prose import cautions, protocol
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import counted, listing, sentences
from optlearn.report.table import FAILED
from optlearn.store.results.facts import ProteinFacts, TrainingFacts

BOLD = "Bold: the best, and any that tie with it."
IMPORTED = "‡"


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
    goal, *others = {comparison.facts(p).described("objective") for p in comparison.problems}
    value = goal if goal and isinstance(goal, str) and not others else "value"
    return {"protein": "energy", "training": "training error"}.get(comparison.kind, value)


def form_on(comparison: Comparison, problem: str) -> Format:
    return scientific if comparison.has_optimum(problem) else energy


def axis_label(comparison: Comparison) -> str:
    text = measure(comparison)
    return text if "," not in text else "score" if "hypervolume" in text else "gap or value"


def direction(comparison: Comparison) -> str:
    """Says where a higher figure is the better one."""
    maximised = [problem for problem in comparison.problems if comparison.sign(problem) < 0]
    if len(maximised) == len(comparison.problems):
        return "Higher is better."
    return f"Higher is better on {listing(maximised)}." if maximised else ""


def terms(comparison: Comparison) -> str:
    """The protocol in a line, for a table that is shown without it."""
    made = protocol.limits(comparison.runs, comparison.results)
    folds = ", counting folds" * (comparison.runs["fold"].nunique() > 1)
    return sentences(
        f"Runs: {made.runs} each{folds}." if made.runs else "",
        f"Budget: {made.budget}." if made.budget else "",
        f"Stop: {made.stop}." if made.stop else "",
        f"Spent on source runs: {made.source_cost}." if made.source_cost else "",
    )


def legend(comparisons: Sequence[Comparison], texts: Iterable[str], warns: bool = True) -> str:
    """What the marks in these texts mean. It says nothing of an optimizer that they lack."""
    text = "\n".join(texts)
    prices, imported, remarks = [], False, []
    for each in comparisons:
        shown = [x for x in each.optimizers if starred(each, x) != x and starred(each, x) in text]
        if users := each.gradient_users.intersection(shown):
            prices.append(each.remembered(_gradient_price, frozenset(users)))
        if any(label in each.imported for label in shown):
            imported, warnings = True, each.remembered(cautions.other_budgets)
            remarks += [f"; note that {warnings[label][0]}" for label in shown if label in warnings]
    price = " or ".join(dict.fromkeys(prices))
    is_constrained = any(each.is_constrained for each in comparisons)
    return sentences(
        f"* Used gradients, each at a cost of {price}." if price else "",
        f"{IMPORTED} Imported, not run here{''.join(remarks) * warns}." * imported,
        f"{FAILED} Leaves out runs that failed{' or ended infeasible' * is_constrained}."
        * (FAILED in text),
    )


def _gradient_price(comparison: Comparison, users: frozenset[str]) -> str:
    return protocol.gradient_price(comparison.runs[comparison.runs["optimizer"].isin(users)])


def tests(comparisons: Iterable[Comparison]) -> str:
    """What the marks mean, or why there are none."""
    return sentences(*dict.fromkeys(map(_tests, comparisons)))


def _tests(comparison: Comparison) -> str:
    rivals, test = len(comparison.optimizers) - 1, comparison.options.test
    if not rivals:
        return ""
    if not comparison.is_tested:
        return f"Too few runs for a {test} test to reach significance, so there are no marks."
    family = f", with {correction(comparison, rivals)} on each problem" if rivals > 1 else ""
    summarised = listing(comparison.summaries["optimizer"])
    untested = (comparison.cells["mark"].drop(comparison.baseline, level="optimizer") == "").any()
    return sentences(
        "Marks: better than (+), not shown to differ from (=) or worse than (-)",
        f"{listing([comparison.baseline])}, by a two-sided {test} test {cite(test)} at",
        f"{ALPHA}{family}.",
        "Imported runs cannot be paired, so they get a rank-sum test."
        if test == "signed-rank" and comparison.runs["imported"].any()
        else "",
        f"For {summarised} the test is Welch's {cite('welch')}, held within what a rank-sum test "
        "could find of any runs with that mean and deviation."
        if summarised
        else "",
        "No mark: too few runs for significance." if untested else "",
    )


def correction(comparison: Comparison, count: int) -> str:
    if comparison.is_corrected and count > 1:
        return f"Holm's correction {cite('holm')} over the {count} comparisons"
    return f"no correction for the {count} comparisons" if count > 1 else "no correction"


def ranking(comparison: Comparison) -> str:
    text = f"Ranks are over {counted(len(comparison.order), 'problem')}"
    left_out = len(comparison.problems) - len(comparison.order)
    return (
        text + f", leaving out {left_out} that not every optimizer has met" * (left_out > 0) + "."
    )


def friedman(comparison: Comparison) -> str:
    if comparison.friedman is None:
        return ""
    statistic = friedman_statistic(comparison.order.rank(axis=1).to_numpy())
    return (
        f"Friedman's chi-squared {cite('friedman')} is {statistic:.2f} on "
        f"{len(comparison.optimizers) - 1} degrees of freedom, p = {p_value(comparison.friedman)}."
    )


def across_problems(comparison: Comparison) -> str:
    """How the mean ranks were made and tested."""
    return sentences(
        ranking(comparison),
        friedman(comparison),
        "Too few problems for a pairwise test to reach significance."
        if comparison.pairs.empty
        else f"Pairs are compared by a signed-rank test {cite('signed-rank')} across problems at "
        f"{ALPHA}, with {correction(comparison, len(comparison.pairs))}.",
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

"""How the user's optimizer did, beside whom, and whether that is significant."""

import numpy as np

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.model_choice import BALANCED_ACCURACY, FEWEST_SPLITS, ROUNDING
from optlearn.report.analysis.model_contest import ModelContest
from optlearn.report.digits import significant
from optlearn.report.prose import captions
from optlearn.report.prose.wording import counted, listing, sentences
from optlearn.report.table import contest


def verdict(comparison: Comparison) -> str:
    """The user's optimizer against the best of the others. Empty where there is nothing to say."""
    ranks, opening = comparison.mean_ranks, headline(comparison)
    if not opening or ranks.empty:
        return opening
    own = _users_optimizer(comparison)
    figures = _on_one if len(comparison.averages) == 1 else _on_several
    return sentences(opening, figures(comparison, own, ranks.index.drop(own)[0]))


def headline(comparison: Comparison) -> str:
    """The verdict's first sentence."""
    ranks, own = comparison.mean_ranks, _users_optimizer(comparison)
    if np.isinf(comparison.averages).all(axis=None):
        return ""
    if ranks.empty:
        return _alone(comparison, own)
    is_level = np.isclose(ranks, ranks[own])
    place = _ordinal(int(is_level.argmax()) + 1)
    standing = f"{'ties for' if is_level.sum() > 1 else 'ranks'} {place} of {len(ranks)}"
    leaders = ranks.index[np.isclose(ranks, ranks.iloc[0])]
    behind = "" if own in leaders else f", and {listing(leaders)} 1st"
    return f"{_name(comparison, own)} {standing} on {_subject(comparison)}{behind}."


def _users_optimizer(comparison: Comparison) -> str:
    """Their plug-in, or else the first that they listed and ran."""
    facts = comparison.results.optimizers
    return min(comparison.optimizers, key=lambda x: (not facts[x].plugin, bool(facts[x].imported)))


def _name(comparison: Comparison, optimizer: str) -> str:
    return listing([optimizer]) + (" (imported)" if optimizer in comparison.imported else "")


def _ordinal(place: int) -> str:
    endings = {} if 10 < place % 100 < 14 else {1: "st", 2: "nd", 3: "rd"}
    return f"{place}{endings.get(place % 10, 'th')}"


def _subject(comparison: Comparison) -> str:
    titles = [captions.problem_title(comparison, each) for each in comparison.averages.index]
    problems = listing(titles) if len(titles) == 1 else counted(len(titles), "problem")
    return problems if comparison.kind == "own" else f"{problems} ({comparison.title})"


def _alone(comparison: Comparison, own: str) -> str:
    if comparison.kind == "training":  # what counts is how the models test
        return ""
    name, averages, subject = _name(comparison, own), comparison.averages[own], _subject(comparison)
    if len(averages) == 1:
        [(problem, value)] = averages.items()
        figure = captions.form_on(comparison, problem)(comparison.sign(problem) * value + 0.0)
        measure = sentences(_average(comparison), captions.measure(comparison))
        return f"{name}'s {measure} is {figure} on {subject}."
    if not comparison.has_optima:
        return ""
    by = f", by its {average}" if (average := _average(comparison)) else ""
    return f"{name} reaches the optimum on {(averages <= 0).sum()} of {subject}{by}."


def _average(comparison: Comparison) -> str:
    """Empty for single runs."""
    return comparison.average if comparison.cells["runs"].max() > 1 else ""


def _on_one(comparison: Comparison, own: str, rival: str) -> str:
    (problem,) = comparison.averages.index
    figures = comparison.sign(problem) * comparison.averages.loc[problem, [own, rival]].to_numpy()
    mine, theirs = (
        cell.text if np.isfinite(figure) else _no_figure(order)
        for cell, figure, order in zip(
            contest(figures, captions.form_on(comparison, problem), levels=figures),
            figures,
            comparison.order.loc[problem, [own, rival]],
            strict=True,
        )
    )
    other, (wins, ties, losses) = _tested(comparison, own, rival)
    finding = f"It is significantly {'better' if wins else 'worse'} than {other}."
    if not wins and not losses:
        finding = f"It does not differ significantly from {other}."
    return sentences(
        f"Its {_average(comparison) or 'result'} is {mine}, against {theirs} for",
        f"{_name(comparison, rival)}.",
        finding if wins or ties or losses else "The difference is untested.",
    )


def _no_figure(order: float) -> str:
    return "a failure" if np.isinf(order) else "an infeasible one"


def _on_several(comparison: Comparison, own: str, rival: str) -> str:
    ranks, name = comparison.mean_ranks, _name(comparison, rival)
    mine, theirs = (comparison.order[label].to_numpy() for label in (own, rival))
    counts = {"better": (mine < theirs).sum(), "worse": (mine > theirs).sum()}
    is_ahead = counts["better"] >= counts["worse"]
    margin = _margin(comparison, *((own, rival) if is_ahead else (rival, own)))
    found = _counts(counts, f" (typically by {margin})" if margin else "")
    other, (wins, ties, losses) = _tested(comparison, own, rival)
    tested = _counts({"better": wins, "worse": losses})
    return sentences(
        f"Its mean rank is {ranks[own]:.2f}, against {ranks[rival]:.2f} for {name}:",
        f"it is {found}." if found else "they tie on each problem.",
        sentences(
            "It" if other == name else f"Against {other}, it",
            f"is significantly {tested}." if tested else "differs significantly on none.",
        )
        * bool(wins or ties or losses),
        _across_problems(comparison, own),
    )


def _counts(counts: dict[str, int], remark: str = "") -> str:
    """As in "worse on 7 and better on 5", with the remark after the larger count."""
    found = sorted(filter(counts.get, counts), key=lambda word: -counts[word])
    return f"{remark} and ".join(f"{x} on {counts[x]}" for x in found) + remark * (len(found) == 1)


def _margin(comparison: Comparison, first: str, second: str) -> str:
    """On the problems where the first is better."""
    mine, theirs = (comparison.averages[label].to_numpy() for label in (first, second))
    won = (mine < theirs) & np.isfinite(mine) & np.isfinite(theirs)
    if not won.any():
        return ""
    if comparison.has_optima and (mine >= 0).all():
        gaps = np.maximum(mine[won], comparison.resolution or 0)
        with np.errstate(divide="ignore"):
            factor = np.median(theirs[won] / gaps)
        bound = "at least " if (gaps > mine[won]).any() else ""  # a solved problem's gap is unknown
        return f"a factor of {bound}{significant(factor)}" if np.isfinite(factor) else ""
    # The user's own problems may each have other units.
    return "" if comparison.kind == "own" else significant(np.median(theirs[won] - mine[won]))


def _tested(comparison: Comparison, own: str, rival: str) -> tuple[str, tuple[int, ...]]:
    """Whom the tables test it against, with its wins, ties and losses. No new test is made."""
    if own == comparison.baseline:
        return _name(comparison, rival), (comparison.tally(rival) or (0, 0, 0))[::-1]
    return _name(comparison, comparison.baseline), comparison.tally(own) or (0, 0, 0)


def _across_problems(comparison: Comparison, own: str) -> str:
    if comparison.pairs.empty:
        return "There are too few problems for a test across them."
    differing = comparison.pairs[comparison.pairs["differ"]]  # the first has the better rank
    others = {
        "better": differing.loc[differing["first"] == own, "second"],
        "worse": differing.loc[differing["second"] == own, "first"],
    }
    found = [f"{word} than {listing(labels)}" for word, labels in others.items() if len(labels)]
    # The table `friedman` corrects for fewer tests, and may find more.
    family = ", corrected for all pairs" * (comparison.is_corrected and len(comparison.pairs) > 1)
    if not found:
        return f"Across problems{family}, it differs significantly from no other."
    return f"Across problems{family}, it is significantly {', and '.join(found)}."


def model_verdict(models: ModelContest) -> str:
    findings = sentences(_on_models(models), _on_baseline(models)) if len(models.scores) else ""
    return f"{models.facts.label}: {findings}" if findings else ""


def _on_models(models: ModelContest) -> str:
    means, measure = models.scores.mean(), models.measure
    if len(means) < 2:
        return ""
    (first, best), (second, next_best) = means.head(2).map(measure.shown).items()
    if models.winner:
        return (
            f"{first} tests best, with {measure.name} {best} against {next_best} for {second}. "
            "The lead is significant."
        )
    if len(models.leaders) > 1:
        ends = dict.fromkeys(means[models.leaders].sort_values().map(measure.shown))
        figures = " to ".join(dict.fromkeys([next(iter(ends)), next(reversed(ends))]))
        return f"no winner among {listing(models.leaders)}, with {measure.name} {figures}." + (
            " Their differences may be noise." if len(ends) > 1 else ""
        )
    return (
        f"{first} has {measure.name} {best} and {second} {next_best}. The lead is untested, "
        f"as that takes {FEWEST_SPLITS} or more different splits."
    )


def _on_baseline(models: ModelContest) -> str:
    baseline, measure = models.baseline(models.measure), models.measure
    if baseline.empty:
        return ""
    weak = [name for name in models.scores if not models.beats(models.scores[name], baseline)]
    lopsided = ""
    if measure == BALANCED_ACCURACY:
        lopsided = (
            f"Always giving {models.guess} is right on {models.runs['baseline_score'].mean():.2%} "
            "of rows, so models are judged by balanced accuracy."
        )
    if not weak:
        return lopsided
    is_all = len(weak) == len(models.scores.columns) > 1
    who = "No model beats" if is_all else f"{listing(weak)} do{'' if weak[1:] else 'es'} not beat"
    is_close = (measure.sign * (models.scores[weak].mean() - baseline.mean()) > ROUNDING).any()
    figure = f"{measure.name} {measure.shown(baseline.mean())}"
    noise = " by more than noise" if is_close else ""
    return sentences(
        lopsided, f"{who} the baseline of always giving {models.guess} ({figure}){noise}."
    )

"""Who won, by how much, and whether that is significant."""

import numpy as np

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.model_choice import BALANCED_ACCURACY, FEWEST_SPLITS, ROUNDING
from optlearn.report.analysis.model_contest import ModelContest
from optlearn.report.digits import energy, significant
from optlearn.report.prose.wording import listing, sentences
from optlearn.report.table import contest

_UNTESTED = "The lead is untested."


def verdict(comparison: Comparison) -> str:
    """The leader against the runner-up. Empty where there is no contest."""
    ranks, title = comparison.mean_ranks, comparison.title
    if ranks.empty or np.isinf(comparison.averages).all(axis=None):
        return ""
    leaders = list(ranks.index[np.isclose(ranks, ranks.iloc[0])])
    if len(leaders) > 1:
        who = "all optimizers" if len(leaders) == len(ranks) else listing(leaders)
        return f"{title}: {who} tie for first, with a mean rank of {ranks.iloc[0]:.2f}."
    first, second = ranks.index[:2]
    lead = _on_one if len(comparison.averages) == 1 else _on_several
    return sentences(
        f"{title}: {_name(comparison, first)} {lead(comparison, first, second)}",
        _certainty(comparison, first, second),
    )


def _name(comparison: Comparison, optimizer: str) -> str:
    return listing([optimizer]) + (" (imported)" if optimizer in comparison.imported else "")


def _on_one(comparison: Comparison, first: str, second: str) -> str:
    (problem,) = comparison.averages.index
    sign = comparison.sign(problem)
    figures = sign * comparison.averages.loc[problem, [first, second]].to_numpy()
    mine, theirs = (cell.text for cell in contest(figures, energy, levels=figures))
    rival = "a failure" if np.isinf(comparison.order.at[problem, second]) else "an infeasible one"
    return (
        f"has the {'lowest' if sign > 0 else 'highest'} {comparison.average}, "
        f"{mine} against {theirs if np.isfinite(figures[1]) else rival} "
        f"for {_name(comparison, second)}."
    )


def _on_several(comparison: Comparison, first: str, second: str) -> str:
    ranks = comparison.mean_ranks
    mine, theirs = (comparison.order[label].to_numpy() for label in (first, second))
    is_plain = min(map(comparison.sign, comparison.problems)) > 0 and not comparison.is_constrained
    better, worse = ("lower", "higher") if is_plain else ("better", "worse")
    margin = _margin(comparison, first, second)
    return sentences(
        f"ranks first, with a mean rank of {ranks[first]:.2f} against {ranks[second]:.2f} for",
        f"{_name(comparison, second)}. Its {comparison.average} is {better} on",
        f"{(mine < theirs).sum()} of {len(mine)} problems and {worse} on {(mine > theirs).sum()}"
        + (f"; where {better}, typically by {margin}." if margin else "."),
    )


def _margin(comparison: Comparison, first: str, second: str) -> str:
    mine, theirs = (comparison.averages[label].to_numpy() for label in (first, second))
    won = (mine < theirs) & np.isfinite(mine) & np.isfinite(theirs)
    if not won.any():
        return ""
    if comparison.has_optima and (mine >= 0).all():
        with np.errstate(divide="ignore"):
            factor = np.median(theirs[won] / np.maximum(mine[won], comparison.resolution or 0))
        return f"a factor of {significant(factor)}" if np.isfinite(factor) else ""
    # The user's own problems may each have other units.
    return "" if comparison.kind == "own" else significant(np.median(theirs[won] - mine[won]))


def _certainty(comparison: Comparison, first: str, second: str) -> str:
    """From the tests that the tables hold: no new one is made for the winner's sake."""
    other = {first: second, second: first}.get(comparison.baseline)
    tally = comparison.tally(other) if other else None
    if tally and other == second:
        tally = tally[::-1]
    if len(comparison.averages) == 1:
        return f"The lead is {'' if tally[0] else 'not '}significant." if tally else _UNTESTED
    within = f"It is significantly better on {tally[0]} and worse on {tally[2]}." if tally else ""
    if comparison.pairs.empty:
        return sentences(within, "There are too few problems to test the lead across them.")
    across = "significant" if comparison.pairs["differ"].iloc[0] else "not significant"
    return sentences(within, f"Across problems, the lead is {across}.")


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

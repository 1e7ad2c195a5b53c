"""Who won, by how much, and whether that is significant."""

import numpy as np

from optlearn.report import captions
from optlearn.report.statistics import RESOLUTION
from optlearn.report.suite import Suite
from optlearn.report.table import significant

_UNTESTED = "The lead is untested."


def verdict(suite: Suite) -> str:
    """The leader against the runner-up. Empty where there is no contest."""
    ranks = suite.mean_ranks
    if ranks.empty or np.isinf(suite.medians).all(axis=None):
        return ""
    leaders = list(ranks.index[np.isclose(ranks, ranks.iloc[0])])
    if len(leaders) > 1:
        who = "all optimizers" if len(leaders) == len(ranks) else ", ".join(leaders)
        return f"{suite.title}: {who} tie for first, with a mean rank of {ranks.iloc[0]:.2f}."
    first, second = ranks.index[:2]
    mine, theirs = (suite.medians[label].to_numpy() for label in (first, second))
    if len(mine) == 1:
        rival = significant(theirs[0], 5) if np.isfinite(theirs[0]) else "a failure"
        lead = f"has the lowest median, {significant(mine[0], 5)} against {rival} for {second}."
    else:
        lead = captions.sentences(
            f"ranks first, with a mean rank of {ranks.iloc[0]:.2f} against {ranks.iloc[1]:.2f} for",
            f"{second}. Its median is lower on {(mine < theirs).sum()} of {len(mine)} problems",
            f"and higher on {(mine > theirs).sum()}{_margin(suite, mine, theirs)}.",
        )
    return captions.sentences(f"{suite.title}: {first} {lead}", _certainty(suite, first, second))


def _margin(suite: Suite, mine: np.ndarray, theirs: np.ndarray) -> str:
    won = (mine < theirs) & np.isfinite(mine) & np.isfinite(theirs)
    if not won.any():
        return ""
    if all(map(suite.has_optimum, suite.problems)) and (mine >= 0).all():
        factor = np.median(theirs[won] / np.maximum(mine[won], RESOLUTION))
        return f"; where lower, typically by a factor of {significant(factor)}"
    return f"; where lower, typically by {significant(np.median(theirs[won] - mine[won]))}"


def _certainty(suite: Suite, first: str, second: str) -> str:
    """From the tests that the tables hold: no new one is made for the winner's sake."""
    other = {first: second, second: first}.get(suite.baseline)
    tally = suite.tally(other) if other else None
    if tally and other == second:
        tally = tally[::-1]
    if len(suite.medians) == 1:
        return f"The lead is {'' if tally[0] else 'not '}significant." if tally else _UNTESTED
    within = f"It is significantly better on {tally[0]} and worse on {tally[2]}." if tally else ""
    if suite.pairs.empty:
        return f"{within} There are too few problems to test the lead across them.".lstrip()
    across = "significant" if suite.pairs["differ"].iloc[0] else "not significant"
    return f"{within} Across problems, the lead is {across}.".lstrip()

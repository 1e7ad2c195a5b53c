"""The score of the CEC 2017 competition, which no other suite has."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.ties import rounded
from optlearn.report.digits import hundredths, scientific
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Absent, Columns, Panel, Table, contest
from optlearn.report.tables.published.entries import by_the_rules

FUNCTIONS = [1, *range(3, 31)]
_TITLE = "CEC 2017"
_RESOLUTION = 1e-8
_WEIGHTS = {10: 0.1, 30: 0.2, 50: 0.3, 100: 0.4}


def score(means: dict[int, pd.DataFrame]) -> pd.DataFrame:
    """From mean gaps by dimension, function (row) and optimizer."""
    errors = sum(_WEIGHTS[dim] * wide.sum() for dim, wide in means.items())
    ranks = sum(
        _WEIGHTS[dim] * wide.apply(rounded, resolution=_RESOLUTION).rank(axis=1).sum()
        for dim, wide in means.items()
    )
    frame = pd.DataFrame({"error_sum": errors, "rank_sum": ranks})
    # The least sum earns the full 50, even where it is 0.
    halves = 50 * (frame.min() / frame).fillna(1.0)
    frame["score"] = halves.sum(axis=1)
    return frame.sort_values("score", ascending=False, kind="stable")


def tables(selection: Selection) -> Iterator[Table | Absent]:
    own = [each for each in selection.of_kind("suite") if each.family.title == _TITLE]
    means, scored, has_contest = {}, [], False
    for comparison in own:
        cells, dim = by_the_rules(comparison), comparison.facts(comparison.problems[0]).dim
        has_contest |= cells["optimizer"].nunique() > 1
        wide = cells.pivot_table("mean", "function", "optimizer", sort=False)
        wide = wide.reindex(FUNCTIONS, columns=cells["optimizer"].unique()).dropna(axis=1)
        if wide.shape[1] > 1 and dim in _WEIGHTS:
            means[dim] = wide
            scored.append(comparison)
    first = next(iter(means.values()), ())
    labels = [label for label in first if all(label in wide for wide in means.values())]
    if len(labels) < 2:
        if has_contest:
            yield Absent("cec_score", "it needs two optimizers on all 29 functions")
        return
    frame = score({dim: wide[labels] for dim, wide in means.items()})
    caption = sentences(
        "SE is the weighted sum of mean gaps over the 29 functions, SR that of their ranks, and",
        "the score 50 min(SE) / SE + 50 min(SR) / SR.",
        f"Weights: {', '.join(f'{_WEIGHTS[dim]} for D = {dim}' for dim in sorted(means))}.",
        "The official score needs all four dimensions." if len(means) < len(_WEIGHTS) else "",
    )
    columns: Columns = {
        "Optimizer": captions.names(scored[0], frame.index),
        "SE": contest(frame["error_sum"], scientific),
        "SR": contest(frame["rank_sum"], hundredths),
        "Score": contest(frame["score"], hundredths, highest=True),
    }
    panel = Panel.of(f"{_TITLE}: the competition's score", caption, columns)
    yield Table("cec_score", frame.rename_axis("optimizer").reset_index(), [panel])

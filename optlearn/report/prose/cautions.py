"""What a reader must know before trusting a comparison."""

from collections.abc import Iterator, Sequence

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.prose.wording import counted, listing, span


def about(runs: pd.DataFrame, comparisons: Sequence[Comparison]) -> list[str]:
    budgets = [text for each in comparisons for text in other_budgets(each)]
    below = [each.runs[_is_below_optimum(each)] for each in comparisons]
    return [
        *_invalid(runs),
        *_below_optimum(pd.concat(below) if below else runs[:0]),
        *_infeasible(runs),
        *budgets,
    ]


def about_values(comparison: Comparison) -> list[str]:
    """Those that belong in the caption of a table of results."""
    runs = comparison.runs
    return list(_below_optimum(runs[_is_below_optimum(comparison)]))


def other_budgets(comparison: Comparison) -> Iterator[str]:
    """A warning for each imported rival that is not known to have had our budget."""
    runs, columns = comparison.runs, ["problem", "optimizer", "budget"]
    ours = runs.loc[~runs["imported"] & (runs["status"] == "ok"), columns].drop_duplicates()
    theirs = pd.concat([runs.loc[runs["imported"], columns], comparison.summaries[columns]])
    pairs = theirs.drop_duplicates().merge(ours, on="problem", suffixes=("", "_ours"))
    for label, rows in pairs[pairs["budget"] != pairs["budget_ours"]].groupby("optimizer"):
        start, own = f"Warning: on {comparison.title},", span(rows["budget_ours"]) or "no limit"
        if rows["budget"].isna().all():
            yield f"{start} the budget of {label} is not known, and may not be ours ({own})."
        else:
            yield (
                f"{start} {label} had a budget of {span(rows['budget'])} evaluations, and ours "
                f"had {own}, so the comparison is not fair."
            )


def _invalid(runs: pd.DataFrame) -> Iterator[str]:
    if len(met := runs[runs["invalid"] > 0]):
        yield (
            f"{counted(int(met['invalid'].sum()), 'evaluation')} in {counted(len(met), 'run')} "
            f"failed or gave NaN or infinity, on {listing(met['problem'])}. "
            "None of them counts as a result."
        )


def _is_below_optimum(comparison: Comparison) -> pd.Series:
    runs = comparison.runs  # a mean of noisy draws may pass the optimum by chance
    return runs["gap"].notna() & (runs["value"] < -4 * runs["best_se"].fillna(0))


def _below_optimum(below: pd.DataFrame) -> Iterator[str]:
    if len(below):
        side = "beyond" if below["is_maximised"].any() else "below"
        yield (
            f"{counted(len(below), 'run')} ended {side} the stated optimum of "
            f"{listing(below['problem'])}, by up to {-below['value'].min():.3g}: the optimum is "
            "wrong."
        )


def _infeasible(runs: pd.DataFrame) -> Iterator[str]:
    if len(missed := runs[runs["violation"] > 0]):
        yield (
            f"{len(missed):,} of {counted(len(runs), 'run')} found no feasible point, on "
            f"{listing(missed['problem'])}."
        )

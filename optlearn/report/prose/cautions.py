"""What a reader must know before trusting a comparison."""

from collections.abc import Collection, Iterator

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Digits
from optlearn.report.prose.wording import counted, listing, span


def notes(selection: Selection, explained: Collection[str] = ()) -> Iterator[str]:
    """Those that head a report. The failed calls of `explained` problems are told elsewhere."""
    results, runs = selection.results, selection.runs
    if len(results.runs) < results.planned:
        yield f"Unfinished: {len(results.runs):,} of {results.planned:,} runs are stored."
    if failed := int((runs["status"] != "ok").sum()):
        yield f"{failed:,} of {len(runs):,} runs failed."
    count = sum(not results.fits_itself(label) for label in results.optimizers)
    if 0 < selection.kept < count:
        yield f"Narrowed to {selection.kept} of the {count} optimizers."
    yield from results.warnings
    if len(met := runs[(runs["invalid"] > 0) & ~runs["member"].isin(explained)]):
        yield (
            f"{counted(int(met['invalid'].sum()), 'evaluation')} in {counted(len(met), 'run')} "
            f"failed or gave NaN or infinity, on {listing(met['problem'])}. "
            "None of them counts as a result."
        )
    yield from below_optimum(pd.concat([each.runs for each in selection.comparisons] or [runs]))
    if len(missed := runs[runs["violation"] > 0]):
        yield (
            f"{len(missed):,} of {counted(len(runs), 'run')} found no feasible point, on "
            f"{listing(missed['problem'])}."
        )
    for comparison in selection.comparisons:
        for theirs, ours in comparison.remembered(other_budgets).values():
            yield f"Warning: on {comparison.title}, {theirs}{ours}."


def other_budgets(comparison: Comparison) -> dict[str, tuple[str, str]]:
    """For each imported rival that is not known to have had our budget, a warning in two halves."""
    runs, columns = comparison.runs, ["problem", "optimizer", "budget"]
    ours = runs.loc[~runs["imported"] & (runs["status"] == "ok"), columns].drop_duplicates()
    theirs = pd.concat([runs.loc[runs["imported"], columns], comparison.summaries[columns]])
    pairs = theirs.drop_duplicates().merge(ours, on="problem", suffixes=("", "_ours"))
    warnings = {}
    for label, rows in pairs[pairs["budget"] != pairs["budget_ours"]].groupby("optimizer"):
        budget, own = span(rows["budget"]), span(rows["budget_ours"]) or "no limit"
        known = f"{label} had a budget of {budget} evaluations"
        warnings[str(label)] = (
            (known, f", and ours had {own}, so the comparison is not fair")
            if budget
            else (f"the budget of {label} is not known", f", and may not be ours ({own})")
        )
    return warnings


def below_optimum(runs: pd.DataFrame) -> Iterator[str]:
    # A mean of noisy draws may pass the optimum by chance.
    below = runs[runs["gap"].notna() & (runs["value"] < -4 * runs["best_se"].fillna(0))]
    if len(below):
        side = "beyond" if below["is_maximised"].any() else "below"
        yield (
            f"{counted(len(below), 'run')} ended {side} the stated optimum of "
            f"{listing(below['problem'])}, by up to {Digits('.{}g', 3)(-below['value'].min())}: "
            "the optimum is wrong."
        )

"""Across the problems of each comparison: mean ranks, and the tests behind the marks."""

from collections.abc import Iterator, Sequence

import pandas as pd

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.prose.wording import sentences
from optlearn.report.table import Panel, Table, contest, group, hundredths, number, significant
from optlearn.report.tables.benchmarks import tally


def tables(selection: Selection) -> Iterator[Table]:
    comparisons = selection.comparisons
    if ranked := [each for each in comparisons if len(each.mean_ranks) and len(each.order) > 1]:
        frames = list(map(_ranks, ranked))
        yield Table("mean_ranks", stacked(ranked, frames), list(map(_ranks_panel, ranked, frames)))
    if paired := [each for each in comparisons if not each.pairs.empty]:
        yield Table("pairwise_tests", stacked(paired, [each.pairs for each in paired]))
    if repeated := [each for each in comparisons if each.cells["runs"].max() > 1]:
        yield Table("statistics", pd.concat([each.shown_cells for each in repeated]).reset_index())


def stacked(comparisons: Sequence[Comparison], frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame, whose column `suite` has the title of each row's comparison."""
    titles = [each.title for each in comparisons]
    if any(each.imported for each in comparisons) and "optimizer" in frames[0]:
        pairs = zip(comparisons, frames, strict=True)
        frames = [f.assign(imported=f["optimizer"].isin(each.imported)) for each, f in pairs]
    return pd.concat(frames, keys=titles, names=["suite"]).reset_index("suite")


def _against_first(comparison: Comparison, column: str) -> pd.Series:
    pairs, ranked = comparison.pairs, comparison.mean_ranks.index
    return pairs[pairs["first"] == ranked[0]].set_index("second")[column].reindex(ranked)


def _ranks(comparison: Comparison) -> pd.DataFrame:
    frame = comparison.mean_ranks.rename("mean_rank").rename_axis("optimizer").reset_index()
    tallies = [comparison.tally(label) or (None,) * 3 for label in frame["optimizer"]]
    frame[["wins", "ties", "losses"]] = pd.DataFrame(tallies, dtype="Int64")
    return frame.assign(
        holm_p_against_first=_against_first(comparison, "holm_p_value").to_numpy(dtype=float),
        problems=len(comparison.order),
        friedman_p=comparison.friedman,
    )


def _ranks_panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    columns: dict[str, list] = {
        "Optimizer": [captions.starred(comparison, label) for label in frame["optimizer"]],
        "Mean rank": contest(frame["mean_rank"], hundredths),
    }
    if not comparison.pairs.empty:
        is_corrected = comparison.options.correction == "holm"
        p_values = _against_first(comparison, "holm_p_value" if is_corrected else "p_value")
        columns["p against the first"] = [number(p, significant) for p in p_values]
    if comparison.is_tested:
        columns["Win/tie/loss"] = [tally(comparison, label) for label in frame["optimizer"]]
    caption = sentences(
        captions.across_problems(comparison),
        f"Wins, ties and losses count the marks against {comparison.baseline}."
        if comparison.is_tested
        else "",
        captions.terms(comparison),
    )
    title = f"{comparison.title}: mean ranks"
    return Panel(title, caption, [*columns], [group([], *columns.values())])

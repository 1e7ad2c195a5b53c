"""Across the problems of each comparison: mean ranks, their tests, and the sizes of effects."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.report.analysis import statistics
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.statistics import ALPHA
from optlearn.report.digits import hundredths, significant
from optlearn.report.prose import captions
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import listing, sentences
from optlearn.report.table import Absent, Columns, Panel, Row, Table, contest, numbers
from optlearn.report.tables.benchmarks import tally
from optlearn.report.tables.stacking import stacked, table_of


def tables(selection: Selection) -> Iterator[Table | Absent]:
    comparisons = selection.comparisons
    ranked = [each for each in comparisons if each.is_ranked]
    yield from table_of("mean_ranks", ranked, _ranks, _ranks_panel)
    if paired := [each for each in comparisons if not each.pairs.empty]:
        yield Table("pairwise_tests", stacked(paired, [each.pairs for each in paired]))
    if repeated := [each for each in comparisons if each.cells["runs"].max() > 1]:
        yield Table("statistics", pd.concat([each.shown_cells for each in repeated]).reset_index())
    for table in table_of("friedman", ranked, _across_problems, _tests_panel):
        table.is_telling = bool(paired) or bool((table.data["friedman_p"] <= ALPHA).any())
        yield table
    contests = [each for each in comparisons if len(each.optimizers) > 1]
    for each in contests:
        if len(each.problems) > 1 >= len(each.order):
            why = f"fewer than two problems of {each.title} have results of every optimizer"
            yield Absent("mean_ranks", why)
    yield from table_of("effect_sizes", contests, _effects, _effects_panel)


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
    columns: Columns = {
        "Optimizer": captions.names(comparison, frame["optimizer"]),
        "Mean rank": contest(frame["mean_rank"], hundredths),
    }
    if not comparison.pairs.empty:
        p_values = _against_first(
            comparison, "holm_p_value" if comparison.is_corrected else "p_value"
        )
        columns["p against the first"] = numbers(p_values, significant)
    if comparison.is_tested:
        columns["Win/tie/loss"] = [tally(comparison, label) for label in frame["optimizer"]]
    caption = sentences(
        captions.across_problems(comparison),
        f"Wins, ties and losses count the marks against {comparison.baseline}."
        if comparison.is_tested
        else "",
    )
    return Panel.of(f"{comparison.title}: mean ranks", caption, columns)


def _across_problems(comparison: Comparison) -> pd.DataFrame:
    order, ranks, baseline = comparison.order, comparison.mean_ranks, comparison.baseline
    rows = {}
    for label in ranks.index.drop(baseline):
        z, p_value = statistics.rank_difference(ranks[label] - ranks[baseline], *order.shape[::-1])
        pair = order[label].to_numpy(), order[baseline].to_numpy(), comparison.resolution
        signed = statistics.signed_ranks(*pair)
        rows[label] = {
            "z": z,
            "p_value": p_value,
            "r_plus": 0.0 - signed[signed < 0].sum(),
            "r_minus": signed[signed > 0].sum(),
            "signed_rank_p_value": statistics.signed_rank(*pair).p_value,
        }
    tests = pd.DataFrame.from_dict(rows, orient="index")
    tests.insert(2, "holm_p_value", statistics.holm(tests["p_value"]))
    tests["signed_rank_holm_p_value"] = statistics.holm(tests["signed_rank_p_value"])
    frame = ranks.to_frame("mean_rank").join(tests).rename_axis("optimizer").reset_index()
    chi_squared = statistics.friedman_statistic(order.rank(axis=1).to_numpy())
    return frame.assign(
        baseline=baseline,
        problems=len(order),
        friedman_statistic=np.nan if comparison.friedman is None else chi_squared,
        friedman_p=comparison.friedman,
    )


def _tests_panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    p_value = "holm_p_value" if comparison.is_corrected else "p_value"
    columns: Columns = {
        "Optimizer": captions.names(comparison, frame["optimizer"]),
        "Mean rank": contest(frame["mean_rank"], hundredths),
        "z": numbers(frame["z"], hundredths),
        "p (ranks)": numbers(frame[p_value], significant),
        "R+": numbers(frame["r_plus"], "{:.1f}".format),
        "R-": numbers(frame["r_minus"], "{:.1f}".format),
        "p (Wilcoxon)": numbers(frame[f"signed_rank_{p_value}"], significant),
    }
    caption = sentences(
        captions.ranking(comparison),
        captions.friedman(comparison),
        f"z tests the difference of two mean ranks {cite('demsar')}. R+ and R- sum the signed",
        f"ranks {cite('signed-rank')} of the problems where an optimizer is better and worse than",
        f"{listing([comparison.baseline])}; ties are dropped. Both tests are two-sided, with",
        f"{captions.correction(comparison, len(frame) - 1)}.",
    )
    title = f"{comparison.title}: tests across problems against {listing([comparison.baseline])}"
    return Panel.of(title, caption, columns)


def _effects(comparison: Comparison) -> pd.DataFrame:
    standings, baseline = comparison.standings.to_numpy(), comparison.baseline
    cells = comparison.runs.groupby(CELL, sort=False).indices
    samples = {cell: standings[rows] for cell, rows in cells.items() if len(rows) > 1}
    rows = [
        (problem, label, baseline, statistics.superiority(own, samples[problem, baseline]))
        for problem in comparison.problems
        for label in comparison.optimizers
        if label != baseline
        and (problem, baseline) in samples
        and (own := samples.get((problem, label))) is not None
    ]
    return pd.DataFrame(rows, columns=[*CELL, "baseline", "vargha_delaney_a"])


def _effects_panel(comparison: Comparison, frame: pd.DataFrame) -> Panel:
    wide = frame.set_index(CELL)["vargha_delaney_a"].unstack()
    labels = [label for label in comparison.optimizers if label in wide]
    titles = captions.row_titles(comparison)
    rows: list[Row] = [
        [titles[problem], *numbers(wide.loc[problem, labels], hundredths)]
        for problem in frame["problem"].unique()
    ]
    caption = sentences(
        f"Vargha and Delaney's A {cite('vargha_delaney')} is the chance that a run is better than",
        "one of the baseline, with a tie counting half. 0.5 is no effect; 0.56 is a small, 0.64 a",
        "medium and 0.71 a large one in the optimizer's favour.",
    )
    header = ["", *captions.names(comparison, labels)]
    title = f"{comparison.title}: effect sizes against {listing([comparison.baseline])}"
    return Panel(title, caption, header, [rows])

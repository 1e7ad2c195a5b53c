"""Each optimizer against the baseline: tests across problems, and the size of each effect."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.report.analysis import statistics
from optlearn.report.analysis.comparison import CELL, Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.prose import captions
from optlearn.report.prose.wording import listing, sentences
from optlearn.report.table import (
    Absent,
    Format,
    Panel,
    Row,
    Table,
    contest,
    group,
    hundredths,
    number,
    significant,
)
from optlearn.report.tables.standings import stacked


def tables(selection: Selection) -> Iterator[Table | Absent]:
    contests = [each for each in selection.comparisons if len(each.optimizers) > 1]
    if ranked := [each for each in contests if len(each.order) > 1]:
        frames = list(map(_across_problems, ranked))
        yield Table("friedman", stacked(ranked, frames), list(map(_tests_panel, ranked, frames)))
    for each in contests:
        if len(each.problems) > 1 >= len(each.order):
            why = f"fewer than two problems of {each.title} have results of every optimizer"
            yield Absent("mean_ranks", why)
    effects = [(each, _effects(each)) for each in contests]
    if effects := [(each, frame) for each, frame in effects if len(frame)]:
        data = stacked(*zip(*effects, strict=True))
        yield Table("effect_sizes", data, [_effects_panel(*each) for each in effects])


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
    is_corrected = comparison.options.correction == "holm"
    p_value = "holm_p_value" if is_corrected else "p_value"
    shown: dict[str, tuple[str, Format]] = {
        "z": ("z", hundredths),
        "p (ranks)": (p_value, significant),
        "R+": ("r_plus", "{:.1f}".format),
        "R-": ("r_minus", "{:.1f}".format),
        "p (Wilcoxon)": (f"signed_rank_{p_value}", significant),
    }
    rows = group(
        [],
        [captions.starred(comparison, label) for label in frame["optimizer"]],
        contest(frame["mean_rank"], hundredths),
        *([number(value, form) for value in frame[name]] for name, form in shown.values()),
    )
    caption = sentences(
        captions.ranking(comparison),
        captions.friedman(comparison),
        "z and its p-value test the difference of two mean ranks. R+ sums the signed ranks of the",
        "problems on which an optimizer is better than the baseline, and R- of those on which it",
        "is worse; ties are dropped. The tests are two-sided,",
        f"with Holm's correction over the {len(frame) - 1} comparisons."
        if is_corrected and len(frame) > 2
        else "with no correction.",
        captions.terms(comparison),
    )
    title = f"{comparison.title}: tests across problems against {listing([comparison.baseline])}"
    return Panel(title, caption, ["Optimizer", "Mean rank", *shown], [rows])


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
        [titles[problem], *(number(effect, hundredths) for effect in wide.loc[problem, labels])]
        for problem in frame["problem"].unique()
    ]
    caption = sentences(
        "Vargha and Delaney's A is the chance that a run is better than one of the baseline, with",
        "a tie counting half. 0.5 is no effect; 0.56 is a small, 0.64 a medium and 0.71 a large",
        "one in the optimizer's favour.",
        captions.terms(comparison, summaries=False),
    )
    header = ["", *(captions.starred(comparison, label) for label in labels)]
    title = f"{comparison.title}: effect sizes against {listing([comparison.baseline])}"
    return Panel(title, caption, header, [rows])

"""Across the problems of each suite: mean ranks, the tests behind the marks, and costs."""

from collections.abc import Iterator

import pandas as pd

from optlearn.report import captions
from optlearn.report.selection import Selection
from optlearn.report.suite import Suite
from optlearn.report.table import Number, Panel, Table, contest, group, hundredths, number, whole
from optlearn.report.table import significant as three_digits
from optlearn.report.tables.benchmarks import tally

_COSTS = {
    "runs": "Runs",
    "failed": "Failed",
    "budget": "Budget",
    "values": "Values",
    "gradients": "Gradients",
    "cost": "Cost",
    "candidates": "Candidates",
    "source_cost": "Source cost",
}


def tables(selection: Selection) -> Iterator[Table]:
    suites = selection.suites
    if ranked := [suite for suite in suites if len(suite.mean_ranks) and len(suite.medians) > 1]:
        frames = list(map(_ranks, ranked))
        yield Table("mean_ranks", _stack(ranked, frames), list(map(_ranks_panel, ranked, frames)))
    if paired := [suite for suite in suites if not suite.pairs.empty]:
        yield Table("pairwise_tests", _stack(paired, [suite.pairs for suite in paired]))
    if repeated := [suite for suite in suites if suite.cells["runs"].max() > 1]:
        yield Table("statistics", pd.concat([suite.cells for suite in repeated]).reset_index())
    if suites:
        frames = list(map(_costs, suites))
        yield Table("costs", _stack(suites, frames), list(map(_costs_panel, suites, frames)))


def _stack(suites: list[Suite], frames: list[pd.DataFrame]) -> pd.DataFrame:
    titles = [suite.title for suite in suites]
    return pd.concat(frames, keys=titles, names=["suite"]).reset_index("suite")


def _ranks(suite: Suite) -> pd.DataFrame:
    frame = suite.mean_ranks.rename("mean_rank").rename_axis("optimizer").reset_index()
    tallies = [suite.tally(label) or (None,) * 3 for label in frame["optimizer"]]
    frame[["wins", "ties", "losses"]] = pd.DataFrame(tallies, dtype="Int64")
    leader = suite.pairs[suite.pairs["first"] == frame["optimizer"].iloc[0]]
    against = leader.set_index("second")["holm_p_value"].reindex(frame["optimizer"])
    return frame.assign(
        holm_p_against_first=against.to_numpy(dtype=float),
        problems=len(suite.medians),
        friedman_p=suite.friedman,
    )


def _ranks_panel(suite: Suite, frame: pd.DataFrame) -> Panel:
    columns: dict[str, list] = {
        "Optimizer": [captions.starred(suite, label) for label in frame["optimizer"]],
        "Mean rank": contest(frame["mean_rank"], hundredths),
    }
    if not suite.pairs.empty:
        p_values = frame["holm_p_against_first"]
        columns["p against the first"] = [number(p, three_digits) for p in p_values]
    if suite.is_tested:
        columns["Win/tie/loss"] = [tally(suite, label) for label in frame["optimizer"]]
    caption = captions.sentences(
        captions.across_problems(suite),
        f"Wins, ties and losses count the marks against {suite.baseline}." * suite.is_tested,
        captions.protocol(suite.runs, suite.results),
    )
    return Panel(f"{suite.title}: mean ranks", caption, [*columns], [group([], *columns.values())])


def _costs(suite: Suite) -> pd.DataFrame:
    by_optimizer = suite.runs.groupby("optimizer", sort=False)
    counts = suite.cells[["runs", "failed"]].groupby("optimizer").sum()
    finished = suite.runs[suite.runs["status"] == "ok"].groupby("optimizer")
    frame = counts.join(finished[list(_COSTS)[2:]].median())
    frame["engine"] = by_optimizer["engine_used"].agg(
        lambda used: ", ".join(used.dropna().unique())
    )
    return frame.loc[suite.optimizers].reset_index()


def _costs_panel(suite: Suite, frame: pd.DataFrame) -> Panel:
    columns: dict[str, list[str] | list[Number]] = {
        "Optimizer": [captions.starred(suite, label) for label in frame["optimizer"]]
    }
    for name, heading in _COSTS.items():
        if frame[name].any():
            columns[heading] = [number(value, whole) for value in frame[name]]
    if frame["engine"].any():
        columns["Engine"] = list(frame["engine"])
    caption = captions.sentences(
        "Runs are totals; the other figures are medians over the successful runs.",
        captions.protocol(suite.runs, suite.results),
    )
    return Panel(f"{suite.title}: costs", caption, [*columns], [group([], *columns.values())])

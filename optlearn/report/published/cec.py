"""The CEC 2017 competition: its score, its winners, and whether our jSO is the published one."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.report import captions
from optlearn.report.published import load
from optlearn.report.selection import Selection
from optlearn.report.statistics import RESOLUTION, rounded
from optlearn.report.suite import Suite
from optlearn.report.table import Panel, Row, Table, contest, group, hundredths, number, scientific

FUNCTIONS = [1, *range(3, 31)]
_WEIGHTS = {10: 0.1, 30: 0.2, 50: 0.3, 100: 0.4}
_BUDGET_PER_DIM = 10_000
_STANDARD_ERRORS = 3
_ROUNDING = 1e-6  # of the published figures


def tables(selection: Selection) -> Iterator[Table]:
    entries = [(suite, _entered(suite)) for suite in selection.of_kind("cec")]
    entries = [(suite, cells) for suite, cells in entries if len(cells)]
    if entries:
        frames, panels = zip(*(_beside_winners(*entry) for entry in entries), strict=True)
        yield Table("cec_published", pd.concat(frames), panels)
        yield from _agreement(entries)
        yield from _score(entries)


def _entered(suite: Suite) -> pd.DataFrame:
    """The cells whose runs had the competition's budget and no other help or limit."""
    runs = suite.runs[suite.runs["status"] == "ok"]
    regular = (runs["budget"] == _BUDGET_PER_DIM * runs["dim"]) & ~(runs["source_cost"] > 0)
    labels = [
        label
        for label, always in regular.groupby(runs["optimizer"]).all().items()
        if always and _stops_by_the_rules(suite.results.optimizers[label].get("stop") or {})
    ]
    cells = suite.cells.reset_index()
    cells = cells[cells["optimizer"].isin(labels)]
    facts = [suite.facts(problem) for problem in cells["problem"]]
    return cells.assign(
        function=[each["function"] for each in facts],
        dim=[each["dim"] for each in facts],
        name=[suite.results.optimizers[label]["name"] for label in cells["optimizer"]],
        mean=cells["mean"].where(cells["failed"] == 0, np.inf),
    )


def _stops_by_the_rules(stop: dict) -> bool:
    limits = {key for key, limit in stop.items() if limit is not None}
    return limits <= {"budget", "budget_per_dim", "gap"} and (stop.get("gap") or 0) <= RESOLUTION


def _published(algorithm: str, statistic: str, dim: int) -> pd.Series:
    return pd.Series(load("cec17")[algorithm][statistic].get(str(dim)), FUNCTIONS, dtype=float)


def _means(cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each function and a column for each optimizer."""
    wide = cells.pivot_table("mean", "function", "optimizer", sort=False)
    return wide.sort_index()[cells["optimizer"].unique()]


def _protocol(suite: Suite, cells: pd.DataFrame) -> str:
    runs = suite.runs[suite.runs["optimizer"].isin(cells["optimizer"])]
    return captions.protocol(runs, suite.results)


def _beside_winners(suite: Suite, cells: pd.DataFrame) -> tuple[pd.DataFrame, Panel]:
    dim, ours, winners = cells["dim"].iloc[0], _means(cells), load("cec17")
    theirs = pd.DataFrame({name: _published(name, "mean", dim) for name in winners})
    theirs = theirs.loc[ours.index].dropna(axis=1, how="all")
    both = pd.concat([ours, theirs], axis=1)
    titles = {
        row.function: captions.problem_title(suite, row.problem) for row in cells.itertuples()
    }
    rows: list[Row] = [
        [titles[function], *contest(means, scientific)] for function, means in both.iterrows()
    ]
    ranks = pd.DataFrame(rounded(both.dropna())).rank(axis=1).mean()
    cited = [f"{name} ({winners[name]['source']}, {winners[name]['runs']} runs)" for name in theirs]
    caption = captions.sentences(
        f"Published, with the same budget and no gradients: {'; '.join(cited)}.",
        f"Ours follow. {_protocol(suite, cells)}",
        f"Ranks are over the {captions.counted(len(both.dropna()), 'function')} that all have.",
        captions.BOLD,
    )
    header = ["Function", *(f"{captions.starred(suite, label)} (ours)" for label in ours), *theirs]
    title = f"{suite.title}: mean gap beside the competitions' winners"
    panel = Panel(title, caption, header, [rows], [["Mean rank", *contest(ranks, hundredths)]])
    published = theirs.melt(var_name="optimizer", value_name="mean", ignore_index=False).dropna()
    published = published.reset_index().assign(dim=dim)
    for column in ("runs", "source"):
        published[column] = [winners[name][column] for name in published["optimizer"]]
    columns = ["function", "dim", "optimizer", "runs", "mean", "source"]
    return pd.concat([cells.assign(source="ours"), published])[columns], panel


def _agreement(entries: list[tuple[Suite, pd.DataFrame]]) -> Iterator[Table]:
    frames, panels = [], []
    for suite, entered in entries:
        jso = entered[(entered["name"] == "jso") & (entered["runs"] > 1)]
        for label, cells in jso.groupby("optimizer", sort=False):
            frame = _against_jso(cells)
            frames.append(frame)
            panels.append(_agreement_panel(suite, str(label), frame))
    if frames:
        columns = ["function", "dim", "optimizer", "runs", "mean", "std", "published_mean"]
        columns += ["published_std", "tolerance", "agrees"]
        yield Table("jso_agreement", pd.concat(frames)[columns], panels)


def _against_jso(cells: pd.DataFrame) -> pd.DataFrame:
    mean, std = (
        cells["function"].map(_published("jSO", statistic, cells["dim"].iloc[0]))
        for statistic in ("mean", "std")
    )
    error = np.sqrt(cells["std"] ** 2 / cells["runs"] + std**2 / load("cec17")["jSO"]["runs"])
    tolerance = _STANDARD_ERRORS * error + _ROUNDING
    agrees = (cells["mean"] - mean).abs() <= tolerance
    return cells.assign(published_mean=mean, published_std=std, tolerance=tolerance, agrees=agrees)


def _agreement_panel(suite: Suite, label: str, frame: pd.DataFrame) -> Panel:
    figures = ["mean", "std", "published_mean", "published_std"]
    rows = group(
        [],
        [captions.problem_title(suite, problem) for problem in frame["problem"]],
        *([number(value, scientific) for value in frame[name]] for name in figures),
        ["yes" if agrees else "no" for agrees in frame["agrees"]],
    )
    jso = load("cec17")["jSO"]
    caption = captions.sentences(
        f"The mean gaps agree on {frame['agrees'].sum()} of {len(frame)} functions: they lie",
        "within three standard errors of their difference, plus 1e-6 for rounding.",
        f"Published: {jso['source']}, {jso['runs']} runs. Ours follow. {_protocol(suite, frame)}",
    )
    header = ["Function", "Our mean", "Our std", "Published mean", "Published std", "Agrees"]
    return Panel(f"{suite.title}: {label} beside the published jSO", caption, header, [rows])


def score(means: dict[int, pd.DataFrame]) -> pd.DataFrame:
    """The competition's score, from mean gaps by dimension, function (row) and optimizer."""
    errors = sum(_WEIGHTS[dim] * wide.sum() for dim, wide in means.items())
    ranks = sum(
        _WEIGHTS[dim] * wide.apply(rounded).rank(axis=1).sum() for dim, wide in means.items()
    )
    frame = pd.DataFrame({"error_sum": errors, "rank_sum": ranks})
    # The least sum earns the full 50, even where it is 0.
    halves = 50 * (frame.min() / frame).fillna(1.0)
    frame["score"] = halves.sum(axis=1)
    return frame.sort_values("score", ascending=False, kind="stable")


def _score(entries: list[tuple[Suite, pd.DataFrame]]) -> Iterator[Table]:
    full = {
        int(cells["dim"].iloc[0]): (suite, _means(cells).reindex(FUNCTIONS).dropna(axis=1))
        for suite, cells in entries
    }
    full = {dim: (suite, wide) for dim, (suite, wide) in full.items() if wide.shape[1] > 1}
    if not full:
        return
    suites, means = zip(*full.values(), strict=True)
    labels = [label for label in means[0] if all(label in wide for wide in means)]
    if len(labels) < 2:
        return
    frame = score({dim: wide[labels] for dim, wide in zip(full, means, strict=True)})
    runs = pd.concat([suite.runs[suite.runs["optimizer"].isin(labels)] for suite in suites])
    caption = captions.sentences(
        "SE is the weighted sum of mean gaps over the 29 functions, SR that of their ranks, and",
        "the score 50 min(SE) / SE + 50 min(SR) / SR.",
        f"Weights: {', '.join(f'{_WEIGHTS[dim]} for D = {dim}' for dim in sorted(full))}.",
        "The official score needs all four dimensions." if len(full) < len(_WEIGHTS) else "",
        captions.protocol(runs, suites[0].results),
    )
    rows = group(
        [],
        [captions.starred(suites[0], label) for label in frame.index],
        contest(frame["error_sum"], scientific),
        contest(frame["rank_sum"], hundredths),
        contest(frame["score"], hundredths, highest=True),
    )
    header = ["Optimizer", "SE", "SR", "Score"]
    panel = Panel("CEC 2017: the competition's score", caption, header, [rows])
    yield Table("cec_score", frame.rename_axis("optimizer").reset_index(), [panel])

"""Success rates and expected running times (Hansen et al. 2009), beside a suite's reference."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.curves import Curves
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Digits, general, whole
from optlearn.report.prose import captions
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import counted, sentences
from optlearn.report.table import Absent, Number, Panel, Row, Table, contest, number
from optlearn.report.tables.stacking import stacked

_NEVER = "∞"


def tables(selection: Selection) -> Iterator[Table | Absent]:
    made, frames = [], []
    for comparison in (*selection.of_kind("suite"), *selection.of_kind("own")):
        problems = list(filter(comparison.has_optimum, comparison.runs["problem"].unique()))
        finals = {p: target for p in problems if (target := _final_target(comparison, p))}
        if finals:
            made.append(comparison)
            frames.append(
                pd.concat(_rows(comparison, *each, selection.curves) for each in finals.items())
            )
        elif problems and comparison.kind == "suite":
            why = f"{comparison.title} has no target. Give one with stop.gap or --resolution"
            yield Absent("ert", why)
    if made:
        pairs = zip(made, frames, strict=True)
        panels = [panel for each in pairs for panel in _panels(*each, selection.curves)]
        data = stacked(made, frames)
        yield Table("ert", data, panels, is_telling=bool(data["successes"].any()))


def _final_target(comparison: Comparison, problem: str) -> float | None:
    """No run is held to a smaller gap than the one that ended it."""
    cells = comparison.runs_on(problem)[["member", "optimizer"]].drop_duplicates().to_numpy()
    gaps = [comparison.results.stop(*cell).get("gap", 0) for cell in cells]
    return max(comparison.ties[problem].resolution or 0, *gaps, 0) or None


def _reference(comparison: Comparison, problem: str) -> dict[float, float]:
    """Published running times by target, which the problem's facts may hold."""
    known = comparison.facts(problem).described("reference_ert")
    if not isinstance(known, dict):
        return {}
    times = (math.inf if time is None else time for time in known["evaluations"])
    return dict(zip(known["targets"], times, strict=True))


def _rows(comparison: Comparison, problem: str, final: float, curves: Curves) -> pd.DataFrame:
    reference, facts = _reference(comparison, problem), comparison.facts(problem)
    targets = np.array(sorted({final, *(each for each in reference if each > final)})[::-1])
    rows = []
    for label, runs in comparison.runs_on(problem).groupby("optimizer", sort=False):
        is_met = runs["value"].to_numpy()[:, None] <= targets
        totals, successes = _spent(runs, targets, is_met, curves).sum(axis=0), is_met.sum(axis=0)
        for target, total, count in zip(targets, totals, successes, strict=True):
            rows.append((label, target, len(runs), count, total / count if count else math.inf))
    frame = pd.DataFrame(rows, columns=["optimizer", "target", "runs", "successes", "ert"])
    frame.insert(4, "success_rate", frame["successes"] / frame["runs"])
    for name, fact in {"dim": facts.dim, "function": facts.function, "problem": problem}.items():
        frame.insert(0, name, fact)
    if reference:
        frame["reference_ert"] = frame["target"].map(reference)
        frame["ratio"] = frame["ert"] / frame["reference_ert"]
    return frame


def _spent(runs: pd.DataFrame, targets: Array, is_met: Array, curves: Curves) -> Array:
    """By run and target: the cost of meeting it, or else of the whole run. NaN if not known."""
    hits = np.array([curves.first_costs(run, targets) for run in runs.index])
    hits[:, -1] = np.fmin(hits[:, -1], runs["solved_at"])
    in_all = runs["cost"].fillna(runs["budget"]).to_numpy()[:, None]
    return np.where(is_met, np.where(np.isinf(hits), np.nan, hits), in_all)


def _panels(comparison: Comparison, frame: pd.DataFrame, curves: Curves) -> Iterator[Panel]:
    """For the easiest target, a middle one and the hardest; or one, if each problem has its own."""
    finals = frame.drop_duplicates(["problem", "optimizer"], keep="last")
    if finals["target"].nunique() > 1:
        yield _panel(comparison, finals, None, curves)
        return
    targets = list(frame["target"].unique())
    for target in dict.fromkeys([targets[0], targets[len(targets) // 2], targets[-1]]):
        yield _panel(comparison, frame[frame["target"] == target], target, curves)


def _panel(
    comparison: Comparison, frame: pd.DataFrame, target: float | None, curves: Curves
) -> Panel:
    labels, titles = comparison.optimizers_with_runs, captions.row_titles(comparison)
    has_reference = "reference_ert" in frame and bool(frame["reference_ert"].notna().any())
    rows: list[Row] = []
    for problem, part in frame.groupby("problem", sort=False):
        reference = [_time(part["reference_ert"].iloc[0])] if has_reference else []
        cells = _cells(part.set_index("optimizer").reindex(labels))
        gap = [] if target else [number(part["target"].iloc[0], general)]
        rows.append([titles[str(problem)], *gap, *reference, *cells])
    totals = frame.groupby("optimizer")[["successes", "runs"]].sum().reindex(labels)
    rates = contest(totals["successes"] / totals["runs"], Digits(".{}%", 1), highest=True)
    facts = comparison.facts(frame["problem"].iloc[0])
    source = facts.described("reference_ert") if has_reference else None
    own = comparison.runs[~comparison.runs["imported"]]
    targets = dict(zip(frame["problem"], frame["target"], strict=True))
    uncounted = int(own["cost"].isna().sum())
    caption = sentences(
        "The evaluations of all runs until they reached the gap or ended, divided by the number",
        f"that reached it {cite('coco')}, which follows in brackets.",
        "Some runs count from their next record, at most 12% later."
        * any(_has_late_hit(comparison, *each, curves) for each in targets.items()),
        f"The whole budget is charged for {counted(uncounted, 'failed run')} that left no count."
        * bool(uncounted),
        "An imported run counts from its next checkpoint, unless its files say when."
        * int(comparison.runs["imported"].any()),
        f"The reference is {source['source']}." if source else "",
        captions.BOLD if len(labels) > 1 else "",
    )
    names = captions.names(comparison, labels)
    keys = ["Gap"] * (target is None) + ["Reference"] * has_reference
    footer: Row = ["Success rate", *[""] * len(keys), *rates]
    goal = f"a gap of {general(target)}" if target else "each problem's own gap"
    title = f"{comparison.title}: expected running time to {goal}"
    return Panel(title, caption, ["", *keys, *names], [rows], [footer], keys=1 + len(keys))


def _has_late_hit(comparison: Comparison, problem: str, target: float, curves: Curves) -> bool:
    """As in a store of an earlier release, or for a target that was chosen after the runs."""
    runs = comparison.runs_on(problem)
    met = runs[(runs["value"] <= target) & ~runs["imported"]]
    if target == comparison.family.resolution:
        met = met[met["solved_at"].isna()]
    return not all(curves.is_exact(run, target) for run in met.index)


def _time(evaluations: float) -> Number:
    return Number(_NEVER) if evaluations == math.inf else number(evaluations, whole)


def _cells(rows: pd.DataFrame) -> Iterator[Number]:
    for row, rival in zip(rows.itertuples(), contest(rows["ert"], whole), strict=True):
        count = "" if math.isnan(row.runs) else f" ({row.successes:.0f}/{row.runs:.0f})"
        yield Number(f"{_NEVER if row.ert == math.inf else rival.text}{count}".strip(), rival.bold)

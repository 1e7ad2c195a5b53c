"""On problems with several objectives: the hypervolumes, and the extremes and the knee."""

from collections.abc import Iterator

import pandas as pd

from optlearn.core.trade_off import TradeOff
from optlearn.report.analysis.comparison import CELL
from optlearn.report.analysis.fronts import Fronts
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import Digits
from optlearn.report.prose.references import cite
from optlearn.report.prose.wording import counted, sentences
from optlearn.report.table import Panel, Row, Table, contest, group, numbers
from optlearn.report.tables.designs import shown_value
from optlearn.store.results import Results

_CORNER = Digits(".{}g", 4)
_MAX_BRIEF_PROBLEMS = 3
_MAX_ROWS = 40  # of a design: the objectives, and the first variables


def tables(selection: Selection) -> Iterator[Table]:
    results, runs = selection.results, selection.runs
    runs = runs[runs["member"].isin(results.scales) & runs["is_solution"]]
    own = [label for label in results.scales if results.problems[label].family.kind == "own"]
    found = {label: each for label in own if (each := Fronts.read(results, label, runs.index))}
    is_brief = len(found) <= _MAX_BRIEF_PROBLEMS
    if found:
        frames = [_chosen(results, label, fronts) for label, fronts in found.items()]
        panels = [_designs(*pair, frame) for pair, frame in zip(found.items(), frames, strict=True)]
        said = [_size(*pair) for pair in found.items()]
        yield Table("front_designs", pd.concat(frames), panels, panels * is_brief, said)
    if len(runs):
        average = selection.comparisons[0].average
        table = _hypervolumes(results, runs.assign(problem=runs["member"]), average)
        table.verdicts = [_box(results, label) for label in found]
        yield table


def _trade_off(results: Results, problem: str) -> TradeOff:
    trade_off = results.problems[problem].trade_off
    assert trade_off
    return trade_off


def _chosen(results: Results, problem: str, fronts: Fronts) -> pd.DataFrame:
    trade_off = _trade_off(results, problem)
    pairs = zip(trade_off.names, trade_off.maximised, strict=True)
    titles = [f"{'highest' if is_maximised else 'lowest'} {name}" for name, is_maximised in pairs]
    frame = fronts.frame().drop(columns="overall").iloc[fronts.extremes_and_knee()]
    return frame.set_axis([*titles, "knee"]).rename_axis("of the front").reset_index()


def _designs(problem: str, fronts: Fronts, frame: pd.DataFrame) -> Panel:
    chosen, count = fronts.designs.iloc[fronts.extremes_and_knee()], fronts.vectors.shape[1]
    rows: list[Row] = [[name, *map(shown_value, chosen[name].tolist())] for name in chosen]
    caption = sentences(
        "Of the front of all runs, the knee is the most balanced design: in units of the front's",
        "ranges, its worst objective is least bad.",
    )
    header, variables = ["Name", *frame["of the front"]], rows[:-count][: _MAX_ROWS - count]
    title = f"{problem}: the extremes and the knee"
    return Panel(title, caption, header, [variables], footer=rows[-count:])


def _size(problem: str, fronts: Fronts) -> str:
    designs = counted(int(fronts.is_overall.sum()), "design")
    return f"The front of {problem} has {designs}, which are in front.csv."


def _corners(results: Results, problem: str) -> list[dict[str, float]]:
    """The ideal and the reference point, by name and in the user's signs."""
    trade_off = _trade_off(results, problem)
    return [
        dict(zip(trade_off.names, corner * trade_off.signs + 0.0, strict=True))
        for corner in results.scales[problem]
    ]


def _box(results: Results, problem: str) -> str:
    ideal, reference = (
        ", ".join(f"{name} = {_CORNER(value)}" for name, value in corner.items())
        for corner in _corners(results, problem)
    )
    return f"Hypervolumes on {problem} are shares of the box from {ideal} to {reference}."


def _hypervolumes(results: Results, runs: pd.DataFrame, average: str) -> Table:
    cells = runs.groupby(CELL, sort=False)
    data = cells["best"].agg(runs="size", median="median", mean="mean", std="std")
    data = data.assign(points=cells["front_size"].median()).reset_index()
    frames, groups = [], []
    for problem, own in data.groupby("problem", sort=False):
        ideal, reference = _corners(results, str(problem))
        stated = {f"ideal.{name}": value for name, value in ideal.items()}
        frames.append(own.assign(**stated, **{f"reference.{k}": v for k, v in reference.items()}))
        point = ", ".join(map(_CORNER, reference.values()))
        scores = contest(own[average], Digits(".{}f", 4), highest=True)
        sizes = numbers(own["points"], "{:,.0f}".format)
        groups.append(group([str(problem), f"({point})"], own["optimizer"], scores, sizes))
    caption = sentences(
        f"{average.title()}s over the runs that met a feasible point. A hypervolume",
        f"{cite('hypervolume')} is the share of the box between the ideal and the reference point",
        "that a run's front dominates, so higher is better.",
        "A front outside the box scores minus its distance. Unless the problem states it,",
        "the box is that of the front of all runs, and a tenth longer.",
    )
    header = ["Problem", "Reference", "Optimizer", "Hypervolume", "Points"]
    panel = Panel("Hypervolumes", caption, header, groups, keys=2)
    return Table("hypervolume", pd.concat(frames), [panel])

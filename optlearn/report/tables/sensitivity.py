"""The main effect of each setting that a grid varies."""

from collections.abc import Iterator

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.analysis.sweeps import Sweep, sweeps_of
from optlearn.report.digits import hundredths, whole
from optlearn.report.prose import captions
from optlearn.report.prose.wording import listing, sentences
from optlearn.report.table import Panel, Table, contest, group, number, numbers
from optlearn.report.tables.stacking import stacked


def tables(selection: Selection) -> Iterator[Table]:
    swept = [
        (each, sweep) for each in selection.comparisons for sweep in each.remembered(sweeps_of)
    ]
    if swept:
        frames = [sweep.effects.assign(optimizer=sweep.name) for _, sweep in swept]
        data = stacked([comparison for comparison, _ in swept], frames)
        columns = ["suite", "optimizer", "setting", "value", "variants", "mean_rank", "effect"]
        panels = [_panel(*each) for each in swept]
        is_telling = any(len(sweep.ranks) > 2 for _, sweep in swept)  # or the ranks say it all
        yield Table("sensitivity", data[columns], panels, is_telling=is_telling)


def _panel(comparison: Comparison, sweep: Sweep) -> Panel:
    groups = [
        group(
            [str(setting)],
            rows["value"],
            numbers(rows["variants"], whole),
            contest(rows["mean_rank"], hundredths),
            [number(round(effect, 2), "{:+.2f}".format) for effect in rows["effect"]],
        )
        for setting, rows in sweep.effects.groupby("setting", sort=False)
    ]
    caption = sentences(
        captions.sweep_method(comparison, sweep),
        "The effect is its distance from the middle rank.",
        f"The best variant is {listing([sweep.ranks.idxmin()])}." * int(sweep.ranks.nunique() > 1),
    )
    header = ["Setting", "Value", "Variants", "Mean rank", "Effect"]
    title = f"{comparison.title}: sensitivity of {sweep.name} to its settings"
    return Panel(title, caption, header, groups, keys=2)

"""Our runs beside a suite's published results, and whether our methods agree with them."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from optlearn.base.settings import name_key
from optlearn.report.analysis.comparison import Comparison
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import hundredths, scientific
from optlearn.report.prose import captions
from optlearn.report.prose.references import entry_named
from optlearn.report.prose.wording import counted, sentences
from optlearn.report.table import Absent, Columns, Panel, Row, Table, contest, numbers

_KEYS = ["function", "dim", "optimizer", "runs", "mean"]
_STANDARD_ERRORS = 3
_DIGITS = 6  # some entries' files have no more, and the seventh must not decide a rank
_ROUNDING = 1e-6  # of a published figure near 0


def tables(selection: Selection) -> Iterator[Table | Absent]:
    agreements = defaultdict(list)
    for comparisons in selection.by_family("suite"):
        family, beside, has_published = comparisons[0].family, [], False
        for comparison in comparisons:
            theirs, ours = _published(comparison), by_the_rules(comparison)
            ours = ours[ours["problem"].isin(theirs["problem"])]
            has_published |= not theirs.empty
            if len(ours):
                theirs = theirs[theirs["problem"].isin(ours["problem"])]
                beside.append(_beside(comparison, ours, theirs))
                for name, frame, panel in _agreements(comparison, ours, theirs):
                    agreements[name].append((frame.assign(suite=family.title), panel))
        if beside:
            frames, panels = zip(*beside, strict=True)
            yield Table(f"{family.key}_published", pd.concat(frames), panels)
        elif has_published:
            why = f"no optimizer ran with just the budget and the stop of {family.title}'s rules"
            yield Absent(f"{family.key}_published", why)
    for name, parts in agreements.items():
        frames, panels = zip(*parts, strict=True)
        data = pd.concat(frames)
        data = data if data["suite"].nunique() > 1 else data.drop(columns="suite")
        yield Table(f"{name}_agreement", data, panels)


def by_the_rules(comparison: Comparison) -> pd.DataFrame:
    """The cells whose runs had the suite's budget and no other help or limit."""
    results, runs = comparison.results, comparison.runs[comparison.runs["status"] == "ok"]
    budgets = {each: results.problems[each].family.budget for each in runs["member"].unique()}
    regular = (runs["budget"] == runs["member"].map(budgets)) & ~(runs["source_cost"] > 0)
    largest_gap = max(comparison.family.gap or 0, comparison.family.resolution or 0)
    labels = [
        label
        for label, always in regular.groupby(runs["optimizer"]).all().items()
        if always and all(_is_plain(results.stop(each, label), largest_gap) for each in budgets)
    ]
    cells = comparison.cells.assign(mean=comparison.means).reset_index()
    return _with_function(comparison, cells[cells["optimizer"].isin(labels)])


def _is_plain(stop: dict[str, Any], largest_gap: float) -> bool:
    limits = set(stop) - {"budget", "budget_per_dim", "gap", "kill_after"}
    return not limits and stop.get("gap", 0) <= largest_gap


def _with_function(comparison: Comparison, rows: pd.DataFrame) -> pd.DataFrame:
    facts = [comparison.facts(problem) for problem in rows["problem"]]
    return rows.assign(function=[each.function for each in facts], dim=[each.dim for each in facts])


def _published(comparison: Comparison) -> pd.DataFrame:
    """A row for each problem and algorithm, unless an instance of the problem is not official."""
    rows = []
    for problem in comparison.problems:
        facts = [comparison.results.problems[label] for label in comparison.members[problem]]
        if all(lists := [each.family.published for each in facts]):
            rows += [{**row, "problem": problem, "optimizer": row["algorithm"]} for row in lists[0]]
    frame = pd.DataFrame(rows, columns=["problem", "optimizer", "runs", "mean", "std", "source"])
    for name in ("runs", "mean", "std"):
        frame[name] = frame[name].map(_figure).astype(float)
    frame = frame.dropna(subset="mean").drop_duplicates(["problem", "optimizer"])
    return _with_function(comparison, frame.astype({"runs": "Int64"}).fillna({"source": ""}))


def _figure(text: object) -> float:
    try:
        return float(str(text))
    except ValueError:
        return np.nan


def _wide(cells: pd.DataFrame, problems: list[str]) -> pd.DataFrame:
    """A row for each problem and a column for each optimizer."""
    wide = cells.set_index(["problem", "optimizer"])["mean"].unstack()
    return wide.reindex(index=problems, columns=cells["optimizer"].unique())


def _beside(
    comparison: Comparison, ours: pd.DataFrame, theirs: pd.DataFrame
) -> tuple[pd.DataFrame, Panel]:
    problems = list(ours["problem"].unique())
    mine, published = _wide(ours, problems), _wide(theirs, problems)
    both = pd.concat([mine, published], axis=1)
    titles = captions.row_titles(comparison)
    rows: list[Row] = [[titles[at], *contest(both.loc[at], scientific)] for at in problems]
    shortened = both.dropna().map(lambda mean: float(f"{mean:.{_DIGITS}g}"))
    common = [comparison.ties[str(at)].levelled(means) for at, means in shortened.iterrows()]
    ranks = pd.DataFrame(common, columns=range(both.shape[1]), dtype=float).rank(axis=1).mean()
    entries = theirs.drop_duplicates("optimizer")
    sourced = [sentences(x, entry_named(x, comparison.results)) for x in entries["optimizer"]]
    origins = entries.assign(name=sourced).groupby(["source", "runs"], sort=False, dropna=False)
    cited = [f"{', '.join(own['name'])}: {source}, {runs} runs" for (source, runs), own in origins]
    caption = sentences(
        f"The published results had the same budget. {'; '.join(cited)}.",
        f"Ranks are over the {counted(len(common), 'function')} that all have, to six digits.",
        captions.BOLD,
    )
    labels = captions.names(comparison, mine)
    labels = [each if each.endswith(captions.IMPORTED) else f"{each} (ours)" for each in labels]
    title = f"{comparison.title}: mean gap beside published results"
    footer: list[Row] = [["Mean rank", *contest(ranks, hundredths)]]
    panel = Panel(title, caption, ["Function", *labels, *published], [rows], footer)
    places = {name: place for place, name in enumerate(published)}
    theirs = theirs.assign(place=theirs["optimizer"].map(places))
    sources = [comparison.results.optimizers[x].imported or "ours" for x in ours["optimizer"]]
    data = pd.concat([ours.assign(source=sources), theirs.sort_values(["place", "function"])])
    return data[[*_KEYS, "source"]], panel


def _agreements(
    comparison: Comparison, ours: pd.DataFrame, theirs: pd.DataFrame
) -> Iterator[tuple[str, pd.DataFrame, Panel]]:
    """For each built-in optimizer that has the name of a published algorithm."""
    for label, cells in ours[ours["runs"] > 1].groupby("optimizer", sort=False):
        facts = comparison.results.optimizers[str(label)]
        namesake = theirs[theirs["optimizer"].map(name_key) == name_key(facts.name)]
        namesake = namesake.dropna(subset=["std", "runs"]).set_index("problem")
        frame = cells.join(namesake.add_prefix("published_"), on="problem", how="inner")
        if len(frame) and not facts.plugin:
            variance = frame["std"] ** 2 / frame["runs"]
            variance += frame["published_std"] ** 2 / frame["published_runs"].astype(float)
            rounding = np.maximum(_ROUNDING, 5 * 10.0**-_DIGITS * frame["published_mean"].abs())
            frame["tolerance"] = _STANDARD_ERRORS * np.sqrt(variance) + rounding
            frame["agrees"] = (frame["mean"] - frame["published_mean"]).abs() <= frame["tolerance"]
            columns = [*_KEYS, "std", "published_mean", "published_std", "tolerance", "agrees"]
            yield facts.name, frame[columns], _agreement_panel(comparison, str(label), frame)


def _agreement_panel(comparison: Comparison, label: str, frame: pd.DataFrame) -> Panel:
    first = frame.iloc[0]
    columns: Columns = {
        "Function": list(frame["problem"].map(captions.row_titles(comparison))),
        "Our mean": numbers(frame["mean"], scientific),
        "Our std": numbers(frame["std"], scientific),
        "Published mean": numbers(frame["published_mean"], scientific),
        "Published std": numbers(frame["published_std"], scientific),
        "Agrees": ["yes" if agrees else "no" for agrees in frame["agrees"]],
    }
    caption = sentences(
        f"The mean gaps agree on {frame['agrees'].sum()} of {len(frame)} functions: they lie",
        "within three standard errors of their difference, plus the rounding of six digits.",
        f"Published: {first['published_source']}, {first['published_runs']} runs.",
    )
    title = f"{comparison.title}: {label} beside the published {first['published_optimizer']}"
    return Panel.of(title, caption, columns)

"""What `optlearn suggest` prints and draws."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.optimize import OptimizeResult

from optlearn.core.bits import bits_text
from optlearn.core.variables import Variable
from optlearn.report.figures import style
from optlearn.report.figures.chart import Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.output import Output
from optlearn.report.prose.wording import counted, shortened
from optlearn.store.report_options import ReportOptions
from optlearn.tasks.study.study import Study

_MOST_OUTLIERS = 5  # that are named
_MOST_LEVEL_TEXT = 24  # characters of a choice's labels, beyond which they slant


def suggestions(study: Study, count: int) -> tuple[str, pd.DataFrame]:
    """The text to print, and the new rows for the user's table, with no results yet."""
    before, best = study.evaluations, study.best
    designs = study.ask(count)
    statuses = before["status"].value_counts()
    rows = [counted(statuses.get("ok", 0), "result")]
    rows += [f"{statuses[each]:,} {each}" for each in ("failed", "under way") if each in statuses]
    parts = [f"The table has {', '.join(rows)}."]
    if designs:
        table = pd.DataFrame(designs, dtype=object).map(_text).to_string(index=False)
        parts.append(f"Try next:\n{table}")
    if len(designs) < count:
        parts.append("No other design is left to suggest: each has been tried or is under way.")
    if best:
        parts += [_about_front(best)] if "front" in best else _about_best(study, best, before)
    new = study.evaluations.iloc[len(before) :, :-1]
    return "\n\n".join(parts), new


def _about_front(best: OptimizeResult) -> str:
    if not best.success:
        return "No design is known to meet the constraints."
    table, kind = best.front.astype(object).map(_text), "measured"
    if (best.fun_se > 0).any():
        kind = "estimated (± one standard error)"
        pairs = zip(best.fun.ravel(), best.fun_se.ravel(), strict=True)
        cells = [_with_error(*pair) for pair in pairs]
        table.iloc[:, -best.fun.shape[1] :] = np.reshape(cells, best.fun.shape)
    table[""] = np.where(table.index == best.knee, "knee", "")
    doubt = "\nThere are too few results to tell how much of that is luck."
    doubt *= bool(np.isnan(best.fun_se).any())
    return f"The front so far, as {kind}:\n{table.to_string(index=False)}{doubt}"


def _with_error(value: float, error: float) -> str:
    """The error keeps two digits."""
    decimals = 1 - math.floor(math.log10(error))
    return " ± ".join(_text(round(each, decimals)) for each in (value, error))


def _about_best(study: Study, best: OptimizeResult, rows: pd.DataFrame) -> Iterator[str]:
    design, name = _listed(best.variables), study.objective
    if best.violation:
        yield "No design is known to meet the constraints. This one comes nearest."
    if best.fun_se > 0:
        value = _with_error(best.fun, best.fun_se)
        yield f"Best estimate: {name} = {value} (one standard error)\nat {design}."
    else:
        doubt = " There are too few results to tell how much of that is luck."
        doubt *= math.isnan(best.fun_se)
        yield f"Best measured: {name} = {best.fun:.10g} at {design}.{doubt}"
    for row in best.outliers[:_MOST_OUTLIERS]:
        found = _listed(rows.iloc[[row], :-1].to_dict("records")[0])
        yield f"The model leaves out a result that the others contradict, so check it:\n{found}."


def _listed(values: Mapping[Any, Any]) -> str:
    return ", ".join(f"{name} = {_text(value)}" for name, value in values.items())


def _text(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return bits_text(value)
    return f"{value:.15g}" if isinstance(value, float) else str(value)


def draw_effects(study: Study, output: Output) -> list[str]:
    """The names of the pictures. There are none until there is a model."""
    effects, best = study.effects(), study.best
    if effects.empty or not best:
        return []
    output.csv("effects.csv", effects)
    reach = 2 * effects["se"]
    low, high = (effects["estimate"] - reach).min(), (effects["estimate"] + reach).max()
    plots = [
        Plot(
            str(name),
            partial(_draw, study.variables[str(name)], rows, best.variables[name], (low, high)),
        )
        for name, rows in effects.groupby("variable", sort=False)
        if name in study.variables  # an array's bits are in the table alone
    ]
    title = "Each variable's effect, with the others at the best design (dashed)"
    labels = "", f"{study.objective} ± 2 standard errors"
    names = []
    with style.house_style():
        for chart in paneled(ReportOptions(), "effects", title, "", plots, labels=labels):
            names.append(f"{chart.name}.png")
            output.bytes(names[-1], style.as_png(chart.draw()))
    return names


def _draw(
    variable: Variable, rows: pd.DataFrame, best: Any, ends: Sequence[float], axes: Axes
) -> None:
    means, reach, colour = rows["estimate"], 2 * rows["se"], style.line_style(0)["color"]
    if variable.choices or variable.is_binary:
        labels = [shortened(_text(each), 12) for each in rows["setting"]]
        slant = 20 * (sum(map(len, labels)) > _MOST_LEVEL_TEXT)
        axes.errorbar(range(len(rows)), means, reach, fmt="o", color=colour, markersize=4)
        axes.set_xticks(range(len(rows)), labels, rotation=slant, ha="right" if slant else "center")
        axes.set_xlim(-0.5, len(rows) - 0.5)
        best = variable.number_of(best)
    else:
        settings = rows["setting"].astype(float)
        axes.plot(settings, means, color=colour)
        axes.fill_between(settings, means - reach, means + reach, color=colour, alpha=0.2, lw=0)
        if variable.is_log or variable.series:
            axes.set_xscale("log")
            axes.xaxis.set_major_formatter("{x:g}")
            axes.xaxis.set_minor_formatter("{x:g}" * int(settings.max() < 5 * settings.min()))
        else:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=variable.type == "integer"))
    axes.axvline(best, color=style.INK, linewidth=0.7, linestyle="--")
    if ends[0] < ends[1]:  # one scale, so that the effects can be compared
        axes.set_ylim(*ends)

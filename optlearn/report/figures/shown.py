"""Which optimizers and problems a figure has room for, and what it calls them."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from optlearn.report.analysis.comparison import Comparison
from optlearn.report.digits import significant
from optlearn.report.figures.chart import Chart, Drawing, Plot
from optlearn.report.figures.panels import paneled
from optlearn.report.prose import captions
from optlearn.report.prose.wording import listing, sentences, shortened

MAX_SERIES = 16
_MAX_PANELS = 30
_SAMPLE = 12


def shown_optimizers(comparison: Comparison, able: Iterable[str]) -> tuple[list[str], str]:
    """As many of the `able` as a reader can tell apart, and sentences if that is not all."""
    able = set(able)
    labels = [label for label in comparison.optimizers if label in able]
    lacking = listing(label for label in comparison.imported if label not in able)
    remark = f"Too little was imported of {lacking} to show here." if lacking else ""
    if len(labels) <= MAX_SERIES:
        return labels, remark
    ranked = [label for label in comparison.mean_ranks.index if label in able]
    kept, which = (ranked or labels)[:MAX_SERIES], "best ranked" if ranked else "first"
    fewer = f"The {MAX_SERIES} {which} of {len(labels)} optimizers are shown."
    return [label for label in labels if label in kept], sentences(fewer, remark)


def shown_problems(
    comparison: Comparison, able: Iterable[str], most: int = _MAX_PANELS
) -> tuple[list[str], str]:
    """Those that the options choose; else all, or a sample and a sentence that says so."""
    problems = list(dict.fromkeys(able))
    if comparison.options.functions:
        return [problem for problem in comparison.chosen_problems if problem in problems], ""
    if len(problems) <= most:
        return problems, ""
    places = np.linspace(0, len(problems) - 1, min(most, _SAMPLE)).round().astype(int)
    remark = f"{len(places)} of {len(problems):,} problems, evenly spaced in the grid, are shown."
    return [problems[place] for place in places], remark


def problem_plots(
    comparison: Comparison, able: Iterable[str], drawing: Callable[[str], Drawing]
) -> tuple[list[Plot], str]:
    """A plot for each of `shown_problems`, and its sentence."""
    problems, remark = shown_problems(comparison, able)
    return [Plot(captions.problem_title(comparison, p), drawing(p)) for p in problems], remark


def figure_of(
    comparison: Comparison, stem: str, title: str, *parts: Any, **shape: Any
) -> Iterator[Chart]:
    """`paneled`, under the comparison's name and title."""
    is_alone = comparison.kind == "own" and len(comparison.problems) == 1
    subject = comparison.problems[0] if is_alone else comparison.title
    name, title = f"{stem}_{comparison.key}", f"{subject}: {title}"
    return paneled(comparison.options, name, title, *parts, **shape)


def found_by(comparison: Comparison, run: Any) -> str:
    """The title of a panel that shows one run."""
    title = shortened(captions.problem_title(comparison, run.problem), 28)
    figure = significant(comparison.sign(run.problem) * run.value + 0.0)
    return f"{title}\n{shortened(run.optimizer, 18)}: {figure}"

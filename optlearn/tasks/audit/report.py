"""What `optlearn audit` found: a table, and a sentence on each optimizer for a paper."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from optlearn.report.digits import Digits, p_value
from optlearn.report.output import rewriting
from optlearn.report.render.latex_text import prose
from optlearn.report.render.terminal import paragraph
from optlearn.tasks.audit.auditor import CONDITIONS, SEEDS, Audited
from optlearn.tasks.audit.findings import LARGE_RATIO, LEVEL, Findings, Handicap, findings_of
from optlearn.tasks.audit.probes import DIM, FUNCTIONS

_KEY = (
    "In brackets: how many times larger the errors are with the optimum off the centre, with the "
    "function rotated, and for random search. Each is a geometric mean over "
    f"{SEEDS * len(FUNCTIONS)} pairs of runs. A 'yes' needs p < {LEVEL} (Wilcoxon), and for the "
    f"centre and the axes a ratio of {LARGE_RATIO:g} too."
)


def write_audit(audits: Sequence[Audited], folder: Path) -> str:
    """Write the files, and return the text for the terminal."""
    found = [(each, findings_of(each)) for each in audits if not each.failure]
    failed = [each for each in audits if each.failure]
    parts = [paragraph(f"{each.label} could not be audited: {each.failure}") for each in failed]
    if found:
        table = pd.DataFrame([_cells(each) for _, each in found], [each.label for each, _ in found])
        sentences = [paragraph(_sentence(*pair)) for pair in found]
        parts = [table.to_string(), paragraph(_KEY), *sentences, *parts]
    text = "\n\n".join(parts)
    latex = "\n\n".join(prose(_sentence(*pair)) for pair in found)
    with rewriting(folder) as output:
        output.csv("audit.csv", pd.DataFrame(map(_row, audits)))
        output.csv("runs.csv", pd.DataFrame(row for each in audits for row in _runs(each)))
        output.text("audit.txt", text + "\n")
        output.text("audit.tex", latex + "\n")
    return f"{text}\n\nThis text, the figures and the runs are in {folder}."


def _cells(found: Findings) -> dict[str, str]:
    def answer(is_so: bool | None, figure: Handicap | None = None) -> str:
        word = {True: "yes", False: "no", None: "unknown"}[is_so]
        return f"{word} ({_times(figure)})" if figure else word

    return {
        "favours centre": answer(found.off_centre.is_large, found.off_centre),
        "favours axes": answer(found.rotated.is_large, found.rotated),
        "needs units": answer(found.depends_on_units),
        "repeats": answer(found.repeats),
        "leaves box": f"yes ({_percent(found.outside)})" if found.outside else "no",
        "beats random": answer(found.random_search.is_significant, found.random_search),
    }


def _times(figure: Handicap) -> str:
    ratio = float(f"{figure.ratio:.2g}")
    if 1 <= ratio < 10:
        return f"{ratio:.1f}"
    return f"{ratio:,g}" if 1e-3 <= ratio < 1e6 else Digits(".{}e", 1)(ratio)


def _percent(share: float) -> str:
    return f"{share:.1%}" if share >= 0.001 else "under 0.1%"


def _sentence(audited: Audited, found: Findings) -> str:
    def figures(what: str, figure: Handicap) -> str:
        return f"({what} {_times(figure)} times as large, p = {p_value(figure.p)})"

    def preference(place: str, change: str, figure: Handicap) -> str:
        verdict = f"showed {'a slight' if figure.is_significant else 'no significant'} bias towards"
        verdict = "favoured" if figure.is_large else verdict
        return f"{verdict} {place} {figures(f'{change} made its errors', figure)}"

    centre = preference("the centre of the box", "shifting the optimum", found.off_centre)
    axes = preference("the coordinate axes", "rotating the function", found.rotated)
    beats = "beat" if found.random_search.is_significant else "did not significantly beat"
    repeats = "Its runs did not repeat under one seed"
    if found.repeats:
        changed = f"{found.changed_by_units} of {found.runs_in_other_units}"
        repeats = (
            f"Its runs repeated under one seed, and {changed if found.changed_by_units else 'none'}"
            " changed with the units of the value"
        )
    outside = f"{_percent(found.outside)} of its points" if found.outside else "no point"
    return (
        f"On {len(FUNCTIONS)} functions of {DIM} variables, with {SEEDS} runs of "
        f"{audited.budget:,} evaluations on each, {audited.label} {centre}, and {axes}. It {beats} "
        f"random search {figures('whose errors were', found.random_search)}. {repeats}. "
        f"It proposed {outside} outside the box."
    )


def _row(audited: Audited) -> dict[str, Any]:
    row = {"optimizer": audited.label, "budget": audited.budget}
    if audited.failure:
        return row | {"failure": audited.failure}
    found = findings_of(audited)
    return row | {
        "favours_centre": found.off_centre.is_large,
        "centre_ratio": found.off_centre.ratio,
        "centre_p": found.off_centre.p,
        "favours_axes": found.rotated.is_large,
        "axes_ratio": found.rotated.ratio,
        "axes_p": found.rotated.p,
        "depends_on_units": found.depends_on_units,
        "repeats": found.repeats,
        "outside_box": found.outside,
        "beats_random": found.random_search.is_significant,
        "random_ratio": found.random_search.ratio,
        "random_p": found.random_search.p,
    }


def _runs(audited: Audited) -> Iterator[dict[str, Any]]:
    for condition, runs in audited.trials.items():
        for (function, run), trial in runs.items():
            place = {"condition": condition, "function": function, "run": run}
            error = None if "failure" in trial else trial["best"] / CONDITIONS[condition].factor
            yield {"optimizer": audited.label, **place, "error": error}

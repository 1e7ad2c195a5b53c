"""The lowest conformation of each protein."""

from collections.abc import Iterator
from functools import partial

from optlearn.base.safe_text import file_stem
from optlearn.report.analysis.selection import Selection
from optlearn.report.figures.chain import draw_conformation
from optlearn.report.figures.chart import Chart
from optlearn.report.figures.shown import shown_problems
from optlearn.report.prose.wording import listing, shortened
from optlearn.report.table import energy
from optlearn.store.results.facts import ProteinFacts

_INCHES = 5.0


def charts(selection: Selection) -> Iterator[Chart]:
    proteins = selection.results.problems_of(ProteinFacts)
    for comparison in selection.of_kind("protein"):
        best = comparison.best_runs()
        best = best[best["problem"].isin(shown_problems(comparison, best["problem"])[0])]
        points = selection.points(best.index)
        for run in best.itertuples():
            facts = proteins[run.problem]
            title = f"{shortened(facts.sequence, 40)}: energy {energy(run.value)}"
            baked = "" if selection.options.style == "journal" else title
            yield Chart(
                f"conformation_{facts.space}_{file_stem(facts.sequence)}",
                title,
                f"The lowest conformation of all runs, by {listing([run.optimizer])}.",
                _INCHES,
                partial(draw_conformation, facts.chain, facts.space, points[run.Index], baked),
            )

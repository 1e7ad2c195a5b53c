"""The published summaries that come with a suite."""

from collections.abc import Mapping, Sequence

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.experiment.problems import PlannedProblem
from optlearn.experiment.rivals.coverage import check_gaps
from optlearn.store.results.imported import Rival, RivalSummary

_ROUNDING = 1e-6  # of a mean: entries print six digits or more


def read_published(algorithm: str, subjects: Sequence[PlannedProblem]) -> tuple[Rival, list[str]]:
    """The rival, labelled as its suite spells it, and notices."""
    suites = {each.label: each.facts.get("suite", {}) for each in subjects}
    everyone = [(label, row) for label in suites for row in suites[label].get("published", ())]
    if not everyone:
        raise InputError(
            "no published results come with these problems. They do with cec17 and cec22, on "
            "the official instance"
        )
    rows = {
        label: row for label, row in everyone if name_key(row["algorithm"]) == name_key(algorithm)
    }
    if not rows:
        names = dict.fromkeys(row["algorithm"] for _, row in everyone)
        raise InputError(f"on these problems: {unknown('algorithm', algorithm, names)}")
    rival = Rival(
        label=next(iter(rows.values()))["algorithm"],
        source="; ".join(dict.fromkeys(row.get("source") or "published" for row in rows.values())),
        summaries={label: _summary(row, suites[label]["budget"]) for label, row in rows.items()},
    )
    missing = [label for label in suites if label not in rows]
    return rival, check_gaps(missing, len(rows), True, "there is no published result for")


def _summary(row: Mapping[str, str], budget: int | None) -> RivalSummary:
    names = ("mean", "std", "best", "worst", "median")
    figures = {name: float(row[name]) for name in names if row.get(name)}
    rounding = _ROUNDING * abs(figures["mean"])
    return RivalSummary(int(row["runs"]), budget=budget, rounding=rounding, **figures)

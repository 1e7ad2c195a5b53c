"""A grid's entries that were made elsewhere, as the records that its manifest keeps."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.core.registry import OPTIMIZERS
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.labels import by_label
from optlearn.experiment.problems import PlannedProblem
from optlearn.experiment.rivals.coverage import Wanted, check_gaps, wanted_problems
from optlearn.experiment.rivals.entries import Imported, Published
from optlearn.experiment.rivals.means_table import read_means_table
from optlearn.experiment.rivals.run_files import read_run_files
from optlearn.store.results.imported import Rival, RivalSummary

_ROUNDING = 1e-6  # of a mean: entries print six digits or more


def read_rivals(
    variants: Sequence[Variant], planned: Sequence[PlannedProblem], taken_labels: Collection[str]
) -> tuple[list[Rival], list[str]]:
    """The rivals and notices. `taken_labels` are those of the optimizers that run."""
    # A rival is the same under each of the experiment's limits.
    distinct = {(x.entry, repr(x.spec)): replace(x, terms={}) for x in variants}.values()
    read = {}
    for variant in distinct:
        with located(variant.place, variant.label or ""):
            read[id(variant)] = _read(variant, planned)

    from_files = {read[id(x)][0].label for x in distinct if x.spec.name == "imported"}

    def default_label(variant: Variant) -> str:
        label, kind = read[id(variant)][0].label, variant.spec.name
        is_taken = label in taken_labels or (kind == "published" and label in from_files)
        return f"{label} ({kind})" if is_taken else label

    rivals, notices = [], []
    for label, variant in by_label(OPTIMIZERS, list(distinct), default_label).items():
        if label in taken_labels:
            with located(variant.place):
                raise InputError(f"two optimizers have the label '{label}': give one another")
        rival, remarks = read[id(variant)]
        rivals.append(replace(rival, label=label))
        notices += [f"{label}: {remark}" for remark in remarks]
    return rivals, notices


def _read(variant: Variant, planned: Sequence[PlannedProblem]) -> tuple[Rival, list[str]]:
    entry: Imported | Published = OPTIMIZERS.build(variant.spec)
    if isinstance(entry, Published):
        return _read_published(entry.algorithm, planned)
    problems, given = wanted_problems(entry, planned), variant.spec.settings
    rival = Rival(entry.default_label, source=entry.path.name)
    if entry.files:
        rival.runs, notices = read_run_files(entry, problems, given.get("numbering"))
    else:
        rival.summaries, notices = read_means_table(entry, problems, given.get("numbering"))
    _check_holds(entry, rival, problems)
    return rival, notices


def _check_holds(entry: Imported, rival: Rival, problems: Sequence[Wanted]) -> None:
    """Figures are read as errors unasked only if one of them cannot be a value."""
    errors = {label: [run.final for run in runs] for label, runs in rival.runs.items()}
    errors |= {label: [summary.mean] for label, summary in rival.summaries.items()}
    telling = [each for each in problems if each.label in errors and each.has_two_readings]
    could_be_values = (each.could_be_value(x) for each in telling for x in errors[each.label])
    if entry.holds is None and telling and all(could_be_values):
        first = telling[0]
        raise InputError(
            f"{entry.path.name} has {errors[first.label][0]:g} for {first.label}, whose optimum "
            f"is {first.facts['optimum']:g}, and all its figures could be values or errors: "
            "set holds: values, or holds: errors"
        )
    for each in telling:
        if (least := min(errors[each.label])) < -each.margin < 0:
            raise InputError(
                f"read as {entry.holds or 'errors'}, {entry.path.name} beats the optimum of "
                f"{each.label} by {-least:g}: check 'holds'"
            )


def _read_published(algorithm: str, planned: Sequence[PlannedProblem]) -> tuple[Rival, list[str]]:
    """From the summaries that come with a suite, and labelled as it spells the name."""
    suites = {each.label: each.facts.get("suite", {}) for each in planned}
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
    # A suite that it has nothing of is named once.
    titles = {label: suite.get("title", label) for label, suite in suites.items()}
    entered = {titles[label] for label in rows}
    missing = [k if title in entered else title for k, title in titles.items() if k not in rows]
    missing = list(dict.fromkeys(missing))
    return rival, check_gaps(missing, len(rows), True, "there is no published result for")


def _summary(row: Mapping[str, str], budget: int | None) -> RivalSummary:
    names = ("mean", "std", "best", "worst", "median")
    figures = {name: float(row[name]) for name in names if row.get(name)}
    rounding = _ROUNDING * abs(figures["mean"])
    return RivalSummary(int(row["runs"]), budget=budget, rounding=rounding, **figures)

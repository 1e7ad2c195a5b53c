"""A grid's entries that were made elsewhere, as the records that its manifest keeps."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from optlearn.base.errors import InputError
from optlearn.core.registry import OPTIMIZERS
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.labels import by_label
from optlearn.experiment.problems import PlannedProblem
from optlearn.experiment.rivals.bundled import read_published
from optlearn.experiment.rivals.coverage import Wanted, wanted_problems
from optlearn.experiment.rivals.entries import Imported, Published
from optlearn.experiment.rivals.means_table import read_means_table
from optlearn.experiment.rivals.run_files import read_run_files
from optlearn.store.results.imported import Rival


def read_rivals(
    variants: Sequence[Variant], subjects: Sequence[PlannedProblem], taken_labels: Collection[str]
) -> tuple[list[Rival], list[str]]:
    """The rivals and notices. `taken_labels` are those of the optimizers that run."""
    # A rival is the same under each of the experiment's limits.
    distinct = {(x.entry, repr(x.spec)): replace(x, terms={}) for x in variants}.values()
    read = {}
    for variant in distinct:
        with located(variant.place, variant.label or ""):
            read[id(variant)] = _read(variant, subjects)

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


def _read(variant: Variant, subjects: Sequence[PlannedProblem]) -> tuple[Rival, list[str]]:
    entry: Imported | Published = OPTIMIZERS.build(variant.spec)
    if isinstance(entry, Published):
        return read_published(entry.algorithm, subjects)
    problems, given = wanted_problems(entry, subjects), variant.spec.settings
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

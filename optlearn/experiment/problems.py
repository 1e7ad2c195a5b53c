"""The problem axis of a grid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from optlearn.base.digest import digest, replaced
from optlearn.base.errors import InputError
from optlearn.base.settings import Spec, plain
from optlearn.core import noise
from optlearn.core.equalities import RELATIVE_TOLERANCE
from optlearn.core.problem import Problem
from optlearn.core.registry import PROBLEMS
from optlearn.core.stop import BUDGET_STOP, Stop
from optlearn.core.suite import Suite
from optlearn.core.trace import USUAL_CHECKPOINTS
from optlearn.experiment.cells import Training
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.keys import describe, program_mark, version
from optlearn.experiment.labels import by_label, setting_columns
from optlearn.experiment.plugins.hooks import misspelt_hooks
from optlearn.experiment.plugins.loading import Plugins
from optlearn.learning.training import THESIS_STOP
from optlearn.store.columns import DESCRIBED, as_cell

if TYPE_CHECKING:
    from optlearn.problems.costly.problem import CostlyProblem

# Reports read these as the runner's, so a problem's `describe()` cannot set them.
_RESERVED_FACTS = (
    "suite",
    "runs",
    "stops",
    "maximize",
    "constrained",
    "variables",
    "plugin",
    "dataset",
    "journal",
)


@dataclass
class PlannedProblem:
    """A registered problem, or a data set with a model and an error."""

    label: str
    folds: Sequence[Spec | Training]
    size: int  # its dimension, or the cells of its training table: a guide to a run's time
    identity: Any
    versions: list[Any]
    facts: dict[str, Any]
    columns: dict[str, Any]
    fits_itself: bool = False
    suite: Suite | None = None
    dim: int | None = None  # None where only a run can tell
    has_gradient: bool = True
    is_open: bool = False
    is_constrained: bool = False
    costly: "CostlyProblem | None" = None
    journal_versions: list[Any] | None = None  # those of `versions` that a call depends on

    def journal_key(self, keys: Mapping[str, str]) -> str:
        return digest(self.identity, replaced(self.journal_versions, keys))

    def file_under(self, keys: Mapping[str, str]) -> None:
        """Put the key of each version at hand in place of its checksum."""
        self.versions = replaced(self.versions, keys)
        if self.costly:
            self.facts["journal"] = self.journal_key(keys)

    def default_stop(self) -> Stop:
        if isinstance(self.folds[0], Training):
            return THESIS_STOP
        if self.suite is None:
            return BUDGET_STOP
        return self.suite.stop_at(self.size)

    @property
    def default_runs(self) -> int:
        return self.suite.runs if self.suite else 1


def build_problem(spec: Spec) -> Problem:
    problem = PROBLEMS.build(spec)
    if not isinstance(problem, Problem):
        raise InputError(
            f"the problem '{spec.name}' must return optlearn.from_function(...), "
            f"but returned {type(problem).__name__}"
        )
    return problem


def registered_subjects(variants: Sequence[Variant], plugins: Plugins) -> Iterator[PlannedProblem]:
    labelled = by_label(PROBLEMS, variants)
    settings = setting_columns(PROBLEMS, labelled)
    for label, variant in labelled.items():
        with located(variant.place):
            yield _subject(label, variant.spec, settings[label], plugins)


def _subject(label: str, spec: Spec, varied: Mapping[str, Any], plugins: Plugins) -> PlannedProblem:
    # Before building, which may fill caches among the values that a plug-in reads.
    versions = version(PROBLEMS, spec, plugins)
    problem = build_problem(spec)
    problem.space.require_start()
    if not PROBLEMS.is_built_in(spec.name):
        plugins.note(*misspelt_hooks(type(problem), dir(Problem), f"The problem '{spec.name}'"))
    settings, suite = PROBLEMS.resolved(spec).settings, problem.suite
    facts = _facts(problem, settings)
    if suite and not set(suite.checkpoints) <= set(USUAL_CHECKPOINTS):
        versions.append({"checkpoints": list(suite.checkpoints)})  # other runs would lack them
    pooled = [name for name in suite.pooled if name in settings] if suite else []
    columns = {**varied, **{f"problem.{name}": as_cell(settings[name]) for name in pooled}}
    described = {name: facts[name] for name in DESCRIBED if name in facts}
    columns = {k: v for k, v in columns.items() if k.partition(".")[2] not in described}
    subject = PlannedProblem(
        label=label,
        folds=[spec],
        size=problem.dim,
        identity=PROBLEMS.identity(spec),
        versions=versions,
        facts=facts | describe(PROBLEMS, spec),
        columns=columns | described,
        suite=suite,
        dim=problem.dim,
        has_gradient=problem.has_gradient,
        is_open=problem.space.is_open,
        is_constrained=problem.is_constrained,
    )
    if problem.costly:
        subject = with_journal(subject, problem)
    subject.versions = [*subject.versions, *problem.run_versions]
    if problem.equality_units:
        subject.versions.append({"equalities": RELATIVE_TOLERANCE})
    if noise.may_be_noisy(problem):  # after the journal's key, as no call depends on it
        subject.versions.append({"noise": noise.REVISION})
    return subject


def _facts(problem: Problem, settings: Mapping[str, Any]) -> dict[str, Any]:
    own = {
        name: fact.tolist() if isinstance(fact, np.generic | np.ndarray) else fact
        for name, fact in problem.describe().items()
        if name not in _RESERVED_FACTS
    }
    facts = {"dim": problem.dim, **plain(own), "optimum": problem.optimum}
    if problem.maximize:
        facts["maximize"] = True
    if problem.is_constrained:
        facts["constrained"] = True
    if problem.space.variables:
        facts["variables"] = problem.space.variables.facts()
    if problem.suite:
        # `from_function` describes nothing, and a suite's tables go by function.
        if "function" in settings:
            facts.setdefault("function", as_cell(settings["function"]))
        facts["suite"] = problem.suite.facts(facts.get("function"), problem.dim)
    return facts


# They change no call's outputs. Seeds do without them, so a run then asks for the same designs.
_INCIDENTAL = ("timeout", "parallel", "give_up_after", "files")


def with_journal(subject: PlannedProblem, problem: Problem) -> PlannedProblem:
    """With the key that its calls are kept under, which no optimizer or budget enters."""
    from optlearn.problems.command.problem import CommandProblem
    from optlearn.problems.costly.problem import CostlyProblem

    if not isinstance(problem, CostlyProblem):
        return subject
    identity, versions, terms = subject.identity, subject.versions, []
    if isinstance(problem, CommandProblem):
        identity = {key: value for key, value in identity.items() if key not in _INCIDENTAL}
        versions = [PROBLEMS.revision(identity["name"]), program_mark(identity)]
        terms = [problem.terms.timeout, problem.terms.parallel]
    facts = subject.facts | {"journal": digest(identity, versions), "noisy": problem.terms.noisy}
    return replace(
        subject,
        identity=identity,
        versions=versions + terms,
        facts=facts,
        costly=problem,
        journal_versions=versions,
    )

"""The problem axis of a grid."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from optlearn.base.digest import digest, replaced
from optlearn.base.errors import InputError
from optlearn.base.evidence.functions import inputs_of
from optlearn.base.settings import Spec, plain
from optlearn.core import noise
from optlearn.core.equalities import RELATIVE_TOLERANCE
from optlearn.core.evaluations import Evaluations
from optlearn.core.known import known_key
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.registry import PROBLEMS, Registry
from optlearn.core.stop import Stop
from optlearn.core.suite import Suite
from optlearn.core.trace import USUAL_CHECKPOINTS
from optlearn.core.traits import BIBTEX_KEY
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.keys import journal_key, program_placeholder, version
from optlearn.experiment.labels import by_label, setting_columns
from optlearn.experiment.plugins.hooks import misspelt_hooks
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.runs import Training
from optlearn.learning.training import THESIS_STOP
from optlearn.store.columns import DESCRIBED, as_cell

if TYPE_CHECKING:
    from optlearn.problems.command.problem import CommandProblem
    from optlearn.problems.costly.problem import CostlyProblem

# Reports read these as the runner's, so a problem's `describe()` cannot set them.
_RESERVED_FACTS = (
    *("suite", "runs", "stops", "maximize", "constrained", "variables", "plugin", "dataset"),
    *("journal", "other_journals", "function_code", "last_known_call", "trade_off", "bibtex"),
)


# They change no call's outputs. Seeds do without them, so a run then asks for the same designs.
_INCIDENTAL = ("timeout", "parallel", "give_up_after", "files", "known")


@dataclass
class PlannedProblem:
    """A registered problem, or a data set with a model and an error."""

    label: str
    folds: Sequence[Spec | Training]
    size: int  # its dimension, or the values in its training table: a guide to a run's time
    identity: Any
    versions: list[Any]
    facts: dict[str, Any]
    columns: dict[str, Any]
    fits_itself: bool = False
    suite: Suite | None = None
    outline: Outline = field(default_factory=Outline)
    costly: "CostlyProblem | None" = None
    program: "CommandProblem | None" = None  # the same, if it runs a program
    call_versions: Sequence[Any] = ()  # those of `versions` that a paid call depends on
    known: Evaluations | None = None

    @property
    def spec(self) -> Spec | None:
        """None for a training."""
        return self.folds[0] if isinstance(self.folds[0], Spec) else None

    def journal_key(self, version_keys: Mapping[str, str]) -> str:
        return journal_key(self.identity, replaced(list(self.call_versions), version_keys))

    def protocol(self) -> Stop | None:
        """The limits that its suite or its source prescribes."""
        if self.spec is None:
            return THESIS_STOP
        return self.suite.stop_at(self.size) if self.suite else None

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


def registered_problems(variants: Sequence[Variant], plugins: Plugins) -> Iterator[PlannedProblem]:
    labelled = by_label(PROBLEMS, variants)
    settings = setting_columns(PROBLEMS, labelled)
    for label, variant in labelled.items():
        with located(variant.place):
            yield _plan(label, variant.spec, settings[label], plugins)


def _plan(label: str, spec: Spec, varied: Mapping[str, Any], plugins: Plugins) -> PlannedProblem:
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
    planned = PlannedProblem(
        label=label,
        folds=[spec],
        size=problem.dim,
        identity=PROBLEMS.identity(spec),
        versions=versions,
        facts=facts | describe(PROBLEMS, spec),
        columns=columns | described,
        suite=suite,
        outline=Outline.of(problem),
        known=problem.known,
    )
    if problem.costly:
        _add_journal(planned, problem)
    planned.versions += problem.run_versions
    plugins.note(*problem.notices)
    if len(problem.known.values):
        planned.versions.append({"known": known_key(problem)})
    if problem.equality_units:
        planned.versions.append({"equalities": RELATIVE_TOLERANCE})
    if noise.may_be_noisy(problem):  # after the journal's key, as no call depends on it
        planned.versions.append({"noise": noise.REVISION})
    return planned


def _add_journal(planned: PlannedProblem, problem: Problem) -> None:
    # Most experiments have no costly problem, and need not load these.
    from optlearn.problems.command.problem import CommandProblem
    from optlearn.problems.costly.problem import CostlyProblem
    from optlearn.problems.function.caller import FunctionCaller

    if not isinstance(problem, CostlyProblem):
        return
    planned.costly, planned.call_versions = problem, list(planned.versions)
    if isinstance(problem, CommandProblem):
        identity = {key: value for key, value in planned.identity.items() if key not in _INCIDENTAL}
        planned.program, planned.identity = problem, identity
        planned.call_versions = [PROBLEMS.revision(identity["name"]), program_placeholder(identity)]
        planned.versions = [*planned.call_versions, problem.terms.timeout, problem.terms.parallel]
    elif isinstance(problem.caller, FunctionCaller):
        # What the calls rest on, apart from the factory's code, which has the bounds and the sign.
        inputs = inputs_of(problem.caller.functions, Path())
        revision, _, *files = planned.call_versions
        code = digest(planned.identity["name"], revision, inputs.facts, files)
        planned.facts["function_code"] = None if inputs.is_partial else code
    planned.facts |= {"journal": planned.journal_key({}), "noisy": problem.terms.noisy}


def describe(registry: Registry, spec: Spec) -> dict[str, Any]:
    facts = {"name": spec.name, "settings": plain(registry.resolved(spec).settings)}
    if registry.is_built_in(spec.name):
        return facts
    if (entry := registry.traits(spec.name).bibtex) and not BIBTEX_KEY.match(entry):
        raise InputError(f"the 'bibtex' of {spec.name} must start as in @article{{smith2020,")
    return facts | {"plugin": True} | ({"bibtex": entry} if entry else {})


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
    if problem.trade_off:
        facts["trade_off"] = asdict(problem.trade_off)
    if problem.space.variables:
        facts["variables"] = problem.space.variables.facts()
    if problem.suite:
        # `from_function` describes nothing, and a suite's tables go by function.
        if "function" in settings:
            facts.setdefault("function", as_cell(settings["function"]))
        facts["suite"] = problem.suite.facts(facts.get("function"), problem.dim)
    return facts

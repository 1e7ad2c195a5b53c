"""The problem axis of a grid: registered problems, and data sets x models x errors."""

import hashlib
import itertools
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from optlearn.core.errors import InputError
from optlearn.core.problem import Problem
from optlearn.core.registry import DATASETS, ERRORS, MODELS, PROBLEMS, Registry
from optlearn.core.seeds import digest
from optlearn.core.settings import Spec, Tune, plain, show
from optlearn.learning.training import Dataset, Unavailable, applies, fits_itself, load_dataset
from optlearn.runner.cells import Training
from optlearn.runner.columns import DESCRIBED, setting_columns
from optlearn.runner.document import located
from optlearn.runner.entries import Choice, by_label
from optlearn.runner.experiment import Experiment
from optlearn.runner.plugins import Plugins


@dataclass
class Subject:
    label: str
    folds: Sequence[Spec | Training]
    size: int  # its dimension, or the cells of its training table: a guide to a run's time
    identity: Any
    versions: list[Any]
    facts: dict[str, Any]
    columns: dict[str, Any]
    fits_itself: bool = False


@dataclass
class Subjects:
    members: list[Subject] = field(default_factory=list)
    datasets: dict[str, Dataset] = field(default_factory=dict)
    checksums: dict[str, str] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def version(registry: Registry, spec: Spec, plugins: Plugins) -> list[Any]:
    """What can change a run's result while its settings stay: code, and the files it is given."""
    files = [_file_digest(value) for value in spec.settings.values() if isinstance(value, Path)]
    parts = [registry.revision(spec.name), plugins.checksum(registry, spec.name), *files]
    # Keys hash these by position, so each of the rest is there only when it says something.
    if libraries := registry.libraries(spec.name):
        parts.append(libraries)
        plugins.checksums |= libraries
    for other, name in registry.parts_named(spec):
        if (named := version(other, Spec(name), plugins)) != [1, None]:
            parts.append({name: named})
    return parts


def _file_digest(path: Path) -> str:
    if not path.is_file():
        return path.name
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def build_problem(spec: Spec) -> Problem:
    problem = PROBLEMS.build(spec)
    if not isinstance(problem, Problem):
        raise InputError(
            f"the problem '{spec.name}' must return optlearn.from_function(...), "
            f"but returned {type(problem).__name__}"
        )
    return problem


def describe(registry: Registry, spec: Spec) -> dict[str, Any]:
    facts = {"name": spec.name, "settings": plain(registry.resolved(spec).settings)}
    return facts if registry.is_built_in(spec.name) else facts | {"plugin": True}


def gather_subjects(experiment: Experiment, plugins: Plugins) -> Subjects:
    subjects = Subjects()
    subjects.members += _registered(experiment.problems, plugins)
    if experiment.datasets:
        subjects.members += _supervised(experiment, plugins, subjects)
    for label, count in Counter(subject.label for subject in subjects.members).items():
        if count > 1:
            raise InputError(f"two problems have the label '{label}': give one another 'label'")
    return subjects


def _registered(choices: Sequence[Choice], plugins: Plugins) -> Iterator[Subject]:
    labelled = by_label(PROBLEMS, choices)
    settings = setting_columns(PROBLEMS, labelled)
    for label, choice in labelled.items():
        spec = choice.spec
        with located(choice.place):
            problem = build_problem(spec)
        facts = {"dim": problem.dim, **plain(problem.describe()), "optimum": problem.optimum}
        if problem.maximize:
            facts["maximize"] = True
        if problem.suite:
            facts["suite"] = problem.suite.facts(facts.get("function"), problem.dim)
        described = {name: facts[name] for name in DESCRIBED if name in facts}
        varied = {k: v for k, v in settings[label].items() if k.partition(".")[2] not in described}
        yield Subject(
            label=label,
            folds=[spec],
            size=problem.dim,
            identity=PROBLEMS.identity(spec),
            versions=version(PROBLEMS, spec, plugins),
            facts=facts | describe(PROBLEMS, spec),
            columns=varied | described,
        )


@dataclass
class _Part:
    """A data set, model or error, as it enters each of its subjects."""

    spec: Any
    identity: Any
    versions: list[Any]
    facts: dict[str, Any]
    columns: dict[str, Any]


def _supervised(experiment: Experiment, plugins: Plugins, into: Subjects) -> Iterator[Subject]:
    models = _parts(MODELS, by_label(MODELS, experiment.models), plugins)
    errors = _parts(ERRORS, by_label(ERRORS, experiment.errors), plugins)
    if experiment.tunes_error:
        errors = [_tuned(errors)]
    left_out = 0
    for data, model in itertools.product(_load(experiment.datasets, into), models):
        suited = [error for error in errors if applies(data.spec, model.spec, error.spec)]
        left_out += len(errors) - len(suited)
        for error in suited[:1] if fits_itself(model.spec) else suited:
            yield _combine(data, model, error, experiment)
    if left_out:
        into.notices.append(
            f"Left out {left_out:,} combinations of data set, model and error that make no "
            "sense, such as hinge loss or softmax on a regression set."
        )


def _parts(registry: Registry, labelled: Mapping[str, Choice], plugins: Plugins) -> list[_Part]:
    settings, parts = setting_columns(registry, labelled), []
    for label, choice in labelled.items():
        spec = choice.spec
        if not any(isinstance(value, Tune) for value in spec.settings.values()):
            with located(choice.place):
                registry.build(spec)
        facts = {**describe(registry, spec), "label": label}
        versions = version(registry, spec, plugins)
        parts.append(_Part(spec, registry.identity(spec), versions, facts, settings[label]))
    return parts


def _tuned(errors: Sequence[_Part]) -> _Part:
    options = Tune(tuple(error.spec for error in errors))
    facts = {"name": "tuned", "label": show(options), "settings": plain(options)}
    identity = {"tune": [error.identity for error in errors]}
    return _Part(options, identity, [error.versions for error in errors], facts, {})


def _load(choices: Sequence[Choice], into: Subjects) -> list[_Part]:
    loaded: dict[int, Dataset] = {}
    for choice in choices:
        with located(choice.place):
            try:
                dataset = load_dataset(choice.spec)
                loaded[id(choice)] = dataset
                into.datasets.setdefault(dataset.digest, dataset)
            except Unavailable as error:
                into.notices.append(f"Skipped {choice.spec.name}: {error}")
    at_hand = [choice for choice in choices if id(choice) in loaded]
    labelled = by_label(DATASETS, at_hand, lambda choice: loaded[id(choice)].label)
    settings, parts = setting_columns(DATASETS, labelled), []
    for label, choice in labelled.items():
        dataset = loaded[id(choice)]
        into.checksums[label] = dataset.digest
        facts = {**dataset.describe(), **describe(DATASETS, choice.spec), "label": label}
        parts.append(_Part(dataset, dataset.digest, [], facts, settings[label]))
    return parts


def _combine(data: _Part, model: _Part, error: _Part, experiment: Experiment) -> Subject:
    dataset, tuning = data.spec, experiment.tuning
    identity = {"data": data.identity, "model": model.identity, "error": error.identity}
    specs = [model.spec, error.spec]
    if any(_is_tuned(spec) for spec in specs):
        identity["tuning"] = digest(asdict(tuning))
    return Subject(
        label="/".join(part.facts["label"] for part in (data, model, error)),
        folds=[
            Training(dataset.digest, fold, model.spec, error.spec, tuning)
            for fold in range(dataset.folds)
        ],
        size=data.facts["training_rows"] * data.facts["attributes"],
        identity=identity,
        versions=[model.versions, error.versions],
        facts={"dataset": data.facts, "model": model.facts, "error": error.facts},
        columns={
            **data.columns,
            **model.columns,
            **error.columns,
            "dataset": data.facts["name"],
            "model": model.facts["label"],
            "error": error.facts["name"],
        },
        fits_itself=fits_itself(model.spec),
    )


def _is_tuned(spec: Spec | Tune) -> bool:
    return isinstance(spec, Tune) or any(isinstance(v, Tune) for v in spec.settings.values())

"""The supervised problems of a grid: data sets x models x errors."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from optlearn.base.digest import digest
from optlearn.base.errors import first_few
from optlearn.base.settings import Spec, Tune, plain, show
from optlearn.core.outline import Outline
from optlearn.core.registry import DATASETS, ERRORS, MODELS, Registry
from optlearn.experiment.file.document import located
from optlearn.experiment.file.experiment import Experiment
from optlearn.experiment.file.variants import Variant
from optlearn.experiment.keys import version
from optlearn.experiment.labels import by_label, setting_columns
from optlearn.experiment.plugins.loading import Plugins
from optlearn.experiment.problems import PlannedProblem, describe
from optlearn.experiment.runs import Training
from optlearn.learning.datasets.dataset import Unavailable
from optlearn.learning.training import Dataset, applies, fits_itself, load_dataset, weight_count

_MAX_NAMED = 4


@dataclass
class TrainingProblems:
    problems: list[PlannedProblem] = field(default_factory=list)
    datasets: dict[str, Dataset] = field(default_factory=dict)  # by digest
    checksums: dict[str, str] = field(default_factory=dict)  # by label
    notices: list[str] = field(default_factory=list)


@dataclass
class _Ingredient:
    """A data set, model or error, as it enters each of its problems."""

    spec: Any
    identity: Any
    versions: list[Any]
    facts: dict[str, Any]
    columns: dict[str, Any]


def training_problems(experiment: Experiment) -> TrainingProblems:
    found, plugins = TrainingProblems(), experiment.plugins
    if not experiment.datasets:
        return found
    models = _ingredients(MODELS, by_label(MODELS, experiment.models), plugins)
    errors = _ingredients(ERRORS, by_label(ERRORS, experiment.errors), plugins)
    if experiment.tunes_error:
        errors = [_tuned(errors)]
    left_out = []
    for data, model in itertools.product(_load(experiment.datasets, found), models):
        suited = []
        for error in errors:
            if applies(data.spec, model.spec, error.spec):
                suited.append(error)
            else:
                left_out.append(_label(data, model, error))
        for error in suited[:1] if fits_itself(model.spec) else suited:
            found.problems.append(_combine(data, model, error, experiment))
    found.notices += _rbf_notices(experiment)
    if left_out:
        found.notices.append(_left_out_notice(left_out))
    return found


def _rbf_notices(experiment: Experiment) -> list[str]:
    """The default suits the thesis's comparison of optimizers, and few real tables."""
    has_own_table = any(variant.spec.name == "csv" for variant in experiment.datasets)
    has_default_variance = MODELS.is_built_in("rbf") and any(
        variant.spec.name == "rbf" and not {"variance", "spread"} & variant.spec.settings.keys()
        for variant in experiment.models
    )
    if not (has_own_table and has_default_variance):
        return []
    return [
        "rbf's default variance is the thesis's, and too narrow for most tables. "
        "Try {name: rbf, clusters: 64, variance: auto, l2: auto}."
    ]


def _left_out_notice(labels: Sequence[str]) -> str:
    return (
        f"Left out {first_few(labels, _MAX_NAMED)}: the model or the error is for "
        "classification, and the data set is a regression."
    )


def _label(*parts: _Ingredient) -> str:
    return "/".join(part.facts["label"] for part in parts)


def _ingredients(
    registry: Registry, labelled: Mapping[str, Variant], plugins: Plugins
) -> list[_Ingredient]:
    settings, parts = setting_columns(registry, labelled), []
    for label, variant in labelled.items():
        spec = variant.spec
        if not any(isinstance(value, Tune) for value in spec.settings.values()):
            with located(variant.place):
                registry.build(spec)
        facts = {**describe(registry, spec), "label": label}
        versions = version(registry, spec, plugins)
        parts.append(_Ingredient(spec, registry.identity(spec), versions, facts, settings[label]))
    return parts


def _tuned(errors: Sequence[_Ingredient]) -> _Ingredient:
    options = Tune(tuple(error.spec for error in errors))
    facts = {"name": "tuned", "label": show(options), "settings": plain(options)}
    identity = {"tune": [error.identity for error in errors]}
    return _Ingredient(options, identity, [error.versions for error in errors], facts, {})


def _load(variants: Sequence[Variant], into: TrainingProblems) -> list[_Ingredient]:
    loaded: dict[int, Dataset] = {}
    for variant in variants:
        with located(variant.place):
            try:
                dataset = load_dataset(variant.spec)
                loaded[id(variant)] = dataset
                into.datasets.setdefault(dataset.digest, dataset)
                into.notices += [each for each in dataset.notices if each not in into.notices]
            except Unavailable as error:
                into.notices.append(f"Skipped {variant.spec.name}: {error}")
    at_hand = [variant for variant in variants if id(variant) in loaded]
    labelled = by_label(DATASETS, at_hand, lambda variant: loaded[id(variant)].label)
    settings, parts = setting_columns(DATASETS, labelled), []
    # `csv` names no data set: two of the user's files go by their labels.
    files = Counter(each.spec.name for each in at_hand if each.spec.settings.get("path"))
    for label, variant in labelled.items():
        name = variant.spec.name
        columns = settings[label] | {"dataset": label if files[name] > 1 else name}
        dataset = loaded[id(variant)]
        into.checksums[label] = dataset.digest
        facts = {**dataset.describe(), **describe(DATASETS, variant.spec), "label": label}
        # A test file redoes the runs when it changes, but has no say in their seeds.
        versions = [dataset.digest] if dataset.digest != dataset.identity else []
        parts.append(_Ingredient(dataset, dataset.identity, versions, facts, columns))
    return parts


def _combine(
    data: _Ingredient, model: _Ingredient, error: _Ingredient, experiment: Experiment
) -> PlannedProblem:
    dataset, tuning = data.spec, experiment.tuning
    identity = {"data": data.identity, "model": model.identity, "error": error.identity}
    specs = [model.spec, error.spec]
    if any(_is_tuned(spec) for spec in specs):
        identity["tuning"] = digest(asdict(tuning))
    return PlannedProblem(
        label=_label(data, model, error),
        folds=[
            Training(dataset.digest, fold, model.spec, error.spec, tuning)
            for fold in range(dataset.folds)
        ],
        size=data.facts["training_rows"] * data.facts["attributes"],
        identity=identity,
        versions=[model.versions, error.versions, *data.versions],
        facts={"dataset": data.facts, "model": model.facts, "error": error.facts},
        columns={
            **data.columns,
            **model.columns,
            **error.columns,
            "model": model.facts["label"],
            "error": error.facts["name"],
        },
        fits_itself=fits_itself(model.spec),
        outline=Outline(weight_count(dataset, model.spec)),
    )


def _is_tuned(spec: Spec | Tune) -> bool:
    return isinstance(spec, Tune) or any(isinstance(v, Tune) for v in spec.settings.values())

"""One model of a finished experiment, fitted again on all the rows of its data set."""

from contextlib import chdir
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from optlearn.base.errors import InputError
from optlearn.base.private_paths import ELSEWHERE
from optlearn.base.seeds import Instance, derive_seed
from optlearn.base.settings import Setting, Spec, Tune, Whole, find_setting, plain, settings_of
from optlearn.base.version import __version__
from optlearn.core.registry import DATASETS, ERRORS, MODELS, OPTIMIZERS, Registry
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.experiment.folder_name import input_folder
from optlearn.learning.fitted_model import FittedModel
from optlearn.learning.training import Tuning, load_dataset, tune_and_fit
from optlearn.report.analysis.model_choice import ChosenModel
from optlearn.store.results import Results
from optlearn.store.results.facts import Facts, TrainingFacts


class Refit(NamedTuple):
    model: FittedModel
    notices: list[str]


def refit(results: Results, chosen: ChosenModel, data: Path | None = None) -> Refit:
    """`data` takes the place of the data set's `path`. Open settings are tuned again."""
    facts = results.problems_of(TrainingFacts)[chosen.problem]
    source, is_guess = _data_spec(facts.dataset, data, results.folder)
    dataset = load_dataset(source)
    notices = list(dataset.notices)
    if dataset.digest != results.checksums.get(facts.dataset.label):
        if is_guess:
            raise _not_found(facts.dataset)
        notices.append("The data differ from those that the experiment scored the model on.")
    dataset = dataset.all_for_training()
    instance = Instance(Setting("seed", Whole).check(results.experiment.get("seed", 0)))
    rows, _, preparation = dataset.draw(0, instance)
    model, error = _spec(MODELS, facts.model), _error(facts.error)
    solver = _solver(results, chosen, instance)
    fitted, model = tune_and_fit(dataset, rows, model, error, solver, instance, _tuning(results))
    fitted.predict(rows)  # refuses NaN
    origin = {
        "label": facts.model.label,
        "model": plain(model),
        "error": plain(error),
        "optimizer": results.optimizers[chosen.optimizer].stored if solver else None,
        "tuned": fitted.outcome.notes.get("tuned"),
        "data": dataset.label,
        "rows": len(rows),
        "optlearn": __version__,
    }
    return Refit(
        FittedModel(dataset.schema, preparation, fitted.prediction.outputs, origin), notices
    )


def _data_spec(facts: Facts, path: Path | None, folder: Path) -> tuple[Spec, bool]:
    """With whether its place is a guess: a store has paths only as from the experiment file."""
    settings = {
        name: value.removeprefix(ELSEWHERE) if isinstance(value, str) else value
        for name, value in facts.settings.items()
    }
    known, stored = input_folder(folder), Path(settings.get("path") or "").expanduser()
    starts = [*filter(None, [known]), Path.cwd(), folder.resolve().parent.parent]
    start = next((each for each in starts if (each / stored).exists()), None)
    if not (start or path):
        raise _not_found(facts)
    settings |= {"path": str(path.absolute())} if path else {}
    is_sure = path or stored.is_absolute() or (start == known and settings == facts.settings)
    with chdir(start or starts[0]):
        return _spec(DATASETS, replace(facts, settings=settings)), bool(stored.name and not is_sure)


def _not_found(facts: Facts) -> InputError:
    former = facts.settings["path"]
    return InputError(f"the data are no longer at {former}: give their file with --data")


def _spec(registry: Registry, facts: Facts) -> Spec:
    """From a manifest's facts, in which the defaults are written out."""
    name = facts.name
    if facts.plugin and name not in registry.users_names():
        raise InputError(f"the {registry.kind} '{name}' is a plug-in: give its file with --plugin")
    try:
        known = registry.settings(name)
    except InputError as error:
        raise InputError(f"{error} If it is a plug-in, give its file with --plugin") from None
    given = {
        key: Tune(tuple(value["tune"])) if isinstance(value, dict) and "tune" in value else value
        for key, value in facts.settings.items()
        if key not in known or value != plain(known[key].default)
    }
    return registry.spec(name, given)


def _error(facts: Facts) -> Spec | Tune:
    if "tune" not in facts.settings:
        return _spec(ERRORS, facts)
    options = map(dict, facts.settings["tune"])
    return Tune(
        tuple(_spec(ERRORS, Facts(name=each.pop("name"), settings=each)) for each in options)
    )


def _solver(results: Results, chosen: ChosenModel, instance: Instance) -> Solver | None:
    facts = results.optimizers[chosen.optimizer]
    if facts.gradient_cost is None:  # the model fits itself
        return None
    optimizer = OPTIMIZERS.build(_spec(OPTIMIZERS, facts))
    stop = Stop(**results.stop(chosen.problem, chosen.optimizer))
    seed = derive_seed(instance.seed, "fit")
    return Solver(optimizer, stop, facts.gradient_cost, seed, instance)


def _tuning(results: Results) -> Tuning:
    given = results.experiment.get("tuning", {}).items()
    settings = [(find_setting(settings_of(Tuning), key, "tuning"), value) for key, value in given]
    return Tuning(**{setting.name: setting.check(value) for setting, value in settings})

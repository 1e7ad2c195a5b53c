"""An experiment file, checked whole."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import (
    Count,
    Setting,
    Whole,
    check_settings,
    name_key,
    plain,
    settings_of,
)
from optlearn.core.optimizer import DEFAULT
from optlearn.core.registry import DATASETS, ERRORS, MODELS, OPTIMIZERS, PROBLEMS, Registry
from optlearn.experiment.file.document import Section, adopt, listed, located, read_document
from optlearn.experiment.file.entries import read_entries
from optlearn.experiment.file.overrides import apply_override, overlay
from optlearn.experiment.file.tuned import read_races, with_tuning
from optlearn.experiment.file.variants import Entry, Variant, expand, refuse_large_grid
from optlearn.experiment.plugins.loading import PluginFile, Plugins, loaded_plugins
from optlearn.learning.training import Tuning
from optlearn.store.report_options import check_report_options

MAX_SOURCE_DEPTH = 5

_NO_FILE = Path("experiment")
_KEYS = (
    *("problems", "datasets", "models", "errors", "optimizers", "stop", "gradient_cost"),
    *("runs", "seed", "plugins", "source", "tuning", "baseline", "note", "record", "report"),
    "tuned",
)


@dataclass(frozen=True)
class RaceLimits:
    """What an experiment's `tuning` says to `optlearn tune`."""

    max_runs: Count = 1000  # of the races, for each optimizer
    test_runs: Count | None = None  # of each contestant on each problem in the final test


@dataclass(frozen=True)
class Experiment:
    plugins: Plugins
    name: str
    files: list[Path]  # its own, unless it is a mapping
    root: Path  # where its relative paths start
    document: dict[str, Any]
    places: dict[str, str]  # where each of the document's keys stands
    problems: list[Variant]
    datasets: list[Variant]
    models: list[Variant]
    errors: list[Variant]
    tunes_error: bool  # the errors are the tuner's options, not an axis
    optimizers: list[Variant]
    runs: int | None  # None leaves it to each problem's suite
    record: bool
    seed: int
    tuning: Tuning
    race_limits: RaceLimits
    baseline: str | None
    source: "Experiment | Path | None"  # a path is a results folder


@contextmanager
def open_experiment(
    config: Path | Mapping[str, Any], overrides: Sequence[str] = (), needs_problems: bool = True
) -> Iterator[Experiment]:
    """A checked file, or a mapping of the same shape, whose plug-ins are loaded meanwhile."""
    if isinstance(config, Mapping):
        document, path = adopt(config, ""), _NO_FILE
    else:
        document, path = read_document(config), config
    for assignment in overrides:
        apply_override(document, assignment)
    with loaded_plugins() as plugins:
        with located("" if isinstance(config, Mapping) else str(path)):
            experiment = _Reader(document, path, plugins).read(needs_problems)
        yield experiment


class _Reader:
    def __init__(self, document: Section, path: Path, plugins: Plugins, depth: int = 0) -> None:
        self._path = path
        self._plugins = plugins
        self._depth = depth
        self._document = Section()
        for key, value in document.items():
            with located(document.places[key]):
                name = next((name for name in _KEYS if name_key(name) == name_key(key)), None)
                if name is None:
                    raise InputError(unknown("key", key, _KEYS))
                if name in self._document:
                    raise InputError(f"'{name}' is given twice")
            if value is not None:
                self._document.put(name, value, document.places[key])

    def read(self, needs_problems: bool = True) -> Experiment:
        self._load_plugins()
        self._check_report()
        runs, tunes_error = self._scalar("runs", Count, None), self._tunes_error()
        problems = self._entries("problems", PROBLEMS)
        supervised = self._supervised_entries(tunes_error)
        if problems and "optimizers" not in self._document:
            self._document.put("optimizers", DEFAULT, self._get("problems")[1])
        optimizers = self._entries("optimizers", OPTIMIZERS, self._terms())
        if needs_problems and not problems and not all(supervised):
            raise InputError(
                "there is nothing to solve: give 'problems', or 'datasets' and 'models'"
            )
        pairs = _size(problems) + math.prod(map(_size, supervised[: 2 if tunes_error else 3]))
        refuse_large_grid(pairs * max(1, _size(optimizers)) * (runs or 1))
        datasets, models, errors = map(expand, supervised)
        return Experiment(
            plugins=self._plugins,
            name=self._path.stem,
            files=[] if self._path is _NO_FILE else [self._path],
            root=self._path.parent.absolute(),
            document=plain(self._document),
            places=self._document.places,
            problems=expand(problems),
            datasets=datasets,
            models=models,
            errors=errors,
            tunes_error=tunes_error,
            optimizers=self._tuned(expand(optimizers)),
            runs=runs,
            record=self._scalar("record", bool, False),
            seed=self._scalar("seed", Whole, 0),
            tuning=self._tuning(Tuning),
            race_limits=self._tuning(RaceLimits),
            baseline=self._scalar("baseline", str, None),
            source=self._source(),
        )

    def _get(self, key: str) -> tuple[Any, str]:
        return self._document.get(key), self._document.places.get(key, "")

    def _scalar(self, key: str, annotation: Any, default: Any) -> Any:
        value, place = self._get(key)
        with located(place):
            return default if value is None else Setting(key, annotation).check(value)

    def _file(self, key: str, value: Any) -> Path:
        return self._path.parent / Path(Setting(key, str | Path).check(value)).expanduser()

    def _load_plugins(self) -> None:
        for value, place in listed(*self._get("plugins")):
            with located(place):
                self._plugins.load(PluginFile.read(self._file("plugins", value)))

    def _check_report(self) -> None:
        section, place = self._get("report")
        with located(place):
            check_report_options(plain(section))

    def _entries(self, key: str, registry: Registry, terms: Section | None = None) -> list[Entry]:
        return read_entries(registry, *self._get(key), self._path.parent, terms)

    def _tuned(self, optimizers: list[Variant]) -> list[Variant]:
        value, place = self._get("tuned")
        with located(place):
            races = [] if value is None else read_races(self._file("tuned", value))
        return [with_tuning(each, races, self._path.parent) for each in optimizers]

    def _terms(self) -> Section:
        terms = Section()
        for key in ("stop", "gradient_cost"):
            terms.put(key, *self._get(key))
        return terms

    def _tunes_error(self) -> bool:
        items = listed(*self._get("errors"))
        tuned = [place for item, place in items if isinstance(item, Section) and item.find("tune")]
        if tuned and (len(items) > 1 or len(items[0][0]) > 1):
            with located(tuned[0]):
                raise InputError("a tuned error stands alone, as in errors: {tune: [mse, hinge]}")
        return bool(tuned)

    def _supervised_entries(self, tunes_error: bool) -> list[list[Entry]]:
        datasets, models = self._entries("datasets", DATASETS), self._entries("models", MODELS)
        errors, place = self._get("errors")
        for key, wanted in (("datasets", "models"), ("models", "datasets"), ("errors", "datasets")):
            if self._document.get(key) and not self._document.get(wanted):
                with located(self._document.places[key]):
                    raise InputError(f"'{key}' needs '{wanted}' beside it")
        if tunes_error:
            [errors] = listed(errors, place)[0][0].values()
        return [datasets, models, read_entries(ERRORS, errors or "mse", place, self._path.parent)]

    def _tuning(self, kind: type) -> Any:
        """The one mapping has the limits for models and those for optimizers."""
        section, place = self._get("tuning")
        known = settings_of(Tuning) | settings_of(RaceLimits)
        with located(place):
            if not isinstance(section, Section | None):
                raise InputError("'tuning' is a mapping, as in {population: 10}")
            checked = check_settings(known, section or {}, "tuning")
        return kind(**{name: checked[name] for name in settings_of(kind) if name in checked})

    def _source(self) -> Experiment | Path | None:
        value, place = self._get("source")
        if value is None:
            return None
        changes = value.copy() if isinstance(value, Section) else adopt({"file": value}, place)
        with located(place):
            if self._depth >= MAX_SOURCE_DEPTH:
                raise InputError(f"sources form a loop, or a chain of over {MAX_SOURCE_DEPTH}")
            path = self._file("file", changes.pop(changes.find("file") or "file", None))
            if path.is_dir():
                if changes:
                    raise InputError(
                        f"{path} holds finished runs, whose settings cannot be changed"
                    )
                return path
            document = overlay(read_document(path), changes)
            return _Reader(document, path, self._plugins, self._depth + 1).read()


def _size(entries: Sequence[Entry]) -> int:
    return sum(entry.size for entry in entries)

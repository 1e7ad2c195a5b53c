"""An entry of an experiment file stands for one variant at each point of its axes."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optlearn.core.errors import InputError
from optlearn.core.optimizer import GradientCost
from optlearn.core.registry import ERRORS, MODELS, OPTIMIZERS, Registry
from optlearn.core.settings import Setting, Spec, Tune, find_setting, settings_of, show
from optlearn.core.stop import Stop
from optlearn.runner.document import Items, Section, adopt, listed, located
from optlearn.runner.overrides import overlay

MAX_RUNS = 1_000_000
MAX_VARIANTS = 100_000

_GRADIENT_COST = Setting("gradient_cost", GradientCost)
_LABEL = Setting("label", str | None)

Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Variant:
    """One point of an entry's axes."""

    spec: Spec
    place: str
    entry: int = 0  # its entry's position in the list
    label: str | None = None
    # An optimizer's limits and the price of a gradient, by their keys in the file.
    terms: Mapping[str, Any] = field(default_factory=dict)


def refuse_large_grid(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"the grid has {runs:,} runs, over the limit of {MAX_RUNS:,}: split it")


@dataclass
class Entry:
    """An entry with one name, checked but not yet multiplied out."""

    registry: Registry
    name: str
    place: str
    position: int
    label: str | None
    settings: Axes
    terms: Axes

    @property
    def size(self) -> int:
        return math.prod(map(len, [*self.settings.values(), *self.terms.values()]))

    def variants(self) -> Iterable[Variant]:
        for settings, terms in itertools.product(_points(self.settings), _points(self.terms)):
            with located(self.place):
                spec = self.registry.spec(self.name, settings)
            yield Variant(spec, self.place, self.position, self.label, terms)


def _points(axes: Axes) -> list[dict[str, Any]]:
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def read_entries(
    registry: Registry, value: Any, place: str, folder: Path, terms: Section | None = None
) -> list[Entry]:
    """`terms` are the file's own `stop` and `gradient_cost`, which an optimizer may override."""
    entries = []
    for position, (item, at) in enumerate(listed(value, place)):
        section = item.copy() if isinstance(item, Section) else adopt({"name": item}, at)
        with located(at):
            names = listed(_take(section, "name"), at)
            if not names:
                raise InputError(
                    f"an entry is a name, or a mapping with the {registry.kind}'s 'name'"
                )
            label = _LABEL.check(_take(section, "label"))
            own_terms = _read_terms(section, terms) if terms is not None else {}
            for typed, _ in names:
                name = registry.name(typed)
                axes = _read_axes(registry, name, section, folder)
                entries.append(Entry(registry, name, at, position, label, axes, own_terms))
    return entries


def _take(section: Section, name: str) -> Any:
    return section.pop(section.find(name) or name, None)


def _read_axes(registry: Registry, name: str, section: Section, folder: Path) -> Axes:
    axes = {}
    for key, value in section.items():
        with located(section.places[key]):
            setting = find_setting(registry.settings(name), key, name)
            if isinstance(value, Section) and value.find("tune"):
                value = _read_tune(registry, value)
            axes[setting.name] = _axis(setting, value, folder)
    implied = registry.traits(name).axes
    return {**{key: list(values) for key, values in implied.items()}, **axes}


def _axis(setting: Setting, value: Any, folder: Path | None = None) -> list[Any]:
    values = value if isinstance(value, Items) and not setting.is_list else [value]
    if not values:
        raise InputError(f"'{setting.name}' is an empty list, so there is nothing to run")
    checked = {}
    for each in values:
        each = setting.check(_bare(each), folder)
        if repr(each) in checked:
            raise InputError(f"'{setting.name}' lists {show(each)} twice")
        checked[repr(each)] = each
    return list(checked.values())


def _bare(value: Any) -> Any:
    if isinstance(value, Section):
        return {key: _bare(item) for key, item in value.items()}
    return [_bare(item) for item in value] if isinstance(value, Items) else value


def _read_tune(registry: Registry, section: Section) -> Tune:
    if registry not in (MODELS, ERRORS, OPTIMIZERS):
        raise InputError(f"a {registry.kind}'s settings cannot be tuned: list the values")
    options = section[section.find("tune") or "tune"]
    if len(section) > 1 or not isinstance(options, Items) or len(options) < 2:
        raise InputError("write {tune: [low, high]} for a range, or {tune: [a, b, c]} for a choice")
    tune = Tune(tuple(_bare(options)))
    if tune.is_range and not tune.options[0] < tune.options[1]:
        raise InputError(f"the range {show(tune.options)} must go from low to high")
    return tune


def _read_terms(section: Section, defaults: Section) -> Axes:
    own = Section()
    for name in ("stop", "gradient_cost"):
        if key := section.find(name):
            own.put(name, section.pop(key), section.places[key])
    terms, axes = overlay(defaults, own), {}
    if (stop := terms.get("stop")) is not None:
        with located(terms.places["stop"]):
            axes = _read_stop(stop)
    if terms.get("gradient_cost") is not None:
        with located(terms.places["gradient_cost"]):
            axes["gradient_cost"] = _axis(_GRADIENT_COST, terms["gradient_cost"])
    return axes


def _read_stop(stop: Any) -> Axes:
    if not isinstance(stop, Section):
        raise InputError("'stop' is a mapping of limits, as in {budget: 10000}")
    axes = {}
    for key, value in stop.items():
        with located(stop.places[key]):
            setting = find_setting(settings_of(Stop), key, "stop")
            if value is not None:
                axes[setting.name] = _axis(setting, value)
    Stop(**{name: values[0] for name, values in axes.items()})
    return axes


def expand(entries: Sequence[Entry]) -> list[Variant]:
    if (size := sum(entry.size for entry in entries)) > MAX_VARIANTS:
        kind = entries[0].registry.kind
        raise InputError(f"the grid has {size:,} {kind}s, over the limit of {MAX_VARIANTS:,}")
    return [variant for entry in entries for variant in entry.variants()]

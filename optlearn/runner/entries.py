"""An entry of an experiment file stands for one choice at each point of its axes."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from optlearn.core.errors import InputError
from optlearn.core.optimizer import GradientCost
from optlearn.core.registry import ERRORS, MODELS, Registry
from optlearn.core.settings import Setting, Spec, Tune, find_setting, settings_of, show
from optlearn.core.stop import Stop
from optlearn.runner.document import Items, Section, adopt, listed, located
from optlearn.runner.overrides import overlay

MAX_RUNS = 1_000_000
MAX_CHOICES = 100_000

_GRADIENT_COST = Setting("gradient_cost", GradientCost)
_LABEL = Setting("label", str | None)

Axes = dict[str, list[Any]]


@dataclass(frozen=True)
class Choice:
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

    def choices(self) -> Iterable[Choice]:
        for settings, terms in itertools.product(_points(self.settings), _points(self.terms)):
            with located(self.place):
                spec = self.registry.spec(self.name, settings)
            yield Choice(spec, self.place, self.position, self.label, terms)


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
    if registry not in (MODELS, ERRORS):
        raise InputError("only a model's or an error's settings can be tuned: list the values")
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


def expand(entries: Sequence[Entry]) -> list[Choice]:
    if (size := sum(entry.size for entry in entries)) > MAX_CHOICES:
        kind = entries[0].registry.kind
        raise InputError(f"the grid has {size:,} {kind}s, over the limit of {MAX_CHOICES:,}")
    return [choice for entry in entries for choice in entry.choices()]


def by_label(
    registry: Registry, choices: Sequence[Choice], default: Callable[[Choice], str] | None = None
) -> dict[str, Choice]:
    """Choices that would share a label get what tells them apart added to it."""
    groups: dict[str, list[Choice]] = defaultdict(list)
    for choice in choices:
        with located(choice.place):
            stem = choice.label or (default(choice) if default else registry.label(choice.spec))
        groups[stem].append(choice)
    labels: dict[int, str] = {}
    for stem, group in groups.items():
        # Two entries that were given one label are a slip, not an axis.
        is_slip = any(each.label for each in group) and len({each.entry for each in group}) > 1
        apart = [] if is_slip or len(group) == 1 else varying([_shown(each) for each in group])
        labels |= {id(each): _extend(stem, _shown(each), apart) for each in group}
    labelled: dict[str, Choice] = {}
    for choice in choices:
        first = labelled.setdefault(label := labels[id(choice)], choice)
        if first is not choice:
            other = f" (see also {first.place})" if first.place != choice.place else ""
            with located(choice.place):
                raise InputError(
                    f"two {registry.kind}s have the label '{label}'{other}: "
                    "remove one, or give it another 'label'"
                )
    return labelled


def _shown(choice: Choice) -> dict[str, Any]:
    return {"name": choice.spec.name, **choice.spec.settings, **choice.terms}


def varying(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [key for key in keys if len({repr(row.get(key)) for row in rows}) > 1]


def _extend(stem: str, values: Mapping[str, Any], keys: Sequence[str]) -> str:
    listing = ", ".join(f"{key}={show(values[key])}" for key in keys if key in values)
    if not listing:
        return stem
    has_listing = stem.endswith(")") and "=" in stem.rpartition("(")[2]
    return f"{stem[:-1]}, {listing})" if has_listing else f"{stem}({listing})"

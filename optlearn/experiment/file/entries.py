"""Reading and checking the entries of an experiment file."""

from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.settings import Setting, Tune, Typed, find_setting, settings_of, show
from optlearn.core.registry import ERRORS, MODELS, OPTIMIZERS, Registry
from optlearn.core.run import GradientCost
from optlearn.core.stop import Stop
from optlearn.experiment.file.document import Items, Section, adopt, listed, located
from optlearn.experiment.file.overrides import is_override, overlay
from optlearn.experiment.file.variants import Axes, Entry

_GRADIENT_COST = Setting("gradient_cost", GradientCost)
_LABEL = Setting("label", str | None)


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
    settings, axes = registry.settings(name), {}
    visible = {key: each for key, each in settings.items() if not each.is_hidden}
    for key, value in section.items():
        with located(section.places[key]):
            setting = find_setting(visible, key, name)
            if setting.name in axes and not is_override(section.places[key]):
                raise InputError(f"'{setting.name}' is given twice")
            if isinstance(value, Section) and value.find("tune") and not setting.is_mapping:
                value = _read_tune(registry, setting, value)
            else:
                value = section.typed[key]
            axes[setting.name] = _axis(setting, value, folder)
    implied = {key: list(values) for key, values in registry.traits(name).axes.items()}
    return implied | axes | {key: [folder.absolute()] for key in settings if key not in visible}


def _axis(setting: Setting, value: Any, folder: Path | None = None) -> list[Any]:
    values = value.typed if isinstance(value, Items) and not setting.is_list else [value]
    if not values:
        raise InputError(f"'{setting.name}' is an empty list, so there is nothing to run")
    checked = {}
    for each in values:
        is_null = isinstance(each, Typed) and each.value is None
        each = setting.check(None if is_null else _bare(each, setting), folder)
        if repr(each) in checked:
            raise InputError(f"'{setting.name}' lists {show(each)} twice")
        checked[repr(each)] = each
    return list(checked.values())


def _bare(value: Any, setting: Setting) -> Any:
    if isinstance(value, Section):
        return {key: _bare(value.typed[key], setting) for key in value}
    if isinstance(value, Items):
        return [_bare(item, setting) for item in value.typed]
    return setting.read_typed(value) if isinstance(value, Typed) else value


def _read_tune(registry: Registry, setting: Setting, section: Section) -> Tune:
    if registry not in (MODELS, ERRORS, OPTIMIZERS):
        raise InputError(f"a {registry.kind}'s settings cannot be tuned: list the values")
    options = section[section.find("tune") or "tune"]
    if len(section) > 1 or not isinstance(options, Items) or len(options) < 2:
        raise InputError("write {tune: [low, high]} for a range, or {tune: [a, b, c]} for a choice")
    tune = Tune(tuple(_bare(options, setting)))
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
            if setting.name in axes:
                raise InputError(f"'{setting.name}' is given twice")
            if value is not None:
                axes[setting.name] = _axis(setting, value)
    Stop(**{name: values[0] for name, values in axes.items()})
    return axes

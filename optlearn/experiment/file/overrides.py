"""`--set KEY=VALUE`: edits to an experiment, made before it is checked."""

from typing import Any

from optlearn.base.errors import InputError, unknown
from optlearn.base.settings import name_key
from optlearn.core.registry import REGISTRIES
from optlearn.experiment.file.document import (
    TEXT_KEYS,
    Items,
    Section,
    adopt,
    listed,
    located,
    parse,
)

_RIVAL_BUDGET = {"budget": "budget_per_dim", "budgetperdim": "budget"}
_ENTRY_LISTS = {name_key(kind) for kind in REGISTRIES}
_ENTRY_KEYS = ("name", "label", "stop", "gradientcost")  # the others are the entry's settings
_FLAG = "--set"


def apply_override(document: Section, assignment: str) -> None:
    place = f"{_FLAG} {assignment}"
    path, equals, text = assignment.partition("=")
    keys = [key.strip() for key in path.split(".")]
    if not equals or not all(keys):
        raise InputError(f"{place}: write KEY=VALUE, as in runs=5 or optimizers.ga.population=50")
    is_text = name_key(keys[-1]) in TEXT_KEYS and "variables" not in map(name_key, keys)
    value = text if is_text else parse(text, place)
    with located(place):
        _assign(document, keys, value, place)


def is_override(place: str) -> bool:
    return place.startswith(_FLAG)


def overlay(base: Section, top: Section) -> Section:
    """`base` with the values of `top`. Mappings merge, and an empty value removes its key."""
    merged = base.copy()
    for key in top:
        below, value = merged.get(merged.find(key) or key), top.typed[key]
        if isinstance(below, Section) and isinstance(value, Section):
            value = overlay(below, value)
        _replace(merged, key, value, top.places[key])
    return merged


def _assign(section: Section, keys: list[str], value: Any, place: str) -> None:
    key, *rest = keys
    if not rest:
        _replace(section, key, adopt(value, place), place)
        return
    key = section.find(key) or key
    inner, inner_place = section.get(key), section.places.get(key, place)
    if name_key(key) in _ENTRY_LISTS:
        entries = _one_name_each(inner, inner_place)
        section.put(key, entries, inner_place)
        _assign_to_entries(entries, rest, value, place)
        return
    if name_key(key) == "source" and isinstance(inner, str):
        section.put(key, adopt({"file": inner}, inner_place), inner_place)
    _assign(_inner(section, key, rest[0], place), rest, value, place)


def _inner(section: Section, key: str, wanted: str, place: str) -> Section:
    """The mapping under a key, which is made if there is none."""
    if section.get(key) is None:
        section.put(key, Section(), place)
    if not isinstance(section[key], Section):
        raise InputError(f"'{key}' has no '{wanted}' to set")
    return section[key]


def _replace(section: Section, key: str, value: Any, place: str) -> None:
    section.pop(section.find(key) or key, None)
    section.put(key, value, place)
    if section[key] is not None and (rival := _RIVAL_BUDGET.get(name_key(key))):
        section.pop(section.find(rival) or rival, None)


def _assign_to_entries(entries: Items, keys: list[str], value: Any, place: str) -> None:
    name, *rest = keys
    if not rest:
        raise InputError(f"name one of the entry's settings, as in {name}.SETTING=VALUE")
    names = [
        (str(entry[key]), entry)
        for entry in entries
        for key in filter(None, [entry.find("name"), entry.find("label")])
    ]
    matches = [entry for known, entry in names if name_key(known) == name_key(name)]
    if not matches:
        raise InputError(unknown("entry", name, [known for known, _ in names]))
    for entry in matches:
        assign = _assign if name_key(rest[0]) in _ENTRY_KEYS else _assign_setting
        assign(entry, rest, value, place)


def _assign_setting(entry: Section, keys: list[str], value: Any, place: str) -> None:
    """Settings and variables may be users' names, of which d and D are two. So no key here replaces
    one that is spelt otherwise. If both turn out to name one setting, the later one holds."""
    setting, *rest = keys
    section, key = entry, setting
    if rest:
        section, key = _inner(entry, entry.find(setting) or setting, rest[0], place), rest.pop(0)
    if rest:
        _assign(_inner(section, key, rest[0], place), rest, value, place)
    else:
        section.pop(key, None)
        section.put(key, adopt(value, place), place)


def _one_name_each(entries: Any, place: str) -> Items:
    """Entries as mappings, split by name so that an edit to `bfgs` leaves `lbfgs` alone."""
    split = Items()
    for entry, at in listed(entries, place):
        section = entry if isinstance(entry, Section) else adopt({"name": entry}, at)
        key = section.find("name") or "name"
        if not isinstance(section.get(key), Items) or section.find("label"):
            split.put(section, at)
            continue
        for name in section[key]:
            twin = section.copy()
            twin.put(key, name, section.places[key])
            split.put(twin, at)
    return split

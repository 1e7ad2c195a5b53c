"""`--set KEY=VALUE`: edits to an experiment, made before it is checked."""

from typing import Any

from optlearn.core.errors import InputError, unknown
from optlearn.core.registry import REGISTRIES
from optlearn.core.settings import name_key
from optlearn.runner.document import Items, Section, adopt, listed, located, parse

_RIVAL_BUDGET = {"budget": "budget_per_dim", "budgetperdim": "budget"}
_ENTRY_LISTS = {name_key(kind) for kind in REGISTRIES}


def apply_override(document: Section, assignment: str) -> None:
    place = f"--set {assignment}"
    path, equals, text = assignment.partition("=")
    keys = [key.strip() for key in path.split(".")]
    if not equals or not all(keys):
        raise InputError(f"{place}: write KEY=VALUE, as in runs=5 or optimizers.ga.population=50")
    value = text if name_key(keys[-1]) in ("label", "baseline", "note") else parse(text, place)
    with located(place):
        _assign(document, keys, value, place)


def overlay(base: Section, top: Section) -> Section:
    """`base` with the values of `top`. Mappings merge, and an empty value removes its key."""
    merged = base.copy()
    for key, value in top.items():
        below = merged.get(merged.find(key) or key)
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
        inner = adopt({"file": inner}, inner_place)
    if inner is None:
        inner = Section()
    if not isinstance(inner, Section):
        raise InputError(f"'{key}' has no '{rest[0]}' to set")
    section.put(key, inner, inner_place)
    _assign(inner, rest, value, place)


def _replace(section: Section, key: str, value: Any, place: str) -> None:
    rival = _RIVAL_BUDGET.get(name_key(key)) if value is not None else None
    for name in filter(None, [key, rival]):
        section.pop(section.find(name) or name, None)
    section.put(key, value, place)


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
        _assign(entry, rest, value, place)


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
            twin[key] = name
            split.put(twin, at)
    return split

"""The family of a problem: the rules by which it is grouped, compared and exported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal

from optlearn.base.safe_text import file_stem
from optlearn.report.format_1 import suite_by_name

Kind = Literal["suite", "protein", "training", "own"]
Facts = Mapping[str, Any]

# Of energies and of errors on scaled data, both of which are near 1 by their nature.
_NATURAL_RESOLUTION = 1e-8


@dataclass(frozen=True)
class Family:
    """A suite, the proteins, the models under one error, or all the rest.

    The fields after `kind` are those of `core.suite.Suite.facts`, for one problem.
    """

    kind: Kind
    key: str
    title: str
    ranked_apart: Sequence[str] = ()
    pooled: Sequence[str] = ()
    budget: int | None = None
    gap: float | None = None
    checkpoints: Sequence[float] = ()
    samples: int = 0
    exports_solved_at: bool = False
    timed_function: int | str | None = None
    resolution: float | None = None
    published: Sequence[Mapping[str, str]] = ()


def family_of(facts: Facts) -> Family:
    if "name" not in facts:
        error, data = error_label(facts), facts["dataset"]
        has_units = data.get("task") == "regression" and data["settings"].get("scale") == "none"
        names = f"training_{file_stem(error)}", f"Training, {error}"
        return Family("training", *names, resolution=None if has_units else _NATURAL_RESOLUTION)
    if facts["name"] == "protein" and not facts.get("plugin"):
        return Family("protein", "protein", "AB proteins", resolution=_NATURAL_RESOLUTION)
    suite = facts.get("suite")
    # A problem's own `describe()` may have used the word for something else.
    suite = suite if isinstance(suite, Mapping) and "pooled" in suite else suite_by_name(facts)
    if suite is None:
        return Family("own", "problems", "Problems")
    known = {field.name: suite[field.name] for field in fields(Family) if field.name in suite}
    known["key"] = file_stem(suite["key"])
    return Family("suite", **known)


def with_settings(facts: Facts) -> dict[str, Any]:
    """A problem's settings and facts in one mapping."""
    return {**facts.get("settings", {}), **facts}


def group_of(family: Family, facts: Facts) -> tuple[str, str]:
    """A key for file names and a title, shared by the problems that are ranked together."""
    facts = with_settings(facts)
    if family.kind == "protein":
        return f"protein_{facts['space']}", f"{family.title} in {facts['space'].upper()}"
    apart = {name: facts[name] for name in family.ranked_apart if facts.get(name) is not None}
    apart = {"D" if name == "dim" else name: value for name, value in apart.items()}
    keys = [file_stem(f"{name.lower()}{value}") for name, value in apart.items()]
    titles = [f"{name} = {value}" for name, value in apart.items()]
    return "_".join([family.key, *keys]), ", ".join([family.title, *titles])


def pooled_labels(problems: Mapping[str, Facts], families: Mapping[str, Family]) -> dict[str, str]:
    """For each problem, one label that it shares with its repeats, or else its own."""
    repeats: dict[str, list[str]] = {}
    for label, facts in problems.items():
        name, pooled = label, families[label].pooled
        if set(pooled) & set(facts.get("settings", ())):
            kept = {key: value for key, value in facts["settings"].items() if key not in pooled}
            given = [f"{key}={value}" for key, value in kept.items() if value is not None]
            name = f"{facts['name']}({', '.join(given)})" if given else facts["name"]
        repeats.setdefault(name, []).append(label)
    return {
        label: name if len(labels) > 1 else label
        for name, labels in repeats.items()
        for label in labels
    }


def error_label(facts: Facts) -> str:
    return "tuned" if facts["error"]["name"] == "tuned" else facts["error"]["label"]

"""The labels that tell the variants of a grid apart."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.private_paths import without_home
from optlearn.base.settings import show
from optlearn.core.registry import Registry
from optlearn.experiment.file.document import located
from optlearn.experiment.file.variants import Variant
from optlearn.store.columns import as_cell


def by_label(
    registry: Registry, variants: Sequence[Variant], default: Callable[[Variant], str] | None = None
) -> dict[str, Variant]:
    """Variants that would share a label get what tells them apart added to it."""
    groups: dict[str, list[Variant]] = defaultdict(list)
    for variant in variants:
        spec = variant.as_written or variant.spec
        with located(variant.place):
            stem = variant.label or (default(variant) if default else registry.label(spec))
        groups[stem].append(variant)
    labels: dict[int, str] = {}
    for stem, group in groups.items():
        # One label given to two entries is a mistake, not an axis: it is left to be refused below.
        given_twice = any(each.label for each in group) and len({each.entry for each in group}) > 1
        apart = [] if given_twice else _varying([_shown(each) for each in group])
        labels |= {id(each): _extend(stem, _shown(each), apart) for each in group}
    labelled: dict[str, Variant] = {}
    for variant in variants:
        first = labelled.setdefault(label := without_home(labels[id(variant)]), variant)
        if first is not variant:
            other = f" (see also {first.place})" if first.place != variant.place else ""
            with located(variant.place):
                raise InputError(
                    f"two {registry.kind}s have the label '{label}'{other}: "
                    "remove one, or give it another 'label'"
                )
    return labelled


def _shown(variant: Variant) -> dict[str, Any]:
    return {"name": variant.spec.name, **variant.spec.settings, **variant.terms}


def _varying(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    keys = dict.fromkeys(key for row in rows for key in row)
    return [key for key in keys if len({repr(row.get(key)) for row in rows}) > 1]


def _extend(stem: str, values: Mapping[str, Any], keys: Sequence[str]) -> str:
    listing = ", ".join(f"{key}={show(values[key])}" for key in keys if key in values)
    if not listing:
        return stem
    has_listing = stem.endswith(")") and "=" in stem.rpartition("(")[2]
    return f"{stem[:-1]}, {listing})" if has_listing else f"{stem}({listing})"


def setting_columns(
    registry: Registry, labelled: Mapping[str, Variant]
) -> dict[str, dict[str, Any]]:
    """For each label, the settings that vary in the grid, as `kind.setting` columns."""
    kind, rows = registry.kind.replace(" ", ""), {}
    given: set[str] = set()
    seen = defaultdict(set)
    for label, variant in labelled.items():
        limits = {f"stop.{name}": value for name, value in variant.terms.items()}
        settings = registry.resolved(variant.spec).settings
        rows[label] = limits | {f"{kind}.{name}": value for name, value in settings.items()}
        given.update(limits, (f"{kind}.{name}" for name in variant.spec.settings))
        for name, value in rows[label].items():
            seen[name].add(repr(value))
    varying = {name for name in given if len(seen[name]) > 1}
    varying -= {"stop.budget", "stop.budget_per_dim", "stop.gradient_cost"}
    return {
        label: {name: as_cell(value) for name, value in row.items() if name in varying}
        for label, row in rows.items()
    }

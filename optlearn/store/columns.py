"""The columns of runs.csv."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from optlearn.base.settings import show
from optlearn.core.registry import Registry

if TYPE_CHECKING:
    from optlearn.experiment.file.variants import Variant

COLUMNS = (
    *("problem", "dataset", "model", "error", "function", "sequence", "space", "dim"),
    *("optimizer", "run", "fold", "seed", "budget", "gradient_cost", "status", "stop", "best"),
    *("gap", "values", "gradients", "cost", "iterations", "gradient_norm", "train_score"),
    *("test_score", "seconds"),
)
# Those that a problem's `describe()` fills.
DESCRIBED = ("function", "sequence", "space", "dim")


def setting_columns(
    registry: Registry, labelled: Mapping[str, "Variant"]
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


def as_cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else show(value)


def short_names(columns: Iterable[str], taken: Iterable[str]) -> dict[str, str]:
    """`model.hidden` becomes `hidden`, unless another column would have that name too."""
    owners = defaultdict(list)
    for column in columns:
        if "." in column:
            owners[column.partition(".")[2]].append(column)
    used = set(taken)
    return {each[0]: name for name, each in owners.items() if len(each) == 1 and name not in used}

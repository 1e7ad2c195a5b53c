"""A manifest's entries. Each has `facts` for reports, `columns` for runs.csv, and the `parts` of
its keys, from which a dry run says what has changed."""

from collections.abc import Mapping
from typing import Any

from optlearn.core.registry import OPTIMIZERS
from optlearn.core.stop import Stop
from optlearn.experiment.keys import describe
from optlearn.experiment.optimizers import PlannedOptimizer, deciding_limits
from optlearn.experiment.problems import PlannedProblem


def optimizer_entry(
    optimizer: PlannedOptimizer, stop: Stop, columns: Mapping[str, Any]
) -> dict[str, Any]:
    facts = describe(OPTIMIZERS, optimizer.spec)
    facts |= {"stop": deciding_limits(stop), "gradient_cost": optimizer.gradient_cost}
    facts |= {"record": True} if optimizer.record else {}
    return {"facts": facts, "columns": columns, "parts": optimizer.key_parts(stop)}


def stand_in_entry() -> dict[str, Any]:
    """For models that fit themselves. Reports know it by its gradient's cost of None."""
    facts: dict[str, Any] = {"name": "none", "gradient_cost": None, "settings": {}, "stop": {}}
    return {"facts": facts, "columns": {}, "parts": {}}


def problem_entry(
    subject: PlannedProblem, seed: int, runs: int | None, stops: Mapping[str, Stop]
) -> dict[str, Any]:
    """`runs` and `stops` are given where they differ from the grid's and the optimizers' own."""
    facts, identity = dict(subject.facts), dict(subject.identity)
    if runs:
        facts["runs"] = runs
    if stops:
        facts["stops"] = {label: deciding_limits(stop) for label, stop in stops.items()}
    parts = {
        "the data": identity.pop("data", None) if "dataset" in facts else None,
        "the problem's settings": identity,
        "the problem's code or files": subject.versions,
        "the seed": seed,
    }
    return {"facts": facts, "columns": subject.columns, "parts": parts}

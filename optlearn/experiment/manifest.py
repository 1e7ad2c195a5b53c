"""A manifest's entries. Each has `facts` for reports, `columns` for runs.csv, and the `parts` of
its keys, from which a dry run says what has changed."""

from collections.abc import Mapping
from typing import Any

from optlearn.core.registry import OPTIMIZERS
from optlearn.core.stop import Stop
from optlearn.experiment.optimizers import PlannedOptimizer, deciding_limits
from optlearn.experiment.problems import PlannedProblem, describe
from optlearn.store import manifest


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
    problem: PlannedProblem,
    seed: int,
    runs: int | None,
    stops: Mapping[str, Stop],
    version_keys: Mapping[str, str],
) -> dict[str, Any]:
    """`runs` and `stops` are given where they differ from the grid's and the optimizers' own."""
    facts, identity = dict(problem.facts), dict(problem.identity)
    if problem.costly:
        facts["journal"] = problem.journal_key(version_keys)
    if runs:
        facts["runs"] = runs
    if stops:
        facts["stops"] = {label: deciding_limits(stop) for label, stop in stops.items()}
    parts = {
        manifest.DATA: identity.pop("data", None) if "dataset" in facts else None,
        manifest.PROBLEM_SETTINGS: identity,
        manifest.PROBLEM_CODE: problem.versions,
        manifest.SEED: seed,
    }
    return {"facts": facts, "columns": problem.columns, "parts": parts}

"""A grid as a manifest. Its problems and optimizers each have `facts` for reports, `columns` for
runs.csv, and the `parts` of their keys, from which a dry run says what has changed."""

from collections.abc import Mapping
from typing import Any

from optlearn.base.digest import replaced
from optlearn.base.private_paths import concealed_facts
from optlearn.core.registry import OPTIMIZERS
from optlearn.experiment.grid import Grid
from optlearn.experiment.labels import setting_columns
from optlearn.experiment.optimizers import deciding_limits
from optlearn.experiment.problems import PlannedProblem, describe
from optlearn.store.manifest import DATA, PAIRS, PROBLEM_CODE, PROBLEM_SETTINGS, SEED


def manifest_of(grid: Grid, command: str = "") -> dict[str, Any]:
    experiment, runs = grid.experiment, max(map(grid.runs_on, grid.problems))
    problems = {each.label: _problem(each, grid, runs) for each in grid.problems}
    # An optimizer is listed with its stop on the last problem, and a problem with any other.
    stops = {pair.optimizer_label: pair.stop for pair in grid.pairs}
    for pair in grid.pairs:
        if pair.stop != stops[pair.optimizer_label]:
            own_stops = problems[pair.problem_label]["facts"].setdefault("stops", {})
            own_stops[pair.optimizer_label] = deciding_limits(pair.stop)
    columns, optimizers = setting_columns(OPTIMIZERS, grid.variants), {}
    for each in grid.optimizers:
        stop, facts = stops[each.label], describe(OPTIMIZERS, each.spec)
        facts |= {"stop": deciding_limits(stop), "gradient_cost": each.gradient_cost}
        facts |= {"given": list(each.spec.settings)} | ({"record": True} if each.record else {})
        facts |= {"tuning": tuning} if (tuning := grid.variants[each.label].tuning) else {}
        optimizers[each.label] = _entry(grid, facts, columns[each.label], each.key_parts(stop))
    if grid.stand_in in stops:  # reports know it by its gradient's cost of None
        facts = {"name": "none", "gradient_cost": None, "settings": {}, "stop": {}}
        optimizers[grid.stand_in] = _entry(grid, facts, {}, {})
    manifest = {
        "experiment": experiment.document,
        "command": command,
        "runs": runs,
        "notices": grid.notices,
        "checksums": grid.trainings.checksums | experiment.plugins.checksums,
        "problems": problems,
        "optimizers": optimizers,
        PAIRS: [[p.key, p.problem_label, p.optimizer_label, p.fold] for p in grid.pairs],
    } | ({"rivals": list(grid.rivals.values())} if grid.rivals else {})
    return concealed_facts(manifest, experiment.root)


def _problem(problem: PlannedProblem, grid: Grid, usual_runs: int) -> dict[str, Any]:
    facts, settings = dict(problem.facts), dict(problem.identity)
    if grid.runs_on(problem) != usual_runs:
        facts["runs"] = grid.runs_on(problem)
    parts = {
        DATA: settings.pop("data", None) if "dataset" in facts else None,
        PROBLEM_SETTINGS: settings,
        PROBLEM_CODE: problem.versions,
        SEED: grid.experiment.seed,
    }
    return _entry(grid, facts, problem.columns, parts)


def _entry(grid: Grid, facts: object, columns: object, parts: Mapping[str, Any]) -> dict[str, Any]:
    return {"facts": facts, "columns": columns, "parts": replaced(parts, grid.provenance.keys)}

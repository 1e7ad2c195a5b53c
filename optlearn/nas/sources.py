"""Which runs of a source experiment a transfer starts from."""

from typing import ClassVar

import numpy as np

from optlearn.core.errors import InputError
from optlearn.core.needs import Needs
from optlearn.core.objective import Objective
from optlearn.core.settings import Spec
from optlearn.core.source import SourceRun

# What may change on the way from a source's problem to the new one.
_FREE_SETTINGS = {"dim", "sequence"}


def are_related(problem: Spec, source_problem: Spec) -> bool:
    """The same function at any dimension, or any chain in the same space."""
    names = {*problem.settings, *source_problem.settings} - _FREE_SETTINGS
    return problem.name == source_problem.name and all(
        problem.settings.get(name) == source_problem.settings.get(name) for name in names
    )


def _is_related_search(problem: Spec, source_problem: Spec, source_optimizer: Spec) -> bool:
    return source_optimizer.name == "nas" and are_related(problem, source_problem)


def _is_related_run(problem: Spec, source_problem: Spec, source_optimizer: Spec) -> bool:
    return are_related(problem, source_problem)


class FromNetworks:
    """An optimizer that starts from the networks that `nas` found on related problems."""

    needs: ClassVar[Needs] = Needs(budget=True, draws_on=_is_related_search)
    revision: ClassVar[int] = 2
    labelled: ClassVar[tuple[str, ...]] = ()


class FromPoint:
    """An optimizer that starts from the best point that any optimizer of the source found."""

    needs: ClassVar[Needs] = Needs(budget=True, draws_on=_is_related_run)
    labelled: ClassVar[tuple[str, ...]] = ()


def best_run(objective: Objective) -> SourceRun:
    """Values of different problems do not compare, so the nearest dimension comes first."""
    return min(_sources(objective), key=lambda run: (abs(len(run.point) - objective.dim), run.best))


def draw_members(
    objective: Objective, count: int | None, rng: np.random.Generator
) -> list[SourceRun]:
    """Every run of one source problem, or the best run of each of several; or `count` of those.

    A run is drawn twice only when there are too few.
    """
    runs = _sources(objective)
    best: dict[str, SourceRun] = {}
    for run in sorted(runs, key=lambda run: run.best):
        best.setdefault(repr(run.problem), run)
    pool = runs if len(best) == 1 else list(best.values())
    order = np.resize(rng.permutation(len(pool)), count or len(pool))
    objective.notes["source_networks"] = min(len(order), len(pool))
    return [pool[i] for i in order]


def _sources(objective: Objective) -> list[SourceRun]:
    if not objective.sources:
        raise InputError(
            "a transfer starts from the runs of another experiment on the same problem: "
            "name its file with 'source' in an experiment file"
        )
    return list(objective.sources)

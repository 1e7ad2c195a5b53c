"""Which runs of a source experiment a transfer starts from."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec, name_key, plain
from optlearn.core.objective import Objective
from optlearn.core.optimizer import Needs
from optlearn.core.source import SourceRun

# What may change on the way from a source's problem to the new one.
_FREE_SETTINGS = {"dim", "sequence"}


def are_related(problem: Spec, source_problem: Spec) -> bool:
    """The same function at any dimension, or any chain in the same space."""
    names = {*problem.settings, *source_problem.settings} - _FREE_SETTINGS
    return problem.name == source_problem.name and all(
        plain(problem.settings.get(name)) == plain(source_problem.settings.get(name))
        for name in names
    )


@dataclass(frozen=True, kw_only=True)
class FromPoint:
    """An optimizer that starts from the best point that any optimizer of the source found.

    `from_problem` names another problem of the source to start from, by its function or its name.
    """

    from_problem: int | str | None = None

    labelled: ClassVar[tuple[str, ...]] = ()

    @property
    def needs(self) -> Needs:
        return Needs(budget=True, draws_on=self._draws_on)

    def _draws_on(self, problem: Spec, source_problem: Spec, source_optimizer: Spec) -> bool:
        if self.from_problem is None:
            return are_related(problem, source_problem)
        settings = source_problem.settings
        own = [settings[key] for key in ("function", "sequence") if key in settings]
        names = [source_problem.name, *own, *(f"F{each}" for each in own)]
        return name_key(str(self.from_problem)) in (name_key(str(name)) for name in names)


@dataclass(frozen=True, kw_only=True)
class FromNetworks(FromPoint):
    """An optimizer that starts from the networks that `nas` found."""

    revision: ClassVar[int] = 2

    @property
    def needs(self) -> Needs:
        return Needs(budget=True, prefers_gradient=True, draws_on=self._draws_on)

    def _draws_on(self, problem: Spec, source_problem: Spec, source_optimizer: Spec) -> bool:
        is_search = source_optimizer.name == "nas"
        return is_search and super()._draws_on(problem, source_problem, source_optimizer)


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
            "name its file or its results folder with 'source' in an experiment file"
        )
    return list(objective.sources)

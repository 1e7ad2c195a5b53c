"""What a costly problem takes from the other questions that its program has been asked."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

from optlearn.base.private_paths import without_paths
from optlearn.core.known import known_key
from optlearn.experiment.keys import program_placeholder
from optlearn.experiment.problems import PlannedProblem
from optlearn.store.database import Store
from optlearn.store.manifest import (
    OPTIMIZER_SETTINGS,
    PROBLEM_CODE,
    PROBLEM_SETTINGS,
    SEED,
    Manifest,
    is_search,
)
from optlearn.store.paid_calls import Question

LAST_KNOWN_CALL = "last_known_call"  # among the facts of a search's problem: an id in the store


class Asked(NamedTuple):
    """A question, of this grid or of a stored one."""

    journal: str
    callee: str | None  # the same for all questions to one program or function
    version: str  # the key of the version of its code and files
    patterns: Mapping[str, Any]  # of its outputs

    @classmethod
    def of(cls, facts: Mapping[str, Any], settings: Mapping[str, Any], version: str) -> "Asked":
        if "plugin" in facts:
            return cls(facts["journal"], facts.get("function_code"), version, {})
        patterns = without_paths(settings.get("outputs") or {})
        return cls(facts["journal"], program_placeholder(settings), version, patterns)

    @classmethod
    def planned(cls, problem: PlannedProblem, keys: Mapping[str, str]) -> "Asked":
        facts = problem.facts | {"journal": problem.journal_key(keys)}
        return cls.of(facts, problem.identity, keys.get(problem.call_versions[1], ""))


def stored_questions(grids: Sequence[Manifest]) -> Iterator[Asked]:
    for entry in (each for grid in grids for each in grid["problems"].values()):
        if "journal" in (facts := entry["facts"]):
            yield Asked.of(facts, entry["parts"][PROBLEM_SETTINGS], entry["parts"][PROBLEM_CODE][1])


def other_journals(
    ours: Asked, questions: Sequence[Asked], versions: Collection[str]
) -> dict[str, list[str]]:
    """Those of the same program in one of these versions, each with its outputs that are stale."""
    return {
        each.journal: [
            name
            for name in {**each.patterns, **ours.patterns}
            if each.patterns.get(name) != ours.patterns.get(name)
        ]
        for each in questions
        if ours.callee and each.callee == ours.callee
        if each.version in versions and each.journal != ours.journal
    }


def start_search(
    problem: PlannedProblem, store: Store, optimizer: Any, seed: int, grids: Sequence[Manifest]
) -> list[str]:
    """Make known the calls that were stored when it was first asked for. Gives what to say."""
    assert problem.costly
    question = Question(problem.facts)
    last = _last_known_call(grids, question.journal, optimizer, seed)
    rows = list(takewhile(lambda row: last is None or row.id <= last, question.calls(store.calls)))
    if rows:
        problem.facts[LAST_KNOWN_CALL] = last or rows[-1].id
    if not (count := problem.costly.know(row.call for row in rows)):
        return []
    problem.known = problem.costly.known
    problem.versions.append({"stored": known_key(problem.costly)})
    return [f"The search on {problem.label} starts from {count:,} stored call{'s' * (count > 1)}."]


def _last_known_call(
    grids: Sequence[Manifest], journal: str, optimizer: Any, seed: int
) -> int | None:
    """None if this search has never been asked for."""
    optimizer = without_paths(optimizer)
    for grid in grids:
        settings = [each["parts"].get(OPTIMIZER_SETTINGS) for each in grid["optimizers"].values()]
        for label, entry in grid["problems"].items():
            is_same = (entry["facts"].get("journal"), entry["parts"][SEED]) == (journal, seed)
            if is_same and is_search(grid, label) and without_paths(settings) == [optimizer]:
                return entry["facts"].get(LAST_KNOWN_CALL, 0)
    return None

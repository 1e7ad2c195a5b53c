"""Which runs of a grid the store lacks, and why."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from optlearn.experiment.grid import Grid
from optlearn.experiment.runs import Pair, Run
from optlearn.store.manifest import PAIRS, STOP, Manifest

Statuses = Mapping[str, Mapping[int, bool]]


class Missing:
    def __init__(self, grid: Grid, stored: Statuses, wanted: Collection[str] | None = None) -> None:
        """`wanted` narrows the grid to the pairs with these keys."""
        # Two labels for one pair share its runs.
        pairs = {pair.key: pair for pair in grid.pairs if wanted is None or pair.key in wanted}
        self._stored = stored
        self.planned = sum(pair.runs for pair in pairs.values())
        self.pairs = {key: pair for key, pair in pairs.items() if self._numbers(pair)}
        self.count = sum(len(self._numbers(pair)) for pair in self.pairs.values())
        labels = {pair.problem_label for pair in self.pairs.values()}
        self.problems = [problem for problem in grid.problems if problem.label in labels]

    def _numbers(self, pair: Pair) -> list[int]:
        stored = self._stored.get(pair.key, {})
        return [number for number in range(1, pair.runs + 1) if not stored.get(number)]

    def runs(self) -> Iterator[Run]:
        """Long runs first, so that no worker is left with one at the end."""
        for pair in sorted(self.pairs.values(), key=_effort, reverse=True):
            yield from (Run(pair, number) for number in self._numbers(pair))

    def reasons(self, new: Manifest, old: Manifest | None) -> Counter[tuple[str, str]]:
        """The number of runs for each (optimizer, reason), from this manifest and the last."""
        old_keys = {tuple(place): key for key, *place in old[PAIRS]} if old else {}
        tally: Counter[tuple[str, str]] = Counter()
        for key, pair in self.pairs.items():
            old_key = old_keys.get((pair.problem_label, pair.optimizer_label, pair.fold), key)
            for number in self._numbers(pair):
                reason = "new"
                if number in self._stored.get(key, {}):
                    reason = "failed last time"
                elif old and number in self._stored.get(old_key, {}):
                    reason = _change(_parts(pair, new), _parts(pair, old))
                tally[pair.optimizer_label, reason] += 1
        return tally


def _effort(pair: Pair) -> int:
    """A guess at a run's time, in no unit."""
    return pair.size * (pair.stop.budget_at(pair.size) or pair.stop.iterations or 1)


def _change(new: Mapping[str, Any], old: Mapping[str, Any]) -> str:
    changed = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    return f"{' and '.join(changed) or 'the source runs'} changed"


def _parts(pair: Pair, manifest: Manifest) -> dict[str, Any]:
    problem = manifest["problems"][pair.problem_label]
    parts = problem["parts"] | manifest["optimizers"][pair.optimizer_label]["parts"]
    own_stop = problem["facts"].get("stops", {}).get(pair.optimizer_label)
    return parts | {STOP: own_stop} if own_stop else parts

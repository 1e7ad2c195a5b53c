"""Which runs of a grid the store lacks, and why."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from optlearn.runner.cells import Task
from optlearn.runner.grid import Grid, Slot

Statuses = Mapping[str, Mapping[int, bool]]


class Due:
    def __init__(self, grid: Grid, stored: Statuses, wanted: Collection[str] | None = None) -> None:
        """`wanted` narrows the grid to the cells with these keys."""
        self._stored = stored
        self._runs = range(1, grid.experiment.runs + 1)
        # Two labels for one cell share its runs.
        slots = {s.cell.key: s for s in grid.slots if wanted is None or s.cell.key in wanted}
        self.planned = len(slots) * len(self._runs)
        counts = {key: sum(1 for _ in self._missing(key)) for key in slots}
        self.slots = {key: slot for key, slot in slots.items() if counts[key]}
        self.count = sum(counts.values())

    def _missing(self, key: str) -> Iterator[int]:
        stored = self._stored.get(key, {})
        return (run for run in self._runs if not stored.get(run))

    def tasks(self) -> Iterator[Task]:
        """Long runs first, so that no worker is left with one at the end."""
        for slot in sorted(self.slots.values(), key=lambda slot: -slot.effort):
            yield from (Task(slot.cell, run) for run in self._missing(slot.cell.key))

    def reasons(
        self, new: Mapping[str, Any], old: Mapping[str, Any] | None
    ) -> Counter[tuple[str, str]]:
        """The number of runs for each (optimizer, reason), from this manifest and the last."""
        old_keys = {tuple(place): key for key, *place in old["cells"]} if old else {}
        tally: Counter[tuple[str, str]] = Counter()
        for key, slot in self.slots.items():
            old_key = old_keys.get((slot.problem, slot.optimizer, slot.fold), key)
            stale = self._stored.get(old_key, {})
            for run in self._missing(key):
                reason = "new"
                if run in self._stored.get(key, {}):
                    reason = "failed last time"
                elif old and run in stale:
                    reason = _change(slot, new, old)
                tally[slot.optimizer, reason] += 1
        return tally


def _change(slot: Slot, new: Mapping[str, Any], old: Mapping[str, Any]) -> str:
    changed = [
        name
        for axis, label in (("problems", slot.problem), ("optimizers", slot.optimizer))
        for name, part in new[axis][label]["parts"].items()
        if part != old[axis][label]["parts"].get(name)
    ]
    return f"{' and '.join(changed) or 'the source runs'} changed"

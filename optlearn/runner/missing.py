"""Which runs of a grid the store lacks, and why."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from optlearn.experiment.cells import Task
from optlearn.experiment.grid import Grid, Slot
from optlearn.experiment.optimizers import STOP_PART

Statuses = Mapping[str, Mapping[int, bool]]
Manifest = Mapping[str, Any]


class Due:
    def __init__(self, grid: Grid, stored: Statuses, wanted: Collection[str] | None = None) -> None:
        """`wanted` narrows the grid to the cells with these keys."""
        # Two labels for one cell share its runs.
        slots = {s.cell.key: s for s in grid.slots if wanted is None or s.cell.key in wanted}
        self._stored = stored
        self.planned = sum(slot.runs for slot in slots.values())
        counts = {key: sum(1 for _ in self._missing(slot)) for key, slot in slots.items()}
        self.slots = {key: slot for key, slot in slots.items() if counts[key]}
        self.count = sum(counts.values())

    def _missing(self, slot: Slot) -> Iterator[int]:
        stored = self._stored.get(slot.cell.key, {})
        return (run for run in range(1, slot.runs + 1) if not stored.get(run))

    def tasks(self) -> Iterator[Task]:
        """Long runs first, so that no worker is left with one at the end."""
        for slot in sorted(self.slots.values(), key=lambda slot: -slot.effort):
            yield from (Task(slot.cell, run) for run in self._missing(slot))

    def reasons(self, new: Manifest, old: Manifest | None) -> Counter[tuple[str, str]]:
        """The number of runs for each (optimizer, reason), from this manifest and the last."""
        old_keys = {tuple(place): key for key, *place in old["cells"]} if old else {}
        tally: Counter[tuple[str, str]] = Counter()
        for key, slot in self.slots.items():
            old_key = old_keys.get((slot.problem, slot.optimizer, slot.fold), key)
            stale = self._stored.get(old_key, {})
            for run in self._missing(slot):
                reason = "new"
                if run in self._stored.get(key, {}):
                    reason = "failed last time"
                elif old and run in stale:
                    reason = _change(_parts(slot, new), _parts(slot, old))
                tally[slot.optimizer, reason] += 1
        return tally


def _change(new: Mapping[str, Any], old: Mapping[str, Any]) -> str:
    changed = [name for name in {**new, **old} if old.get(name) != new.get(name)]
    return f"{' and '.join(changed) or 'the source runs'} changed"


def planned_runs(manifest: Manifest) -> int:
    problems = manifest["problems"]
    return sum(
        problems[problem]["facts"].get("runs", manifest["runs"])
        for _, problem, *_ in manifest["cells"]
    )


def _parts(slot: Slot, manifest: Manifest) -> dict[str, Any]:
    problem = manifest["problems"][slot.problem]
    parts = problem["parts"] | manifest["optimizers"][slot.optimizer]["parts"]
    own_stop = problem["facts"].get("stops", {}).get(slot.optimizer)
    return parts | {STOP_PART: own_stop} if own_stop else parts

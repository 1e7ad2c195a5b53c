"""The calls that an experiment's costly problems have had, as a report reads them."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from optlearn.core.journal import Call
from optlearn.store.call_table import Maker
from optlearn.store.database import open_store
from optlearn.store.manifest import PAIRS, runs_of


class RunCalls(NamedTuple):
    """The calls that one run paid for, whatever its limits were at the time."""

    problem: str
    optimizer: str
    run: int
    is_planned: bool  # by the current grid
    calls: list[Call]


def read_calls(folder: Path) -> list[RunCalls]:
    """In an order that does not depend on which call or run ended first."""
    found = []
    with open_store(folder, verify=False) as store:
        manifest = store.manifest() or {"problems": {}, PAIRS: []}
        labels = {key: optimizer for key, _, optimizer, _ in manifest[PAIRS]}
        for problem, entry in manifest["problems"].items():
            by_seed: dict[int, list[Call]] = defaultdict(list)
            makers: dict[int, Maker] = {}
            for maker, call in store.calls.all_of(entry["facts"].get("journal", "")):
                by_seed[maker.seed].append(call)
                if maker.seed not in makers or maker.key in labels:
                    makers[maker.seed] = maker
            runs = [
                RunCalls(
                    problem,
                    labels.get(maker.key, maker.optimizer),
                    maker.run,
                    maker.key in labels and maker.run <= runs_of(manifest, problem),
                    sorted(by_seed[seed], key=lambda call: call.number),
                )
                for seed, maker in sorted(makers.items())
            ]
            found += sorted(runs, key=lambda each: (each.optimizer, each.run))
    return found

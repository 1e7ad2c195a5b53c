"""The calls of a costly problem, judged under the question that is asked today.

A call is filed in the journal of the question that paid for it, and stays there. A problem reads
the journals of all the questions that the same version of its program has been asked.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.core.goal import Goal, Lacking, Unreadable, equality_units
from optlearn.core.journal import Call, design_of, point_of
from optlearn.core.space import Space
from optlearn.core.trade_off import TradeOff
from optlearn.core.variables import Variables
from optlearn.store.call_table import CallTable, Maker, StoredCall
from optlearn.store.database import open_store
from optlearn.store.manifest import PAIRS, is_search, runs_of

# Among a problem's facts: for each other journal, the outputs whose patterns were not today's.
OTHER_JOURNALS = "other_journals"


class Question:
    def __init__(self, facts: Mapping[str, Any]) -> None:
        """From the facts of a problem, as a manifest has them."""
        self.journal, self.others = facts["journal"], facts.get(OTHER_JOURNALS, {})
        self.space = Space(Variables(facts["variables"])) if "variables" in facts else None
        self._goal = None  # a function's outputs are its value and constraints already
        if "plugin" not in facts:
            settings = facts["settings"]
            trade_off = TradeOff.read(settings.get("objectives"))
            self._goal = Goal.read(settings["objective"], settings["constraints"], trade_off)
            self._has_patterns = bool(settings.get("outputs"))

    def calls(self, table: CallTable, after: int = 0) -> Iterator[StoredCall]:
        for row in table.rows([*self.others, self.journal], after):
            yield row if row.maker.journal == self.journal else self._judged(row)

    def _judged(self, row: StoredCall) -> StoredCall:
        stale, call = self.others[row.maker.journal], self._respelt(row.call)
        is_reusable = row.is_reusable and not stale  # a failure may have been a pattern's
        if not (self._goal and call.outputs):
            return row._replace(call=call, is_reusable=is_reusable)
        outputs = {name: value for name, value in call.outputs.items() if name not in stale}
        if len(outputs) == 1 and self._goal.objective and not self._has_patterns:
            outputs = dict.fromkeys([self._goal.objective], *outputs.values())  # a lone number
        call = call._replace(outputs=outputs, value=None, violation=None)
        try:
            self._goal.check(outputs)
        except Lacking as error:
            if call.status == "ok":  # no fault of the call's, and yet no answer
                call, is_reusable = call._replace(message=str(error)), False
        except Unreadable as error:
            call = call._replace(status="failed", message=call.message or str(error))
        else:
            found, units = self._goal.measure(outputs), equality_units(self._goal.constraints)
            violation = units.violation(found) if units else float(found.violations[0])
            call = call._replace(value=float(found.values[0]), violation=violation)
            call, is_reusable = call._replace(status="ok", message=""), True
        return row._replace(call=call, is_reusable=is_reusable)

    def _respelt(self, call: Call) -> Call:
        """So that equal designs are equal texts, in whatever order the variables were."""
        if not self.space or (point := point_of(self.space, json.loads(call.design))) is None:
            return call
        design = design_of(self.space.variables, self.space.decode(point))
        return call._replace(design=json.dumps(design))


class RunCalls(NamedTuple):
    """The calls that one run paid for, whatever its limits were at the time."""

    problem: str
    optimizer: str
    run: int
    is_planned: bool  # by the current grid
    calls: list[Call]
    is_listed: bool  # under this problem, and not under another that shares its program
    is_in_search: bool


def read_calls(folder: Path) -> list[RunCalls]:
    """In an order that does not depend on which call or run ended first."""
    found = []
    with open_store(folder, verify=False) as store:
        manifest = store.manifest() or {"problems": {}, PAIRS: []}
        labels = {key: optimizer for key, _, optimizer, _ in manifest[PAIRS]}
        facts = {label: entry["facts"] for label, entry in manifest["problems"].items()}
        questions = {label: Question(each) for label, each in facts.items() if "journal" in each}
        listed = {question.journal for question in questions.values()}
        for problem, question in questions.items():
            by_run: dict[tuple[str, int], list[Call]] = defaultdict(list)
            makers: dict[tuple[str, int], Maker] = {}
            for _, _, maker, call in question.calls(store.calls):
                by_run[maker.journal, maker.seed].append(call)
                if (maker.journal, maker.seed) not in makers or maker.key in labels:
                    makers[maker.journal, maker.seed] = maker
            for journal in [*question.others, question.journal]:
                is_own = journal == question.journal
                runs = [
                    RunCalls(
                        problem,
                        labels.get(maker.key, maker.optimizer),
                        maker.run,
                        is_own and maker.key in labels and maker.run <= runs_of(manifest, problem),
                        sorted(by_run[run], key=lambda call: call.number),
                        is_own or journal not in listed,
                        is_search(manifest, problem),
                    )
                    for run, maker in sorted(makers.items())
                    if maker.journal == journal
                ]
                found += sorted(runs, key=lambda each: (each.optimizer, each.run))
                listed.add(journal)
    return found

"""Designs by name: each run's best, each call of a costly problem, and the best of all."""

import json
import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from optlearn.core.evaluations import Standing
from optlearn.core.journal import Call, design_of, point_of
from optlearn.core.space import Space
from optlearn.core.variables import Variables
from optlearn.report.analysis.selection import Selection
from optlearn.report.digits import general
from optlearn.report.output import Output
from optlearn.report.prose.wording import counted, sentences, shortened
from optlearn.report.table import Number, Panel, Row, Table
from optlearn.store.paid_calls import RunCalls, read_calls
from optlearn.store.results import StoredResults

_MAX_BRIEF_PROBLEMS = 3
_MAX_OUTPUTS_SHOWN = 20
_RUN = ("problem", "optimizer", "run")
_CALL = (*_RUN, "evaluation", "status", "seconds", "violation", "message")
_BEST = (*_RUN, "finished", "feasible", "best", "violation")


class _Best(NamedTuple):
    problem: str
    optimizer: str
    run: int
    finished: bool
    best: float
    violation: float
    design: Mapping[str, Any]
    outputs: Mapping[str, Any]
    best_se: float = math.nan
    race_mean: float = math.nan  # under noise, the mean of the draws that chose the design
    best_was_known: float = math.nan


class Designs:
    """Of the problems that have named variables or a journal."""

    def __init__(self, selection: Selection) -> None:
        self._results = results = selection.results
        self._problems = {k: v for k, v in results.problems.items() if v.variables or v.journal}
        has_journal = any(facts.journal for facts in self._problems.values())
        self._all_calls: list[RunCalls] = []
        if has_journal and isinstance(results, StoredResults):
            self._all_calls = read_calls(results.folder)
        self._calls = [each for each in self._all_calls if each.is_listed]
        self._runs = results.with_notes()
        measured = self._runs.dropna(subset="race_mean")["problem"]
        self._noisy = {*measured, *(k for k, facts in self._problems.items() if facts.noisy)}
        finished = list(self._finished()) if self._problems else []
        bests = [*finished, *self._unfinished({each[:3] for each in finished})]
        self._bests = list(map(self._best_stored, bests))
        # Records are whole, as runs.csv is. The table has only the optimizers that were asked for.
        shown = set(selection.runs["optimizer"]) if selection.options.only else results.optimizers
        winners = list(self._winners(shown))
        feasible = [e for e in winners if not e.violation and e.problem not in results.scales]
        panels = list(map(self._panel, feasible))
        # On a benchmark, or on many problems, the comparison is the point.
        is_own = not any(facts.family.kind == "suite" for facts in self._problems.values())
        self.comes_first = is_own and len(winners) <= _MAX_BRIEF_PROBLEMS
        table = Table("best_design", _best_frame(feasible), panels, panels * self.comes_first)
        table.verdicts = [
            self._verdict(e) for e in feasible if table.brief and not math.isnan(e.best)
        ]
        self.tables = [table] if panels else []
        self.misses = [_miss(each) for each in winners if each.violation and self.comes_first]
        self.failures = dict(self._failures())  # a sentence by problem

    def write_records(self, output: Output) -> None:
        if single := self._problems.keys() - self._results.scales.keys():  # the rest have fronts
            bests = [each for each in self._bests if each.problem in single]
            output.csv("best_points.csv", _best_frame(bests))
        if self._calls:
            output.csv("evaluations.csv", _call_frame(self._calls))

    def _winners(self, optimizers: Collection[str]) -> Iterator[_Best]:
        """Each problem's best, which is infeasible if all are."""
        for label in self._problems:
            sign = self._results.sign(label)
            rivals = [e for e in self._bests if e.problem == label and e.optimizer in optimizers]
            yield from sorted(rivals, key=partial(_order, sign=sign))[:1]

    def _finished(self) -> Iterator[_Best]:
        outputs = {
            (each.problem, call.design): call.outputs
            for each in self._all_calls
            for call in each.calls
            if _has_value(call) and each.problem not in self._noisy
        }
        named = {
            k: Variables(v.variables) if v.variables else None for k, v in self._problems.items()
        }
        columns = [*_RUN, "best", "violation", "best_se", "race_mean", "best_was_known"]
        runs = self._runs[columns].fillna({"violation": 0.0})
        rows = runs[runs["problem"].isin(named)].to_dict("index")
        for run, x in self._results.points():
            if row := rows.get(run):
                design = design_of(named[row["problem"]], x)
                known = outputs.get((row["problem"], json.dumps(design)), {})
                yield _Best(**row, finished=True, design=design, outputs=known)

    def _unfinished(self, finished: set[tuple[Any, ...]]) -> Iterator[_Best]:
        for each in self._calls:
            sign, valid = self._results.sign(each.problem), list(filter(_has_value, each.calls))
            if valid and each.is_planned and each[:3] not in finished:
                best = _as_best(each[:3], False, min(valid, key=partial(_standing, sign=sign)))
                if each.problem in self._noisy:  # its value is the luckiest draw
                    best = best._replace(best=math.nan, outputs={}, race_mean=best.best)
                yield best

    def _best_stored(self, best: _Best) -> _Best:
        """A search reports the best of all calls, also of those that later questions paid for."""
        variables, sign = self._problems[best.problem].variables, self._results.sign(best.problem)
        runs = [e for e in self._all_calls if e.problem == best.problem and e.is_in_search]
        if not (runs and variables) or best.problem in self._noisy:
            return best
        space, to_beat = Space(Variables(variables)), Standing(best.violation, sign * best.best)
        valid = [call for each in runs for call in each.calls if _has_value(call)]
        for call in sorted(valid, key=partial(_standing, sign=sign)):
            if _standing(call, sign) >= to_beat:
                break
            if point_of(space, json.loads(call.design)) is not None:
                return _as_best(best[:3], best.finished, call)._replace(best_was_known=1)
        return best

    def _verdict(self, best: _Best) -> str:
        name = self._problems[best.problem].described("objective") or "value"
        so_far = "" if best.finished else " so far"
        return f"The best design of {best.problem}{so_far} has {name} = {best.best:.6g}."

    def _panel(self, best: _Best) -> Panel:
        outputs = dict(list(best.outputs.items())[:_MAX_OUTPUTS_SHOWN]) or {"value": best.best}
        noise = ""
        if math.isnan(best.best):
            outputs, noise = {}, "The values are noisy, and it has yet to be measured again."
        elif not math.isnan(best.race_mean):
            outputs["standard error"] = best.best_se
            noise = "Its value is a mean of draws that had no part in choosing the design or run."
        calls = sum(len(each.calls) for each in self._calls if each.problem == best.problem)
        origin = f"Found by {best.optimizer} in run {best.run}"
        if best.best_was_known == 1:
            origin = f"It was known before, and {best.optimizer} found no better in run {best.run}"
        caption = sentences(
            origin + ("." if best.finished else ", which has not finished."),
            noise,
            "It meets the constraints." if self._problems[best.problem].constrained else "",
            "best_points.csv has every digit"
            + (f", and evaluations.csv has the {counted(calls, 'call')}." if calls else "."),
        )
        title = f"{best.problem}: the best design{'' if best.finished else ' so far'}"
        groups = [_rows(best.design)]
        return Panel(title, caption, ["Name", "Value"], groups, footer=_rows(outputs))

    def _failures(self) -> Iterator[tuple[str, str]]:
        for label in self._problems:
            calls = [call for each in self._calls if each.problem == label for call in each.calls]
            if failed := [call for call in calls if call.status != "ok"]:
                late = sum(call.status == "timeout" for call in failed)
                [(message, _)] = Counter(map(_cause, failed)).most_common(1)
                count = f"{len(failed):,} of the {counted(len(calls), 'call')} of {label} failed"
                timeouts = f", {late:,} by timeout" if late else ""
                yield label, f"{count}{timeouts}. Most often: {message}"


def _order(best: _Best, sign: float) -> tuple[Standing, float]:
    """The lowest of several noisy means would be luck again, so other draws compare them.

    A design that has yet to be measured again follows those that have been.
    """
    value = sign * (best.best if math.isnan(best.race_mean) else best.race_mean)
    return Standing(best.violation, math.inf if math.isnan(best.best) else value), value


def _miss(nearest: _Best) -> str:
    return (
        f"No design of {nearest.problem} meets the constraints: the nearest misses them by "
        f"{nearest.violation:.3g}."
    )


def _has_value(call: Call) -> bool:
    """One that succeeded may lack an output that today's question needs."""
    return call.value is not None


def _standing(call: Call, sign: float) -> Standing:
    return Standing(call.violation or 0.0, sign * (call.value or 0.0))


def _as_best(run: tuple[str, str, int], finished: bool, call: Call) -> _Best:
    standing = call.value or 0.0, call.violation or 0.0
    return _Best(*run, finished, *standing, json.loads(call.design), call.outputs)


def _cause(call: Call) -> str:
    """With the last line of its error output."""
    first, *errors = call.message.splitlines() or [""]
    text = first.removesuffix(". Its error output ends:") + "".join(f": {e}" for e in errors[-1:])
    return shortened(_one_line(text), 200)


def _rows(values: Mapping[str, Any]) -> list[Row]:
    return [[name, shown_value(value)] for name, value in values.items()]


def shown_value(value: Any) -> str | Number:
    if isinstance(value, float):
        return Number(general(value))
    if isinstance(value, str):
        return shortened(_one_line(value), 48)
    return Number(shortened(json.dumps(value), 48))


def _one_line(text: str) -> str:
    """With no control character for a terminal to obey."""
    return "".join(filter(str.isprintable, " ".join(text.split())))


def _best_frame(bests: Sequence[_Best]) -> pd.DataFrame:
    own = [(*each[:4], not each.violation, each.best, each.violation) for each in bests]
    designs, outputs = [each.design for each in bests], [each.outputs for each in bests]
    frame = pd.DataFrame(own, columns=list(_BEST))
    if not all(math.isnan(each.race_mean) for each in bests):
        frame.insert(_BEST.index("best") + 1, "best_se", [each.best_se for each in bests])
    return _joined(frame, designs, outputs, after=len(_RUN))


def _call_frame(runs: Sequence[RunCalls]) -> pd.DataFrame:
    calls = [call for each in runs for call in each.calls]
    own = [
        (*each[:3], call.number, call.status, call.seconds, call.violation, _cell(call.message))
        for each in runs
        for call in each.calls
    ]
    designs = [json.loads(call.design) for call in calls]
    frame = pd.DataFrame(own, columns=list(_CALL))
    return _joined(frame, designs, [call.outputs for call in calls], after=len(_RUN) + 1)


def _joined(
    own: pd.DataFrame,
    designs: Sequence[Mapping[str, Any]],
    outputs: Sequence[Mapping[str, Any]],
    after: int,
) -> pd.DataFrame:
    """A name that is taken, such as `status`, becomes `variable.status` or `output.status`."""
    parts, taken = [], set(own)
    for kind, rows in (("variable", designs), ("output", outputs)):
        # As objects, so that an integer stays one beside an empty cell.
        part = pd.DataFrame(
            [{_cell(k): _cell(v) for k, v in row.items()} for row in rows], dtype=object
        )
        parts.append(part.rename(columns={name: f"{kind}.{name}" for name in taken}))
        taken |= set(part)
    return pd.concat([own.iloc[:, :after], *parts, own.iloc[:, after:]], axis=1)


def _cell(value: Any) -> Any:
    """A row stays on one line."""
    if isinstance(value, str):
        return " ".join(value.splitlines()).encode(errors="backslashreplace").decode()
    return json.dumps(value) if isinstance(value, list | dict) else value

"""The journal of a function outside an experiment: a file with a line of JSON for each entry.

An entry is a call, what one version of the function rests on, a note to try its last failures
again, or a question that is asked for the first time. Each has the number of its `version`.
Format 1 had only calls, and the note "gave up".
"""

import json
import os
import warnings
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.evidence.accesses import Recorder
from optlearn.base.evidence.functions import inputs_of
from optlearn.base.evidence.observer import LOOKS_AFTER, Observer
from optlearn.base.evidence.versions import CODE, Verdict, Version, Wording, choose
from optlearn.core.journal import Call, Journal

FORMAT = 2

_FORMAT_1_NOTE = "gave up"
_LINE_STARTS = (b'{"number"', b'{"format"')

_Questions = dict[int, dict[str, list[Call]]]  # by version: the calls that came before each


class FileJournal(Journal):
    def __init__(
        self,
        path: Path,
        functions: Mapping[str, Any],
        recorder: Recorder,
        recheck: Callable[[list[Call]], Verdict],
        harmless: Collection[str],
        question: str,
    ) -> None:
        """`recorder` hears what the `functions` open. The `question` names a space and a sign.

        It leaves the optimizer out, so that all which a script tries start from the same calls.
        """
        self._path, self._functions, self._recorder = path, functions, recorder
        self._recheck, self._harmless, self._question = recheck, harmless, question

    def read(self) -> list[Call]:
        versions, calls, questions = self._parse()
        inputs = inputs_of(self._functions, Path.cwd())
        inputs.ours = [self._path.absolute()]
        used = [each for each in reversed(versions.values()) if calls[each.key]]
        self._saved = asdict(next(reversed(versions.values())))
        wording = Wording("The journal's calls", 'from_function(harmless="{}")', "a new journal")
        choice = choose(
            used, inputs, lambda each: self._recheck(calls[each.key]), self._harmless, wording
        )
        if choice.notice:
            warnings.warn_explicit(choice.notice, UserWarning, str(self._path), lineno=0)
        version = choice.version or inputs.adopt(Version(max(versions, default=0) + 1))
        self._observer, self._writes = Observer(version, inputs), 0
        own, asked = calls[version.key], questions[version.key]
        # Calls that no question precedes are this one's own, as an earlier release wrote none.
        self._known = asked.get(self._question, list(own) if asked else [])
        note = {"format": FORMAT, "question": self._question}
        self._append([] if self._question in asked else [note])
        return own

    def known(self) -> Sequence[Call]:
        return self._known

    def write(self, calls: Sequence[Call]) -> list[Call]:
        self._writes += 1
        self._observer.hear(self._recorder.take_news())
        if self._observer.inputs.is_partial or self._observer.has_rewritten:
            self._observer.version.is_partial = True
        self._append([call._asdict() | {"design": json.loads(call.design)} for call in calls])
        if self._writes in LOOKS_AFTER:
            self.finish()
        return []

    def finish(self) -> None:
        inputs = self._observer.inputs
        now = inputs_of(self._functions, inputs.root)
        inputs.watched = now.watched
        for name, state in inputs.facts.items():
            if name != CODE and now.facts.get(name) != state:
                self._observer.add_output(name)
        self._observer.look()
        self._append([])

    def give_up(self) -> None:
        self._append([{"format": FORMAT, "try again": True}])

    def _append(self, entries: list[dict[str, Any]]) -> None:
        if (version := asdict(self._observer.version)) != self._saved:
            entries, self._saved = [{"format": FORMAT, "rests on": version}, *entries], version
        with self._path.open("ab") as file:
            for entry in entries:
                file.write(json.dumps(entry | {"version": version["key"]}).encode() + b"\n")
            file.flush()
            os.fsync(file.fileno())

    def _parse(self) -> tuple[dict[int, Version], dict[int, list[Call]], _Questions]:
        """The versions in the order of their last use, and the calls and questions of each."""
        self._path.parent.mkdir(parents=True, exist_ok=True)
        *lines, unfinished = (self._path.read_bytes() if self._path.exists() else b"").split(b"\n")
        versions, calls = {0: Version(0)}, defaultdict[int, list[Call]](list)
        questions: _Questions = defaultdict(dict)
        try:
            for entry in map(json.loads, filter(bytes.strip, lines)):
                entry = {"try again": True} if entry == _FORMAT_1_NOTE else entry
                key = entry.pop("version", 0)
                if entry.get("format", FORMAT) > FORMAT:
                    raise InputError(f"{self._path} has a newer format: upgrade optlearn")
                if "rests on" in entry:
                    versions.pop(key, None)
                    versions[key] = Version(**entry["rests on"])
                elif "question" in entry:
                    before = list(calls[key]) if questions[key] else []
                    questions[key].setdefault(entry["question"], before)
                elif "try again" in entry:
                    while calls[key] and calls[key][-1].status != "ok":
                        calls[key].pop()
                else:
                    calls[key].append(Call(**entry | {"design": json.dumps(entry["design"])}))
            if not lines and not any(each.startswith(unfinished[:9]) for each in _LINE_STARTS):
                raise ValueError
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError):
            raise InputError(f"{self._path} is not a journal, and is left untouched") from None
        if unfinished:  # a kill came in the middle of a line
            os.truncate(self._path, self._path.stat().st_size - len(unfinished))
        return versions, calls, questions

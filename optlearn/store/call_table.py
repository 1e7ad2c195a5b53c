"""The store's journal: every call of a costly problem.

The table is made at the first call. Readers that know nothing of it lose nothing else, so the
store's format stays as it was.
"""

import json
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from optlearn.base.private_paths import concealed
from optlearn.core.journal import Call

_PAGE = 20_000
_MAKER = "journal, seed, cell, optimizer, run"
_CALL = ", ".join(Call._fields)
_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS calls (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    journal TEXT NOT NULL,
    seed INTEGER NOT NULL,
    cell TEXT NOT NULL,
    optimizer TEXT NOT NULL,
    run INTEGER NOT NULL,
    is_reusable INTEGER NOT NULL,
    {_CALL}
);
CREATE INDEX IF NOT EXISTS calls_by_journal ON calls (journal);
"""


class Maker(NamedTuple):
    """The run that made a call."""

    journal: str  # the problem's key
    seed: int  # the run's, which stays when its limits change
    key: str  # the resume key
    optimizer: str  # its label at the time
    run: int


class CallTable:
    def __init__(self, connection: sqlite3.Connection, root: Path | None = None) -> None:
        self._connection, self._root = connection, root

    def begin(self) -> None:
        self._connection.executescript(_SCHEMA)

    def add(self, maker: Maker, calls: Sequence[Call]) -> None:
        rows = [(*maker, True, *_row(call, self._root)) for call in calls]
        marks = ", ".join("?" * len(rows[0]))
        with self._connection as connection:
            connection.executemany(f"INSERT INTO calls VALUES (NULL, {marks})", rows)

    def give_up(self, maker: Maker) -> None:
        """The run's failures since its last success stay on record, and are tried again."""
        own = "journal = :journal AND seed = :seed"
        last = f"SELECT IFNULL(MAX(id), 0) FROM calls WHERE {own} AND status = 'ok'"
        with self._connection as connection:
            update = f"UPDATE calls SET is_reusable = 0 WHERE {own} AND id > ({last})"
            connection.execute(update, maker._asdict())

    def reusable(self, journal: str, after: int) -> Iterator[tuple[int, int, Call]]:
        """(id, seed, call) for the calls since an id."""
        for number, seed, *call in self._rows("seed", "AND is_reusable", journal, after):
            yield number, seed, _call(call)

    def all_of(self, journal: str) -> Iterator[tuple[Maker, Call]]:
        width = len(Maker._fields)
        for _, *row in self._rows(_MAKER, "", journal) if self._exists() else ():
            yield Maker(*row[:width]), _call(row[width:])

    def _exists(self) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_master WHERE name = 'calls'"))

    def _rows(self, columns: str, condition: str, journal: str, after: int = 0) -> Iterator[Any]:
        query = (
            f"SELECT id, {columns}, {_CALL} FROM calls WHERE journal = ? AND id > ? {condition} "
            f"ORDER BY id LIMIT {_PAGE}"
        )
        while page := self._query(query, journal, after):
            after = page[-1][0]
            yield from page

    def _query(self, query: str, *arguments: Any) -> list[Any]:
        return self._connection.execute(query, arguments).fetchall()


def _row(call: Call, root: Path | None) -> Iterable[Any]:
    texts = {"outputs": json.dumps(call.outputs), "message": concealed(call.message, root)}
    return (call._asdict() | texts).values()


def _call(row: Sequence[Any]) -> Call:
    call = Call(*row)
    return call._replace(outputs=json.loads(str(call.outputs)), message=concealed(call.message))

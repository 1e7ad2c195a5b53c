"""The store's journal: every call of a costly problem.

The table is made at the first call. Readers that know nothing of it lose nothing else, so the
store's format stays as it was.
"""

import json
import sqlite3
from collections.abc import Collection, Iterable, Iterator, Sequence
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

    journal: str  # the key of the problem as it was asked
    seed: int  # the run's, which stays when its limits change
    key: str  # the resume key
    optimizer: str  # its label at the time
    run: int


class StoredCall(NamedTuple):
    id: int
    is_reusable: bool
    maker: Maker
    call: Call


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

    def rows(self, journals: Collection[str], after: int = 0) -> Iterator[StoredCall]:
        """The calls since an id, in the order in which they ended."""
        query = (
            f"SELECT id, is_reusable, {_MAKER}, {_CALL} FROM calls WHERE id > ? "
            f"AND journal IN ({', '.join('?' * len(journals))}) ORDER BY id LIMIT {_PAGE}"
        )
        width = len(Maker._fields)
        while self._exists() and (page := self._query(query, after, *journals)):
            after = page[-1][0]
            for number, is_reusable, *row in page:
                yield StoredCall(number, bool(is_reusable), Maker(*row[:width]), _call(row[width:]))

    def _exists(self) -> bool:
        return bool(self._query("SELECT 1 FROM sqlite_master WHERE name = 'calls'"))

    def _query(self, query: str, *arguments: Any) -> list[Any]:
        return self._connection.execute(query, arguments).fetchall()


def _row(call: Call, root: Path | None) -> Iterable[Any]:
    texts = {"outputs": json.dumps(call.outputs), "message": concealed(call.message, root)}
    return (call._asdict() | texts).values()


def _call(row: Sequence[Any]) -> Call:
    call = Call(*row)
    return call._replace(outputs=json.loads(str(call.outputs)), message=concealed(call.message))

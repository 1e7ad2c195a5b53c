"""runs.sqlite: every run that an experiment has made, and every grid that it has had.

It uses SQLite's rollback journal, as a write-ahead log does not work on a network disk. A reader
blocks the writer while a query is open, so readers fetch a page at a time. Every statement works
in SQLite 3.34, which many clusters have.
"""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from optlearn.base.errors import InputError
from optlearn.base.evidence.versions import Version
from optlearn.base.private_paths import concealed
from optlearn.store.call_table import CallTable
from optlearn.store.columns import FIELDS, Record, RunId
from optlearn.store.finding import FILE_NAME
from optlearn.store.packing import to_json

FORMAT = 1


_APPLICATION_ID = int.from_bytes(b"optl")
_BUSY_SECONDS = 120
_DISK = (
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
    sqlite3.SQLITE_CANTOPEN,
)
_FIELD_LIST = ", ".join(f'"{name}"' for name in FIELDS)
_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {FORMAT};
CREATE TABLE grids (id INTEGER PRIMARY KEY, is_current INTEGER NOT NULL, manifest TEXT NOT NULL);
CREATE TABLE environments (id INTEGER PRIMARY KEY, description TEXT NOT NULL UNIQUE);
CREATE TABLE runs (
    id INTEGER PRIMARY KEY,
    cell TEXT NOT NULL,
    run INTEGER NOT NULL,
    grid INTEGER NOT NULL REFERENCES grids,
    environment INTEGER NOT NULL REFERENCES environments,
    notes TEXT NOT NULL,
    {_FIELD_LIST},
    UNIQUE (cell, run)
);
CREATE TABLE payloads (
    id INTEGER PRIMARY KEY REFERENCES runs, trace BLOB, traceback TEXT, point BLOB, artifacts BLOB
);
COMMIT;
"""
# Made when it is first needed, like the table of calls.
_VERSIONS = """
CREATE TABLE IF NOT EXISTS versions (
    id INTEGER PRIMARY KEY AUTOINCREMENT, owner TEXT, key TEXT, version TEXT, UNIQUE (owner, key)
)
"""


class Store:
    def __init__(self, folder: Path, connection: sqlite3.Connection, root: Path | None) -> None:
        self.folder = folder
        self._connection = connection
        self._root = root
        self.calls = CallTable(connection, root)

    def manifest(self) -> dict[str, Any] | None:
        """The current grid."""
        rows = self._query("SELECT manifest FROM grids WHERE is_current")
        return json.loads(rows[0][0]) if rows else None

    def add_grid(self, manifest: Mapping[str, Any], make_current: bool) -> int:
        text = to_json(manifest)
        with self._connection as connection:
            known = self._query("SELECT id FROM grids WHERE manifest = ?", text)
            insert = "INSERT INTO grids VALUES (NULL, 0, ?)"
            number = known[0][0] if known else connection.execute(insert, (text,)).lastrowid
            assert number
            if make_current:
                update = "UPDATE grids SET is_current = (id = ?) WHERE is_current != (id = ?)"
                connection.execute(update, (number, number))
        return number

    def versions(self) -> dict[str, list[Version]]:
        """Of each program and each registered name, beginning with the one used last."""
        found: dict[str, list[Version]] = defaultdict(list)
        if self._query("SELECT 1 FROM sqlite_master WHERE name = 'versions'"):
            for owner, text in self._query("SELECT owner, version FROM versions ORDER BY id DESC"):
                found[owner].append(Version(**json.loads(text)))
        return found

    def put_version(self, owner: str, version: Version) -> None:
        with self._connection as connection:
            connection.execute(_VERSIONS)
            row = owner, version.key, json.dumps(vars(version))
            connection.execute("REPLACE INTO versions VALUES (NULL, ?, ?, ?)", row)

    def grids_with(self, text: str) -> list[dict[str, Any]]:
        """Their manifests, the oldest first."""
        rows = self._query("SELECT manifest FROM grids WHERE instr(manifest, ?) ORDER BY id", text)
        return [json.loads(manifest) for (manifest,) in rows]

    def add(self, records: Iterable[Record], grid: int, environment: Mapping[str, str]) -> None:
        """One transaction. A run that had failed is replaced."""
        description = to_json(environment)
        with self._connection as connection:
            connection.execute(
                "INSERT OR IGNORE INTO environments VALUES (NULL, ?)", (description,)
            )
            [(machine,)] = self._query(
                "SELECT id FROM environments WHERE description = ?", description
            )
            for record in records:
                self._add(record, grid, machine)

    def _add(self, record: Record, grid: int, machine: int) -> None:
        known = self._query("SELECT id FROM runs WHERE cell = ? AND run = ?", *record.id)
        row = [known[0][0] if known else None, *record.id, grid, machine, record.notes]
        row += [record.fields.get(name) for name in FIELDS]
        marks = ", ".join("?" * len(row))
        number = self._connection.execute(f"REPLACE INTO runs VALUES ({marks})", row).lastrowid
        traceback = record.traceback and concealed(record.traceback, self._root)
        payload = number, record.trace, traceback, record.point, record.artifacts
        self._connection.execute("REPLACE INTO payloads VALUES (?, ?, ?, ?, ?)", payload)

    def statuses(self) -> dict[str, dict[int, bool]]:
        """For each resume key, whether each of its stored runs succeeded."""
        found: dict[str, dict[int, bool]] = {}
        for page in self.pages("cell, run, status = 'ok'"):
            for _, key, run, is_ok in page:
                found.setdefault(key, {})[run] = is_ok
        return found

    def rows(self) -> Iterator[list[Any]]:
        """Pages of (id, key, run, environment, notes, *FIELDS)."""
        return self.pages(f"cell, run, environment, notes, {_FIELD_LIST}")

    def pages(self, columns: str, size: int = 20_000) -> Iterator[list[Any]]:
        last = 0
        query = f"SELECT id, {columns} FROM runs WHERE id > ? ORDER BY id LIMIT {size}"
        while page := self._query(query, last):
            last = page[-1][0]
            yield page

    def environments(self) -> dict[int, dict[str, str]]:
        return {key: json.loads(text) for key, text in self._query("SELECT * FROM environments")}

    def payload(self, part: str, number: int) -> Any:
        """A run's trace, traceback, point or artifacts."""
        return self._query(f"SELECT {part} FROM payloads WHERE id = ?", number)[0][0]

    def succeeded(self, run: RunId) -> Sequence[Any] | None:
        """The best value, cost, point and artifacts of a run."""
        query = (
            "SELECT best, cost, point, artifacts FROM runs JOIN payloads USING (id) "
            "WHERE cell = ? AND run = ? AND status = 'ok'"
        )
        return next(iter(self._query(query, *run)), None)

    def _query(self, query: str, *arguments: Any) -> list[Any]:
        return self._connection.execute(query, arguments).fetchall()


@contextmanager
def open_store(
    folder: Path, create: bool = False, verify: bool = True, root: Path | None = None
) -> Iterator[Store]:
    """A store that cannot be read is refused before anything is written to it.

    The paths in messages are stored as from `root`.
    """
    path = folder / FILE_NAME
    if not create and not path.is_file():
        raise InputError(f"there are no results in {folder}: it has no {FILE_NAME}")
    try:
        # Even a reader may write, to roll back what a killed writer left half done.
        connection = sqlite3.connect(path, timeout=_BUSY_SECONDS)
        try:
            _prepare(connection, path, create, verify)
            yield Store(folder, connection, root)
        finally:
            connection.close()
    except sqlite3.DatabaseError as error:
        raise InputError(_explain(path, error)) from None


def _prepare(connection: sqlite3.Connection, path: Path, create: bool, verify: bool) -> None:
    def pragma(name: str) -> Any:
        return connection.execute(f"PRAGMA {name}").fetchall()[0][0]

    if pragma("page_count") == 0:
        if not create:
            raise InputError(f"there are no results in {path} yet")
        connection.executescript(_SCHEMA)
    if pragma("application_id") != _APPLICATION_ID:
        raise InputError(f"{path} is not an optlearn store, and is left untouched")
    if (found := pragma("user_version")) > FORMAT:
        raise InputError(
            f"{path} has the newer format {found}, and this optlearn reads up to {FORMAT}: "
            "upgrade optlearn. The store is left untouched"
        )
    if verify and pragma("quick_check(1)") != "ok":
        raise sqlite3.DatabaseError("it fails SQLite's integrity check")


def _explain(path: Path, error: sqlite3.DatabaseError) -> str:
    if isinstance(error, sqlite3.OperationalError):
        hint = " Is the disk full or read-only?" if error.sqlite_errorcode & 0xFF in _DISK else ""
        return f"cannot use {path}: {error}.{hint} The runs already stored are unharmed"
    return (
        f"{path} is damaged ({error}), and is left untouched. "
        "Restore a copy, or set it aside with --fresh"
    )

"""A user's file as a table. Its first bytes, not its name, say what kind it is."""

import gzip
import zlib
from collections.abc import Sequence
from pathlib import Path

from optlearn.base.errors import InputError
from optlearn.learning.datasets import table
from optlearn.learning.datasets.delimited import read_delimited
from optlearn.learning.datasets.typed import read_parquet, read_workbook

_ZIP, _PARQUET, _OLD_OFFICE = b"PK\x03\x04", b"PAR1\x15", b"\xd0\xcf\x11\xe0"


def read_table(
    path: Path,
    landmark: str | None = None,
    has_header: bool = True,
    encodings: Sequence[str] = (),
    sheet: str | None = None,
) -> table.TextTable:
    """`landmark` is a column's name, which tells the header from a title above it."""
    data = _read_bytes(path)
    if data.startswith(_ZIP):
        return read_workbook(data, landmark, has_header, sheet)
    if data.startswith(_OLD_OFFICE):
        raise InputError("it is an .xls workbook, or has a password: save it as .xlsx or CSV")
    if data.startswith(_PARQUET):
        return read_parquet(data)
    return read_delimited(data, landmark, has_header, encodings)


def stem(path: Path) -> str:
    return Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def _read_bytes(path: Path) -> bytes:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            table.refuse_many_bytes(path.stat().st_size)
            data = file.read(table.MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"cannot read it: {getattr(error, 'strerror', '') or error}") from None
    table.refuse_many_bytes(len(data))
    return data

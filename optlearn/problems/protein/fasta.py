"""Sequences from FASTA files and from the command line."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from charset_normalizer import from_bytes

from optlearn.core.errors import InputError
from optlearn.core.files import read_limited
from optlearn.problems.protein.sequence import normalise

MAX_BYTES = 20 * 2**20
MAX_RECORDS = 5000
_NUCLEOTIDES = re.compile("[ACGTN]{10,}")


class Record(NamedTuple):
    name: str
    sequence: str

    @property
    def looks_like_dna(self) -> bool:
        return bool(_NUCLEOTIDES.fullmatch(self.sequence)) and len(set(self.sequence)) > 2


def read_records(inputs: Iterable[str]) -> list[Record]:
    """Each input is a file or a sequence. Records that share a name are numbered."""
    records = [record for typed in inputs for record in _records_in(typed)]
    counts = Counter(record.name for record in records)
    return [
        Record(name if counts[name] == 1 else f"{name} (record {number})", sequence)
        for number, (name, sequence) in enumerate(records, 1)
    ]


def is_path(typed: str) -> bool:
    # Unlike pathlib, os.path accepts a long sequence, which no file could be named.
    return os.path.isfile(typed) or bool(set(typed) & set("./\\"))  # noqa: PTH113


def _records_in(typed: str) -> list[Record]:
    if is_path(typed):
        return _read_fasta(Path(typed))
    return [Record(sequence := normalise(typed), sequence)]


def _read_fasta(path: Path) -> list[Record]:
    """Checked records, each named by its header. Letters under no header take the file's name."""
    try:
        records = [_check(*entry) for entry in _entries(_read_text(path), path.stem)]
        if not records:
            raise InputError("it holds no sequence")
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return records


def _read_text(path: Path) -> str:
    data = read_limited(path, MAX_BYTES, "it")
    # The default threshold rejects text that does not look like prose.
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100.0).best()
    if text is None or "\0" in str(text):
        raise InputError("it is not text: unpack it, or save it as plain text in UTF-8")
    return str(text)


def _entries(text: str, file_name: str) -> Iterator[tuple[str, int, str]]:
    """The header, its line's number and the letters of each record."""
    entries: list[tuple[str, int, list[str]]] = []
    # Files joined end to end keep their byte-order marks.
    for number, line in enumerate(map(str.strip, text.replace("\ufeff", "").splitlines()), 1):
        if line.startswith(">"):
            if entries and not entries[0][1]:
                raise InputError(f"line {number}: there is text above this, the first header")
            if len(entries) == MAX_RECORDS:
                raise InputError(f"it has over {MAX_RECORDS:,} records, which is the limit")
            header = "".join(letter if letter.isprintable() else " " for letter in line[1:])
            entries.append((" ".join(header.split()) or f"record {len(entries) + 1}", number, []))
        elif line and not line.startswith((";", "#")):
            entries = entries or [(file_name, 0, [])]
            entries[-1][2].append(line)
    return ((header, number, "".join(lines)) for header, number, lines in entries)


def _check(header: str, line: int, letters: str) -> Record:
    try:
        return Record(header, normalise(letters))
    except InputError as error:
        where = f"line {line}, record '{header[:200]}'" if line else "it has no '>' header"
        raise InputError(f"{where}: {error}") from None

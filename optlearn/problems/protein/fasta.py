"""Sequences from FASTA files and from the command line."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from optlearn.base.errors import InputError, naming
from optlearn.base.files import read_limited
from optlearn.base.text import as_text
from optlearn.problems.protein.sequence import (
    AMBIGUITY_RULE,
    ambiguous_letters,
    bare,
    normalise,
    without_ambiguity,
)

MAX_BYTES = 20 * 2**20
MAX_RECORDS = 5000
_LONGEST_NAME = 200  # in a message
_NO_HEADER = "it has no '>' header"
_NUCLEOTIDES = re.compile("[ACGTUN]{10,}")


class NamedSequence(NamedTuple):
    name: str
    letters: str  # as given, in capitals

    @property
    def sequence(self) -> str:
        """As the problem takes it."""
        return without_ambiguity(self.letters)

    @property
    def looks_like_dna(self) -> bool:
        return bool(_NUCLEOTIDES.fullmatch(self.letters)) and len(set(self.letters)) > 2


def read_sequences(inputs: Iterable[str]) -> list[NamedSequence]:
    """Each input is a file or a sequence. Records that share a name are numbered."""
    records: list[NamedSequence] = []
    faults: list[str] = []
    for typed in inputs:
        try:
            records += _read_fasta(Path(typed)) if is_path(typed) else [_read_typed(typed)]
        except InputError as error:
            faults.append(str(error))
    if faults:
        raise InputError("\n".join(faults))
    counts = Counter(record.name for record in records)
    return [
        NamedSequence(name if counts[name] == 1 else f"{name} (record {number})", letters)
        for number, (name, letters) in enumerate(records, 1)
    ]


def doubts_about(records: Iterable[NamedSequence]) -> Iterator[str]:
    """What the user should know about how the records were read."""
    for record in records:
        if record.looks_like_dna:
            yield f"'{record.name}' looks like DNA or RNA, but is read as amino acids."
        if letters := ambiguous_letters(record.letters):
            yield f"'{record.name}' has ambiguous letters ({', '.join(letters)}). {AMBIGUITY_RULE}."


def is_path(typed: str) -> bool:
    # Unlike pathlib, os.path accepts a long sequence, which no file could be named.
    return os.path.isfile(typed) or bool(set(typed) & set("./\\"))  # noqa: PTH113


def _read_typed(typed: str) -> NamedSequence:
    with naming(f"'{typed[:_LONGEST_NAME]}'"):
        return NamedSequence(letters := _checked(typed), letters)


def _read_fasta(path: Path) -> list[NamedSequence]:
    """Checked records, each named by its header. Letters under no header take the file's name."""
    with naming(path):
        text = as_text(read_limited(path, MAX_BYTES, "it"), "unpack it, or save it as UTF-8")
        entries = list(_entries(text, path.stem))
    records, faults = [], []
    for header, line, letters in entries:
        try:
            records.append(NamedSequence(header, _checked(letters)))
        except InputError as error:
            where = f"line {line}, record '{header[:_LONGEST_NAME]}'"
            faults.append(f"{path}: {where if line else _NO_HEADER}: {error}")
    if faults or not records:
        raise InputError("\n".join(faults) or f"{path}: it holds no sequence")
    return records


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


def _checked(typed: str) -> str:
    letters = bare(typed)
    normalise(without_ambiguity(letters))
    return letters.upper()

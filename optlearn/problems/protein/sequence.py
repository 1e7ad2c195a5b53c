"""From what a user types to a chain of hydrophobic (A) and hydrophilic (B) residues."""

import re
from typing import Annotated

from pydantic import AfterValidator

from optlearn.core.errors import InputError, unknown
from optlearn.problems.protein.published import LOWEST_PUBLISHED, OTHER_CHAINS, PAPER_CHAINS

MIN_RESIDUES, MAX_RESIDUES = 3, 2000
_HYDROPHOBIC, _HYDROPHILIC = "ACGILMPV", "DEFHKNQRSTWY"
_TO_AB = str.maketrans(dict.fromkeys(_HYDROPHOBIC, "A") | dict.fromkeys(_HYDROPHILIC, "B"))
_NOT_AN_AMINO_ACID = re.compile(f"[^{_HYDROPHOBIC}{_HYDROPHILIC}]", re.IGNORECASE | re.ASCII)
_LOOKS_LIKE_A_NAME = re.compile(r"\d[A-Z\d]{2,4}|F\d+")


def _fibonacci_chains() -> dict[str, str]:
    chains = ["AB", "BAB"]
    while len(chains[-2]) + len(chains[-1]) <= MAX_RESIDUES:
        chains.append(chains[-2] + chains[-1])
    return {f"F{len(chain)}": chain for chain in chains[1:]}


NAMED_CHAINS = PAPER_CHAINS | OTHER_CHAINS | _fibonacci_chains()


def normalise(typed: str) -> str:
    """A chain's name or letters, in capitals, without spaces or a final stop (*)."""
    letters = "".join(typed.split()).removesuffix("*")
    sequence = letters.upper()
    if sequence in NAMED_CHAINS:
        return sequence
    if _LOOKS_LIKE_A_NAME.fullmatch(sequence):
        raise InputError(f"{unknown('chain', sequence, NAMED_CHAINS)} Or give its letters.")
    if not _is_ab(sequence):
        _check_amino_acids(letters)
    if len(sequence) < MIN_RESIDUES:
        raise InputError(f"a chain needs at least {MIN_RESIDUES} residues, not {len(sequence)}")
    if len(sequence) > MAX_RESIDUES:
        raise InputError(f"a chain has at most {MAX_RESIDUES:,} residues, not {len(sequence):,}")
    return sequence


Sequence = Annotated[str, AfterValidator(normalise)]


def _is_ab(sequence: str) -> bool:
    return not sequence.strip("AB")


def _check_amino_acids(letters: str) -> None:
    # In a mistyped AB string, the culprit is the stray letter and not the first B.
    without_b = letters.replace("B", "A").replace("b", "a")
    if stray := _NOT_AN_AMINO_ACID.search(without_b) or _NOT_AN_AMINO_ACID.search(letters):
        raise InputError(
            f"unknown letter {stray[0]!r} at position {stray.start() + 1}: give the 20 amino acids "
            f"({''.join(sorted(_HYDROPHOBIC + _HYDROPHILIC))}), or a string of only A and B"
        )


def ab_chain(sequence: str) -> str:
    """The AB string of a normalised sequence."""
    if sequence in NAMED_CHAINS:
        return NAMED_CHAINS[sequence]
    return sequence if _is_ab(sequence) else sequence.translate(_TO_AB)


def lowest_published(chain: str, space: str) -> tuple[float, str] | tuple[None, None]:
    """The energy and its source, matched by the AB string whatever name it came under."""
    for (their_space, source), energies in LOWEST_PUBLISHED.items():
        for name, energy in energies.items():
            if (their_space, NAMED_CHAINS[name]) == (space, chain):
                return energy, source
    return None, None

"""From what a user types to a chain of hydrophobic (A) and hydrophilic (B) residues."""

import re
from typing import Annotated

from pydantic import AfterValidator

from optlearn.base.errors import InputError, unknown
from optlearn.problems.protein.published import LOWEST_PUBLISHED, OTHER_CHAINS, PAPER_CHAINS

MIN_RESIDUES, MAX_RESIDUES = 3, 2000
_HYDROPHOBIC, _HYDROPHILIC = "ACGILMPVU", "DEFHKNQRSTWYO"  # U counts as C, and O as K
# B is D or N, Z is E or Q, and J is I or L, so their kinds are certain. X may be any amino acid,
# and most are hydrophilic.
_AMBIGUOUS = "BZJX"
_TO_STAND_INS = str.maketrans(_AMBIGUOUS + _AMBIGUOUS.lower(), "DELS" * 2)
AMBIGUITY_RULE = "J counts as hydrophobic, and B, Z and X as hydrophilic"
_AB_SHARE = 0.75  # with a B, and this share of A and B, it is an AB string and not a protein
_TO_AB = str.maketrans(dict.fromkeys(_HYDROPHOBIC, "A") | dict.fromkeys(_HYDROPHILIC, "B"))
_NOT_AN_AMINO_ACID = re.compile(f"[^{_HYDROPHOBIC}{_HYDROPHILIC}]", re.IGNORECASE | re.ASCII)
_LOOKS_LIKE_A_NAME = re.compile(r"\d[A-Z\d]{2,4}|F\d+")


def _fibonacci_chains() -> dict[str, str]:
    chains = ["AB", "BAB"]
    while len(chains[-2]) + len(chains[-1]) <= MAX_RESIDUES:
        chains.append(chains[-2] + chains[-1])
    return {f"F{len(chain)}": chain for chain in chains[1:]}


NAMED_CHAINS = PAPER_CHAINS | OTHER_CHAINS | _fibonacci_chains()


def bare(typed: str) -> str:
    """Without spaces or a final stop (*)."""
    return "".join(typed.split()).removesuffix("*")


def normalise(typed: str) -> str:
    """A chain's name or letters, checked and in capitals."""
    letters = bare(typed)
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


def ambiguous_letters(letters: str) -> list[str]:
    """Those that stand for several amino acids. An AB string, even a mistyped one, has none."""
    letters = letters.upper()
    ab_count = letters.count("A") + letters.count("B")
    is_meant_as_ab = "B" in letters and ab_count >= _AB_SHARE * len(letters)
    if is_meant_as_ab or _LOOKS_LIKE_A_NAME.fullmatch(letters):
        return []
    return [letter for letter in _AMBIGUOUS if letter in letters]


def without_ambiguity(letters: str) -> str:
    """With an amino acid in place of each ambiguous letter."""
    if not ambiguous_letters(letters):
        return letters
    return letters.translate(_TO_STAND_INS)


def _check_amino_acids(letters: str) -> None:
    # In a mistyped AB string, the culprit is the stray letter and not the first B.
    without_b = letters.replace("B", "A").replace("b", "a")
    if stray := _NOT_AN_AMINO_ACID.search(without_b) or _NOT_AN_AMINO_ACID.search(letters):
        fault = "ambiguous" if stray[0].upper() in ambiguous_letters(letters) else "unknown"
        raise InputError(
            f"{fault} letter {stray[0]!r} at position {stray.start() + 1}: give amino acids "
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

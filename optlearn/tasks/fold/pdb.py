"""A chain as a PDB file (format 3.3), an alpha carbon for each residue."""

import itertools
import textwrap

from optlearn.base.arrays import Array

_ANGSTROMS = 3.8  # between neighbouring alpha carbons, so that viewers draw the backbone
_TITLE_LINES = 4
_CODES = "ALA ARG ASN ASP CYS GLN GLU GLY HIS ILE LEU LYS MET PHE PRO SER THR TRP TYR VAL"
_RESIDUES = dict(zip("ARNDCQEGHILKMFPSTWYV", _CODES.split(), strict=True))
_RESIDUES |= {"U": "SEC", "O": "PYL", "B": "ASX", "Z": "GLX", "J": "UNK", "X": "UNK"}
_REMARKS = (
    "A COARSE MODEL (AB OFF-LATTICE). IT PREDICTS NO REAL STRUCTURE.",
    "THE B-FACTOR IS 1 FOR A HYDROPHOBIC RESIDUE AND 0 FOR THE OTHERS.",
)


def pdb_text(title: str, letters: str, chain: str, positions: Array) -> str:
    """`letters` are amino acids, or A and B, which are written as alanine and serine."""
    if letters == chain:
        letters = chain.replace("B", "S")
    # The longest chain fits the fixed columns only if no coordinate is negative.
    positions = (positions - positions.min(axis=0)) * _ANGSTROMS
    lines = _title_lines(title) + [f"REMARK 999 {remark}" for remark in _REMARKS]
    for number, (letter, kind, (x, y, z)) in enumerate(
        zip(letters, chain, positions, strict=True), 1
    ):
        lines.append(
            f"ATOM  {number:5}  CA  {_RESIDUES[letter]} A{number:4}    "
            f"{x:8.3f}{y:8.3f}{z:8.3f}{1:6.2f}{kind == 'A':6.2f}{'C':>12}"
        )
    lines.append(f"TER   {len(chain) + 1:5}      {_RESIDUES[letters[-1]]} A{len(chain):4}")
    lines += [f"CONECT{a:5}{b:5}" for a, b in itertools.pairwise(range(1, len(chain) + 1))]
    return "".join(f"{line:80}\n" for line in [*lines, "END"])


def _title_lines(title: str) -> list[str]:
    parts = textwrap.wrap(title.encode("ascii", "replace").decode(), 69, max_lines=_TITLE_LINES)
    return [
        f"TITLE   {number:2} {part}" if number > 1 else f"TITLE     {part}"
        for number, part in enumerate(parts, 1)
    ]

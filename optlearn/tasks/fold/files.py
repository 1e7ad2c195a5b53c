"""What `optlearn fold` leaves: each chain's lowest conformation as angles, PDB and a picture."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from optlearn.base.arrays import Array
from optlearn.base.chain import coordinates
from optlearn.base.safe_text import file_stem
from optlearn.problems.protein.fasta import NamedSequence
from optlearn.problems.protein.sequence import NAMED_CHAINS
from optlearn.report.digits import published_energy
from optlearn.report.figures import style
from optlearn.report.figures.conformations import draw_conformation
from optlearn.report.output import Output, rewriting
from optlearn.report.prose.wording import shortened
from optlearn.report.render import terminal
from optlearn.report.table import Number, Panel, Row, number
from optlearn.store.results import Results
from optlearn.store.results.facts import ProteinFacts
from optlearn.tasks.fold.pdb import pdb_text

_SAME_ENERGY = 1e-4
_CAVEAT = (
    "The AB model is coarse: two kinds of bead on bonds of one length. It predicts no real "
    "structure. An energy that few runs reached is probably not the lowest."
)


class _Fold(NamedTuple):
    name: str
    letters: str
    facts: ProteinFacts
    energy: float
    runs: int
    reached: int
    angles: Array


def write_folds(
    results: Results, records: Sequence[NamedSequence], folder: Path
) -> tuple[str, list[str]]:
    """Returns a table for the terminal, and the names of the files."""
    folds = list(_folds(results, records))
    if not folds:
        return "", []
    stems = _stems(folds)
    with rewriting(folder) as output, style.house_style():
        for fold, stem in zip(folds, stems, strict=True):
            _write_files(output, fold, stem)
        output.csv("folds.csv", pd.DataFrame(map(_record, folds, stems)))
    header = ["Chain", "Residues", "Lowest energy", "Reached by", "Lowest published"]
    title = f"AB off-lattice model in {folds[0].facts.space.upper()}"
    [table] = terminal.tables([Panel(title, _CAVEAT, header, [list(map(_row, folds))])])
    return table, list(output.contents)


def _folds(results: Results, records: Sequence[NamedSequence]) -> Iterator[_Fold]:
    proteins = results.problems_of(ProteinFacts)
    labels = {facts.sequence: label for label, facts in proteins.items()}
    energies = dict(iter(results.runs.groupby("problem")["best"]))
    lowest = {label: each.idxmin() for label, each in energies.items() if each.notna().any()}
    wanted = set(lowest.values())
    points = {run: point for run, point in results.points() if run in wanted}
    for record in records:
        if (label := labels[record.sequence]) in lowest:
            found, run = energies[label], lowest[label]
            reached = int((found <= found[run] + _SAME_ENERGY).sum())
            yield _Fold(*record, proteins[label], found[run], len(found), reached, points[run])


def _stems(folds: Sequence[_Fold]) -> list[str]:
    """Numbered if two would be one file on a disk that ignores letter case."""
    stems = [file_stem(fold.name) for fold in folds]
    if len({stem.casefold() for stem in stems}) == len(stems):
        return stems
    return [f"{place}_{stem}" for place, stem in enumerate(stems, 1)]


def _write_files(output: Output, fold: _Fold, stem: str) -> None:
    chain, space = fold.facts.chain, fold.facts.space
    letters = chain if fold.letters in NAMED_CHAINS else fold.letters
    title = f"{shortened(fold.name, 40)}: energy {published_energy(fold.energy)}"
    output.text(f"{stem}.angles.txt", "".join(f"{angle!r}\n" for angle in fold.angles.tolist()))
    output.text(f"{stem}.pdb", pdb_text(title, letters, chain, coordinates(fold.angles, space)))
    output.bytes(f"{stem}.png", style.as_png(draw_conformation(chain, space, fold.angles, title)))


def _record(fold: _Fold, stem: str) -> dict[str, Any]:
    return {
        "name": fold.name,
        "chain": fold.facts.chain,
        "space": fold.facts.space,
        "energy": fold.energy,
        "runs": fold.runs,
        "reached": fold.reached,
        "lowest_published": fold.facts.lowest_published,
        "published_source": fold.facts.published_source,
        "file": stem,
    }


def _row(fold: _Fold) -> Row:
    published = fold.facts.lowest_published
    return [
        fold.name,
        Number(f"{len(fold.facts.chain):,}"),
        number(fold.energy, published_energy),
        Number(f"{fold.reached} of {fold.runs} runs"),
        Number("") if published is None else number(published, published_energy),
    ]

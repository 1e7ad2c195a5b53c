"""Every energy that the project reports comes with angles that give it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import optlearn

REFERENCE = Path(__file__).parents[3] / "results" / "reference"
FOLDS = [
    pytest.param(table.parent, fold, id=f"{table.parent.name}-{fold.name}")
    for table in sorted(REFERENCE.glob("fold_*/folds.csv"))
    for fold in pd.read_csv(table).itertuples()
]


def test_the_folds_are_there():
    assert {"fold_defaults-F13", "fold_2d-F34", "fold_3d-1BXP"} <= {fold.id for fold in FOLDS}


@pytest.mark.parametrize(("folder", "fold"), FOLDS)
def test_the_angles_give_the_energy(folder, fold):
    angles = np.loadtxt(folder / f"{fold.file}.angles.txt")
    problem = optlearn.problem("protein", sequence=fold.chain, space=fold.space)
    assert problem.value(angles[None])[0] == pytest.approx(fold.energy, abs=1e-9)

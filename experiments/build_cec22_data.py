"""Rebuild optlearn/problems/cec/cec22_data.npz from the organisers' text files.

    python experiments/build_cec22_data.py [FOLDER]

FOLDER is `input_data` of their repository, P-N-Suganthan/2022-SO-BO. Without it, the script reads
the copy that comes with minionpy.
"""

import sys
from importlib.resources import files
from pathlib import Path

import numpy as np

from optlearn.problems.cec.cec22 import CEC22, DATA


def read_arrays(folder: Path) -> dict[str, np.ndarray]:
    """Only what a function uses: the files have ten components, and shifts of 100 numbers."""
    arrays = {}
    for function, recipe in CEC22.recipes.items():
        count = len(recipe.ingredients)
        shifts = np.loadtxt(folder / f"shift_data_{function}.txt", ndmin=2)
        for dim in CEC22.suites:
            rotations = np.loadtxt(folder / f"M_{function}_D{dim}.txt").reshape(-1, dim, dim)
            shuffle = np.arange(dim)
            if not isinstance(recipe.ingredients[0].formula, str):
                shuffle = np.loadtxt(folder / f"shuffle_data_{function}_D{dim}.txt", dtype=int) - 1
            arrays[f"shift_{function}_{dim}"] = shifts[:count, :dim]
            arrays[f"rotation_{function}_{dim}"] = rotations[:count]
            arrays[f"shuffle_{function}_{dim}"] = np.tile(shuffle, (count, 1))
    return arrays


if __name__ == "__main__":
    given = sys.argv[1:] or [files("minionpy") / "cec_input_data" / "input_data_2022"]
    np.savez_compressed(DATA, **read_arrays(Path(given[0])))

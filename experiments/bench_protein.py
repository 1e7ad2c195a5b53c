"""The AB model's energy with its gradient, against numpy's energy alone."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from timing import cpu_seconds, print_table

import optlearn
from optlearn.base.arrays import Array

BATCH = 1000


def numpy_energy(chain: str, angles: Array) -> Array:
    """In 2D, vectorised over the batch and the pairs."""
    headings = np.pad(angles.cumsum(axis=1), ((0, 0), (1, 0)))
    places = np.pad(np.exp(1j * headings).cumsum(axis=1), ((0, 0), (1, 0)))
    first, second = np.triu_indices(len(chain), 2)
    signs = np.array([1 if letter == "A" else -1 for letter in chain])
    attraction = (1 + signs[first] + signs[second] + 5 * signs[first] * signs[second]) / 8
    apart = places[:, first] - places[:, second]
    square = 1 / (apart.real**2 + apart.imag**2)
    sixth = square * square * square
    return (1 - np.cos(angles)).sum(axis=1) / 4 + 4 * (sixth * (sixth - attraction)).sum(axis=1)


def rows() -> Iterator[list[object]]:
    rng = np.random.default_rng(0)
    for residues in (13, 25, 55, 98):
        chain = "".join(rng.choice(["A", "B"], residues))
        flat, solid = (optlearn.problem("protein", sequence=chain, space=s) for s in ("2d", "3d"))
        angles, solid_angles = (rng.uniform(-1, 1, (BATCH, each.dim)) for each in (flat, solid))
        np.testing.assert_allclose(flat.value(angles), numpy_energy(chain, angles), rtol=1e-8)
        seconds = cpu_seconds(
            partial(flat.value_and_gradient, angles),
            partial(solid.value_and_gradient, solid_angles),
            partial(numpy_energy, chain, angles),
        )
        yield [residues, *(1e6 * each / BATCH for each in seconds), seconds[2] / seconds[0]]


if __name__ == "__main__":
    print_table(
        f"Energy with gradient: microseconds a conformation, in batches of {BATCH:,}",
        ["residues", "2D", "3D", "numpy, 2D energy alone", "times as fast"],
        rows(),
    )

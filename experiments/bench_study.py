"""Time for a new `Study` to read its rows and answer `ask(4)`, on 10 noisy variables.

The peer is scikit-learn's Gaussian process with the same kernel, which only fits.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from timing import cpu_seconds, print_table

import optlearn

NAMES = [f"x{number}" for number in range(1, 11)]
MOST_FOR_PEER = 500  # rows


def timed(rows: int) -> list[object]:
    rng = np.random.default_rng(0)
    points = rng.random((rows, len(NAMES)))
    values = np.sin(3 * points).sum(axis=1) + points[:, 0] * points[:, 1] + rng.normal(0, 0.2, rows)
    known = pd.DataFrame(points, columns=NAMES).assign(value=values)
    kernel = ConstantKernel() * Matern(np.ones(len(NAMES)), nu=2.5) + WhiteKernel()
    peer = GaussianProcessRegressor(kernel, normalize_y=True)
    [ours] = cpu_seconds(
        lambda: optlearn.Study([(0, 1)] * len(NAMES), known=known, noisy=True).ask(4), repeats=3
    )
    if rows > MOST_FOR_PEER:
        return [rows, ours, "", ""]
    [theirs] = cpu_seconds(lambda: peer.fit(points, values), repeats=1)
    return [rows, ours, theirs, ours / theirs]


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # the peer's, about its bounds
    header = ["rows", "ask(4), s", "scikit-learn's fit, s", "ratio"]
    print_table("Study.ask", header, map(timed, (200, 500, 2000)))

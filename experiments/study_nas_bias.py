"""Is the architecture search free of bias to one area of the box, as Rakhshani et al. say?

One function has its optimum at the centre, or 60 to 80 from it in every variable of a box 200 wide.
The far one is also solved without its rotation. Runs with one seed share their directions, and are
a pair. The share of the way is how far the best point lies along the line from the centre to the
far optimum. Gradients are free.
"""

from collections.abc import Iterator
from itertools import product

import numpy as np
from paired import compared
from scipy.stats import ortho_group
from study_transfer import solve
from timing import print_table

from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.compiled import kernels_of
from optlearn.problems.cec.components import assemble
from optlearn.problems.cec.definitions import Frame, Ingredient
from optlearn.problems.compiled.problem import KernelPair, KernelProblem

FUNCTIONS, RUNS, DIM = ("elliptic", "rastrigin"), 15, 10
BUDGETS = (2500, 10_000 * DIM)  # the audit's, and the competition's


class Placed(KernelProblem):
    optimum, suite = 0.0, CEC17.suites[DIM]

    def __init__(self, function: str, seed: int, far: bool, rotated: bool) -> None:
        super().__init__([(-100.0, 100.0)] * DIM)
        rng = np.random.default_rng(seed)
        self.shift = far * rng.choice([-1, 1], DIM) * rng.uniform(60, 80, DIM)
        frame = Frame(self.shift, ortho_group.rvs(DIM, random_state=rng), np.arange(DIM))
        self._component = assemble(Ingredient(function, rotated=rotated), frame)

    def _compile(self) -> KernelPair:
        return kernels_of([self._component], self.optimum)


def measure(function: str, budget: int, seed: int) -> list[float]:
    """The gaps at the centre, far off, and far off without rotation; then the share of the way."""
    places = [(False, True), (True, True), (True, False)]
    problems = [Placed(function, seed, far, rotated) for far, rotated in places]
    runs = [solve(problem, budget, seed, (), "nas") for problem in problems]
    way = problems[1].shift
    return [*(max(run.best, 1e-8) for run in runs), runs[1].point @ way / (way @ way)]


def rows() -> Iterator[list[object]]:
    for budget, function in product(BUDGETS, FUNCTIONS):
        found = np.transpose([measure(function, budget, seed) for seed in range(RUNS)])
        centre, far, unrotated, _ = found
        ratios = (compared(np.log10(far / each), True) for each in (centre, unrotated))
        yield [f"{budget:,}", function, *np.median(found, axis=1), *ratios]


if __name__ == "__main__":
    header = ["budget", "function", "gap: centre", "far", "far, unrotated", "share of the way"]
    print_table(
        f"Medians of {RUNS} runs at D = {DIM}, and geometric means of ratios with 95% intervals",
        [*header, "far over centre", "rotated over unrotated"],
        rows(),
    )

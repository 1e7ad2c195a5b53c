import numpy as np
import pytest

from optlearn.base.errors import InputError
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.outline import Outline
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population.shade import JSO, LSHADE, Evolution
from optlearn.problems.cec.problem import cec17

both = pytest.mark.parametrize("variant", [LSHADE(), JSO()], ids=["lshade", "jso"])


class Bowl(Problem):
    """A sphere around `centre`, NaN where the first coordinate is below `cliff`."""

    def __init__(self, dim, centre=1.0, cliff=-np.inf):
        super().__init__([(-5, 5)] * dim)
        self.centre, self.cliff, self.batches = centre, cliff, []

    def evaluate(self, points, gradient=False):
        self.batches.append(points.copy())
        values = ((points - self.centre) ** 2).sum(axis=1)
        return Evaluations(points, np.where(points[:, 0] < self.cliff, np.nan, values))


def test_labels_and_first_sizes_are_the_papers():
    labels = [OPTIMIZERS.label(OPTIMIZERS.spec(name, {})) for name in ("lshade", "jso")]
    assert labels == ["L-SHADE", "jSO"]
    assert [JSO().first_size(dim) for dim in (10, 30, 50, 100)] == [182, 466, 692, 1151]


def test_jso_agrees_with_its_authors_on_rastrigin():
    # Brest, Maucec and Boskovic's 51 runs on F5 at D = 10.
    mean, deviation, runs = 1.7558, 0.7600, 12
    problem, stop = cec17(function=5, dim=10), Stop(budget_per_dim=10_000)
    gaps = [Solver(JSO(), stop, seed=seed).solve(problem).gap for seed in range(runs)]
    assert abs(np.mean(gaps) - mean) < 3 * deviation * np.sqrt(1 / runs + 1 / 51)


@both
def test_a_generation_is_one_batch_and_shrinks_linearly_to_four(variant):
    problem = Bowl(5)
    Solver(variant, Stop(budget=3000)).solve(problem)
    sizes = np.array([len(batch) for batch in problem.batches])
    first = variant.first_size(5)
    planned = np.floor(first + (4 - first) * sizes.cumsum() / 3000 + 0.5)
    assert sizes[0] == sizes[1] == first
    assert sizes[2:-1].tolist() == planned[1:-2].tolist()
    assert sizes[-2] == 4


def test_the_last_slot_of_jso_never_learns():
    objective = Objective(Bowl(5), Stop(budget=10_000), np.zeros(5))
    evolution = Evolution(JSO(), objective, np.random.default_rng(0))
    for _ in range(6):
        evolution.advance(0.0)
    assert evolution.memory[-1].tolist() == [0.9, 0.9]
    assert (evolution.memory[:-1] != [0.3, 0.8]).all()


@both
@pytest.mark.parametrize("dim", [1, 4])
def test_it_converges_though_half_the_box_is_nan(variant, dim):
    assert Solver(variant, Stop(budget=3000 * dim)).solve(Bowl(dim, cliff=0.0)).best < 1e-12


@pytest.mark.parametrize("variant", [LSHADE, JSO])
def test_settings_set_the_sizes_and_an_archive_is_optional(variant):
    problem = Bowl(3)
    settings = variant(population=30, final_population=10, memory_size=2, archive_rate=0)
    assert Solver(settings, Stop(budget=3000)).solve(problem).best < 1e-6
    assert (len(problem.batches[0]), len(problem.batches[-2])) == (30, 10)


@both
def test_ten_thousand_variables_are_refused(variant):
    with pytest.raises(InputError, match=r"10,000 variables.*lbfgs"):
        variant.needs.check_problem(Outline(10_000))

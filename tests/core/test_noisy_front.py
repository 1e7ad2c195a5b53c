"""Under noise, a front's values are means that the user will see again."""

import numpy as np
import pytest
from scipy import stats

import optlearn


def truth(x):
    return np.array([x @ x, (x - 1) @ (x - 1)])


class Bowls:
    """It logs its calls."""

    def __init__(self, deviations=0.3, seed=0):
        self.deviations, self.rng, self.calls = deviations, np.random.default_rng(seed), []

    def __call__(self, x):
        self.calls.append((tuple(x), truth(x) + self.deviations * self.rng.normal(size=2)))
        return self.calls[-1][1]


def search(function, **given):
    usual = {"bounds": [(-1, 2)] * 2, "objectives": 2, "method": "random", "budget": 200}
    return optlearn.minimize(function, **usual | given)


@pytest.mark.parametrize("noisy", [True, False], ids=["declared", "noticed"])
@pytest.mark.parametrize("method", ["portfolio", "nsga2"])
def test_the_values_are_means_of_the_last_draws(method, noisy):
    result = search(bowls := Bowls(), method=method, noisy=noisy)
    assert result.nfev == len(bowls.calls) == 200
    assert len(result.x) >= 3
    for x, fun, error in zip(result.x, result.fun, result.fun_se, strict=True):
        _, *later = [values for point, values in bowls.calls if point == tuple(x)]
        tails = (later[-count:] for count in range(3, len(later) + 1))
        [fresh] = [each for each in tails if np.allclose(fun, np.mean(each, axis=0))]
        assert error == pytest.approx(stats.sem(fresh))
    assert result.trace[:, 1].max() == result.trace[-1, 1] == result.hypervolume


def test_they_are_not_the_luckiest():
    results = [search(Bowls(seed=seed), seed=seed) for seed in range(10)]
    errors = np.vstack([each.fun - list(map(truth, each.x)) for each in results])
    assert abs(errors.mean()) < 0.3 / 3  # the front of single draws is off by a whole deviation


def test_its_designs_truly_meet_a_noisy_constraint():
    rng = np.random.default_rng(0)
    result = search(truth, inequalities=lambda x: 0.8 - x[1] + 0.05 * rng.normal(), budget=600)
    assert len(result.x) >= 3
    assert np.mean(result.x[:, 1] >= 0.8) >= 0.9


def test_a_journal_does_not_answer_for_noise_in_the_second_objective(tmp_path):
    result = search(Bowls(np.array([0, 0.3])), journal=tmp_path / "calls.jsonl", budget=60)
    assert result.fun_se[:, 0] == pytest.approx(0)
    assert (result.fun_se[:, 1] > 1e-6).all()


@pytest.mark.parametrize("budget", [1, 2, 3, 7])
def test_a_tiny_budget_claims_no_precision(budget):
    result = search(Bowls(), noisy=True, budget=budget)
    assert result.nfev == budget
    assert len(result.x)
    assert np.all(result.fun_se != 0)


def test_values_that_repeat_cost_one_call_and_keep_the_whole_front():
    result = search(bowls := Bowls(0.0))
    assert len({point for point, _ in bowls.calls}) == 199
    assert len(result.x) > 200 / 5 / 3
    assert result.fun_se == 0

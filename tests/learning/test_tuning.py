from dataclasses import replace

import numpy as np
import pytest

import optlearn.optimizers  # noqa: F401
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec, Tune
from optlearn.core.registry import ERRORS, MODELS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning import tuning
from optlearn.learning.datasets.arrays import from_arrays
from optlearn.learning.training import THESIS_STOP, Tuning, applies, load_dataset, train

MSE, HINGE = Spec("mse"), Spec("hinge")
EITHER = Tune((MSE, HINGE))
SECTION_5_3 = Stop(gradient_norm=1e-10, gap=0.002, patience=20, iterations=1000)
RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (90, 2))
RINGS = from_arrays(X, np.hypot(*X.T) < 0.7)
SLOPE = from_arrays(X, X @ [1, 2] + RNG.normal(0, 0.01, 90))


def run(dataset, model, error, stop=None, search=None):
    solver = Solver(OPTIMIZERS.create("auto"), stop or Stop(iterations=15))
    return train(dataset, 0, model, error, solver, Instance(), search or Tuning(3, 6))


@pytest.fixture
def trials(monkeypatch):
    """The rows and the model of every fit that the tuner makes."""
    seen, fit = [], tuning.fit

    def spy(rows, model, *rest):
        seen.append((rows, model))
        return fit(rows, model, *rest)

    monkeypatch.setattr(tuning, "fit", spy)
    return seen


@pytest.mark.parametrize("dataset", [RINGS, SLOPE])
def test_test_rows_take_no_part(trials, dataset):
    model = MODELS.spec("rbf", {"clusters": Tune((1, 20)), "spread": Tune((0.01, 4))})
    test_rows = dataset.partition(0, Instance())[1]
    inputs, targets = dataset.inputs.copy(), dataset.targets.copy()
    inputs[test_rows] = 1e6  # would spoil any scale, centre or score that it touched
    if not dataset.is_classification:  # classes decide the split, so they must stay
        targets[test_rows] = 1e6
    honest = run(dataset, model, EITHER)
    count = len(trials)
    spoiled = run(replace(dataset, inputs=inputs, targets=targets), model, EITHER)

    assert [model for _, model in trials[:count]] == [model for _, model in trials[count:]]
    assert {len(rows) for rows, _ in trials} == {42}  # two thirds of 63
    assert spoiled.notes["tuned"] == honest.notes["tuned"]
    np.testing.assert_array_equal(spoiled.point, honest.point)
    assert spoiled.notes["test_score"] != honest.notes["test_score"]


def test_the_tuner_finds_what_works_and_trains_each_setting_once(trials):
    outcome = run(SLOPE, MODELS.spec("linear", {"l2": Tune((10, 0, 100))}), MSE)
    assert outcome.notes["tuned"] == "l2=0"
    assert outcome.notes["test_score"] < 1e-3
    assert len(trials) == 3


def test_the_reported_settings_give_the_same_fit():
    model = MODELS.spec("rbf", {"clusters": Tune((2, 9)), "spread": Tune((0.01, 4))})
    tuned = run(RINGS, model, EITHER)
    chosen = dict(pair.split("=") for pair in tuned.notes["tuned"].split(", "))
    error, variance = Spec(chosen.pop("error")), float(chosen.pop("variance"))
    assert run(RINGS, MODELS.spec("rbf", chosen), error).best == tuned.best
    assert variance == pytest.approx(float(chosen["spread"]) * 4 * np.sqrt(2), rel=1e-3)


def test_ranges_are_whole_linear_or_logarithmic():
    settings = {"hidden": Tune((1, 4)), "l1": Tune((1, 3)), "l2": Tune((1e-6, 1))}
    space = tuning.OpenSettings(MODELS.spec("mlp", settings), MSE)
    assert [space.decode(np.full(3, share)).text for share in (0, 0.5, 1)] == [
        "hidden=1, l1=1, l2=1e-06",
        "hidden=3, l1=2, l2=0.001",
        "hidden=4, l1=3, l2=1",
    ]


def test_an_error_s_setting_is_tuned():
    error = ERRORS.spec("epsilon_insensitive", {"epsilon": Tune((5, 0.01, 9))})
    assert run(SLOPE, Spec("linear"), error).notes["tuned"] == "epsilon=0.01"


def test_a_tree_is_tuned_without_choosing_an_error():
    model = MODELS.spec("tree", {"depth": Tune((1, 1, 6))})
    assert train(SLOPE, 0, model, EITHER, None, Instance()).notes["tuned"] == "depth=6"


def test_options_for_classification_are_left_out_of_a_regression():
    either_output = Spec("mlp", {"softmax": Tune((True, False))})
    assert run(SLOPE, either_output, EITHER).notes["tuned"] == "error=mse, softmax=false"
    assert applies(SLOPE, Spec("mlp", {"softmax": "auto"}), EITHER)
    for model, error in [
        (Spec("logistic"), MSE),
        (Spec("mlp", {"softmax": True}), MSE),
        (Spec("linear"), Tune((HINGE, Spec("cross_entropy")))),
    ]:
        assert applies(RINGS, model, error)
        assert not applies(SLOPE, model, error)


def test_too_few_rows_to_validate():
    with pytest.raises(InputError, match="none to validate"):
        run(from_arrays(X[:4], list("aabb")), Spec("linear"), EITHER)


@pytest.mark.parametrize(
    ("name", "model", "error", "printed", "tolerance"),
    [
        ("iris", "logistic", MSE, 0.9667, 0.02),
        ("cancer", "logistic", MSE, 0.9689, 0.02),
        ("haberman", "linear", HINGE, 0.6942, 0.02),
        ("haberman", "logistic", MSE, 0.6165, 0.02),
        ("yeast", "linear", MSE, 0.4777, 0.02),
        ("california", "linear", MSE, 0.085, 0.005),
    ],
)
def test_rows_of_table_5_3(name, model, error, printed, tolerance):
    outcome = run(load_dataset(Spec(name)), Spec(model), error, SECTION_5_3)
    assert outcome.notes["test_score"] == pytest.approx(printed, abs=tolerance)


def test_gap_is_a_level_of_error_to_stop_at():
    stopped = run(SLOPE, Spec("linear"), MSE, Stop(gap=0.05, iterations=99))
    assert (stopped.stop, stopped.gap) == ("gap", None)
    assert run(SLOPE, Spec("linear"), MSE, THESIS_STOP).best < stopped.best <= 0.05

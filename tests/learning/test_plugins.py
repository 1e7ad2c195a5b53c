import shutil
from pathlib import Path

import numpy as np
import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec
from optlearn.core.registry import DATASETS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import SquaredError
from optlearn.learning.fitting import fit, problem_for
from optlearn.learning.models.layered import Linear
from optlearn.learning.training import load_dataset

EXAMPLES = Path(__file__).parents[2] / "examples"
RNG = np.random.default_rng(0)
ROWS = Rows(RNG.normal(size=(9, 3)), RNG.normal(size=(9, 2)), False)


class Affine:
    def shapes(self, attributes, outputs):
        return [(attributes, outputs), outputs]

    def predict(self, inputs, weights, bias):
        return inputs @ weights + bias


class Squares:
    def loss(self, outputs, targets):
        return (outputs - targets) ** 2


def variant(base, **methods):
    return type("Mine", (base,), {name: staticmethod(f) for name, f in methods.items()})()


def fitted(model, error):
    solver = Solver(OPTIMIZERS.create("bfgs"), Stop(gradient_norm=1e-7, iterations=50))
    return fit(ROWS, model, error, solver, Instance())


def test_the_example_learns_what_a_linear_model_cannot(tmp_path):
    for file in EXAMPLES.glob("custom_model.*"):
        shutil.copy(file, tmp_path)
    frame = optlearn.run(tmp_path / "custom_model.yaml", out=tmp_path, jobs=1, report=False)
    assert set(frame.status) == {"ok"}
    xor = frame[frame.dataset == "xor"].set_index("model")
    # The product fits the first output exactly, and the second stays at 0.25.
    assert xor.best.to_dict() == pytest.approx({"LinReg": 0.25, "interaction": 0.125}, abs=1e-5)
    assert xor.test_score["interaction"] == 1


def test_a_plugin_with_a_gradient_equals_the_built_in_model():
    mine = variant(Affine, gradient=lambda x, slope, *_: [x.T @ slope, slope.sum(axis=0)])
    points = RNG.normal(size=(4, 8))
    got, expected = (
        problem_for(ROWS, model, SquaredError(), Instance()).value_and_gradient(points)
        for model in (mine, Linear())
    )
    np.testing.assert_allclose(got[0], expected[0])
    np.testing.assert_allclose(got[1], expected[1])


@pytest.mark.parametrize(("model", "error"), [(Affine(), SquaredError()), (Linear(), Squares())])
def test_without_a_derivative_differences_are_charged_as_values(model, error):
    outcome, exact = fitted(model, error).outcome, fitted(Linear(), SquaredError()).outcome
    assert outcome.best == pytest.approx(exact.best)
    assert outcome.gradients == 0
    assert outcome.values > 8 * exact.values


def test_a_model_may_fit_itself():
    mean = variant(object, fit=lambda _, y: lambda x: np.tile(y.mean(axis=0), (len(x), 1)))
    assert fitted(mean, Squares()).outcome.best == pytest.approx(ROWS.targets.var(axis=0).mean())


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (variant(object), "Mine needs the methods shapes"),
        (variant(Affine, shapes=lambda *_: 8), r"Mine\.shapes must return a list"),
        (variant(Affine, predict=lambda x, *_: x[:, 0]), r"shape \(9, 2\).*returned shape \(9,\)"),
        (variant(Affine, predict=lambda *_: None), r"Mine\.predict .* returned None"),
        (variant(Affine, gradient=lambda *_: np.ones(8)), r"Mine\.gradient must return a list"),
        (variant(Affine, gradient=lambda x, s, w, b: [w.T, b]), r"\(3, 2\).*shape \(2, 3\)"),
        (variant(object, fit=lambda *_: lambda x: x[:, :2] * np.nan), "NaN .* 9 of the 9 training"),
        (variant(object, fit=lambda *_: None), r"Mine\.fit must return a function"),
        (variant(object, fit=lambda *_: np.abs), r"\(9, 2\).*returned shape \(9, 3\)"),
    ],
)
def test_a_wrong_model_gets_a_clear_message(model, message):
    with pytest.raises(InputError, match=message):
        fitted(model, SquaredError())


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (variant(object), "Mine needs the method loss"),
        (variant(Squares, loss=lambda p, y: np.mean(p - y)), r"Mine\.loss .* for each output"),
        (variant(Squares, slope=lambda p, y: y), r"Mine\.slope must return shape"),
    ],
)
def test_a_wrong_error_gets_a_clear_message(error, message):
    with pytest.raises(InputError, match=message):
        fitted(Linear(), error)


def test_a_plugin_data_set_is_named_and_checked(request):
    @DATASETS.register("mine")
    def mine(wrapped: bool = True):
        arrays = ROWS.inputs, ROWS.targets
        return optlearn.from_arrays(*arrays) if wrapped else arrays

    request.addfinalizer(lambda: DATASETS.remove("mine"))
    assert load_dataset(Spec("mine")).label == "mine"
    with pytest.raises(InputError, match=r"must return optlearn\.from_arrays.*returned tuple"):
        load_dataset(Spec("mine", {"wrapped": False}))

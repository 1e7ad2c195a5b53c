import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import optlearn
import optlearn.optimizers
from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.base.settings import Spec, Tune, plain
from optlearn.core.registry import DATASETS, MODELS, OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.fitted_model import FittedModel
from optlearn.learning.model_file import save_model
from optlearn.learning.training import Tuning, tune_and_fit

STORED = Path(__file__).with_name("models") / "format_1"
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame({"size": RNG.normal(50, 9, 40), "colour": ["red", "blue"] * 20})
TABLE = TABLE.assign(kind=np.where(TABLE["size"] > 50, "big", "small"), price=1e3 * TABLE["size"])
KINDS = {
    "linear": ("linear", {}),
    "logistic": ("logistic", {}),
    "mlp": ("mlp", {"hidden": [4, 3], "transfer": "relu", "early_stopping": True}),
    "softmax": ("mlp", {"softmax": "auto"}),
    "rbf": ("rbf", {"clusters": Tune((3, 6))}),
    "wide_rbf": ("rbf", {"variance": "auto"}),
    "tree": ("tree", {}),
    "scaled": ("scaled", {"factor": 3}),
    "jittered": ("jittered", {}),
}
HOLDING_ROWS = {
    "fine_rbf": ("rbf", {"clusters": 30, "min_cluster": 1}),
    "fine_tree": ("tree", {"min_leaf": 2}),
}


@dataclass(frozen=True)
class Scaled:
    factor: float = 1

    def shapes(self, attributes, outputs):
        return [(attributes, outputs)]

    def predict(self, inputs, weights):
        return self.factor * inputs @ weights


class Jittered:
    def fit(self, inputs, targets):
        weights = np.linalg.lstsq(inputs + np.random.normal(0, 0.1, inputs.shape), targets)[0]
        return lambda new: new @ weights


@pytest.fixture(autouse=True)
def _plugins():
    MODELS.register("scaled")(Scaled)
    MODELS.register("jittered")(Jittered)
    yield
    for name in {"scaled", "jittered"} & set(MODELS.users_names()):
        MODELS.remove(name)


def fit_model(folder, kind="linear", target="kind", table=TABLE, test=None, **settings):
    table = table.drop(columns="price" if target == "kind" else "kind", errors="ignore")
    table.to_csv(folder / "table.csv", index=False, header=settings.get("header", True))
    if test is not None:
        test.to_csv(settings.setdefault("test_path", folder / "test.csv"), index=False)
    dataset = DATASETS.create("csv", path=folder / "table.csv", target=target, **settings)
    return fit_dataset(dataset if test is not None else dataset.all_for_training(), kind)


def fit_dataset(dataset, kind="linear"):
    rows, _, preparation = dataset.draw(0, Instance())
    solver = Solver(OPTIMIZERS.create("lbfgs"), Stop(iterations=15))
    model, error = MODELS.spec(*(KINDS | HOLDING_ROWS)[kind]), Spec("auto")
    fitted, model = tune_and_fit(dataset, rows, model, error, solver, Instance(), Tuning(1, 2))
    origin = {"label": kind, "model": plain(model)}
    return FittedModel(dataset.schema, preparation, fitted.prediction.outputs, origin)


@pytest.mark.parametrize(
    ("kind", "target"),
    [(kind, "kind") for kind in KINDS] + [(kind, "price") for kind in KINDS if kind != "logistic"],
)
def test_a_reloaded_model_predicts_exactly_the_same(tmp_path, kind, target):
    model = fit_model(tmp_path, kind, target, scale="standard")
    save_model(model, tmp_path / "model.npz", with_rows=kind == "jittered")
    again = optlearn.load_model(tmp_path / "model.npz").predict(TABLE[TABLE.columns[::-1]])
    pd.testing.assert_frame_equal(again, model.predict(TABLE), check_exact=True)


@pytest.mark.parametrize("kind", KINDS)
def test_the_test_rows_change_nothing_that_is_fitted(tmp_path, kind):
    gappy, saved = TABLE.mask(np.eye(40, 4, dtype=bool)), []
    for test in (TABLE[:9], gappy[:20].assign(size=gappy["size"] * 1e4, kind="big")):
        model = fit_model(tmp_path, kind, table=gappy, test=test, missing="impute")
        save_model(model, tmp_path / "model.npz", with_rows=kind == "jittered")
        with np.load(tmp_path / "model.npz") as file:
            saved.append(dict(file))
    np.testing.assert_equal(*saved)


@pytest.mark.parametrize("kind", KINDS)
def test_files_of_the_first_format_predict_as_they_did(kind):
    stored = json.loads((STORED / "predictions.json").read_text())
    with pytest.warns(UserWarning, match="Rows with gaps"):
        predicted = optlearn.load_model(STORED / f"{kind}.npz").predict(stored["rows"])
    pd.testing.assert_frame_equal(predicted, pd.DataFrame(stored[kind]), rtol=1e-9)


@pytest.mark.parametrize(
    ("kind", "rows"), [("jittered", 40), ("fine_rbf", 40), ("fine_tree", 40), ("wide_rbf", 5)]
)
def test_a_model_that_holds_rows_is_saved_only_on_request(tmp_path, kind, rows):
    model, path = fit_model(tmp_path, kind, "price", TABLE[:rows]), tmp_path / "model.npz"
    with pytest.raises(InputError, match="would hold training rows"):
        save_model(model, path)
    assert not path.exists()
    save_model(model, path, with_rows=True)
    assert optlearn.load_model(path).predict(TABLE).equals(model.predict(TABLE))


def test_a_regression_tree_s_file_has_no_row_s_target(tmp_path):
    save_model(fit_model(tmp_path, "tree", "price", scale="none"), tmp_path / "model.npz")
    with np.load(tmp_path / "model.npz") as file:
        assert not np.isclose(file["mean"], TABLE["price"].to_numpy(), rtol=1e-9).any()


@given(st.integers(6, 40), st.integers(1, 50), st.integers(1, 4), st.integers(0, 99))
def test_rbf_centres_are_means_of_three_different_rows_that_no_other_has(
    count, clusters, copies, seed
):
    """Each row has an axis of its own, so a centre shows which rows it is made of."""
    rng = np.random.default_rng(seed)
    lengths = rng.uniform(1, 9, count)
    inputs = np.repeat(np.diag(lengths), copies, axis=0)
    network = MODELS.create("rbf", clusters=clusters).sized(Rows(inputs, inputs, False), rng)
    shares = np.unique(network.centres, axis=0) / lengths
    is_member = shares > 0
    assert (len(network.centres), network.holds_rows) == (clusters, False)
    assert is_member.sum(axis=1).min() >= 3
    assert (is_member.sum(axis=0) == 1).all()
    np.testing.assert_allclose(shares, is_member / is_member.sum(axis=1, keepdims=True))


def test_rows_that_many_share_may_be_centres():
    inputs = np.repeat(np.eye(4), 10, axis=0)
    network = MODELS.create("rbf", clusters=4).sized(
        Rows(inputs, inputs, True), np.random.default_rng(0)
    )
    assert (np.unique(network.centres, axis=0) == np.eye(4)[::-1]).all()
    assert not network.holds_rows


def test_values_come_in_the_target_s_units(tmp_path):
    model = fit_model(tmp_path, target="price")
    new = pd.DataFrame({"Colour": ["RED", "blue"], "size": [10, 80]}, index=["a", "b"])
    assert model.predict(new)["prediction"].to_dict() == pytest.approx({"a": 1e4, "b": 8e4}, 1e-3)
    assert model.predict([[10, "red"]]).equals(model.predict(new[:1]).reset_index(drop=True))


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ({"weight": [1]}, "lacks the columns 'size', 'colour'. It has 'weight'"),
        ({"size": [1, 2], "colour": ["red", "green"]}, "row 2.*unknown category 'green'"),
        ({"size": ["big"], "colour": ["red"]}, "'big' is not a number"),
        ({"size": [None], "colour": ["red"]}, "column 'size': a value is missing"),
        ([[1, "red", 3]], "3 columns without names, where the model takes 2"),
        ({"size": [], "colour": []}, "no rows"),
        (7, "must be a data frame"),
    ],
)
def test_rows_that_do_not_fit_are_refused(tmp_path, rows, message):
    with pytest.raises(InputError, match=message):
        fit_model(tmp_path).predict(rows)


def test_gaps_in_new_rows_are_treated_as_in_training(tmp_path):
    new = pd.DataFrame({"size": [np.nan, TABLE["size"].median()], "colour": "red"})
    with pytest.warns(UserWarning, match="filled from the training rows: 1 of 2"):
        filled = fit_model(tmp_path, missing="impute").predict(new)
    assert filled.iloc[0, 1] == pytest.approx(filled.iloc[1, 1])
    with pytest.warns(UserWarning, match="get no prediction"):
        dropped = fit_model(tmp_path, missing="drop").predict(new)
    assert dropped["prediction"].isna().tolist() == [1, 0]


def predicted(model, folder, text, encoding="utf-8"):
    (folder / "new.csv").write_text(text, encoding)
    return model.predict(folder / "new.csv")["prediction"].tolist()


def tenth_of_weight(folder, sep=";", decimal=",", name="weight", **settings):
    """Saved and loaded, so that only what the file keeps counts."""
    weights = np.arange(20) ** 2 * 7 + 0.5
    table = pd.DataFrame({name: weights, "price": weights / 10})
    table.to_csv(
        folder / "t.csv", sep=sep, decimal=decimal, index=False, encoding=settings.get("encoding")
    )
    dataset = DATASETS.create("csv", path=folder / "t.csv", target="price", **settings)
    save_model(fit_dataset(dataset.all_for_training()), folder / "model.npz")
    return optlearn.load_model(folder / "model.npz")


@pytest.mark.parametrize(
    ("sep", "decimal", "text", "price"),
    [
        (";", ",", "weight\n1.250\n", 125),
        (";", ",", "id;weight\na;1,250\n", 0.125),
        ("\t", ",", "id\tweight\na\t1.250\n", 125),
        (";", ",", "weight\n1.250\n2.5\n", 0.125),  # the file proves its own mark
        (";", ".", "id;weight\na;1.250\n", 0.125),
    ],
)
def test_a_model_knows_its_table_s_decimal_mark(tmp_path, sep, decimal, text, price):
    model = tenth_of_weight(tmp_path, sep, decimal)
    assert predicted(model, tmp_path, text)[0] == pytest.approx(price, abs=0.05)


def test_the_mark_of_training_is_not_forced_on_another_kind_of_table(tmp_path):
    model, new = tenth_of_weight(tmp_path), pd.DataFrame({"weight": [101.125]})
    with pytest.raises(InputError, match="may or may not be in thousands"):
        predicted(model, tmp_path, "id,weight\na,1.250\n")
    new.to_excel(tmp_path / "new.xlsx", index=False)
    for rows in (new, tmp_path / "new.xlsx", {"weight": ["101,125"]}):
        assert model.predict(rows)["prediction"][0] == pytest.approx(10.1125, abs=0.05)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8", "utf-16"])
def test_a_model_knows_its_table_s_encoding(tmp_path, encoding):
    model = tenth_of_weight(tmp_path, name="масса", encoding="cp1251")
    assert predicted(model, tmp_path, "масса\n800\n", encoding) == pytest.approx([80], abs=0.05)


@pytest.mark.parametrize(
    ("text", "is_empty"),
    [
        ("id,weight\n,\na,10\n\nb,20\n,\n\n", [1, 0, 0, 1]),
        ("weight\n10\n\n20\n\n", [0, 1, 0]),
        ('weight\n10\n""\n', [0, 1]),
    ],
)
def test_an_empty_row_keeps_its_place(tmp_path, text, is_empty):
    model = tenth_of_weight(tmp_path)
    with pytest.warns(UserWarning, match="Empty rows"):
        assert np.isnan(predicted(model, tmp_path, text)).tolist() == is_empty
    frame = pd.read_csv(tmp_path / "new.csv")
    if len(frame) == len(is_empty):  # pandas skips a blank line, even in a single column
        with pytest.warns(UserWarning, match="Empty rows"):
            assert model.predict(frame)["prediction"].isna().tolist() == is_empty


@pytest.mark.parametrize("category", ["NA", "None"])
def test_a_category_that_pandas_made_a_gap_is_not_filled_in(tmp_path, category):
    table = TABLE.replace("blue", category)
    model = fit_model(tmp_path, table=table, categorical="colour", missing="impute")
    path = tmp_path / "table.csv"
    with pytest.raises(InputError, match=f"pandas reads its category '{category}'"):
        model.predict(pd.read_csv(path))
    as_written = pd.read_csv(path, keep_default_na=False)
    pd.testing.assert_frame_equal(model.predict(as_written), model.predict(path))


@pytest.mark.parametrize("row", ["big,60,red,1", ",60,red,1", "60,red,1", "60,red"])
def test_rows_without_a_header_go_by_their_places(tmp_path, row):
    table = TABLE[["kind", "size", "colour"]].rename(columns={"kind": "first"}).assign(extra=0)
    model = fit_model(tmp_path, "linear", "column 1", table, header=False, drop="column 4")
    (tmp_path / "new.csv").write_text(row)
    assert model.predict(tmp_path / "new.csv").equals(model.predict([[60, "red"]]))


def rewrite(path, change):
    with np.load(path) as file:
        arrays = dict(file)
    description = json.loads(arrays["optlearn_model"].tobytes())
    change(description, arrays)
    arrays["optlearn_model"] = np.frombuffer(json.dumps(description).encode(), np.uint8)
    np.savez(path, **arrays)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.unlink(), "cannot read it"),
        (lambda path: path.write_bytes(path.read_bytes()[:500]), "cut short"),
        (lambda path: np.savez(path, x=[1]), "not a model"),
        (lambda path: rewrite(path, lambda d, _: d.update(format=9)), "format 9.*upgrade"),
        (lambda path: rewrite(path, lambda _, a: a.pop("fills")), "damaged"),
        (lambda path: rewrite(path, lambda _, a: a["left"].fill(0)), "damaged"),
        (lambda path: rewrite(path, lambda _, a: a.update(mean=np.array([{}]))), "pickle"),
    ],
)
def test_a_spoilt_file_is_refused(tmp_path, spoil, message):
    save_model(fit_model(tmp_path, "tree"), tmp_path / "model.npz")
    spoil(tmp_path / "model.npz")
    with pytest.raises(InputError, match=rf"model\.npz: .*{message}"):
        optlearn.load_model(tmp_path / "model.npz")


def test_a_plugin_must_be_there_and_unchanged(tmp_path, monkeypatch):
    save_model(fit_model(tmp_path, "scaled"), tmp_path / "model.npz")
    monkeypatch.setattr(Scaled, "predict", lambda _, inputs, weights: -inputs @ weights)
    with pytest.raises(InputError, match="no longer predicts"):
        optlearn.load_model(tmp_path / "model.npz")
    MODELS.remove("scaled")
    with pytest.raises(InputError, match="'scaled' is a plug-in"):
        optlearn.load_model(tmp_path / "model.npz")

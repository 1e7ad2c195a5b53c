from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from optlearn.base.errors import InputError
from optlearn.experiment.file.document import parse

CLEAN = """\
datasets: [iris]
models: [linear]
problems:
  - {name: cec17, function: 5, dim: 10}
optimizers:
  - {name: lbfgs, line_search: wolfe}
stop: {budget: 300000, gradient_norm: 0.0004}
seed: 10
"""
BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n + 1}: &a{n + 1} [{', '.join([f'*a{n}'] * 9)}]\n" for n in range(12)
)


def pairs(lab, text, *overrides):
    lab.config.write_bytes(text.encode())
    return [(s.key, s.problem_label, s.optimizer_label) for s in lab.grid(*overrides).pairs]


def labels(lab, optimizers, *overrides):
    text = f"plugins: toy_plugin.py\nproblems: sphere\noptimizers: {optimizers}"
    return [label for _, _, label in pairs(lab, text, *overrides)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("0.0004", "4e-4"),
        ("300000", "3e5"),
        ("300000", "3.0e5"),
        ("300000", "300_000"),
        ("seed: 10", "seed: 010"),
        ("lbfgs", "L-BFGS"),
        ("[iris]", "Iris"),
        ("function: 5", "function: F5"),
        ("line_search: wolfe", "Line-Search: Wolfe"),
        ("optimizers:\n  -", "Optimizers:"),
        ("\n", "\r\n"),
        (": ", ":\u00a0"),
        ("  - ", "\u00a0\u00a0-\u00a0"),
        (CLEAN, f"```yaml\n{CLEAN}```\n"),
        (CLEAN, f"\ufeff```\n{CLEAN}```".replace("\n", "\r\n")),
        ("datasets", "\ufeffdatasets"),
        ("seed: 10", "seed: 10\nerrors: mse\ngradient_cost: 1\nplugins:"),
        ("{name: lbfgs,", "{<<: {name: ga, line_search: fixed}, name: lbfgs,"),
    ],
)
def test_other_spellings_give_the_same_grid(lab, old, new):
    assert pairs(lab, CLEAN.replace(old, new)) == pairs(lab, CLEAN)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN.replace("300000", "1.5"), r"line 7: 'budget' cannot be 1.5"),
        (CLEAN + "runs: true", r"line 9: 'runs' cannot be true"),
        (CLEAN + "optimizers: [ga]", r"line 9: 'optimizers' is already given on line 5"),
        (CLEAN + "Optimizers: [ga]", r"line 9: 'optimizers' is given twice"),
        (CLEAN.replace("dim: 10", "dim: 10, Dim: 30"), r"line 4: 'dim' is given twice"),
        (CLEAN.replace("stop: {", "stop: {Budget: 5, "), r"line 7: 'budget' is given twice"),
        (f"```yaml\n{CLEAN}rusn: 3\n```", r"line 10: .*Did you mean 'runs'"),
        (CLEAN.replace("lbfgs", "lshde"), r"toy.yaml, line 6: .*Did you mean 'lshade'"),
        (CLEAN.replace("line_search", "line_serch"), r"line 6: .*Did you mean 'line_search'"),
        (CLEAN.replace("wolfe", "wolf"), r"line 6: .*Did you mean 'wolfe'"),
        (CLEAN + "rusn: 3", r"line 9: .*Did you mean 'runs'"),
        (CLEAN.replace("dim: 10", "dim: 7"), r"line 4: .*10, 30, 50"),
        (CLEAN.replace("function: 5", "function: 2"), r"line 4: .*3 to 30"),
        (CLEAN.replace("function: 5", "function: [5, F5]"), r"lists 5 twice"),
        (CLEAN.replace("function: 5", "function: []"), r"empty list"),
        (CLEAN.replace("wolfe", "{tune: [wolfe, fixed]}"), r"line 6: .*`optlearn tune`"),
        (CLEAN.replace("dim: 10", "dim: {tune: [10, 30]}"), r"a problem's settings cannot be"),
        (CLEAN + "report: journal", r"line 9: 'report' is a mapping"),
        (CLEAN + "record: 3", r"line 9: 'record' cannot be 3"),
        (CLEAN.replace("[linear]", "{name: mlp, hidden: {tune: [9, 2]}}"), r"from low to high"),
        (CLEAN.replace("  - {name: lb", "\t- {name: lb"), r"line 6: a tab"),
        (CLEAN.replace("models: [linear]", ""), r"'datasets' needs 'models'"),
        (CLEAN.replace("stop: {", "stop: {budget_per_dim: 5, "), r"not both"),
        (CLEAN + "plugins: [gone.py]", r"line 9: cannot read the plug-in .*gone.py"),
        (CLEAN + "source: toy.yaml", r"loop"),
        (CLEAN + "runs: 600000", r"1,200,000 runs, over the limit of 1,000,000"),
        ("datasets: iris\nmodels: linear\noptimizers: jso", r"line 3: jSO: .*budget"),
        ("problems: cec17\noptimizers: [ga, GA]", r"two optimizers have the label 'GA'"),
        ("datasets: iris\nmodels: linear", r"needs 'optimizers'"),
        ("# nothing\n", r"is empty"),
        ("#" * 2**20 + "\n", r"limit of 1 MB"),
        (BOMB, r"limit of 200,000 values"),
        ("a: &a [*a]", r"limit of 20 levels"),
        ("a: " + "[" * 5000, r"limit of 20 levels"),
    ],
    ids=lambda value: value[-24:],
)
def test_bad_files_are_refused_with_the_cause(lab, text, message):
    with pytest.raises(InputError, match=message):
        pairs(lab, text)


def test_the_shared_yaml_loader_is_left_alone():
    assert parse("[no, 010, 4e-4]", "") == ["no", 10, 4e-4]
    assert yaml.safe_load("[no, 010, 4e-4]") == [False, 8, "4e-4"]


def test_a_no_break_space_stays_inside_a_value():
    assert parse("a:\u00a0[5\u00a0kg, '\u00a0']", "") == {"a": ["5\u00a0kg", "\u00a0"]}


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers())
def test_every_number_that_python_prints_reads_back(number):
    assert parse(f"a: {number!r}", "") == {"a": number}


@pytest.mark.parametrize(
    ("optimizers", "expected"),
    [
        ("[{name: ga, label: no}, {name: pbil, label: 1.10}]", ["no", "1.10"]),
        ("{name: blind, batch: [1, 2]}", ["blind(batch=1)", "blind(batch=2)"]),
        ("{name: blind, label: B, batch: [1, 2]}", ["B(batch=1)", "B(batch=2)"]),
        (
            "{name: blind, batch: 2, gradient_cost: [0, dim]}",
            ["blind(batch=2, gradient_cost=0)", "blind(batch=2, gradient_cost=dim)"],
        ),
        ("{name: blind, stop: {budget: [5, 1e3]}}", ["blind(budget=5)", "blind(budget=1000)"]),
    ],
)
def test_labels(lab, optimizers, expected):
    assert labels(lab, optimizers) == expected


def test_set_addresses_one_name_of_an_entry(lab):
    edited = labels(lab, "{name: [blind, ga]}", "optimizers.Blind.batch=[3, 4]")
    assert edited == ["blind(batch=3)", "blind(batch=4)", "GA"]


@pytest.mark.parametrize(
    ("assignment", "message"),
    [
        ("runs", "KEY=VALUE"),
        ("runs=x", "--set runs=x: 'runs' cannot be 'x'"),
        ("optimizers.blnd.batch=1", "Did you mean 'blind'"),
        ("runs.x=1", "'runs' has no 'x'"),
    ],
)
def test_a_bad_set_is_named(lab, assignment, message):
    with pytest.raises(InputError, match=message):
        lab.grid(assignment)


def test_stops_merge_and_always_have_a_hard_limit(lab):
    def stop(*overrides):
        return lab.grid(*overrides).pairs[0].stop

    assert stop("stop.budget_per_dim=7").budget_at(3) == 21
    own = stop("optimizers.blind.stop.gap=0.1")
    assert (own.budget, own.gap) == (30, 0.1)
    assert stop("stop={gap: 0.1}").budget_at(3) == 30_000


def test_hidden_is_an_axis_unless_nested(lab):
    text = "datasets: xor\noptimizers: bfgs\nmodels: {name: mlp, hidden: %s}"
    assert len(pairs(lab, text % "[16, 8]")) == 2
    assert len(pairs(lab, text % "[[16, 8]]")) == 1


@pytest.mark.parametrize(
    "config", sorted((Path(__file__).parents[2] / "configs").glob("*.yaml")), ids=lambda p: p.stem
)
def test_every_shipped_config_is_valid(lab, config):
    lab.config = config
    offline = ["datasets.usps.download=false"] if "usps" in config.read_text() else []
    grid = lab.grid(*offline)
    assert grid.planned == 3392 if config.stem == "optimizer_compare" else grid.planned > 0
    assert not any("baseline" in notice for notice in grid.notices)

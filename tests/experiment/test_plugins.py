import dataclasses
from pathlib import Path

import pytest

import optlearn
from optlearn.core.registry import OPTIMIZERS, PROBLEMS

HEAD = "import optlearn\n"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("import nowhere", "failed on line 2: ModuleNotFoundError"),
        ("def broken(:", "failed on line 2: SyntaxError"),
        ("raise SystemExit", "failed on line 2: SystemExit"),
        ("for n in 'aA': optlearn.register_optimizer(n)(dict)", "'A' clashes with 'a'"),
        ("@optlearn.register_problem\ndef sphere(): pass", "needs a name"),
        ("optlearn.register_problem('sphere')(lambda: 3)", "must return optlearn.from_function"),
        ("optlearn.register_problem('sphere')(lambda: 1 / 0)", "raised ZeroDivisionError"),
    ],
)
def test_a_broken_plug_in_is_refused_and_leaves_nothing_behind(lab, source, message):
    lab.plugin.write_text(HEAD + source)
    result = lab.run("optimizers=random")
    assert result.exit_code == 2
    assert message in result.output
    assert "sphere" not in PROBLEMS


def test_a_plug_ins_settings_are_checked_like_ours(lab):
    assert "'batch' cannot be 2.5" in lab.run("optimizers.blind.batch=2.5").output


def test_a_wrong_shape_fails_the_run_with_a_message(lab):
    lab.plugin.write_text(lab.plugin.read_text().replace("float(x @ x)", "x"))
    assert "must return one number for a point, but returned shape (3,)" in lab.run().output


def test_a_listed_helper_file_can_be_imported_and_counts_as_code(lab):
    source = lab.plugin.read_text().replace("x @ x", "my_helper.SIZE")
    lab.plugin.write_text("import my_helper\n" + source)
    (lab.root / "my_helper.py").write_text("SIZE = 1")
    assert "List my_helper.py under 'plugins'" in lab.forecast()
    both = "plugins=[my_helper.py, toy_plugin.py]"
    key = lab.grid(both).pairs[0].key
    (lab.root / "my_helper.py").write_text("SIZE = 2")
    assert lab.grid(both).pairs[0].key != key


def test_what_the_calling_program_registers_reaches_the_workers(lab):
    @optlearn.register_optimizer("origin")
    @dataclasses.dataclass(frozen=True)
    class Origin:
        def minimize(self, objective, rng):
            objective.value([1.0, 2.0, 2.0])

    try:
        runs = optlearn.run(
            lab.config, lab.out, overrides="optimizers=origin", jobs=1, report=False
        )
    finally:
        OPTIMIZERS.remove("origin")
    assert list(runs["best"]) == [9.0] * 3


def test_the_example_optimizer_is_compared_with_jso(tmp_path):
    config = Path(__file__).parents[2] / "examples" / "my_optimizer.yaml"
    small = ["runs=2", "stop.budget=3000", "problems.cec17.function=1"]
    optlearn.run(config, tmp_path, overrides=small, jobs=1)
    assert "myde(p=0.1)" in (tmp_path / "my_optimizer/tables/cec_summary.csv").read_text()
    traces = optlearn.load(tmp_path / "my_optimizer", "traces").groupby(["optimizer", "run"])
    assert (traces["best"].last() < traces["best"].first() / 2).all()


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("need = None", "needs"), ("revison = 2", "revision"), ("size = 2", None)],
)
def test_a_misspelt_hook_is_named(lab, typed, meant):
    lab.plugin.write_text(
        lab.plugin.read_text().replace("    batch: int", f"    {typed}\n    batch: int")
    )
    hints = [notice.rpartition(". ")[2] for notice in lab.grid().notices]
    assert hints == ([f"Did you mean '{meant}'?"] if meant else [])


def test_a_plug_in_hides_a_built_in_until_it_is_unloaded(lab):
    lab.plugin.write_text(lab.plugin.read_text().replace('"blind"', '"J-SO"'))
    runs = optlearn.run(lab.config, lab.out, overrides="optimizers=jso", jobs=1, report=False)
    assert (set(runs["optimizer"]), set(runs["threads"])) == ({"J-SO"}, {"1"})
    assert OPTIMIZERS.is_built_in("J-SO")

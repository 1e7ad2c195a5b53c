"""What a grid takes from suites and from optimizers' needs, before any run."""

import pytest

import optlearn
from optlearn.base.errors import InputError
from optlearn.experiment.manifest import manifest_of
from optlearn.runner.missing import Missing
from optlearn.store.manifest import planned_runs

PLUGIN = """
SUITE = optlearn.Suite(
    "Bowls", budget_per_dim={2: 50, 4: 100}, gap=1e-9, runs=3, checkpoints=(0.123, 1)
)

@optlearn.register_problem("bowls")
def bowls(dim: int = 2, function: int = 7, instance: int = 1):
    return optlearn.from_function(
        lambda x: float(x @ x), [(-5, 5)] * dim, optimum=0.0, suite=SUITE
    )

@optlearn.register_problem("open")
def half_open(start: float | None = None):
    return optlearn.from_function(sum, [(0, None)], start=start and [start])

@optlearn.register_problem("fenced")
def fenced():
    return optlearn.from_function(lambda a: a, {"a": (0, 1)}, inequalities=lambda a: [0.5 - a])

@optlearn.register_optimizer("needy")
@dataclass(frozen=True)
class Needy(Blind):
    gradient: bool = False
    free: bool = False

    @property
    def needs(self):
        return optlearn.Needs(
            gradient=self.gradient, allows_constraints=not self.free, state_size=lambda dim: dim**2
        )

@optlearn.register_optimizer("wrapper")
class Wrapper(Blind):
    libraries = {"pytest": "pip install pytest"}

@optlearn.register_optimizer("absent")
class Absent(Blind):
    libraries = {"not-installed": "pip install it"}
"""
SUITES = """\
plugins: [toy_plugin.py]
problems: [{name: bowls, dim: [2, 4]}, sphere]
optimizers: [blind]
"""


@pytest.fixture
def lab(lab):
    lab.plugin.write_text(lab.plugin.read_text() + PLUGIN)
    lab.config.write_text(SUITES)
    return lab


def limits(grid):
    stops = [pair.stop for pair in grid.pairs]
    return [(stop.budget or stop.budget_per_dim, stop.gap) for stop in stops]


def test_a_suite_gives_the_limits_and_runs_that_the_experiment_does_not(lab):
    grid = lab.grid()
    assert limits(grid) == [(50, 1e-9), (100, 1e-9), (10_000, None)]
    assert [pair.runs for pair in grid.pairs] == [3, 3, 1]
    assert grid.planned == Missing(grid, {}).count == len(list(Missing(grid, {}).runs())) == 7

    assert limits(lab.grid("stop.budget=9")) == [(9, None)] * 3
    assert limits(lab.grid("stop.gap=0.5")) == [(50, 0.5), (100, 0.5), (10_000, 0.5)]
    assert lab.grid("runs=2").planned == 6


def test_a_dimension_without_a_budget_needs_one_from_the_experiment(lab):
    with pytest.raises(InputError, match="Bowls has no budget at dimension 3"):
        lab.grid("problems.bowls.dim=3")
    assert lab.grid("problems.bowls.dim=3", "stop.budget=9").planned == 4


def test_the_manifest_has_each_problems_own_runs_stop_and_pooled_settings(lab):
    with lab.open_grid() as grid:
        manifest = manifest_of(grid)
    small, _, sphere = manifest["problems"].values()
    assert (manifest["runs"], sphere["facts"]["runs"], planned_runs(manifest)) == (3, 1, 7)
    assert "runs" not in small["facts"]
    assert manifest["optimizers"]["blind"]["facts"]["stop"] == {"budget_per_dim": 10_000}
    assert small["facts"]["stops"] == {"blind": {"budget_per_dim": 50, "gap": 1e-9}}
    assert small["columns"] == {"problem.instance": 1, "function": 7, "dim": 2}


def test_the_manifest_has_a_problems_variables_and_whether_it_is_constrained(lab):
    with lab.open_grid("problems=fenced") as grid:
        facts = manifest_of(grid)["problems"]["fenced"]["facts"]
    assert (facts["constrained"], facts["variables"]["a"]["high"]) == (True, 1)


def test_a_suites_one_budget_caps_limits_that_may_never_be_reached(lab):
    lab.plugin.write_text(lab.plugin.read_text().replace("gap=1e-9,", "budget=77,"))
    assert limits(lab.grid())[:2] == [(77, None)] * 2
    assert limits(lab.grid("stop.gap=0.5"))[:2] == [(77, 0.5)] * 2


@pytest.mark.usefixtures("no_workers")
def test_runs_have_their_suites_checkpoints_or_the_grid_says_why_not(lab):
    optlearn.run(lab.config, lab.out, overrides="problems=bowls", jobs=1, report=False)
    assert list(optlearn.load(lab.folder)["instance"]) == [1, 1, 1]
    assert list(optlearn.load(lab.folder, "traces")["cost"]).count(12) == 3  # 0.123 of 100
    assert "lack the checkpoints that Bowls exports" in lab.grid("stop.iterations=2").notices[0]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (["optimizers=needy", "problems.sphere.dim=20000"], "on sphere(dim=20000): on 20,000"),
        (["optimizers={name: needy, gradient: true}"], "it needs a gradient"),
        (["optimizers=jso", "problems.sphere.dim=10000"], "jSO on sphere(dim=10000): on 10,000"),
        (["optimizers={name: needy, free: true}", "problems=fenced"], "cannot handle constraints"),
        (["problems={name: CEC-2017, function: 2}"], "Choose 1, or 3 to 30"),
        (["problems={name: cec2022, dim: 30}"], "only in 10 and 20 dimensions"),
        (["problems={name: bbob, instance: 0}"], "instances are 1 to"),
        (["problems={name: cec17, instance: -1}"], "0 for the official data"),
        (["problems={name: classic, function: spere}"], "Did you mean 'sphere'?"),
        (["problems=open"], "nowhere to draw from"),
        (["problems={name: open, start: 1}"], "give finite bounds"),
        (["optimizers=absent"], "needs not-installed, which is not installed: pip install it"),
    ],
)
def test_an_impossible_pair_is_refused_in_a_dry_run(lab, changes, message):
    result = lab.run(*changes, flags=["--dry-run"])
    assert (result.exit_code, message in result.output) == (2, True), result.output


def test_a_librarys_version_is_in_the_key_and_the_manifest(lab, monkeypatch):
    with lab.open_grid("optimizers=wrapper") as grid:
        assert manifest_of(grid)["checksums"]["pytest"] == pytest.__version__
    monkeypatch.setattr("optlearn.core.traits._installed_version", lambda name: "0.1")
    assert lab.grid("optimizers=wrapper").pairs[0].key != grid.pairs[0].key


def test_only_recording_enters_the_key_and_it_leaves_the_seeds(lab):
    pair = lab.grid().pairs[0]
    for change in ("record=false", "report.style=journal", "stop.kill_after=5"):
        assert lab.grid(change).pairs[0].key == pair.key
    recorded = lab.grid("record=true").pairs[0]
    assert (recorded.record, recorded.stream) == (True, pair.stream)
    assert recorded.key != pair.key


def test_a_tree_does_not_take_the_place_of_an_optimizer_labelled_none(lab):
    lab.config.write_text("datasets: xor\nmodels: [tree, linear]\n")
    with lab.open_grid("optimizers={name: bfgs, label: none}") as grid:
        optimizers = manifest_of(grid)["optimizers"]
    prices = {label: each["facts"]["gradient_cost"] for label, each in optimizers.items()}
    assert prices == {"none": 1, "no optimizer": None}


def test_two_files_have_their_own_names_and_what_is_left_out_is_named(lab):
    for name in "ab":
        (lab.root / f"{name}.csv").write_text(
            "x,y\n" + "".join(f"{n},{n / 7}\n" for n in range(30))
        )
    lab.config.write_text("datasets: {name: csv, path: [a.csv, b.csv], target: y}\nmodels: linear")
    grid = lab.grid("optimizers=bfgs")
    assert [problem.columns["dataset"] for problem in grid.problems] == ["a", "b"]
    [notice] = lab.grid("optimizers=bfgs", "errors=[mse, hinge]", "datasets.csv.path=a.csv").notices
    assert notice.startswith("Left out a/LinReg/HL: ")

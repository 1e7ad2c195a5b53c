import sys

import numpy as np
import pandas as pd
import pytest

import optlearn
from optlearn import report
from optlearn.base.errors import InputError
from optlearn.report.analysis.selection import select
from optlearn.report.figures import fronts as figures
from optlearn.store.results import open_results
from optlearn.store.results.merged import merge

PLUGIN = """
from dataclasses import dataclass
import optlearn

@optlearn.register_problem("line")
def line(unit: float = 1.0, worst: float | None = None):
    return optlearn.from_function(
        lambda a, b: (unit * (a + b), a - b),
        {"a": (0, 10), "b": (0, 10)},
        objectives={"cost": "min", "gain": "max"},
        reference=worst and {"cost": worst},
    )

@optlearn.register_optimizer("listed")
@dataclass(frozen=True)
class Listed:
    points: tuple[float, ...]
    needs = optlearn.Needs(several_objectives=True)

    def minimize(self, objective, rng):
        for point in zip(self.points[::2], self.points[1::2]):
            objective.vectors([point])
"""
# Their vectors (cost, gain) are (0, 0), (10, 10) and (4, 4); and (4, 2) and (7, 5).
WIDE = {"name": "listed", "points": [0, 0, 10, 0, 4, 0], "label": "wide"}
POOR = {"name": "listed", "points": [3, 1, 6, 1], "label": "poor"}
SCORES = [(11 * 1 + 7 * 4 + 1 * 6) / 121, (7 * 3 + 4 * 3) / 121]  # in the box up to (11, -1)


@pytest.fixture
def run(tmp_path, monkeypatch, no_workers):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLUGIN)

    def run(name, optimizers, problems="line", budget=20, **more):
        experiment = {"plugins": "mine.py", "problems": problems, "optimizers": optimizers}
        experiment |= {"stop": {"budget": budget}, "report": {"figures": False}, **more}
        return optlearn.run(experiment, ".", name=name, jobs=1)

    return run


def test_runs_share_one_box_whatever_the_units(run):
    runs = run("both", [WIDE, POOR], {"name": "line", "unit": [1, 1e6]})
    assert runs["best"].tolist() == pytest.approx(2 * SCORES)
    table = pd.read_csv("both/tables/hypervolume.csv")
    assert table["reference.cost"].tolist() == pytest.approx([11, 11, 11e6, 11e6])
    assert table["reference.gain"].tolist() == pytest.approx([-1] * 4)
    ranks = pd.read_csv("both/tables/mean_ranks.csv", index_col="optimizer")
    assert ranks["mean_rank"].to_dict() == {"wide": 1, "poor": 2}
    traces = optlearn.load("both", "traces")
    assert traces["best"][:3].tolist() == pytest.approx([11 / 121, 21 / 121, SCORES[0]])

    front = pd.read_csv("both/front.csv")
    pd.testing.assert_frame_equal(front, optlearn.load("both", "front"), check_dtype=False)
    assert front[["a", "gain", "overall"]][:5].to_numpy().tolist() == [
        *([0, 0, True], [4, 4, True], [10, 10, True], [3, 2, False], [6, 5, True])
    ]
    chosen = pd.read_csv("both/tables/front_designs.csv")[:3].set_index("of the front")
    assert chosen["a"].to_dict() == {"lowest cost": 0, "highest gain": 10, "knee": 4}


def test_a_stated_reference_is_used(run):
    runs = run("stated", [WIDE, POOR], {"name": "line", "worst": 5})
    assert runs["best"].tolist() == pytest.approx([(5 + 4) / 55, 3 / 55])


def test_merging_and_resuming_score_all_runs_together(run, tmp_path):
    assert run("poor", [POOR])["best"].item() != pytest.approx(SCORES[1])
    run("wide", [WIDE])
    merged = merge([open_results(tmp_path / name) for name in ("wide", "poor")], tmp_path / "all")
    assert merged.runs["best"].tolist() == pytest.approx(SCORES)
    assert [trace[-1, 1] for _, trace in merged.traces()] == pytest.approx(SCORES)
    page = report.write(merged, figures=False).page.read_text("utf-8")
    assert "from cost = 0, gain = 10 to cost = 11, gain = -1" in page
    assert run("poor", [WIDE, POOR])["best"].tolist() == pytest.approx(SCORES)


def test_an_optimizer_for_one_objective_is_refused_before_any_run(run, tmp_path):
    with pytest.raises(InputError, match=r"CMA-ES on .*for one objective"):
        run("refused", ["nsga2", "cmaes"])
    assert not (tmp_path / "refused").exists()


def test_fronts_are_drawn_for_two_three_and_five_objectives(run, tmp_path):
    run(
        "drawn", ["random"], ["line", {"name": "dtlz", "function": 2, "objectives": [3, 5]}], runs=3
    )
    selection = select(open_results(tmp_path / "drawn"))
    axes = {chart.name: chart.draw().axes[0] for chart in figures.charts(selection)}
    front = optlearn.load("drawn", "front").query("problem == 'line'")
    drawn = axes["front_problems"].lines[0].get_xydata()
    assert set(map(tuple, drawn)) <= set(zip(front["cost"], front["gain"], strict=True))
    for cost, gain in axes["attainment_problems"].lines[0].get_xydata():
        assert front[(front["cost"] <= cost) & (front["gain"] >= gain)]["run"].nunique() == 2
    assert axes["front_dtlz_objectives3"].name == "3d"
    assert len(axes["front_dtlz_objectives5"].get_xticks()) == 5


@pytest.mark.filterwarnings("ignore:The search|This grid")
@pytest.mark.skipif(sys.platform == "win32", reason="it needs sh")
def test_a_program_gives_a_front_and_a_list_of_objective_stays_a_grid(run):
    script = 'echo "{\\"mass\\": $0, \\"stiffness\\": $(($0 % 5)), \\"noise\\": $0}"'
    program = {"name": "command", "run": ["sh", "-c", script, "{n}"]}
    program |= {"variables": {"n": {"low": 0, "high": 9, "type": "integer"}}}
    with pytest.warns(UserWarning, match="objectives: {mass: min, stiffness: min}"):
        assert len(run("one", ["random"], program | {"objective": ["mass", "stiffness"]}, 2)) == 2
    program |= {"objectives": {"mass": "min", "stiffness": "max"}}
    run("one", ["portfolio"], program | {"constraints": {"noise": {"min": 1}}}, 12)
    front = pd.read_csv("one/front.csv")
    assert np.array_equal(front[["n", "mass", "stiffness"]], np.repeat([[1], [2], [3], [4]], 3, 1))

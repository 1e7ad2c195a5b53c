from dataclasses import replace

import numpy as np
import pytest

from optlearn.base.errors import InputError
from optlearn.base.settings import Spec
from optlearn.core.evaluations import Evaluations
from optlearn.core.objective import Objective
from optlearn.core.problem import Problem
from optlearn.core.registry import OPTIMIZERS
from optlearn.core.run import Solver
from optlearn.core.source import SourceRun
from optlearn.core.space import Space
from optlearn.core.stop import Stop
from optlearn.nas.engines.native import NativeNetwork
from optlearn.nas.engines.native_adam import Dense
from optlearn.nas.frozen import Averaged, Separate, Stacked
from optlearn.nas.notation import parse
from optlearn.nas.plan import PIXELS, build_plan
from optlearn.nas.sources import best_run, draw_members

CENTRE = np.array([40.0, -30.0, 20.0, 55.0, -60.0])
KNOWN = CENTRE[:3]
LABELS = {"nas1": "NAS-1", "nas2": "NAS-2", "jso2": "jSO-2", "jso3": "jSO-3"}
LABELS |= {name: name.title() for name in ("bagging", "stacking", "hybrid")}


class Bowl(Problem):
    """Keeps every batch that it is asked for."""

    is_pure = has_gradient = True
    unit, is_periodic = 1.0, False

    def __init__(self, dim=5):
        super().__init__(Space([(-100, 100)] * dim, periodic=self.is_periodic))
        self.batches = []

    def evaluate(self, points, gradient=False):
        self.batches.append(points.copy())
        offsets = points - CENTRE[: self.dim]
        values = self.unit * (offsets**2).sum(axis=1)
        return Evaluations(points, values, gradients=2 * self.unit * offsets)


def source(run, genotype="conv @1", point=KNOWN):
    """A network that has collapsed onto `point`, which both its matrix and its biases hold."""
    plan = build_plan(parse(genotype).graph, len(point))
    weights = plan.draw_weights(np.random.default_rng(run))
    weights[plan.layers[0].kernel] = 0
    weights[plan.layers[0].bias] = weights[plan.layers[-1].bias] = 0.5
    blank = np.zeros((1, PIXELS))
    plan.split_head(weights)[1][:] = point - NativeNetwork(plan, weights, blank).outputs(blank)[0]
    artifacts = {"architecture": genotype, "weights": weights, "input_seed": run}
    problem = Spec("bowl", {"dim": len(point)})
    return SourceRun(problem, run, float(run), 1000.0, point, artifacts)


@pytest.fixture(scope="module")
def sources():
    return [source(0), source(1, "max conv / 0-1 0-2 1-6 2-6 @64"), source(2, "sep3(0)+avg(1)")]


def solve(name, sources, budget, dim=5, gradient_cost=0, **settings):
    problem = Bowl(dim)
    solver = Solver(
        OPTIMIZERS.create(name, **settings), Stop(budget=budget), gradient_cost, sources=sources
    )
    return solver.solve(problem), problem.batches


def objective_of(sources):
    return Objective(Bowl(), Stop(budget=1000), np.zeros(5), 0, sources)


@pytest.mark.parametrize("name", [*LABELS, "seeded"])
@pytest.mark.parametrize("budget", [1, 100])
def test_it_spends_its_budget_in_the_box_and_repeats(name, budget, sources):
    outcome, batches = solve(name, sources, budget)
    assert (outcome.cost, outcome.stop) == (budget, "budget")
    assert np.abs(np.vstack(batches)).max() <= 100
    assert solve(name, sources, budget)[0].best == outcome.best


@pytest.mark.parametrize("name", ["nas1", "bagging", "stacking", "hybrid"])
def test_new_heads_find_the_bottom_of_a_bowl(name, sources):
    outcome, _ = solve(name, sources, 1200, gradient_cost=1)
    assert outcome.best < 1
    assert outcome.cost == 1200


@pytest.mark.parametrize("name", LABELS)
def test_it_has_the_papers_label_and_needs_a_source(name):
    assert OPTIMIZERS.label(OPTIMIZERS.spec(LABELS[name], {})) == LABELS[name]
    with pytest.raises(InputError, match="'source'"):
        solve(name, [], 10)


@pytest.mark.parametrize("kind", [Separate, Averaged, Stacked])
def test_frozen_weights_do_not_move(kind, sources):
    stored = [run.artifacts["weights"].copy() for run in sources]
    model = kind(objective_of(sources), sources, "new", "native", np.random.default_rng(0))
    heads = [member.head.weights.copy() for member in model.members]
    assert len(list(model.steps(30))) == 30 / model.points_a_step
    for member, run, weights, head in zip(model.members, sources, stored, heads, strict=True):
        assert (run.artifacts["weights"] == weights).all()
        assert (member.body.weights == weights.astype(np.float32)).all()
        assert (member.head.weights != head).mean() > 0.9


@pytest.mark.parametrize(
    ("name", "members", "points"),
    [("hybrid", None, 3), ("hybrid", 2, 2), ("bagging", None, 1), ("stacking", None, 1)],
)
def test_only_hybrid_is_charged_one_evaluation_a_member(name, members, points, sources):
    outcome, batches = solve(name, sources, 60, members=members)
    assert {len(batch) for batch in batches[:-1]} == {points}
    assert outcome.values == points * outcome.iterations == 60


@pytest.mark.parametrize("name", ["nas1", "bagging", "stacking", "hybrid"])
@pytest.mark.parametrize("dim", [2, 5])
def test_an_extended_head_starts_from_the_old_solution(name, dim, sources):
    extended, new = (solve(name, sources, 3, dim, head=head)[1][0] for head in ("extend", "new"))
    assert np.abs(extended[:, :3] - KNOWN[:dim]).max() < 1e-3
    assert np.abs(new[:, :3] - KNOWN[:dim]).min() > 1


def test_bagging_evaluates_the_mean_of_the_members_points():
    apart = [source(0, point=KNOWN), source(1, point=-3 * KNOWN)]
    first = solve("bagging", apart, 1, head="extend")[1][0][0]
    assert first[:3] == pytest.approx([(40 - 100) / 2, 30, -20], abs=1e-3)


@pytest.mark.parametrize("name", ["nas1", "stacking"])
def test_both_engines_take_the_same_first_steps(name, sources):
    shaken = []
    for run in sources[:2]:
        weights = run.artifacts["weights"]
        noise = np.random.default_rng(0).normal(0, 0.05, len(weights))
        artifacts = {**run.artifacts, "weights": weights + noise}
        shaken.append(SourceRun(**{**vars(run), "artifacts": artifacts}))
    native, tensorflow = (solve(name, shaken, 3, engine=e) for e in ("native", "tensorflow"))
    assert tensorflow[0].notes["engine_used"] == "tensorflow"
    assert np.vstack(tensorflow[1]) == pytest.approx(np.vstack(native[1]), abs=0.02)


def test_nas2_takes_the_architecture_and_not_the_weights():
    first, second = (solve("nas2", [source(0, point=sign * KNOWN)], 5)[0] for sign in (1, -1))
    assert first.best == second.best != solve("nas2", [source(0, "max @1")], 5)[0].best


def test_jso2_starts_at_the_known_coordinates_and_can_move_them():
    outcome, batches = solve("jso2", [source(0, point=KNOWN + 1)], 3000)
    assert (batches[0][0, :3] == KNOWN + 1).all()
    assert np.abs(batches[0][:, :3] - KNOWN).max() < 12
    assert outcome.best < 0.01


def test_jso3_never_moves_them():
    outcome, batches = solve("jso3", [source(0, point=KNOWN + 1)], 1000)
    assert (np.vstack(batches)[:, :3] == KNOWN + 1).all()
    assert outcome.best == pytest.approx(3)
    assert outcome.iterations > 0
    with pytest.raises(InputError, match="nothing to search"):
        solve("jso3", [source(0)], 10, dim=3)


def test_a_seeded_population_begins_with_the_ensembles_best_points(sources):
    outcome, batches = solve("seeded", sources, 300, optimizer="lshade", steps=40, starts=30)
    retraining, population = np.vstack(batches[:40]), batches[40]
    ranked = retraining[Bowl().value(retraining).argsort(kind="stable")]
    assert (population[:40] == ranked).all(axis=1).tolist() == [True] * 30 + [False] * 10
    assert (outcome.values, outcome.gradients) == (300, 40)


@pytest.mark.parametrize("name", ["nas1", "bagging", "stacking", "hybrid"])
def test_where_the_box_wraps_new_heads_start_narrow_and_off_centre(name, sources, monkeypatch):
    monkeypatch.setattr(Bowl, "is_periodic", True)
    monkeypatch.setattr("optlearn.nas.frozen.STRIDE", 0.0)
    _, batches = solve(name, sources[1:] * 8, 160)
    points = np.array([batch[0] for batch in batches[:10]])
    assert np.linalg.norm(points.mean(axis=0)) > max(25, np.linalg.norm(points.std(axis=0)))


def test_members_are_one_problems_runs_or_the_best_of_each_problem(sources):
    def drawn(runs, count=None):
        members = draw_members(objective_of(runs), count, np.random.default_rng(0))
        return sorted(run.run for run in members)

    assert drawn(sources) == [0, 1, 2]
    assert len(set(drawn(sources, 2))) == 2
    assert drawn(sources, 6) == [0, 0, 1, 1, 2, 2]
    wider = [source(run, point=CENTRE[:4]) for run in (8, 7)]
    assert drawn(sources + wider) == [0, 7]
    assert best_run(objective_of(sources + wider)).run == 7


def test_it_draws_on_related_problems_only():
    def cec(function, dim):
        return Spec("cec17", {"function": function, "dim": dim})

    def protein(sequence, space):
        return Spec("protein", {"sequence": sequence, "space": space})

    network, point = (OPTIMIZERS.create(name).needs.draws_on for name in ("bagging", "jso2"))
    assert network(cec(5, 50), cec(5, 30), Spec("nas"))
    assert network(protein("1ARE", "2d"), protein("1BXP", "2d"), Spec("nas"))
    assert point(cec(5, 50), cec(5, 30), Spec("jso"))
    assert not network(cec(5, 50), cec(5, 30), Spec("jso"))
    assert not point(cec(5, 50), cec(6, 30), Spec("nas"))
    assert not network(protein("1ARE", "2d"), protein("1BXP", "3d"), Spec("nas"))


def test_a_dense_layer_steps_as_kingma_and_bas_algorithm_1():
    rng = np.random.default_rng(0)
    weights, mean, square = rng.normal(size=(7, 3)), 0, 0
    dense = Dense(weights[:-1], weights[-1])
    for step in range(1, 6):
        row, slope = np.append(rng.normal(size=6), 1), rng.normal(size=3)
        assert dense.forward(row[:-1]) == pytest.approx(row @ weights, abs=1e-3)
        assert dense.pull_back(slope) == pytest.approx(weights[:-1] @ slope, abs=1e-3)
        dense.update(slope, 2.0)
        gradient, rate = np.outer(row, slope), 2.0 / np.abs(row).sum()
        mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
        weights -= rate * mean / (1 - 0.9**step) / np.sqrt(square / (1 - 0.999**step))
    assert dense.weights == pytest.approx(weights, abs=1e-3)


@pytest.mark.parametrize("name", ["nas1", "nas2", "stacking"])
def test_the_units_of_the_value_change_nothing(name, sources, monkeypatch):
    usual = solve(name, sources, 30)[0]
    monkeypatch.setattr(Bowl, "unit", 1e-18)
    assert solve(name, sources, 30)[0].point == pytest.approx(usual.point, abs=1e-2)


def test_an_untrained_body_ignores_the_sources_weights_but_not_its_architecture(sources):
    first = sources[0]
    other = replace(first, artifacts=first.artifacts | {"weights": 2 * first.artifacts["weights"]})
    trained, untrained = (
        {solve("nas1", [run], 50, body=body)[0].best for run in (first, other)}
        for body in ("trained", "untrained")
    )
    assert (len(trained), len(untrained)) == (2, 1)
    with pytest.raises(InputError, match="needs 'body: trained'"):
        solve("nas1", sources, 50, body="untrained", head="extend")


def test_nas2_on_nas1s_schedule_comes_to_rest(sources, monkeypatch):
    chunks, train = [], NativeNetwork.train

    def noted(network, objective, chunk):
        length = np.abs(network.features(network.inputs[:200])).sum(axis=1).mean()
        chunks.append(chunk.rate * length)
        return train(network, objective, chunk)

    monkeypatch.setattr(NativeNetwork, "train", noted)
    solve("nas2", sources, 40, schedule="nas1")
    assert chunks == pytest.approx([8, 6, 4, 2, 0], rel=0.15)


@pytest.mark.parametrize("typed", [5, "F5", "cec17"])
def test_from_problem_names_the_function_to_start_from(typed):
    draws_on = OPTIMIZERS.create("nas1", from_problem=typed).needs.draws_on
    five, seven = (Spec("cec17", {"function": function, "dim": 10}) for function in (5, 7))
    assert draws_on(seven, five, Spec("nas"))
    assert not draws_on(seven, five, Spec("jso"))
    assert draws_on(seven, seven, Spec("nas")) == (typed == "cec17")

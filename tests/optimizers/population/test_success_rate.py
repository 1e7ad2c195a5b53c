import numpy as np
import pytest
from scipy import stats

from optlearn.base.errors import InputError
from optlearn.core.objective import Objective
from optlearn.core.run import Solver
from optlearn.core.stop import Stop
from optlearn.optimizers.population import success_rate_steps
from optlearn.optimizers.population.draws import new_stream
from optlearn.optimizers.population.success_rate import LSRTDE, RDEx
from optlearn.optimizers.population.success_rate_steps import Odds, Plan, draw_plan
from optlearn.problems.cec.problem import cec17
from optlearn.problems.function.problem import from_function

both = pytest.mark.parametrize("method", [LSRTDE, RDEx])
SIZE = 8
NEWEST_ORDER = np.roll(np.arange(SIZE), 3)


def bumpy(x):
    return np.sum(x * x + np.sin(5 * x), axis=-1)


def plans(odds, dim=1, count=1500):
    stream, made = (
        new_stream(np.random.default_rng(0)),
        [Plan.empty(SIZE, dim) for _ in range(count)],
    )
    for plan in made:
        draw_plan(plan, stream, odds, np.array([[0.2, 0.5]]), NEWEST_ORDER, np.ones(dim))
    return Plan(*map(np.concatenate, zip(*made, strict=True)))


@pytest.mark.parametrize("ordered", [False, True])
def test_slots_have_the_chances_that_redrawing_gives(ordered):
    ranks, expected = np.arange(SIZE), np.zeros((SIZE,) * 4)
    elite, newer, older = np.zeros((3, SIZE))
    elite[:3] = (SIZE - ranks[:3]) if ordered else 1
    newer[NEWEST_ORDER] = SIZE - ranks if ordered else np.exp(-3 * ranks / SIZE)
    older[:] = SIZE - ranks if ordered else 1

    def chance(weights, slot, *taken):
        return 0 if slot in taken else weights[slot] / np.delete(weights, taken).sum()

    for i, p, a in np.ndindex(SIZE, SIZE, SIZE):
        if first := chance(elite, p, i) * chance(newer, a, p) / SIZE:
            expected[i, p, a] = [first * chance(older, b, p, a) for b in ranks]
    slots = plans(Odds(0.5, 0.02, 0.05, 3, 3.0, 0.0, 0, float(ordered), 3)).slots
    seen = np.zeros_like(expected)
    np.add.at(seen, tuple(slots.T), 1)
    assert not seen[expected == 0].any()
    seen, expected = seen.sum(axis=0), len(slots) * expected.sum(axis=0)
    assert stats.chisquare(seen[expected > 0], expected[expected > 0]).pvalue > 1e-4


def test_controls_and_shakes_have_their_distributions():
    plan = plans(Odds(0.6, 0.02, 0.05, 3, 3.0, 0.4, SIZE // 2, 0.7, 3), dim=21)
    assert plan.is_ordered.reshape(-1, 2, SIZE // 2).mean(axis=(0, 2)) == pytest.approx(
        [0, 0.7], abs=0.03
    )
    plain, ordered = ~plan.is_ordered, plan.is_ordered
    assert stats.kstest(plan.f[plain], stats.norm(0.6, 0.02).cdf).pvalue > 1e-4
    cauchy = stats.cauchy([0.2, 0.9], 0.1).rvs((9000, 2), random_state=0).T
    redrawn = np.concatenate([each[each > 0][:5000] for each in cauchy]).clip(max=1)
    assert stats.ks_2samp(plan.f[ordered], redrawn).pvalue > 1e-4
    assert plan.taken[plain].mean() == pytest.approx((1 + 20 * 0.5) / 21, abs=0.01)
    assert plan.taken[ordered].mean() == pytest.approx((1 + 20 * 0.696) / 21, abs=0.015)
    shakes = np.where(plan.taken, 0, plan.spare)[plain]
    assert shakes.any(axis=1).mean() == pytest.approx(0.4, abs=0.03)
    assert stats.kstest(shakes[shakes != 0], stats.cauchy.cdf).pvalue > 1e-4


@both
def test_a_run_is_the_published_loop_given_the_same_draws(method, monkeypatch):
    dim, first, budget, drawn, draw = 3, 20, 600, [], draw_plan
    monkeypatch.setattr(
        success_rate_steps, "draw_plan", lambda *all: draw(*all) or drawn.append(all)
    )
    objective = Objective(from_function(bumpy, [(-1, 3)] * dim), Stop(budget=budget), np.zeros(dim))
    run = method(first, sequential=True).begin(objective, np.random.default_rng(0))
    top = list(run.pools.top[:first].copy())
    ring, k, size, memory, slot, rate = sorted(top, key=bumpy), 0, first, np.ones((5, 2)), 0, 0.5
    last = {}
    while objective.remaining >= size:
        run.advance()
        plan, _, odds, *_, shake = drawn[-1]
        assert shake == pytest.approx(0.002 * (method is RDEx))
        assert odds.mean_f == pytest.approx(0.4 + 0.25 * np.tanh(5 * rate))
        assert odds.elite_count == max(2, int(0.7 * size * np.exp(-7 * rate)))
        wins, before = [], bumpy(np.array(ring))
        for (i, p, a, b), f, _, ordered, taken, spare in list(zip(*plan, strict=True))[:size]:
            donors = sorted([top[p], ring[a], top[b]], key=bumpy if ordered else len)
            v = ring[i] + f * (donors[0] - ring[i]) + f * (donors[1] - donors[2])
            v = np.where((v < -1) | (v > 3), -1 + 4 * spare, v)
            u = np.where(taken, v, ring[i] + spare).clip(-1, 3)
            last[i] = bumpy(u), ordered
            if bumpy(u) <= bumpy(ring[i]):
                top.append(u)
                ring[k], k = u, (k + 1) % size
                wins.append((f, taken.mean(), bumpy(ring[i]) - bumpy(u)))
        rate, kept = len(wins) / size, int(first + (4 - first) * objective.cost / budget)
        if method is RDEx:
            gains = np.zeros(2)
            for i in last.keys() & range(size):
                gains[int(last[i][1])] += max(0, before[i] - last[i][0])
            assert run.ordered_chance == pytest.approx(
                gains[1] / gains.sum() if gains.all() else 0.7
            )
        if wins:
            f, cr, w = np.transpose(wins)
            f, cr = (w @ each**2 / (w @ each) if w.any() else 1 for each in (f, cr))
            memory[slot], slot = (f, (memory[slot, 1] + cr) / 2), (slot + 1) % 5
        for live in range(size, kept, -1):
            ring.append(ring.pop(max(range(live), key=lambda i: (bumpy(ring[i]), i))))
        top = sorted(top[: kept + len(wins)], key=bumpy if wins else len)[:kept]
        size = kept
        np.testing.assert_allclose(run.pools.top[:size], top)
        np.testing.assert_allclose(run.pools.newest[:size], ring[:size])
        np.testing.assert_allclose(run.memory, memory)
    assert size == 4


@both
@pytest.mark.parametrize("budget", [1, 41, 500])
def test_a_kernel_and_python_give_the_same_sequential_run(method, budget):
    compiled = cec17(function=5, dim=10)
    python = from_function(compiled.value, compiled.bounds, optimum=compiled.optimum)
    fast = Solver(method(40), Stop(budget=budget)).solve(compiled)
    slow = Solver(method(40), Stop(budget=budget)).solve(python)
    assert (fast.values, fast.gradients, fast.iterations) == (budget, 0, slow.iterations)
    np.testing.assert_allclose(fast.trace, slow.trace, rtol=1e-12)


def test_with_parallel_calls_a_generation_is_one_batch():
    sizes = []
    problem = from_function(lambda x: sizes.append(len(x)) or bumpy(x), [(-1, 3)] * 2, batch=True)
    problem.parallel = 4
    outcome = Solver(LSRTDE(), Stop(budget=2000)).solve(problem)
    assert sizes[:2] == [40, 40]
    assert sizes[2:-1] == [int(40 - 36 * spent / 2000) for spent in np.cumsum(sizes)[1:-2]]
    assert outcome.iterations >= len(sizes) - 2


def test_it_spends_a_share_exactly_and_schedules_by_it():
    objective = Objective(cec17(function=1, dim=10), Stop(budget=10**6), np.zeros(10))
    with objective.share(20_000) as share:
        LSRTDE(population=100).minimize(share, np.random.default_rng(0))
    assert objective.cost == 20_000
    assert objective.best.value - 100 < 1e-3


def test_an_f_that_could_never_be_drawn_is_refused():
    with pytest.raises(InputError, match="f_base"):
        LSRTDE(f_base=0.9)

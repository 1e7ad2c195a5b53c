import numpy as np
import pandas as pd
import pytest

from optlearn.report.analysis.model_choice import choose_model
from optlearn.store.results.facts import OptimizerFacts, read_problem
from tests.report.made_up_results import MadeUpResults


def choice(scores, sizes, test_rows=20, errors=None):
    """`scores` has each model's accuracy by fold. "model by optimizer" names an optimizer too."""
    rows = []
    for (name, by_fold), size in zip(scores.items(), sizes, strict=True):
        model, _, optimizer = name.partition(" by ")
        run = {"problem": model, "optimizer": optimizer, "dim": size, "status": "ok", "run": 1}
        run |= {"best": (errors or {}).get(name, 0.0), "baseline_score": 0.5}
        rows += [run | {"fold": fold, "test_score": score} for fold, score in enumerate(by_fold)]
    runs = pd.DataFrame(rows)
    dataset = {"name": "csv", "label": "table", "task": "classification", "splits_vary": True}
    dataset |= {"rows": 5 * test_rows, "training_rows": 4 * test_rows, "test_rows": test_rows}
    problems = {
        name: read_problem(
            {"dataset": dataset, "model": {"name": name, "label": name}, "error": {}}
        )
        for name in runs.problem
    }
    optimizers = {name: OptimizerFacts(name=name) for name in runs.optimizer}
    results = MadeUpResults(
        name="made up", planned=len(runs), runs=runs, problems=problems, optimizers=optimizers
    )
    return choose_model(results, None, None, None)


@pytest.mark.parametrize(
    ("large", "small", "test_rows", "expected"),
    [
        ([0.9, 0.8, 0.95, 0.8], [0.8, 0.85, 0.9, 0.85], 20, "small"),
        ([0.9, 0.8, 0.95, 0.8], [0.6, 0.55, 0.6, 0.5], 20, "large"),
        ([0.9], [0.85], 20, "small"),
        ([0.9], [0.85], 2000, "large"),
    ],
)
def test_the_simplest_is_chosen_unless_another_leads_by_more_than_noise(
    large, small, test_rows, expected
):
    assert choice({"large": large, "small": small}, [90, 9], test_rows).problem == expected


def test_a_model_of_unknown_size_is_not_the_simplest():
    assert choice({"plug-in": [0.9], "line": [0.9]}, [0, 50]).problem == "line"


def test_one_split_scores_a_model_only_if_it_chose_nothing():
    assert choice({"a": [0.9], "b": [0.5]}, [1, 1]).score is None
    chosen = choice({"a by p": [0.9], "a by q": [0.7]}, [1, 1], errors={"a by p": 0.1})
    assert (chosen.optimizer, chosen.score) == ("q", 0.7)


def test_each_fold_scores_the_model_that_the_others_choose():
    scores = {"a": [1.0, 0.5, 0.5], "b": [0.6, 0.6, 0.6]}
    chosen = choice(scores, [1, 1])
    assert (chosen.problem, chosen.score) == ("a", pytest.approx((0.6 + 0.5 + 0.5) / 3))
    assert not chosen.beats_baseline


def test_the_score_of_the_luckiest_guesser_is_that_of_a_guess():
    draws = np.random.default_rng(0).binomial(10, 0.5, (20, 12, 4)) / 10
    scores = [
        choice({str(i): each for i, each in enumerate(draw)}, [1] * 12, 10).score for draw in draws
    ]
    assert draws.mean(axis=2).max(axis=1).mean() > 0.6
    assert np.mean(scores) == pytest.approx(0.5, abs=0.08)

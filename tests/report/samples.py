"""Made-up experiments of each kind."""

import numpy as np

from optlearn.report.analysis.selection import select
from optlearn.report.tables import make_tables
from tests.report.made_up_results import cec_problem, made_up

AWKWARD = [
    "l_shade", "50%", "R&D", "<b>", "=1+1", "../x", "_a$^$#", "[μ] é 中 --~\\", "*{",
    "nas(strategy=mac, gradient_cost=dim, engine=tensorflow)", "W" * 70,
]  # fmt: skip


def tables(results, **options):
    return {table.name: table for table in make_tables(select(results, **options))[0]}


def on_cec(samples, functions=(5,), dim=30):
    """The same gaps, by optimizer, on each function."""
    problems = {f"F{function}": cec_problem(function, dim) for function in functions}
    cells = {(p, label): gaps for p in problems for label, gaps in samples.items()}
    return made_up(problems, cells)


def own_problem(optimum=None):
    return {"name": "mine", "settings": {}, "dim": 2, "optimum": optimum}


def protein(sequence="F13", lowest=-3.2941):
    facts = {"sequence": sequence, "chain": "ABBABBABABBAB", "space": "2d", "dim": 11}
    published = {"lowest_published": lowest, "published_source": "Li, Li and Gong 2014"}
    return {"name": "protein", "settings": {}, "optimum": None, **facts, **published}


def training_problem(dataset="iris", model="LinReg", error="MSE", task="classification"):
    sizes = {"rows": 150, "training_rows": 90, "attributes": 4, "outputs": 3}
    names = {"LinReg": "linear", "MSE": "mse", "HL": "hinge"}
    facts = {"name": dataset, "label": dataset, "settings": {}, "task": task, "type": task.title()}
    return {
        "dataset": facts | sizes,
        "model": {"name": names.get(model, model), "label": model, "settings": {}},
        "error": {"name": names.get(error, error), "label": error, "settings": {}},
    }


def trained(problems, samples):
    """A run's scores are 1 minus its error for training, and 1 minus twice that for testing."""
    results = made_up(problems, samples)
    best = results.runs["best"]
    results.runs = results.runs.assign(
        train_score=1 - best, test_score=1 - 2 * best, gradient_norm=best / 10
    )
    return results


def of_every_kind(labels, runs=8):
    problems = {
        "F5": cec_problem(5, 30),
        "F7": cec_problem(7, 30),
        "protein": protein(),
        labels[-1]: own_problem(),
        "trained": training_problem(dataset=labels[0], model=labels[-1]),
    }
    rng = np.random.default_rng(0)
    samples = {
        (problem, label): rng.uniform(0, 0.1, runs) + at
        for problem in problems
        for at, label in enumerate(labels)
    }
    samples["F5", labels[1]][0] = np.nan
    results = trained(problems, samples)
    results.experiment = {"note": labels[2]}
    return results

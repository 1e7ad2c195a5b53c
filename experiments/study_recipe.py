"""How the manual's recipe was chosen, on tables other than those of bench_recipe.py.

Each candidate's lead over the better of scikit-learn's default line and MLP, in points of accuracy
or fiftieths of R². The recipe is the candidate whose worst lead is the highest.
"""

import itertools
from collections.abc import Callable

import numpy as np
from recipe_trials import RECIPE, TABLE, Trainer, folds_of, ours, their_line, their_mlp, trial
from sklearn import datasets as made
from timing import print_table

import optlearn
from optlearn.core.registry import DATASETS, ERRORS
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.errors import for_task
from optlearn.learning.problem import usual_l2

TRANSFERS, PENALTIES = ("tanh", "relu", "softplus"), (0.5, 1, 2)


def sample(name: str, rows: int | None = None) -> tuple[np.ndarray, np.ndarray]:
    dataset = DATASETS.create(name)
    kept = np.random.default_rng(0).permutation(len(dataset.inputs))[:rows]
    return dataset.inputs[kept], dataset.targets[kept]


def tables() -> dict[str, tuple[np.ndarray, np.ndarray]]:
    classes, values = made.make_classification, made.make_regression
    return {
        "iris": sample("iris"),
        "haberman": sample("haberman"),
        "yeast": sample("yeast", 800),
        "moons": made.make_moons(400, noise=0.25, random_state=0),
        "blobs": classes(500, 20, n_informative=6, n_classes=4, class_sep=1.5, random_state=0),
        "plane": classes(
            250, 25, n_informative=5, n_clusters_per_class=1, flip_y=0.05, random_state=1
        ),
        "california 300": sample("california", 300),
        "california 2000": sample("california", 2000),
        "friedman 1": made.make_friedman1(500, noise=1, random_state=0),
        "friedman 3": made.make_friedman3(400, noise=0.2, random_state=0),
        "noisy line": values(300, 15, n_informative=6, noise=150, random_state=0),
        "low rank": values(600, 8, n_informative=4, effective_rank=4, noise=4, random_state=2),
        "clean line": values(200, 12, noise=30, random_state=3),
    }


def candidate(transfer: str, penalty: float) -> Trainer:
    def train(rows: Rows) -> Callable[[Rows], np.ndarray]:
        error = for_task(ERRORS.create(*RECIPE["errors"]), rows.is_classification)
        return ours(transfer=transfer, l2=penalty * usual_l2(rows, error))(rows)

    return train


def main() -> None:
    split = {"folds": TABLE["folds"], "scale": TABLE["scale"]}
    folds = {
        name: folds_of(optlearn.from_arrays(*each, **split)) for name, each in tables().items()
    }
    peers = [max(trial(p, each).score for p in (their_line, their_mlp)) for each in folds.values()]
    points = np.array([100 if each[0][0].is_classification else 50 for each in folds.values()])

    def row(transfer: str, penalty: float) -> list[object]:
        scores = np.array([trial(candidate(transfer, penalty), f).score for f in folds.values()])
        leads = points * (scores - peers)
        return [transfer, penalty, *(f"{lead:.1f}" for lead in (leads.min(), *leads))]

    print_table(
        "Leads over scikit-learn's better default",
        ["transfer", "l2 / auto", "worst", *folds],
        itertools.starmap(row, itertools.product(TRANSFERS, PENALTIES)),
    )


if __name__ == "__main__":
    main()

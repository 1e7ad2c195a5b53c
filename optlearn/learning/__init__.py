"""Supervised learning as optimization."""

from optlearn.core.registry import DATASETS, ERRORS, MODELS

DATASETS.offer(
    f"{__name__}.datasets",
    **{"and": "bundled:logical_and"},
    xor="bundled:logical_xor",
    iris="bundled:iris",
    cancer="bundled:cancer",
    haberman="bundled:haberman",
    yeast="bundled:yeast",
    california="bundled:california",
    usps="images:usps",
    pie="images:pie",
    csv="csv_file:csv_file",
)
MODELS.offer(
    f"{__name__}.models",
    linear="layered:Linear",
    logistic="layered:Logistic",
    mlp="layered:MLP",
    rbf="rbf:RBF",
    tree="tree:DecisionTree",
)
ERRORS.offer(
    __name__,
    mse="errors:SquaredError",
    mae="errors:AbsoluteError",
    hinge="errors:Hinge",
    epsilon_insensitive="errors:EpsilonInsensitive",
    cross_entropy="errors:CrossEntropy",
    auto="errors:UsualError",
)

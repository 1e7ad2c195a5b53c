"""`Study` and Optuna's TPE on three noisy laboratory problems: 30 known rows, 8 rounds of 4.

Both get the same known rows and the same draws of noise. An argument gives the number of seeds.
"""

import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import optuna
import pandas as pd
from timing import print_table

import optlearn
from optlearn.core.variables import Variables

KNOWN, ROUNDS, BATCH = 30, 8, 4

Design = dict[str, Any]


def reaction(temp: int, hours: float, catalyst: float, ratio: float, solvent: str) -> float:
    """The percentage of B from A -> B -> C, with Arrhenius rates."""
    speed, decay = {"water": (0.4, 1.5), "ethanol": (1.0, 1.0), "toluene": (1.6, 0.6)}[solvent]
    warmth = 1 / 333 - 1 / (273 + temp)
    first = 0.5 * speed * math.exp(5000 * warmth) * catalyst / (1 + catalyst)
    second = 0.08 * decay * math.exp(9000 * warmth) * (1 + catalyst / 3)
    share = first / (second - first) * (math.exp(-first * hours) - math.exp(-second * hours))
    return 100 * share * (1 - 0.35 * math.log(ratio / 1.6) ** 2)


def culture(ph: float, temp: int, glucose: float, nitrogen: float, rpm: int, strain: str) -> float:
    """A titre: growth is inhibited by its own substrate, and each strain has its own warmth."""
    top, warmth = {"wild": (7.0, 30), "A12": (9.0, 34), "B7": (10.0, 28)}[strain]
    feed = 2 * glucose / (10 + glucose + glucose**2 / 60)
    balance = math.exp(-(math.log(glucose / nitrogen / 8) ** 2) / 6)
    comfort = math.exp(-(((ph - 6.4) / 1.6) ** 2) - ((temp - warmth) / 10) ** 2)
    return top * feed * balance * comfort * rpm / (100 + rpm) * (1 - (rpm / 1300) ** 2)


def printing(nozzle: int, speed: float, layer: float, fan: int, bed: float, infill: str) -> float:
    """A printed part's strength. A faster print needs a hotter nozzle, and the bed is idle."""
    melt = (nozzle - 205 - 0.3 * speed * layer / 0.2) / 25
    bond = 1 / (1 + melt**2) * (1 - 0.5 * (fan / 100 - 0.35) ** 2)
    shape = {"grid": 0.85, "gyroid": 1.0, "lines": 0.7, "cubic": 0.92}[infill]
    return 55 * shape * bond * (1 - 4 * (layer - 0.16) ** 2 - ((speed - 45) / 130) ** 2)


class Laboratory(NamedTuple):
    truth: Callable[..., float]
    noise: float  # as a part of the maximum
    variables: dict[str, Any]


LABORATORIES = [
    Laboratory(
        reaction,
        0.06,
        {
            "temp": {"low": 20, "high": 100, "step": 1},
            "hours": {"low": 0.5, "high": 12},
            "catalyst": {"low": 0.1, "high": 10, "scale": "log"},
            "ratio": {"low": 0.8, "high": 4},
            "solvent": {"choices": ["water", "ethanol", "toluene"]},
        },
    ),
    Laboratory(
        culture,
        0.05,
        {
            "ph": {"low": 5, "high": 8, "step": 0.1},
            "temp": {"low": 22, "high": 40, "type": "integer"},
            "glucose": {"low": 5, "high": 100, "scale": "log"},
            "nitrogen": {"low": 0.5, "high": 20, "scale": "log"},
            "rpm": {"low": 100, "high": 800, "step": 100},
            "strain": {"choices": ["wild", "A12", "B7"]},
        },
    ),
    Laboratory(
        printing,
        0.04,
        {
            "nozzle": {"low": 190, "high": 250, "step": 5},
            "speed": {"low": 20, "high": 120},
            "layer": {"low": 0.08, "high": 0.32, "step": 0.04},
            "fan": {"low": 0, "high": 100, "type": "integer"},
            "bed": {"low": 40, "high": 80},
            "infill": {"choices": ["grid", "gyroid", "lines", "cubic"]},
        },
    ),
]


def earlier(lab: Laboratory, top: float, seed: int) -> tuple[list[Design], Callable[..., float]]:
    """The known rows, and a way to measure more."""
    rng, variables = np.random.default_rng(seed), Variables(lab.variables)

    def measure(design: Design) -> float:
        return lab.truth(**design) + lab.noise * top * rng.standard_normal()

    designs = map(variables.design_at, rng.random((KNOWN, len(lab.variables))))
    return [design | {"value": measure(design)} for design in designs], measure


def ours(lab: Laboratory, top: float, seed: int) -> tuple[float, float, float]:
    """The truth at the recommended design, the estimate, and its error."""
    rows, measure = earlier(lab, top, seed)
    known = pd.DataFrame(rows)
    study = optlearn.Study(lab.variables, known=known, maximize=True, noisy=True, seed=seed)
    for _ in range(ROUNDS):
        for design in study.ask(BATCH):
            study.tell(design, measure(design))
    best = study.best
    assert best
    return lab.truth(**best.variables), best.fun, best.fun_se


def distribution(settings: dict[str, Any]) -> optuna.distributions.BaseDistribution:
    if "choices" in settings:
        return optuna.distributions.CategoricalDistribution(settings["choices"])
    step = 1 if settings.get("type") == "integer" else settings.get("step")
    is_log = settings.get("scale") == "log"
    return optuna.distributions.FloatDistribution(settings["low"], settings["high"], is_log, step)


def tpe(lab: Laboratory, top: float, seed: int) -> tuple[float, float]:
    """The truth at its best trial, and that trial's value."""
    rows, measure = earlier(lab, top, seed)
    space = {name: distribution(settings) for name, settings in lab.variables.items()}
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.TPESampler(seed=seed))
    for row in rows:
        value = row.pop("value")
        study.add_trial(optuna.trial.create_trial(params=row, distributions=space, value=value))
    for _ in range(ROUNDS):
        for trial in [study.ask(space) for _ in range(BATCH)]:
            study.tell(trial, measure(trial.params))
    return lab.truth(**study.best_params), study.best_value


def compare(lab: Laboratory, seeds: range) -> list[object]:
    problem = optlearn.from_function(lab.truth, lab.variables, maximize=True)
    top = max(optlearn.minimize(problem, "de", budget=6000, seed=seed).fun for seed in range(3))
    truths, estimates, errors = np.array([ours(lab, top, seed) for seed in seeds]).T
    their_truths, their_values = np.array([tpe(lab, top, seed) for seed in seeds]).T
    gap, their_gap, misses = top - truths.mean(), top - their_truths.mean(), estimates - truths
    return [
        *(lab.truth.__name__, top, gap, their_gap, gap / their_gap),
        f"{misses.mean():.2g} ± {misses.std(ddof=1) / math.sqrt(len(seeds)):.2g}",
        errors.mean(),
        f"{(np.abs(misses) <= 2 * errors).sum()} of {len(seeds)}",
        (their_values - their_truths).mean(),
    ]


if __name__ == "__main__":
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 20)
    print_table(
        "How far the truth at the recommended design is from the maximum",
        [
            *("problem", "maximum", "Study", "TPE", "ratio", "estimate less truth"),
            *("stated error", "within two errors", "TPE's best less truth"),
        ],
        (compare(lab, seeds) for lab in LABORATORIES),
    )

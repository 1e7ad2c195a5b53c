"""How large a difference can the rank-sum test find with the runs that the findings have?

The figure is the share of trials with a significant result, for two normal samples whose means
differ by so many standard deviations. The level is 5% divided by the number of rivals, which is
the strictest step of Holm's correction.
"""

import numpy as np
from scipy.stats import mannwhitneyu
from timing import print_table

SHIFTS = (0.5, 1, 1.5, 2, 2.5, 3)
TRIALS = 4000
DESIGNS = {  # runs and rivals
    "cec17_strategies_long": (15, 3),
    "cec17_strategies": (15, 4),
    "cec17_transfer": (15, 8),
}


def power(runs: int, rivals: int, shift: float) -> float:
    one, other = np.random.default_rng(0).standard_normal((2, TRIALS, runs))
    return float(np.mean(mannwhitneyu(one, other + shift, axis=1).pvalue < 0.05 / rivals))


if __name__ == "__main__":
    print_table(
        "Power, for a shift of so many standard deviations",
        ["table", "runs", "rivals", *map(str, SHIFTS)],
        (
            [name, *design, *(f"{power(*design, shift):.0%}" for shift in SHIFTS)]
            for name, design in DESIGNS.items()
        ),
    )

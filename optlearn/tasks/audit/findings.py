"""What an audit's runs show."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.stats import wilcoxon

from optlearn.base.arrays import Array
from optlearn.tasks.audit.auditor import CONDITIONS, Audited
from optlearn.tasks.trials import Trial

LEVEL = 0.01
# A fair method may find the centre a little easier, as a uniform sample lies nearer to it.
LARGE_RATIO = 3.0
_SOLVED = 1e-8  # smaller errors count as this one
_SAME = 1e-6  # errors that agree to this part of their size are those of one run

Runs = Mapping[tuple[str, int], Trial]


class Handicap(NamedTuple):
    """How many times larger the errors are under another condition."""

    ratio: float  # the geometric mean over the pairs of runs
    p: float  # of Wilcoxon's one-sided signed-rank test on the logarithms

    @property
    def is_significant(self) -> bool:
        return self.p < LEVEL

    @property
    def is_large(self) -> bool:
        return self.is_significant and self.ratio >= LARGE_RATIO


@dataclass(frozen=True)
class Findings:
    off_centre: Handicap
    rotated: Handicap
    random_search: Handicap
    repeats: bool
    # The runs in other units of the value that ended elsewhere, and how many there were.
    changed_by_units: int
    runs_in_other_units: int
    outside: float  # the share of the proposed points

    @property
    def depends_on_units(self) -> bool | None:
        """It cannot be told of an optimizer whose runs differ anyway."""
        return self.changed_by_units > 0 if self.repeats else None


def findings_of(audited: Audited) -> Findings:
    runs, plain = audited.trials, audited.trials["plain"]
    kept = [
        "failure" not in trial
        and np.isclose(trial["best"] / CONDITIONS[name].factor, plain[at]["best"], _SAME, 0)
        for name in ("small", "large")
        for at, trial in runs[name].items()
    ]
    own = [trial for name in ("plain", "centred", "rotated") for trial in runs[name].values()]
    return Findings(
        off_centre=handicap(plain, runs["centred"]),
        rotated=handicap(runs["rotated"], plain),
        random_search=handicap(runs["random"], plain),
        repeats=all(
            trial[field] == plain[at][field]
            for at, trial in runs["again"].items()
            for field in ("best", "cost")
        ),
        changed_by_units=len(kept) - int(sum(kept)),
        runs_in_other_units=len(kept),
        outside=sum(each["outside"] for each in own) / max(1, sum(e["proposed"] for e in own)),
    )


def handicap(harder: Runs, easier: Runs) -> Handicap:
    orders = _log_errors(harder) - _log_errors(easier)
    differing = orders[np.abs(orders) > _SAME]
    p = wilcoxon(differing, alternative="greater").pvalue if len(differing) else 1.0
    return Handicap(float(10 ** orders.mean()), float(p))


def _log_errors(runs: Runs) -> Array:
    return np.log10(np.maximum([runs[at]["best"] for at in sorted(runs)], _SOLVED))

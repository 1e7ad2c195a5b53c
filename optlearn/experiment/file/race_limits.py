"""What an experiment's `tuning` says to `optlearn tune`."""

from dataclasses import dataclass

from optlearn.base.settings import Count


@dataclass(frozen=True)
class RaceLimits:
    max_runs: Count = 1000  # of the races, for each optimizer
    test_runs: Count | None = None  # of each contestant on each problem in the final test

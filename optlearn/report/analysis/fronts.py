"""The runs' fronts as tables, and the front of several runs together."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from optlearn.base.arrays import Array, Mask
from optlearn.core.trade_off import is_on_front, knee
from optlearn.core.variables import Variables
from optlearn.store.results import Results

_RUN = ["problem", "optimizer", "run"]
_TAKEN = (*_RUN, "overall")


class Fronts(NamedTuple):
    """Some runs' fronts on one problem, one after another."""

    runs: pd.DataFrame  # the problem, the optimizer and the run of each point
    designs: pd.DataFrame  # the variables and the objectives, by name
    vectors: Array  # to be minimised
    is_overall: Mask  # whether no other run's point dominates it

    @classmethod
    def read(cls, results: Results, problem: str, runs: pd.Index) -> "Fronts | None":
        """None if none of the runs met a feasible point."""
        facts, own = results.problems[problem], results.runs.loc[runs]
        own = own[own["problem"] == problem]
        if not (facts.trade_off and (fronts := results.fronts(own.index))):
            return None
        variables = Variables(facts.variables) if facts.variables else None
        frames = [
            facts.trade_off.frame(each.front_x, each.front_vectors, variables)
            for each in fronts.values()
        ]
        vectors = np.vstack([each.front_vectors for each in fronts.values()])
        keys = own.loc[np.repeat(list(fronts), list(map(len, frames))), _RUN]
        designs = pd.concat(frames, ignore_index=True)
        return cls(keys.reset_index(drop=True), designs, vectors, is_on_front(vectors))

    def frame(self) -> pd.DataFrame:
        designs = self.designs.rename(columns={name: f"variable.{name}" for name in _TAKEN})
        return pd.concat([self.runs, designs], axis=1).assign(overall=self.is_overall)

    def extremes_and_knee(self) -> list[int]:
        """The row that is best in each objective, and then the knee, of the overall front."""
        rows = np.flatnonzero(self.is_overall)
        return rows[[*self.vectors[rows].argmin(axis=0), knee(self.vectors[rows])]].tolist()


def front_log(results: Results, most: float = np.inf) -> pd.DataFrame:
    """A row for each point of each run's front, or if more than `most`, of the overall fronts."""
    frames, is_whole = [], not results.with_notes()["front_size"].sum() > most
    for problem in results.scales:
        if fronts := Fronts.read(results, problem, results.runs.index):
            frames.append(fronts.frame()[fronts.is_overall | is_whole])
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=_TAKEN)

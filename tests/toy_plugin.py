"""A problem and optimizers that are quick, and misbehave on request."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

import optlearn


@optlearn.register_problem("sphere")
def sphere(dim: int = 3):
    return optlearn.from_function(lambda x: float(x @ x), [(-5, 5)] * dim, optimum=0.0)


@optlearn.register_problem("costly_sphere")
def costly_sphere():
    return optlearn.from_function(lambda x: float(x @ x), [(-5, 5)] * 2, parallel=2)


@optlearn.register_optimizer("blind")
@dataclass(frozen=True)
class Blind:
    batch: int = 10
    pause: float = 0.0
    # While this file exists, a run does what the file says.
    trap: str = ""

    def minimize(self, objective, rng):
        if self.trap and Path(self.trap).is_symlink():
            self._spring(Path(self.trap).readlink().name)  # a file would count as its data
        objective.notes["threads"] = os.environ["OPENBLAS_NUM_THREADS"]
        while True:
            time.sleep(self.pause)
            objective.value(rng.uniform(*objective.bounds.T, size=(self.batch, objective.dim)))
            objective.end_iteration()

    def _spring(self, action):
        if action == "raise":
            raise RuntimeError("the trap\nsprang")
        if action == "surrogate":
            raise RuntimeError("no mesh\udcff")
        if action == "hang":
            sum(range(10**15))  # no signal handler or thread gets a turn
        if action == "die once":
            Path(self.trap).unlink()
        os.kill(os.getpid(), signal.SIGKILL)


@optlearn.register_optimizer("heir")
@dataclass(frozen=True)
class Heir:
    @property
    def needs(self):
        return optlearn.Needs(draws_on=self.draws_on)

    def draws_on(self, problem, source_problem, source_optimizer):
        return source_optimizer.settings["batch"] == 10

    def minimize(self, objective, rng):
        objective.value([source.point for source in objective.sources])

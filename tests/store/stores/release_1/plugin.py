"""The stores beside this plug-in rest on its code: never change it."""

from dataclasses import dataclass

import shapes

import optlearn


@optlearn.register_problem("bbob")
def bowl(dim: int = 3):
    return optlearn.from_function(shapes.bowl, [(-5, 5)] * dim, optimum=0.0)


@optlearn.register_optimizer("de")
@dataclass(frozen=True)
class Blind:
    batch: int = 10

    def minimize(self, objective, rng):
        while True:
            objective.value(rng.uniform(*objective.bounds.T, size=(self.batch, objective.dim)))
            objective.end_iteration()

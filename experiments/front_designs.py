"""Design problems with constraints and several objectives, for study_fronts.py."""

from typing import Literal

import numpy as np
from pymoo.problems import get_problem

import optlearn


@optlearn.register_problem("pymoo_design")
def pymoo_design(function: Literal["welded_beam", "truss2d", "carside", "osy"]):
    theirs = get_problem(function)
    return optlearn.from_function(
        lambda x: theirs.evaluate(x)[0],
        np.transpose(theirs.bounds()),
        inequalities=lambda x: theirs.evaluate(x)[1],
        objectives=theirs.n_obj,
        batch=True,
    )


@optlearn.register_problem("disc_brake")
def disc_brake():
    """Mass against stopping time."""

    def objectives(inner, outer, force, surfaces):
        area, cubes = outer**2 - inner**2, outer**3 - inner**3
        return 4.9e-5 * area * (surfaces - 1), 9.82e6 * area / (force * surfaces * cubes)

    def limits(inner, outer, force, surfaces):
        area, cubes = outer**2 - inner**2, outer**3 - inner**3
        return np.transpose(
            [
                20 - (outer - inner),
                2.5 * (surfaces + 1) - 30,
                force / (3.14 * area) - 0.4,
                2.22e-3 * force * cubes / area**2 - 1,
                900 - 2.66e-2 * force * surfaces * cubes / area,
            ]
        )

    box = {"inner": (55, 80), "outer": (75, 110), "force": (1000, 3000)}
    box["surfaces"] = {"low": 2, "high": 20, "type": "integer"}
    return optlearn.from_function(objectives, box, inequalities=limits, objectives=2, batch=True)


@optlearn.register_problem("i_beam")
def i_beam():
    """The area of its section against its sag, under a limit on stress."""

    def moments(x):
        height, width, web, flange = x
        inner = height - 2 * flange
        strong = web * inner**3 + 2 * width * flange * (4 * flange**2 + 3 * height * inner)
        return 2 * width * flange + web * inner, strong, inner * web**3 + 2 * flange * width**3

    return optlearn.from_function(
        lambda x: (moments(x)[0], 60_000 / moments(x)[1]),
        [(10, 80), (10, 50), (0.9, 5), (0.9, 5)],
        inequalities=lambda x: 180_000 * x[0] / moments(x)[1] + 15_000 * x[1] / moments(x)[2] - 16,
        objectives=2,
    )

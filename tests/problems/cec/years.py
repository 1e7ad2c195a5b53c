"""The competitions under test."""

import numpy as np

from optlearn.problems.cec.cec14 import CEC14
from optlearn.problems.cec.cec17 import CEC17
from optlearn.problems.cec.cec22 import CEC22

COMPETITIONS = {each.year: each for each in (CEC14, CEC17, CEC22)}
FUNCTIONS = [(year, function) for year, each in COMPETITIONS.items() for function in each.recipes]


def optimum_of(problem):
    first = problem.components[0]
    if first.terms[0][0] == "levy":
        return first.shift + np.linalg.solve(first.matrix, np.ones(problem.dim))
    return first.shift

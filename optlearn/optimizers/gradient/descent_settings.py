"""The choices and constants of a descent, as compiled code takes them."""

import math
from typing import NamedTuple

SEARCHES = "wolfe", "backtracking"
WOLFE, BACKTRACKING, FIXED = range(3)
FIRST_TRIALS = "constant", "increment", "first_order", "quadratic"
CONSTANT, INCREMENT, FIRST_ORDER, QUADRATIC = range(4)


class Settings(NamedTuple):
    # The direction is L-BFGS's with a memory, BFGS's with a reset, and the steepest with neither.
    memory: int = 0
    reset: int = 0

    search: int = WOLFE
    c1: float = 1e-4
    c2: float = 0.9
    growth: float = 1.5
    shrink: float = 0.0

    first_trial: int = CONSTANT
    step: float = 1.0
    increment: float = 1.0
    decay: float = 0.0

    # If natural, the gradient itself is a sane first direction, and is only cut to the length
    # `first_move`. If not, its length means nothing, and its longest coordinate is set to that.
    natural: bool = False
    first_move: float = math.inf
    longest_move: float = math.inf  # of a first trial, in any one coordinate

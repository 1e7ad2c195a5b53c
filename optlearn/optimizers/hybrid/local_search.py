"""L-BFGS as set for methods that descend thousands of times."""

import numpy as np

from optlearn.base.arrays import Array
from optlearn.core.objective import Objective
from optlearn.machine.ledger import open_ledger
from optlearn.optimizers.gradient.descent import Aim, Workspace, minimise
from optlearn.optimizers.gradient.descent_settings import BACKTRACKING, Settings
from optlearn.optimizers.gradient.geometry import CompiledBox

# Short moves, as shares of the box, keep a descent in the basin where it began.
FIRST_MOVE, LONGEST_MOVE = 0.012, 0.15


def box_in_widths(objective: Objective) -> CompiledBox:
    box = CompiledBox.of(objective)
    return box._replace(unit=box.width)


def workspace(dim: int, memory: int) -> Workspace:
    settings = Settings(
        memory=memory, search=BACKTRACKING, first_move=FIRST_MOVE, longest_move=LONGEST_MOVE
    )
    return Workspace.of(dim, settings)


def descend(objective: Objective, point: Array, rows: int, memory: int = 20) -> tuple[Array, float]:
    """The minimum that a point leads to, to the last digit or for at most `rows` evaluations."""
    x, work = np.array(point, dtype=float), workspace(objective.dim, memory)
    with open_ledger(objective, rows) as ledger:
        value = minimise(ledger, box_in_widths(objective), work, x, Aim(), rows)
    return x, value

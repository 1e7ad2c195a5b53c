"""Each function's usual box and its minimum."""

import math
from typing import NamedTuple

LARGEST_DIM = 1_000_000


class Textbook(NamedTuple):
    title: str
    box: tuple[float, float] | tuple[tuple[float, float], ...]  # for every variable, or for each
    minimizer: float | tuple[float, ...] = 0.0  # likewise; one of them, if there are several
    minimum: float = 0.0
    minimum_per_dim: float = 0.0
    dims: range = range(1, LARGEST_DIM + 1)
    # Where the formula of `formulas.py` has its own origin.
    origin: float = 0.0

    @property
    def is_planar(self) -> bool:
        return self.dims == _PLANE


_PLANE, _FROM_TWO = range(2, 3), range(2, LARGEST_DIM + 1)
_SCHWEFEL = 420.9687462275036

FUNCTIONS = {
    "sphere": Textbook("Sphere", (-5.12, 5.12)),
    "ellipsoid": Textbook("Ellipsoid", (-5, 5), dims=_FROM_TWO),
    "zakharov": Textbook("Zakharov", (-5, 10)),
    "rosenbrock": Textbook("Rosenbrock", (-5, 10), 1.0, dims=_FROM_TWO),
    "rastrigin": Textbook("Rastrigin", (-5.12, 5.12)),
    "ackley": Textbook("Ackley", (-32.768, 32.768)),
    # Its working space is on the stack.
    "griewank": Textbook("Griewank", (-600, 600), dims=range(1, 10_001)),
    "levy": Textbook("Levy", (-10, 10), 1.0),
    "schwefel": Textbook("Schwefel", (-500, 500), _SCHWEFEL, origin=_SCHWEFEL),
    "styblinski_tang": Textbook(
        "Styblinski-Tang", (-5, 5), -2.903534027771177, minimum_per_dim=-39.16616570377142
    ),
    "himmelblau": Textbook("Himmelblau", (-5, 5), (3.0, 2.0), dims=_PLANE),
    "beale": Textbook("Beale", (-4.5, 4.5), (3.0, 0.5), dims=_PLANE),
    "branin": Textbook(
        "Branin", ((-5, 10), (0, 15)), (math.pi, 2.275), 5 / (4 * math.pi), dims=_PLANE
    ),
    "six_hump_camel": Textbook(
        "Six-hump camel",
        ((-3, 3), (-2, 2)),
        (0.08984201310031807, -0.7126564030207396),
        -1.0316284534898774,
        dims=_PLANE,
    ),
}

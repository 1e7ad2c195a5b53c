"""What each function is made of. The numbering is that of the official code: F2 is withdrawn."""

from typing import NamedTuple

FUNCTIONS = (1, *range(3, 31))

# A basic function's argument is scaled by this wherever it appears. The others take 1.
SCALES = {
    "rosenbrock": 0.02048,
    "rastrigin": 0.0512,
    "lunacek": 0.2,
    "schwefel": 10.0,
    "griewank": 6.0,
    "weierstrass": 0.005,
    "katsuura": 0.05,
    "happycat": 0.05,
    "hgbat": 0.05,
    "grierosen": 0.05,
}

# The title and the basic function.
SIMPLE = {
    1: ("Bent Cigar", "cigar"),
    3: ("Zakharov", "zakharov"),
    4: ("Rosenbrock", "rosenbrock"),
    5: ("Rastrigin", "rastrigin"),
    6: ("Schaffer F7", "schaffer7"),
    7: ("Lunacek bi-Rastrigin", "lunacek"),
    8: ("Non-continuous Rastrigin", "rastrigin"),  # the official code discards its own rounding
    9: ("Levy", "levy"),
    10: ("Schwefel", "schwefel"),
}

# The basic functions in order, each with its tenths of the coordinates.
HYBRIDS = {
    11: {"zakharov": 2, "rosenbrock": 4, "rastrigin": 4},
    12: {"elliptic": 3, "schwefel": 3, "cigar": 4},
    13: {"cigar": 3, "rosenbrock": 3, "lunacek": 4},
    14: {"elliptic": 2, "ackley": 2, "schaffer7": 2, "rastrigin": 4},
    15: {"cigar": 2, "hgbat": 2, "rastrigin": 3, "rosenbrock": 3},
    16: {"schaffer6": 2, "hgbat": 2, "rosenbrock": 3, "schwefel": 3},
    17: {"katsuura": 1, "ackley": 2, "grierosen": 2, "schwefel": 2, "rastrigin": 3},
    18: {"elliptic": 2, "ackley": 2, "rastrigin": 2, "hgbat": 2, "discus": 2},
    19: {"cigar": 2, "rastrigin": 2, "grierosen": 2, "weierstrass": 2, "schaffer6": 2},
    20: {"hgbat": 1, "katsuura": 1, "ackley": 2, "rastrigin": 2, "schwefel": 2, "schaffer7": 2},
}


class Part(NamedTuple):
    """One component of a function. Only compositions have more than one."""

    formula: str | int  # a basic function, or the number of a hybrid
    width: float = 1.0  # the report's sigma
    height: float = 1.0  # the report's lambda


COMPOSITIONS = {
    21: [Part("rosenbrock", 10), Part("elliptic", 20, 1e-6), Part("rastrigin", 30)],
    22: [Part("rastrigin", 10), Part("griewank", 20, 10), Part("schwefel", 30)],
    23: [
        Part("rosenbrock", 10),
        Part("ackley", 20, 10),
        Part("schwefel", 30),
        Part("rastrigin", 40),
    ],
    24: [
        Part("ackley", 10, 10),
        Part("elliptic", 20, 1e-6),
        Part("griewank", 30, 10),
        Part("rastrigin", 40),
    ],
    25: [
        Part("rastrigin", 10, 10),
        Part("happycat", 20),
        Part("ackley", 30, 10),
        Part("discus", 40, 1e-6),
        Part("rosenbrock", 50),
    ],
    26: [
        Part("schaffer6", 10, 5e-4),
        Part("schwefel", 20),
        Part("griewank", 20, 10),
        Part("rosenbrock", 30),
        Part("rastrigin", 40, 10),
    ],
    27: [
        Part("hgbat", 10, 10),
        Part("rastrigin", 20, 10),
        Part("schwefel", 30, 2.5),
        Part("cigar", 40, 1e-26),
        Part("elliptic", 50, 1e-6),
        Part("schaffer6", 60, 5e-4),
    ],
    28: [
        Part("ackley", 10, 10),
        Part("griewank", 20, 10),
        Part("discus", 30, 1e-6),
        Part("rosenbrock", 40),
        Part("happycat", 50),
        Part("schaffer6", 60, 5e-4),
    ],
    29: [Part(15, 10), Part(16, 30), Part(17, 50)],
    30: [Part(15, 10), Part(18, 30), Part(19, 50)],
}

# Each component of a composition has its minimum this much above that of the one before.
BIAS_STEP = 100.0
# A component's weight at its own centre, and the least anywhere: far outside the box, where all
# weights underflow, the official code makes them equal.
CENTRE_WEIGHT, LEAST_WEIGHT = 1e99, 1e-300


def parts(function: int) -> list[Part]:
    if function in COMPOSITIONS:
        return COMPOSITIONS[function]
    return [Part(function if function in HYBRIDS else SIMPLE[function][1])]


def title(function: int) -> str:
    if function in SIMPLE:
        return SIMPLE[function][0]
    return f"Hybrid {function - 10}" if function in HYBRIDS else f"Composition {function - 20}"

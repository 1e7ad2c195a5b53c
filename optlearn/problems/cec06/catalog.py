"""Each problem's box, counts of constraints and best known value, from the technical report."""

from collections.abc import Sequence
from typing import NamedTuple

from optlearn.problems.compiled.problem import Formula


class Entry(NamedTuple):
    formula: Formula
    best: float | None  # with equalities met to 1e-4. None if no feasible point is known
    box: Sequence[tuple[float, float]]


_G16_BOX = [(704.4148, 906.3855), (68.6, 288.88), (0, 134.75), (193, 287.0966), (25, 84.1988)]
_G17_BOX = [(0, 400), (0, 1000), (340, 420), (340, 420), (-1000, 1000), (0, 0.5236)]
_G21_BOX = [(0, 1000), (0, 40), (0, 40), (100, 300), (6.3, 6.7), (5.9, 6.4), (4.5, 6.25)]
_G22_BOX = [
    *[(0, 20_000), *[(0, 1e6)] * 3, *[(0, 4e7)] * 3],
    *[(100, 299.99), (100, 399.99), (100.01, 300), (100, 400), (100, 600)],
    *[*[(0, 500)] * 3, (0.01, 300), (0.01, 400), *[(-4.7, 6.25)] * 5],
]
_G23_BOX = [*((0, high) for high in (300, 300, 100, 200, 100, 300, 100, 200)), (0.01, 0.03)]

PROBLEMS = {
    1: Entry(Formula("g01", 9), -15, [(0, 1)] * 9 + [(0, 100)] * 3 + [(0, 1)]),
    2: Entry(Formula("g02", 2), -0.8036191042, [(0, 10)] * 20),
    3: Entry(Formula("g03", 0, 1), -1.0005001, [(0, 1)] * 10),
    4: Entry(Formula("g04", 6), -30665.5386717834, [(78, 102), (33, 45)] + [(27, 45)] * 3),
    5: Entry(Formula("g05", 2, 3), 5126.4967140071, [(0, 1200)] * 2 + [(-0.55, 0.55)] * 2),
    6: Entry(Formula("g06", 2), -6961.8138755802, [(13, 100), (0, 100)]),
    7: Entry(Formula("g07", 8), 24.3062090681, [(-10, 10)] * 10),
    8: Entry(Formula("g08", 2), -0.0958250415, [(0, 10)] * 2),
    9: Entry(Formula("g09", 4), 680.6300573745, [(-10, 10)] * 7),
    10: Entry(
        Formula("g10", 6), 7049.2480205286, [(100, 1e4), *[(1e3, 1e4)] * 2, *[(10, 1e3)] * 5]
    ),
    11: Entry(Formula("g11", 0, 1), 0.7499, [(-1, 1)] * 2),
    12: Entry(Formula("g12", 1), -1, [(0, 10)] * 3),
    13: Entry(Formula("g13", 0, 3), 0.053941514, [(-2.3, 2.3)] * 2 + [(-3.2, 3.2)] * 3),
    14: Entry(Formula("g14", 0, 3), -47.7648884595, [(0, 10)] * 10),
    15: Entry(Formula("g15", 0, 2), 961.7150222899, [(0, 10)] * 3),
    16: Entry(Formula("g16", 38), -1.9051552586, _G16_BOX),
    17: Entry(Formula("g17", 0, 4), 8853.5396748064, _G17_BOX),
    18: Entry(Formula("g18", 13), -0.8660254038, [(-10, 10)] * 8 + [(0, 20)]),
    19: Entry(Formula("g19", 5), 32.6555929502, [(0, 10)] * 15),
    20: Entry(Formula("g20", 6, 14), None, [(0, 10)] * 24),
    21: Entry(Formula("g21", 1, 5), 193.72451007, _G21_BOX),
    22: Entry(Formula("g22", 1, 19), 236.430975504, _G22_BOX),
    23: Entry(Formula("g23", 2, 4), -400.0551, _G23_BOX),
    24: Entry(Formula("g24", 2), -5.5080132716, [(0, 3), (0, 4)]),
}

"""Each problem's variants, with their variables and best known values. The first is the default.

"RC" numbers are those of the CEC 2020 suite of real-world problems (Kumar and others, 2020).
"""

from collections.abc import Mapping
from typing import Any, NamedTuple


class Variant(NamedTuple):
    word: str  # another name for it
    best: float
    formula: str  # in formulas.py
    inequalities: int
    variables: Mapping[str, Any]

    @property
    def label(self) -> str:
        return f"{self.best:.7g}"


def _integer(low: int, high: int) -> dict[str, Any]:
    return {"low": low, "high": high, "type": "integer"}


_SPRING = {"wire_diameter": (0.05, 2), "coil_diameter": (0.25, 1.3), "coils": (2, 15)}
_CYLINDER = {"radius": (10, 200), "length": (10, 200)}
_STEPPED = {"shell_sixteenths": _integer(1, 99), "head_sixteenths": _integer(1, 99), **_CYLINDER}
_VESSEL = {"shell": (1 / 16, 99 / 16), "head": (1 / 16, 99 / 16), **_CYLINDER}
_BEAM = {"weld": (0.125, 2), "weld_length": (0.1, 10), "height": (0.1, 10), "width": (0.1, 2)}
_REDUCER = {
    **{"face_width": (2.6, 3.6), "module": (0.7, 0.8), "teeth": (17, 28)},
    **{"length_1": (7.3, 8.3), "length_2": (7.3, 8.3)},
    **{"diameter_1": (2.9, 3.9), "diameter_2": (5, 5.5)},
}
_TRUSS = {"outer_area": (0, 1), "middle_area": (0, 1)}
_GEARS = "driver_1", "driver_2", "driven_1", "driven_2"

VARIANTS = {
    "spring": [Variant("rc17", 0.01266523279, "spring", 4, _SPRING)],
    "pressure_vessel": [
        Variant("discrete", 6059.714335, "stepped_vessel", 4, _STEPPED),
        Variant("continuous", 5885.332774, "continuous_vessel", 4, _VESSEL),
    ],
    "welded_beam": [
        Variant("rc19", 1.670217726, "beam_of_2020", 5, _BEAM),
        Variant("classic", 1.724852309, "classic_beam", 5, _BEAM),
        Variant("stiff_weld", 1.695247165, "stiff_weld_beam", 5, _BEAM),
    ],
    "speed_reducer": [Variant("rc15", 2994.424466, "speed_reducer", 11, _REDUCER)],
    "three_bar_truss": [Variant("rc20", 263.8958434, "three_bar_truss", 3, _TRUSS)],
    "gear_train": [
        Variant(
            "discrete", 2.700857149e-12, "gear_train", 0, dict.fromkeys(_GEARS, _integer(12, 60))
        ),
        Variant("continuous", 0.0, "gear_train", 0, dict.fromkeys(_GEARS, (12, 60))),
    ],
}

"""CEC 2017 as a registered problem."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from optlearn.core.traits import declare
from optlearn.problems.cec.problem import CecFunction, CecInstance
from optlearn.problems.cec17.suite import CEC17


@declare(axes={"function": tuple(CEC17.recipes)})
def cec17(
    function: Annotated[int, BeforeValidator(CEC17.numbering.function)],
    dim: Annotated[int, AfterValidator(CEC17.numbering.dim)] = 30,
    instance: CecInstance = 0,
) -> CecFunction:
    """The CEC 2017 suite: F1 and F3 to F30, in 10, 30, 50 or 100 variables.

    Instance 0 is the official data. Any other has fresh shifts and rotations, for tuning.
    """
    return CecFunction(CEC17, function, dim, instance or None)


def fresh_instance(function: int, dim: int, seed: int) -> CecFunction:
    """The instance with this number, except that seed 0 is fresh too."""
    return CecFunction(CEC17, function, dim, seed)

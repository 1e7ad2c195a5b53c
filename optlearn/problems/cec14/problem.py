"""CEC 2014 as a registered problem."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from optlearn.core.traits import declare
from optlearn.problems.cec.problem import CecFunction, CecInstance
from optlearn.problems.cec14.suite import CEC14


@declare(axes={"function": tuple(CEC14.recipes)})
def cec14(
    function: Annotated[int, BeforeValidator(CEC14.numbering.function)],
    dim: Annotated[int, AfterValidator(CEC14.numbering.dim)] = 30,
    instance: CecInstance = 0,
) -> CecFunction:
    """The CEC 2014 suite: F1 to F30, in 10, 30, 50 or 100 variables.

    Instance 0 is the official data. Any other has fresh shifts and rotations, for tuning.
    """
    return CecFunction(CEC14, function, dim, instance or None)

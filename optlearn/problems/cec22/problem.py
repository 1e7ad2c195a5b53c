"""CEC 2022 as a registered problem."""

from typing import Annotated

from pydantic import AfterValidator, BeforeValidator

from optlearn.core.traits import declare
from optlearn.problems.cec.problem import CecFunction, CecInstance
from optlearn.problems.cec22.suite import CEC22


@declare(axes={"function": tuple(CEC22.recipes)})
def cec22(
    function: Annotated[int, BeforeValidator(CEC22.numbering.function)],
    dim: Annotated[int, AfterValidator(CEC22.numbering.dim)] = 20,
    instance: CecInstance = 0,
) -> CecFunction:
    """The CEC 2022 suite: F1 to F12, in 10 or 20 variables.

    Instance 0 is the official data. Any other has fresh shifts and rotations, for tuning.
    """
    return CecFunction(CEC22, function, dim, instance or None)

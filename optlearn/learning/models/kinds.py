"""The two kinds of model. `plugin.declared` makes a user's class one of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field

from optlearn.base.arrays import Array
from optlearn.base.settings import Count, NonNegative
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.network import SizedModel

_USUAL_VALIDATION_SHARE = 0.2
# A model's file may hold the mean of this many rows. That of fewer gives them away.
FEWEST_ROWS_IN_A_MEAN = 3


@dataclass(frozen=True, kw_only=True)
class Weighted(ABC):
    """A model whose weights an optimizer trains.

    The error gains l1 sum|w| + l2 sum w^2, biases aside. `early_stopping` is the share of the
    training rows to validate on, and `patience` the iterations to go on without a gain there.
    """

    l1: NonNegative = 0.0
    l2: NonNegative | Literal["auto"] = 0.0
    early_stopping: bool | Annotated[float, Field(gt=0, lt=1)] = False
    patience: Count = 10
    class_weights: Literal["none", "balanced"] = "none"

    @property
    def validation_share(self) -> float:
        return _USUAL_VALIDATION_SHARE if self.early_stopping is True else self.early_stopping

    @abstractmethod
    def sized(self, rows: Rows, rng: np.random.Generator) -> SizedModel: ...

    def weight_count(self, attributes: int, outputs: int) -> int | None:
        """If it is known without any rows."""
        return None


class Prediction(NamedTuple):
    """A function from (rows, attributes) to (rows, outputs), and how many numbers define it."""

    outputs: Callable[[Array], Array]
    dim: int


class SelfFitting(ABC):
    """A model that needs no optimizer."""

    @abstractmethod
    def fit_to(self, rows: Rows, seed: int) -> Prediction: ...


Model = Weighted | SelfFitting

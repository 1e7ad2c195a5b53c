"""Linear and logistic regression and the multilayer perceptron (thesis sections 4.1 and 4.2)."""

from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from optlearn.base.settings import Count
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.kinds import Weighted
from optlearn.learning.models.network import Perceptron, SizedModel, perceptron_weights
from optlearn.learning.transfers import TransferName


@dataclass(frozen=True)
class Linear(Weighted):
    """Linear regression (thesis eq. 4.1)."""

    label: ClassVar[str] = "LinReg"
    labelled: ClassVar = ()
    _output: ClassVar[TransferName] = "linear"

    def sized(self, rows: Rows, rng: np.random.Generator) -> SizedModel:
        return Perceptron([rows.attributes, rows.outputs], output=self._output)

    def weight_count(self, attributes: int, outputs: int) -> int:
        return perceptron_weights([attributes, outputs])


@dataclass(frozen=True)
class Logistic(Linear):
    """Logistic regression (thesis eq. 4.6), with one output for each class."""

    label: ClassVar = "LogReg"
    classification_only: ClassVar = True
    _output: ClassVar = "logistic"


@dataclass(frozen=True)
class MLP(Weighted):
    """A multilayer perceptron (thesis eq. 4.9), with a bias on its first layer only."""

    hidden: Count | Annotated[tuple[Count, ...], Field(min_length=1)] = 8
    softmax: bool | Literal["auto"] = False
    transfer: TransferName = "softplus"

    labelled: ClassVar = ("hidden", "softmax")

    @property
    def label(self) -> str:
        ending = {True: ",SM", False: "", "auto": ",auto"}[self.softmax]
        return f"MLP({'-'.join(map(str, self._layers))}{ending})"

    @property
    def classification_only(self) -> bool:
        return self.softmax is True

    @property
    def _layers(self) -> tuple[int, ...]:
        return (self.hidden,) if isinstance(self.hidden, int) else self.hidden

    def sized(self, rows: Rows, rng: np.random.Generator) -> SizedModel:
        output: TransferName = "softmax" if self.softmax and rows.is_classification else "linear"
        return Perceptron([rows.attributes, *self._layers, rows.outputs], self.transfer, output)

    def weight_count(self, attributes: int, outputs: int) -> int:
        return perceptron_weights([attributes, *self._layers, outputs])

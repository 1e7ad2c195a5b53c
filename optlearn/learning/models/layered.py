"""Linear and logistic regression and the multilayer perceptron (thesis sections 4.1 and 4.2)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from optlearn.core.settings import Count, NonNegative
from optlearn.learning.datasets.dataset import Rows
from optlearn.learning.models.network import Network, Perceptron
from optlearn.learning.transfers import TransferName


@dataclass(frozen=True, kw_only=True)
class Layered(ABC):
    """A built-in model with weights. The error gains l1 sum|w| + l2 sum w^2, biases aside."""

    l1: NonNegative = 0.0
    l2: NonNegative = 0.0

    @abstractmethod
    def network(self, rows: Rows, rng: np.random.Generator) -> Network: ...


@dataclass(frozen=True)
class Linear(Layered):
    """Linear regression (thesis eq. 4.1)."""

    label: ClassVar = "LinReg"
    labelled: ClassVar = ()

    def network(self, rows: Rows, rng: np.random.Generator) -> Network:
        return Perceptron([rows.attributes, rows.outputs])


@dataclass(frozen=True)
class Logistic(Layered):
    """Logistic regression (thesis eq. 4.6), with one output for each class."""

    label: ClassVar = "LogReg"
    labelled: ClassVar = ()
    classification_only: ClassVar = True

    def network(self, rows: Rows, rng: np.random.Generator) -> Network:
        return Perceptron([rows.attributes, rows.outputs], output="logistic")


@dataclass(frozen=True)
class MLP(Layered):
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

    def network(self, rows: Rows, rng: np.random.Generator) -> Network:
        output: TransferName = "softmax" if self.softmax and rows.is_classification else "linear"
        return Perceptron([rows.attributes, *self._layers, rows.outputs], self.transfer, output)

"""What a run, or a share of one, has spent and may still spend."""

import math

import numpy as np

from optlearn.base import clock
from optlearn.base.arrays import Array, IntArray
from optlearn.core.stop import EndOfRun, Stop

_SLACK = 1e-9  # costs are sums of fractions


class Account:
    """A value costs 1, and a gradient `gradient_cost`. A share also charges its whole."""

    def __init__(
        self,
        stop: Stop,
        dim: int,
        gradient_cost: float,
        has_gradient: bool,
        whole: "Account | None" = None,
    ) -> None:
        self.stop, self.budget, self.gradient_cost = stop, stop.budget_at(dim), gradient_cost
        # The price of one value with its gradient, which differences may have to give.
        self.row_cost = 1 + (gradient_cost if has_gradient else 2 * dim)
        self.deadline: float = clock.now() + stop.seconds if stop.seconds else math.inf
        self.wholes: list[Account] = []  # that it is a share of, the run's last
        if whole:
            self.deadline, self.wholes = whole.deadline, [whole, *whole.wholes]
        self.values = self.gradients = self.iterations = self.batches = 0
        self.invalid = 0  # values that were NaN or infinite
        self.cost = self._cost_of_batches = 0.0

    @property
    def remaining(self) -> float:
        return math.inf if self.budget is None else self.budget - self.cost

    def reserve(self, rows: int, gradient: bool = True) -> int:
        """How many of these rows the budget pays for. If none, the run or the share ends."""
        if self.budget is None:
            return rows
        affordable = int((self.budget - self.cost) / (self.row_cost if gradient else 1) + _SLACK)
        if affordable <= 0:
            raise EndOfRun("budget", self)
        return min(rows, affordable)

    def require(self, price: float) -> None:
        for account in (self, *self.wholes):
            if price > account.remaining + _SLACK:
                raise EndOfRun("budget", account)

    def charge(self, values: int, gradients: int = 0) -> None:
        self.values += values
        self.gradients += gradients
        self.cost = self.values + self.gradient_cost * self.gradients + self._cost_of_batches
        if self.wholes:
            self.wholes[0].charge(values, gradients)

    def charge_mini_batch(self, price: float) -> None:
        for account in (self, *self.wholes):
            account._cost_of_batches += price
            account.batches += 1
        self.charge(0)

    def count_invalid(self, count: int) -> None:
        for account in (self, *self.wholes):
            account.invalid += count

    def count_iterations(self, count: int) -> None:
        for account in (self, *self.wholes):
            account.iterations += count

    def known_at(self, rows: int, gradients: IntArray | bool) -> Array:
        """The cost by which each of the next values is known. Its gradient is paid for after it."""
        if gradients is False:
            return self.cost + np.arange(1.0, rows + 1)
        extras = np.broadcast_to(self.gradient_cost * gradients, (rows,))
        return self.cost + np.cumsum(1 + extras) - extras

    def check_clock(self) -> None:
        if self.deadline < math.inf and clock.now() > self.deadline:
            raise EndOfRun("seconds", self.wholes[-1] if self.wholes else self)

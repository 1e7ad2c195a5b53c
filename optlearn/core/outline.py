"""What decides which optimizers suit a problem. A grid keeps it, and lets the problem go."""

from typing import NamedTuple

from optlearn.core.problem import Problem


class Outline(NamedTuple):
    dim: int | None = None  # None where only a run can tell
    has_gradient: bool = True
    is_open: bool = False
    is_constrained: bool = False
    is_chain: bool = False
    has_front: bool = False
    has_bits: bool = False

    @classmethod
    def of(cls, problem: Problem) -> "Outline":
        return cls(
            problem.dim,
            problem.has_gradient,
            problem.space.is_open,
            problem.is_constrained,
            problem.is_chain,
            has_front=bool(problem.trade_off),
            has_bits=bool(problem.space.is_bit.any()),
        )

    @property
    def has_front_or_bits(self) -> bool:
        return self.has_front or self.has_bits

"""Eight float64s as one value in numba code, with + - * / lane by lane.

A row of pairs is too short for LLVM's loop vectoriser, which leaves most of it to a scalar tail.
LLVM maps these vectors onto whatever registers the processor has.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_lanes = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), LANES)(order))


def _widen(builder: Any, value: Any) -> Any:
    """A vector as it is; a scalar in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, LANES)(ir.Undefined)
    return _shuffle(builder, builder.insert_element(empty, value, ir.IntType(32)(0)), [0] * LANES)


def _define_operator(function: Callable[..., Any], instruction: str) -> None:
    operands = [(_lanes, _lanes), (_lanes, types.float64), (types.float64, _lanes)]

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        left, right = (_widen(builder, argument) for argument in arguments)
        return getattr(builder, instruction)(left, right, flags=["contract"])

    type_callable(function)(lambda _: lambda a, b: _lanes if (a, b) in operands else None)
    for pair in operands:
        lower_builtin(function, *pair)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = signature.args[0]
    table = context.make_array(kind)(context, builder, arguments[0])
    item = cgutils.get_item_pointer(context, builder, kind, table, arguments[1:3])
    return builder.bitcast(item, _VECTOR.as_pointer())


@intrinsic
def load(_: Any, table: Any, row: Any, column: Any) -> Any:
    """table[row, column : column + LANES]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return _lanes(table, types.intp, types.intp), generate


@intrinsic
def store(_: Any, table: Any, row: Any, column: Any, value: Any) -> Any:
    """table[row, column : column + LANES] = value"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments)
        builder.store(_widen(builder, arguments[3]), address, align=8)

    return types.void(table, types.intp, types.intp, value), generate


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return _lanes(types.float64), lambda _, builder, __, arguments: _widen(builder, arguments[0])


@intrinsic
def first(_: Any, count: Any, value: Any) -> Any:
    """The first `count` lanes, and zero in the others."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        count = _widen(builder, arguments[0])
        is_kept = builder.icmp_signed("<", count.type(list(range(LANES))), count)
        return builder.select(is_kept, arguments[1], _VECTOR(None))

    return _lanes(types.int32, _lanes), generate


@intrinsic
def positive(_: Any, value: Any) -> Any:
    """max(value, 0) in each lane."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        zero = _VECTOR(None)
        return builder.select(builder.fcmp_ordered(">", arguments[0], zero), arguments[0], zero)

    return _lanes(_lanes), generate


@intrinsic
def total(_: Any, value: Any) -> Any:
    """The sum of the lanes."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for distance in (4, 2, 1):
            partners = [lane ^ distance for lane in range(LANES)]
            sums = builder.fadd(sums, _shuffle(builder, sums, partners))
        return builder.extract_element(sums, ir.IntType(32)(0))

    return types.float64(_lanes), generate

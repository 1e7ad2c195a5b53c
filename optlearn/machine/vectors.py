"""A fixed count of numbers as one numba value, with + - * / lane by lane.

numba leaves vectors to LLVM's loop vectoriser, which keeps a block of sums in memory and leaves
most of a short loop to a scalar tail. These stay in registers, split to fit any processor.
A plain number may stand for a vector that holds it in every lane. Nothing here checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from optlearn.machine.memory import first_entry

_FUSE = ("contract",)
_LANE_NUMBER = ir.IntType(32)


class _VectorType(types.Type):
    def __init__(self, dtype: Any, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        super().__init__(f"Vector({dtype} x {lanes})")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _VectorType) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, kind.lanes))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    order = ir.VectorType(_LANE_NUMBER, len(lanes))(list(lanes))
    return builder.shuffle_vector(vector, vector, order)


def _spread(builder: Any, value: Any, lanes: int) -> Any:
    """A vector as it is; a number in every lane."""
    if isinstance(value.type, ir.VectorType):
        return value
    empty = ir.VectorType(value.type, lanes)(ir.Undefined)
    first_lane = ir.VectorType(_LANE_NUMBER, lanes)(None)
    one = builder.insert_element(empty, value, _LANE_NUMBER(0))
    return builder.shuffle_vector(one, empty, first_lane)


def _index_type(index: Any) -> Any:
    is_tuple = isinstance(index, types.BaseTuple)
    return types.UniTuple(types.intp, len(index)) if is_tuple else types.intp


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any) -> Any:
    """Of a vector within the first argument, at the index that is the second."""
    (kind, index_kind), (numbers, index) = signature.args[:2], arguments[:2]
    if isinstance(index_kind, types.BaseTuple):
        array = context.make_array(kind)(context, builder, numbers)
        indices = cgutils.unpack_tuple(builder, index)
        entry = cgutils.get_item_pointer(context, builder, kind, array, indices)
    else:
        entry = builder.gep(first_entry(context, builder, kind, numbers), [index])
    return builder.bitcast(entry, context.get_value_type(vector).as_pointer())


def loader(lanes: int) -> Callable[..., Any]:
    @intrinsic
    def load(_: Any, numbers: Any, index: Any) -> Any:
        """The entries of a contiguous array or a pointer, from a flat index or a tuple on."""
        vector = _VectorType(numbers.dtype, lanes)

        def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            address = _address(context, builder, signature, arguments, vector)
            return builder.load(address, align=vector.dtype.bitwidth // 8)

        return vector(numbers, _index_type(index)), generate

    return load


def filler(lanes: int) -> Callable[..., Any]:
    @intrinsic
    def filled(_: Any, like: Any, number: Any) -> Any:
        """One number in every lane, in the precision of an array."""

        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            return _spread(builder, arguments[1], lanes)

        return _VectorType(like.dtype, lanes)(like, like.dtype), generate

    return filled


@intrinsic
def store(_: Any, numbers: Any, index: Any, vector: Any) -> Any:
    """The reverse of a load."""
    if not isinstance(vector, _VectorType) or vector.dtype != numbers.dtype:
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, signature, arguments, vector)
        builder.store(arguments[2], address, align=vector.dtype.bitwidth // 8)

    return types.void(numbers, _index_type(index), vector), generate


@intrinsic
def first(_: Any, count: Any, vector: Any) -> Any:
    """The first `count` lanes, and zero in the others."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        counts, values = _spread(builder, arguments[0], vector.lanes), arguments[1]
        is_kept = builder.icmp_signed("<", counts.type(list(range(vector.lanes))), counts)
        return builder.select(is_kept, values, values.type(None))

    return vector(types.int32, vector), generate


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes, whose count is a power of two."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        sums = arguments[0]
        while half := sums.type.count // 2:
            sums = builder.fadd(*(_pick(builder, sums, range(i, i + half)) for i in (0, half)))
        return builder.extract_element(sums, _LANE_NUMBER(0))

    return vector.dtype(vector), generate


@intrinsic
def add_pieces(_: Any, sums: Any, vector: Any) -> Any:
    """`sums` plus each piece, of its own length, of a longer vector."""

    def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        result = arguments[0]
        for start in range(0, vector.lanes, sums.lanes):
            piece = _pick(builder, arguments[1], range(start, start + sums.lanes))
            result = builder.fadd(result, piece, flags=_FUSE)
        return result

    return sums(sums, vector), generate


def _chooser(comparison: str) -> Callable[..., Any]:
    @intrinsic
    def choose(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def generate(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
            vectors = [_spread(builder, argument, left.lanes) for argument in arguments]
            return builder.select(builder.fcmp_ordered(comparison, *vectors[:2]), *vectors[2:])

        others = (left if kind == left else left.dtype for kind in (right, then, otherwise))
        return left(left, *others), generate

    return choose


# (left, right, then, otherwise), lane by lane.
where_greater, where_equal = _chooser(">"), _chooser("==")


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def result(left, right):  # type: ignore[no-untyped-def]  # numba refuses annotations here
        vector, other = (left, right) if isinstance(left, _VectorType) else (right, left)
        is_defined = isinstance(vector, _VectorType) and other in (vector, vector.dtype)
        return vector if is_defined else None

    def generate(_: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vectors = (_spread(builder, each, signature.return_type.lanes) for each in arguments)
        return getattr(builder, instruction)(*vectors, flags=_FUSE)

    type_callable(symbol)(lambda _: result)
    for operands in (_VectorType,) * 2, (_VectorType, types.Float), (types.Float, _VectorType):
        lower_builtin(symbol, *operands)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")

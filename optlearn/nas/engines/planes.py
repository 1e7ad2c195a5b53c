"""One channel of an image as one numba value, so that kernels keep it in vector registers.

LLVM's own vectoriser does not hold a block of sums in registers across a loop. A plane is an
LLVM vector of PIXELS numbers, which it splits to fit whatever the processor has. Planes add,
and multiply by planes or numbers. Nothing here checks an index.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from optlearn.nas.plan import PIXELS

LANES = 16
_FUSE = ("contract",)


class _Plane(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Plane({dtype})")


@register_model(_Plane)
class _PlaneModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Plane) -> None:
        number = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(number, PIXELS))


def _pick(builder: Any, vector: Any, positions: list[int]) -> Any:
    kind = ir.VectorType(ir.IntType(32), len(positions))
    return builder.shuffle_vector(vector, vector, ir.Constant(kind, positions))


def _spread(builder: Any, number: Any) -> Any:
    empty = ir.Constant(ir.VectorType(number.type, PIXELS), ir.Undefined)
    return _pick(builder, builder.insert_element(empty, number, ir.IntType(32)(0)), [0] * PIXELS)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, width: int) -> Any:
    """To `width` numbers of the array that is the first argument, from the index that is next."""
    array = signature.args[0]
    data = context.make_array(array)(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_value_type(array.dtype), width)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """array[index : index + PIXELS]"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, PIXELS), align=4)

    return _Plane(array.dtype)(array, types.intp), generate


@intrinsic
def store(_: Any, array: Any, index: Any, plane: Any) -> Any:
    """array[index : index + PIXELS] = plane"""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, PIXELS)
        builder.store(arguments[2], pointer, align=4)

    return types.void(array, types.intp, _Plane(array.dtype)), generate


@intrinsic
def fold_into(_: Any, array: Any, index: Any, plane: Any) -> Any:
    """Add a plane's pixels to LANES running sums, which is far cheaper than to one."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = _pointer(context, builder, signature, arguments, LANES)
        sums = builder.load(pointer, align=4)
        for first in range(0, PIXELS, LANES):
            part = _pick(builder, arguments[2], list(range(first, first + LANES)))
            sums = builder.fadd(sums, part, flags=_FUSE)
        builder.store(sums, pointer, align=4)

    return types.void(array, types.intp, _Plane(array.dtype)), generate


@intrinsic
def drain(_: Any, array: Any, index: Any) -> Any:
    """The total of LANES running sums, which go back to zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _pointer(context, builder, signature, arguments, LANES)
        sums = builder.load(pointer, align=4)
        builder.store(ir.Constant(sums.type, None), pointer, align=4)
        while half := sums.type.count // 2:
            halves = (_pick(builder, sums, list(range(i, i + half))) for i in (0, half))
            sums = builder.fadd(*halves)
        return builder.extract_element(sums, ir.IntType(32)(0))

    return array.dtype(array, types.intp), generate


@intrinsic
def filled(_: Any, like: Any, number: Any) -> Any:
    """A plane of one number, in the precision of an array."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(builder, arguments[1])

    return _Plane(like.dtype)(like, like.dtype), generate


def _chooser(comparison: str) -> Callable[..., Any]:
    def choose(_: Any, left: Any, right: Any, then: Any, otherwise: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, planes: Any) -> Any:
            return builder.select(builder.fcmp_ordered(comparison, *planes[:2]), *planes[2:])

        return left(left, left, left, left), generate

    return intrinsic(choose)


# (left, right, then, otherwise), pixel by pixel.
where_greater, where_equal = _chooser(">"), _chooser("==")


def _define(symbol: Callable[..., Any], instruction: str) -> None:
    @type_callable(symbol)
    def infer(_: Any) -> Any:
        def result(left, right):  # type: ignore[no-untyped-def]
            return left if isinstance(left, _Plane) and right in (left, left.dtype) else None

        return result

    @lower_builtin(symbol, _Plane, _Plane)
    @lower_builtin(symbol, _Plane, types.Float)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments
        right = right if right.type == left.type else _spread(builder, right)
        return getattr(builder, instruction)(left, right, flags=_FUSE)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")

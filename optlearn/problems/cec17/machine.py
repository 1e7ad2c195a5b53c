"""The few machine operations that the compiled form needs and numba does not offer.

An evaluation takes about as long as allocating one array, so the compiled form works on pointers
and keeps its scratch space on the stack.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

Pointer = Any  # to numbers; indexed like a vector
REALS = types.CPointer(types.float64)

# Enough independent sums to hide the latency of a multiply-add, and few enough for registers.
LANES = 32
# The longest vector is F7's at D = 100, which has 200 entries before padding.
_SCRATCH_LENGTH = 7 * LANES


@intrinsic
def scratch(_: Any) -> Any:
    """An uninitialised vector that lives until the calling function returns."""

    def generate(context: Any, builder: Any, *_: Any) -> Any:
        return cgutils.alloca_once(builder, ir.DoubleType(), size=_SCRATCH_LENGTH)

    return REALS(), generate


@intrinsic
def at(_: Any, numbers: Any, offset: Any) -> Any:
    """A pointer this many entries into a contiguous array, or past another pointer."""

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        start = arguments[0]
        if isinstance(numbers, types.Array):
            start = context.make_array(numbers)(context, builder, start).data
        return builder.gep(start, [arguments[1]])

    return types.CPointer(numbers.dtype)(numbers, types.intp), generate


@intrinsic
def call(_: Any, address: Any, arguments: Any) -> Any:
    """The float that the C function at an address returns for a tuple of arguments."""

    def generate(context: Any, builder: Any, _: Any, given: Any) -> Any:
        values = cgutils.unpack_tuple(builder, given[1])
        function = ir.FunctionType(ir.DoubleType(), [value.type for value in values])
        return builder.call(builder.inttoptr(given[0], function.as_pointer()), values)

    return types.float64(address, arguments), generate


@intrinsic
def combine_rows(_: Any, out: Any, weights: Any, matrix: Any, rows: Any, columns: Any) -> Any:
    """out = weights @ matrix, where `columns` is a multiple of LANES.

    LLVM would keep the sums in memory; written as one wide vector, they stay in registers.
    """
    vector = ir.VectorType(ir.DoubleType(), LANES)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)

    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        out, weights, matrix, rows, columns = arguments
        sums = cgutils.alloca_once(builder, vector)

        def lanes(start: Any, offset: Any) -> Any:
            return builder.bitcast(builder.gep(start, [offset]), vector.as_pointer())

        zero, step = columns.type(0), columns.type(LANES)
        with cgutils.for_range_slice(builder, zero, columns, step) as (column, _):
            builder.store(vector(None), sums)
            with cgutils.for_range(builder, rows) as row:
                weight = builder.load(builder.gep(weights, [row.index]))
                weight = builder.insert_element(vector(None), weight, ir.IntType(32)(0))
                offset = builder.add(builder.mul(row.index, columns), column)
                entries = builder.load(lanes(matrix, offset), align=8)
                spread = builder.shuffle_vector(weight, weight, first_lane)
                product = builder.fmul(spread, entries, flags=["contract"])
                builder.store(builder.fadd(builder.load(sums), product, flags=["contract"]), sums)
            builder.store(builder.load(sums), lanes(out, column), align=8)
        return context.get_dummy_value()

    return types.none(REALS, REALS, REALS, types.intp, types.intp), generate

"""Sixteen doubles or singles held in vector registers, and two machine instructions that Numba does not expose.

Numba keeps a short accumulator in memory; holding it in registers makes sparse-times-dense several times faster.
LLVM maps the vector onto whatever the processor has. Arrays hold either precision and must be C-contiguous.
Nothing is bounds-checked.
"""
# mypy: disable-error-code="no-untyped-def"

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
LINE = 8  # the doubles in a cache line, for loops that would only wait for a second one
_INT = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self, dtype, width=LANES):
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, kind):
        super().__init__(manager, kind, ir.VectorType(manager[kind.dtype].get_value_type(), kind.width))


def aligned_zeros(rows: int, width: int = LANES, dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that reading a row touches no more lines than it must."""
    size = np.dtype(dtype).itemsize
    raw: np.ndarray = np.zeros(rows * width + 64 // size, dtype)
    skip = -raw.ctypes.data % 64 // size
    return raw[skip : skip + rows * width].reshape(rows, width)


def _converted(builder, lanes, source, target, vector):
    if source == target:
        return lanes
    return (builder.fpext if source.bitwidth < target.bitwidth else builder.fptrunc)(lanes, vector)


def _address(context, builder, array_type, offset_type, array, offset, pointee):
    data = context.make_array(array_type)(context, builder, array).data
    offset = context.cast(builder, offset, offset_type, types.intp)
    return builder.bitcast(builder.gep(data, [offset]), pointee.as_pointer())


def _zeros(context, builder, signature, arguments):
    return ir.Constant(context.get_value_type(signature.return_type), None)


def _load(context, builder, signature, arguments):
    """The last two arguments are an array and an offset into it."""
    lanes, stored = signature.return_type, signature.args[-2].dtype
    vector = context.get_value_type(_Lanes(stored, lanes.width))
    loaded = builder.load(_address(context, builder, *signature.args[-2:], *arguments[-2:], vector), align=4)
    return _converted(builder, loaded, stored, lanes.dtype, context.get_value_type(lanes))


def _zero_and_load(lanes):
    """The two ways to make lanes of one kind. What is done with lanes keeps their precision and width."""

    @intrinsic
    def zero(typing):
        return lanes(), _zeros

    @intrinsic
    def load(typing, array, offset):
        """The lanes that start `offset` elements into `array`."""
        return lanes(array, offset), _load

    return zero, load


zero_lanes, load_lanes = _zero_and_load(_Lanes(types.float64))
zero_singles, load_singles = _zero_and_load(_Lanes(types.float32))
zero_line, load_line = _zero_and_load(_Lanes(types.float64, LINE))


@intrinsic
def zero_like(typing, array):
    return _Lanes(array.dtype)(array), _zeros


@intrinsic
def load_like(typing, lanes, array, offset):
    """As `load_lanes`, in the precision of some other lanes, for a loop that serves both."""
    return lanes(lanes, array, offset), _load


@intrinsic
def store_lanes(typing, array, offset, lanes):
    def emit(context, builder, signature, arguments):
        vector = context.get_value_type(_Lanes(array.dtype, lanes.width))
        value = _converted(builder, arguments[2], lanes.dtype, array.dtype, vector)
        builder.store(value, _address(context, builder, array, offset, *arguments[:2], vector), align=4)

    return types.void(array, offset, lanes), emit


def _adder(fused_types):
    @intrinsic
    def add(typing, total, weight, lanes):
        """`total + weight * lanes`, where `weight` is one number or has lanes too."""

        def emit(context, builder, signature, arguments):
            (start, weights, values), flags = arguments, ["contract"] * (total.dtype in fused_types)
            if weight != total:
                first = builder.insert_element(ir.Constant(start.type, None), weights, _INT(0))
                weights = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, total.width), None))
            return builder.fadd(start, builder.fmul(weights, values, flags=flags), flags=flags)

        return total(total, total if weight == total else total.dtype, total), emit

    return add


add_scaled = _adder((types.float32, types.float64))
# A long sum of singles waits on each step, and an addition is done sooner than a fused multiply-add.
add_to_sum = _adder((types.float64,))


def _prefetcher(elements):
    @intrinsic
    def fetch(typing, array, offset):
        """Start fetching the cache lines that hold some elements, from `offset` elements into `array`."""

        def emit(context, builder, signature, arguments):
            address = _address(context, builder, array, offset, *arguments, ir.IntType(8))
            kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
            function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            for line in range(0, elements * array.dtype.bitwidth // 8, 64):
                builder.call(function, [builder.gep(address, [_INT(line)]), _INT(0), _INT(3), _INT(1)])

        return types.void(array, offset), emit

    return fetch


prefetch, prefetch_lanes = _prefetcher(1), _prefetcher(LANES)


@intrinsic
def popcount(typing, word):
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])

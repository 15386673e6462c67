"""Sixteen doubles held in vector registers, and two machine instructions that Numba does not expose.

Numba keeps a short accumulator in memory; holding it in registers makes sparse-times-dense several times faster.
LLVM maps the vector onto whatever the processor has. Arrays hold doubles or singles and must be C-contiguous.
Nothing is bounds-checked.
"""
# mypy: disable-error-code="no-untyped-def"

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

LANES = 16
_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INT = ir.IntType(32)


class _Lanes(types.Type):
    pass


_lanes = _Lanes("Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager, kind):
        super().__init__(manager, kind, _VECTOR)


def aligned_zeros(rows: int, width: int = LANES, dtype: type = np.float64) -> np.ndarray:
    """Zeros that start on a cache line, so that reading a row touches no more lines than it must."""
    size = np.dtype(dtype).itemsize
    raw: np.ndarray = np.zeros(rows * width + 64 // size, dtype)
    skip = -raw.ctypes.data % 64 // size
    return raw[skip : skip + rows * width].reshape(rows, width)


def _stored(context, array):
    return ir.VectorType(context.get_data_type(array.dtype), LANES)


def _address(context, builder, signature, arguments, pointee):
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    offset = context.cast(builder, arguments[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(array.data, [offset]), pointee.as_pointer())


@intrinsic
def zero_lanes(typing):
    return _lanes(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load_lanes(typing, array, offset):
    """The lanes that start `offset` elements into `array`."""

    def emit(context, builder, signature, arguments):
        stored = _stored(context, array)
        lanes = builder.load(_address(context, builder, signature, arguments, stored), align=4)
        return lanes if stored == _VECTOR else builder.fpext(lanes, _VECTOR)

    return _lanes(array, offset), emit


@intrinsic
def store_lanes(typing, array, offset, lanes):
    def emit(context, builder, signature, arguments):
        stored = _stored(context, array)
        value = arguments[2] if stored == _VECTOR else builder.fptrunc(arguments[2], stored)
        builder.store(value, _address(context, builder, signature, arguments, stored), align=4)

    return types.void(array, offset, lanes), emit


@intrinsic
def add_scaled(typing, total, weight, lanes):
    """`total + weight * lanes`."""

    def emit(context, builder, signature, arguments):
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[1], _INT(0))
        spread = builder.shuffle_vector(first, first, ir.Constant(ir.VectorType(_INT, LANES), None))
        return builder.fadd(arguments[0], builder.fmul(spread, arguments[2], flags=["contract"]), flags=["contract"])

    return _lanes(total, types.float64, lanes), emit


@intrinsic
def prefetch(typing, array, offset):
    """Start fetching the cache line `offset` elements into `array`."""

    def emit(context, builder, signature, arguments):
        address = _address(context, builder, signature, arguments, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [address.type, _INT, _INT, _INT])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, _INT(0), _INT(3), _INT(1)])

    return types.void(array, offset), emit


@intrinsic
def popcount(typing, word):
    return types.int64(types.uint64), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])

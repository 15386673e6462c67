"""Sixteen single-precision numbers, one cache line, held in vector registers: `lanes` for rough work.

Arrays must be C-contiguous float32 with sixteen columns, and nothing is bounds-checked.
"""
# mypy: disable-error-code="no-untyped-def"

from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import models, register_model

from bench.numerics.lanes import LANES

intrinsic: Any = extending.intrinsic  # callers do not pass the typing context that each definition takes
_ROW = ir.VectorType(ir.FloatType(), LANES)


class _Singles(types.Type):
    pass


_singles = _Singles("Singles")
register_model(_Singles)(lambda manager, kind: models.PrimitiveModel(manager, kind, _ROW))


def _row(context, builder, signature, arguments):
    rows = builder.bitcast(
        context.make_array(signature.args[0])(context, builder, arguments[0]).data, _ROW.as_pointer()
    )
    return builder.gep(rows, [arguments[1]])


@intrinsic
def load(typing, array, row):
    return _singles(array, types.intp), lambda context, builder, *call: builder.load(
        _row(context, builder, *call), align=4
    )


@intrinsic
def store(typing, array, row, singles):
    def emit(context, builder, signature, arguments):
        builder.store(arguments[2], _row(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, singles), emit


@intrinsic
def spread(typing, number):
    """One number in every lane."""

    def emit(context, builder, signature, arguments):
        row = ir.Constant(_ROW, None)
        for lane in range(LANES):
            row = builder.insert_element(row, arguments[0], ir.IntType(32)(lane))
        return row

    return _singles(types.float32), emit


@intrinsic
def fused(typing, total, left, right):
    """`total + left * right`, lane by lane."""

    def emit(context, builder, signature, arguments):
        return builder.fadd(arguments[0], builder.fmul(*arguments[1:], flags=["contract"]), flags=["contract"])

    return _singles(total, left, right), emit

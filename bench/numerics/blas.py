"""Two BLAS routines on views of a larger matrix, in place and without the GIL. SciPy's wrappers would copy a view."""

import ctypes
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address


def subtract_product(out: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    """`out -= left @ right.T`. If they are one array, only the upper triangle changes."""
    if left is right:
        _call("syrk", out, b"L", b"T", *left.shape, -1.0, left, 1.0, out)
    else:
        _call("gemm", out, b"T", b"N", len(right), *left.shape, -1.0, right, left, 1.0, out)


def times_triangle(rows: np.ndarray, upper: np.ndarray, transposed: bool = False) -> None:
    """`rows @= upper`, or its transpose."""
    _call("trmm", rows, b"L", b"L", b"T" if transposed else b"N", b"N", *rows.shape[::-1], 1.0, upper, rows)


def _call(name: str, out: np.ndarray, *arguments: Any) -> None:
    """BLAS takes everything by address, and reads each of our matrices as its transpose."""
    real, addresses = np.ctypeslib.as_ctypes_type(out.dtype), list[Any]()
    for each in arguments:
        if isinstance(each, np.ndarray):
            assert each.dtype == out.dtype and (each.strides[1] == each.itemsize or each.shape[1] == 1)
            stride = max(each.strides[0] // each.itemsize, each.shape[1])
            addresses += [each.ctypes.data, ctypes.byref(ctypes.c_int(stride))]
        else:
            kind = {bytes: ctypes.c_char, int: ctypes.c_int, float: real}[type(each)]
            addresses.append(ctypes.byref(kind(each)))
    _routine("sd"[out.itemsize // 8] + name, len(addresses))(*addresses)


@cache
def _routine(name: str, arguments: int) -> Any:
    address = get_cython_function_address("scipy.linalg.cython_blas", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)

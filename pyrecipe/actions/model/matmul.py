"""Multiplies NumPy's matrices on our kernels. NumPy's BLAS would start a second team of threads."""

import numpy as np

from pyrecipe.actions.decoding.scores import Floats
from pyrecipe.runtime.build import cpu_build


def matmul(left: Floats, right: Floats, threads: int) -> Floats:
    """Returns `left @ right`. Either may be a transposed view."""
    (rows, depth), (right_depth, columns) = left.shape, right.shape
    if depth != right_depth or not left.dtype == right.dtype == np.float32:
        raise RuntimeError(f"the operands must be float32 and agree: {left.shape}, {right.shape}")
    product = np.empty((rows, columns), np.float32)
    operands = *_strided(left), *_strided(right), product.ctypes.data
    cpu_build().module.float32.matmul(*operands, rows, columns, depth, threads)
    return product


def _strided(matrix: Floats) -> tuple[int, int, int]:
    row_bytes, column_bytes = matrix.strides
    return matrix.ctypes.data, row_bytes // matrix.itemsize, column_bytes // matrix.itemsize

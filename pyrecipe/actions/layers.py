"""Layers for inference on NumPy arrays and the CPU kernels."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from pyrecipe.runtime import Layer, StackWeights
from pyrecipe.runtime.build import cpu_build

Floats = NDArray[np.float32]
Weights = Mapping[str, Floats]  # a network's `state_dict`


class Linear:
    """Applies the `nn.Linear` called `name` in `weights`."""

    def __init__(self, weights: Weights, name: str, threads: int) -> None:
        self._weight = np.ascontiguousarray(weights[f"{name}.weight"].T)
        self._bias, self._threads = weights[f"{name}.bias"], threads

    def __call__(self, input: Floats) -> Floats:
        output = matmul(input, self._weight, self._threads)
        output += self._bias
        return output


def gru(weights: Weights, name: str, threads: int, takes_ids: bool = False) -> Layer:
    """Returns the GRU called `name` in `weights`, packed for the kernels."""
    prefix = f"{name}."
    own = {
        key.removeprefix(prefix): each for key, each in weights.items() if key.startswith(prefix)
    }
    return Layer(StackWeights.of("gru", own, takes_ids=takes_ids), threads)


def matmul(left: Floats, right: Floats, threads: int) -> Floats:
    """Returns `left @ right`. Either may be a transposed view.

    NumPy's BLAS would start a second team of threads.
    """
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

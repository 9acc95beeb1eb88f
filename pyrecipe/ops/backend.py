"""What the operators need from a device. Each back end is a module with these functions.

Callers have checked types, shapes and devices. A back end checks what it has to read from the
device to know: the token ids and the batch sizes.
"""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

# The H-wide columns of `saved` and `d_gates`; csrc/gru_cell.h names them.
SAVED_COLUMNS = 5
GRAD_COLUMNS = 4


class Recurrence(NamedTuple):
    """One layer in one direction. Tensors are contiguous; tokens lie as in a PackedSequence."""

    weight_hh: Tensor
    batch_sizes: Tensor
    batch: int
    reverse: bool


class RmspropSettings(NamedTuple):
    lr: float
    alpha: float
    eps: float
    weight_decay: float
    momentum: float
    maximize: bool


class Backend(Protocol):
    DTYPES: tuple[torch.dtype, ...]

    def gru_forward(
        self,
        recurrence: Recurrence,
        inputs: Tensor,
        ids: Tensor | None,
        bias_ih: Tensor | None,
        bias_hh: Tensor | None,
        initial: Tensor | None,
        output: Tensor,
        last: Tensor,
        saved: Tensor | None,
    ) -> None:
        """`inputs` is W_ih x for each token, or a table with any strides whose rows `ids` pick."""

    def gru_backward(
        self,
        recurrence: Recurrence,
        d_output: Tensor | None,
        d_last: Tensor | None,
        saved: Tensor,
        d_gates: Tensor,
        wants_initial: bool,
    ) -> Tensor:
        """Fill `d_gates`. The result is the initial state's gradient, if that is wanted."""

    def matmul(self, left: Tensor, right: Tensor, out: Tensor) -> None:
        """Operands have any strides; `out` is contiguous."""

    def sum_by_token(self, rows: Tensor, ids: Tensor, vocabulary: int) -> tuple[Tensor, Tensor]:
        """The distinct ids in ascending order, and the sum of each one's rows, in a fixed order."""

    def scatter_columns(self, rows: Tensor, ids: Tensor, out: Tensor) -> None:
        """Write `sum_by_token`'s result as columns of `out`, and zeros between them."""

    def rmsprop(
        self,
        grad: Tensor,
        weight: Tensor,
        mean_square: Tensor,
        mean: Tensor | None,
        velocity: Tensor | None,
        settings: RmspropSettings,
    ) -> None: ...

    def rmsprop_rows(
        self,
        grad: Tensor,
        rows: Tensor,
        weight: Tensor,
        mean_square: Tensor,
        row_steps: Tensor,
        step: Tensor,
        settings: RmspropSettings,
    ) -> None:
        """`rows` and `grad` are `sum_by_token`'s result."""


def find_backend(device: torch.device) -> Backend | None:
    if device.type == "cpu":
        from pyrecipe.ops import cpu

        return cpu
    return None


def backend_for(tensor: Tensor) -> Backend:
    backend = find_backend(tensor.device)
    if backend is None:
        raise RuntimeError(f"pyrecipe has no kernels for {tensor.device.type}; use the CPU")
    if tensor.dtype not in backend.DTYPES:
        raise RuntimeError(f"pyrecipe has no {tensor.device.type} kernels for {tensor.dtype}")
    return backend


def address(tensor: Tensor | None) -> int:
    return 0 if tensor is None else tensor.data_ptr()


def contiguous(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()

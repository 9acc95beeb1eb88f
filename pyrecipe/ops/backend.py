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
    batch_sizes: Tensor  # May add up to fewer tokens than there are rows; the rest get zeros.
    batch: int
    reverse: bool


class Gradients(NamedTuple):
    """Contiguous tensors to fill, or None where unwanted. Ids never want the first two."""

    input: Tensor | None
    weight_ih: Tensor | None
    weight_hh: Tensor | None
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    initial: Tensor | None


class RmspropSettings(NamedTuple):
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
        input: Tensor,
        weight_in: Tensor,
        bias_ih: Tensor | None,
        bias_hh: Tensor | None,
        initial: Tensor | None,
        output: Tensor,
        last: Tensor,
        saved: Tensor | None,
    ) -> None:
        """`input` is rows or ids. `weight_in` is W_ih transposed, and has any strides."""

    def gru_backward(
        self,
        recurrence: Recurrence,
        d_output: Tensor | None,
        d_last: Tensor | None,
        saved: Tensor,
        input: Tensor,
        weight_in: Tensor,
        stateless_tokens: int,
        gradients: Gradients,
    ) -> Tensor:
        """Fill `gradients`; return `d_gates`. The first `stateless_tokens` follow zero states."""

    def sum_by_token(
        self, rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
    ) -> tuple[Tensor, Tensor]:
        """The ids in ascending order, and the sum of each one's rows, taken in a fixed order.

        A back end that would have to wait to count the ids repeats them, with rows of zeros.
        """

    def sum_into_columns(self, rows: Tensor, ids: Tensor, out: Tensor) -> None:
        """Fill contiguous [width, vocabulary] `out` with the same sums, and zeros between them."""

    def rmsprop(
        self,
        grad: Tensor,
        weight: Tensor,
        mean_square: Tensor,
        mean: Tensor | None,
        velocity: Tensor | None,
        lr: Tensor,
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
        lr: Tensor,
        settings: RmspropSettings,
    ) -> None:
        """`rows` may repeat. `step` and `lr` have one element, on the CPU or the device."""


def find_backend(device: torch.device) -> Backend | None:
    if device.type == "cpu":
        from pyrecipe.ops import cpu

        return cpu
    if device.type == "cuda":
        from pyrecipe.ops import cuda

        return cuda
    return None


def backend_for(tensor: Tensor) -> Backend:
    backend = find_backend(tensor.device)
    if backend is None:
        raise RuntimeError(f"pyrecipe has no kernels for {tensor.device.type}; use the CPU or CUDA")
    if tensor.dtype not in backend.DTYPES:
        raise RuntimeError(f"pyrecipe has no {tensor.device.type} kernels for {tensor.dtype}")
    return backend


def address(tensor: Tensor | None) -> int:
    return 0 if tensor is None else tensor.data_ptr()


def contiguous(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()

"""What the operators need from a device. Modules in `cpu` and `cuda` have these functions.

Callers have checked types, shapes and devices. A back end checks what it has to read from the
device to know: the token ids and the batch sizes.
"""

from typing import NamedTuple, Protocol

import torch
from torch import Tensor

# The H-wide columns of `saved` and `d_gates`; csrc/gru_cell.h names them.
SAVED_COLUMNS = 5
GRAD_COLUMNS = 4


class Weights(NamedTuple):
    """One direction's parameters, shaped as nn.GRU's. All but a table of ids are contiguous."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None = None
    bias_hh: Tensor | None = None


class Layer(NamedTuple):
    """One layer's weights, and its input, whose tokens lie as in a PackedSequence."""

    input: Tensor  # [rows, width] values, or [rows] ids.
    directions: list[Weights]  # The second, if there is one, takes the steps in reverse.
    batch_sizes: Tensor | None  # None if every step is full. Rows past their sum get zeros.
    batch: int
    steps: int
    path: str | None  # Which CUDA kernels to run; None leaves that to the back end.


class Gradients(NamedTuple):
    """Contiguous tensors to fill, or None where unwanted. Ids want none for the input or W_ih."""

    input: Tensor | None
    directions: list[list[Tensor | None]]  # Four for each, in the order of `Weights`.
    initial: Tensor | None


class RmspropSettings(NamedTuple):
    alpha: float
    eps: float
    weight_decay: float
    momentum: float
    maximize: bool


class RmspropTensors(NamedTuple):
    """Lists with a tensor for each parameter."""

    weights: list[Tensor]
    grads: list[Tensor]
    mean_squares: list[Tensor]
    means: list[Tensor]  # Empty unless centred.
    velocities: list[Tensor]  # Empty without momentum.
    steps: list[Tensor]  # Empty if they are not to be counted.


class RmspropTable:
    """The addresses of contiguous tensors of one type, as csrc/rmsprop_fields.h reads them.

    The steps are single numbers on one device, all float32 or all float64.
    """

    def __init__(self, tensors: RmspropTensors) -> None:
        self.tensors = tensors
        addresses = [list(map(Tensor.data_ptr, column)) for column in tensors]
        self.weight_addresses = addresses[0]
        is_double = bool(tensors.steps) and tensors.steps[0].dtype is torch.float64
        self.columns = *addresses, list(map(Tensor.numel, tensors.weights)), is_double


class SparseRows(NamedTuple):
    """A gradient that is sparse in its rows."""

    ids: Tensor  # These may repeat.
    values: Tensor  # Contiguous, [len(ids), width].
    height: int


class GruBackend(Protocol):
    """Runs a layer. With D directions, states are [D, batch, H] and outputs [rows, D * H]."""

    DTYPES: tuple[torch.dtype, ...]

    def forward(
        self,
        layer: Layer,
        initial: Tensor | None,
        output: Tensor,
        last: Tensor,
        saved: Tensor | None,
    ) -> None:
        """Fills `output`, `last` and `saved`, which is [D, rows, SAVED_COLUMNS * H]."""

    def backward(
        self,
        layer: Layer,
        d_output: Tensor | None,
        d_last: Tensor | None,
        saved: Tensor,
        had_initial: bool,
        gradients: Gradients,
    ) -> Tensor:
        """Fills `gradients`, and returns the gates' gradients, [D, rows, GRAD_COLUMNS * H]."""


class UpdateBackend(Protocol):
    """Sums gradients by token, clips them and applies them."""

    def sum_by_token(
        self, rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
    ) -> tuple[Tensor, Tensor]:
        """Returns the ids in ascending order, and each one's sum of rows, in a fixed order.

        A back end that would have to wait to count the ids repeats them, with rows of zeros.
        """

    def sum_into_columns(self, rows: Tensor, ids: Tensor, out: Tensor) -> None:
        """Fills contiguous [width, vocabulary] `out` with the same sums, and zeros between them."""

    def clip_norm(
        self, dense: list[Tensor], sparse: list[SparseRows], max_norm: float
    ) -> tuple[Tensor, Tensor]:
        """Returns the 2-norm of the gradients, and the factor that it has applied to `dense`."""

    def rmsprop(self, table: RmspropTable, lr: Tensor, settings: RmspropSettings) -> None:
        """Updates every parameter, and adds 1 to its step, which may be on the CPU."""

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


def address(tensor: Tensor | None) -> int:
    return 0 if tensor is None else tensor.data_ptr()


def contiguous(tensor: Tensor | None) -> Tensor | None:
    return None if tensor is None else tensor.contiguous()

"""What the operators need from a device. Modules in `cpu` and `cuda` have these functions.

Callers have checked types, shapes and devices. A back end checks what it has to read from the
device to know: the token ids and the batch sizes.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import torch
from torch import Tensor

from pyrecipe.runtime.cells import Cell


class Weights(NamedTuple):
    """One direction's parameters, shaped as torch's. All but a table of ids are contiguous."""

    weight_ih: Tensor
    weight_hh: Tensor
    bias_ih: Tensor | None
    bias_hh: Tensor | None
    weight_hr: Tensor | None

    @property
    def hidden(self) -> int:
        return (self.weight_hh if self.weight_hr is None else self.weight_hr).shape[1]

    @property
    def projected(self) -> int:
        """The width of h where W_hr narrows it, and otherwise 0."""
        return 0 if self.weight_hr is None else self.weight_hh.shape[1]


def as_weights(listed: Sequence[Tensor | None]) -> Weights:
    """Names what torch lists for one direction: W_ih, W_hh, the biases if any, W_hr if any."""
    biases = listed[2:4] if len(listed) > 3 else (None, None)
    return Weights(listed[0], listed[1], *biases, listed[-1] if len(listed) % 2 else None)  # type: ignore[arg-type, call-arg]


class Layer(NamedTuple):
    """One layer's weights, and its input, whose tokens lie as in a PackedSequence."""

    cell: Cell
    input: Tensor  # [rows, width] values, or [rows] ids.
    directions: list[Weights]  # The second, if there is one, takes the steps in reverse.
    batch_sizes: Tensor | None  # None if every step is full. Rows past their sum get zeros.
    batch: int
    steps: int
    resets: Tensor | None = None  # [rows] booleans: whether the states are zero before the token.
    path: str | None = None  # Which kernels to run; None leaves that to the back end.


class Gradients(NamedTuple):
    """Contiguous tensors to fill, or None where unwanted. Ids want none for the input or W_ih."""

    input: Tensor | None
    directions: Sequence[Sequence[Tensor | None]]  # In the order of `Weights`.
    initial: Sequence[Tensor]  # Of every state, or of none.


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


class LayerBackend(Protocol):
    """Runs a layer. With D directions, states are [D, batch, H] and outputs [rows, D * H]."""

    DTYPES: tuple[torch.dtype, ...]

    def forward(
        self,
        layer: Layer,
        initial: Sequence[Tensor],
        output: Tensor,
        last: Sequence[Tensor],
        saved: Tensor | None,
    ) -> None:
        """Fills `output`, `last` and `saved`, which is [D, rows, the cell's `saved_width`].

        `initial` has every state of the cell, or none for zeros.
        """

    def backward(
        self,
        layer: Layer,
        d_output: Tensor | None,
        d_last: Sequence[Tensor | None],
        saved: Tensor,
        had_initial: bool,
        gradients: Gradients,
    ) -> Tensor:
        """Fills `gradients`, and returns the gates' gradients, [D, rows, cell.grads * H]."""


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

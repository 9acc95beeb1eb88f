"""The two passes of one GRU layer in one direction: checks, allocation, and the back end's call."""

from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import SAVED_COLUMNS, Gradients, Recurrence, backend_for, contiguous
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.sparse import sparse_gradient


def _check(
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
) -> tuple[int, int]:
    """Check what both passes take, and return the numbers of tokens and hidden units."""
    if weight_hh.dim() != 2 or weight_in.dim() != 2 or input.dim() == 0 or not weight_hh.numel():
        raise RuntimeError("the weights must be matrices, and the input needs a row for each token")
    tokens, width, hidden = input.shape[0], weight_in.shape[0], weight_hh.shape[1]
    expect("weight_hh", weight_hh, (3 * hidden, hidden), weight_hh)
    table_type = None
    if input.is_floating_point():
        expect("the input", input, (tokens, width), weight_hh)
    else:
        expect("the tensor of token ids", input, (tokens,), weight_hh, torch.int64)
        table_type = weight_in.dtype if weight_in.is_floating_point() else None
    expect("weight_ih, transposed,", weight_in, (width, 3 * hidden), weight_hh, table_type)
    expect("the initial state", initial, (batch, hidden), weight_hh)
    beside = batch_sizes if batch_sizes.is_cpu else weight_hh
    expect("batch_sizes", batch_sizes, (max(batch_sizes.numel(), 1),), beside, torch.int64)
    return tokens, hidden


def forward_results(
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
    reverse: bool,
    sparse: bool,
    keep: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    """The output, the last states, and what backward needs if `keep`: all still unwritten."""
    tokens, hidden = _check(input, weight_in, weight_hh, initial, batch_sizes, batch)
    expect("bias_ih", bias_ih, (3 * hidden,), weight_hh)
    expect("bias_hh", bias_hh, (3 * hidden,), weight_hh)
    new, kept = weight_hh.new_empty, tokens if keep else 0
    return new(tokens, hidden), new(batch, hidden), new(kept, SAVED_COLUMNS * hidden)


def forward(*arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
    output, last, saved = forward_results(*arguments)
    input, weight_in, weight_hh, bias_ih, bias_hh, initial = arguments[:6]
    batch_sizes, batch, reverse, _, keep = arguments[6:]
    check_storage(*arguments[:7])
    backend_for(weight_hh).gru_forward(
        Recurrence(weight_hh.contiguous(), batch_sizes.contiguous(), batch, reverse),
        input.contiguous(),
        weight_in,
        contiguous(bias_ih),
        contiguous(bias_hh),
        contiguous(initial),
        output,
        last,
        saved if keep else None,
    )
    return output, last, saved


def backward(
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
    reverse: bool,
    sparse: bool,
    wanted: list[bool],
) -> list[Tensor]:
    """The gradients of those of `forward`'s first six arguments that are `wanted`."""
    tokens, hidden = _check(input, weight_in, weight_hh, initial, batch_sizes, batch)
    expect("the output's gradient", d_output, (tokens, hidden), weight_hh)
    expect("the last state's gradient", d_last, (batch, hidden), weight_hh)
    expect("saved", saved, (tokens, SAVED_COLUMNS * hidden), weight_hh)
    check_storage(d_output, d_last, saved, input, weight_in, weight_hh, batch_sizes)
    takes_ids = not input.is_floating_point()
    if takes_ids and wanted[0]:
        raise RuntimeError("token ids have no gradient")
    by_product = [False, False, *wanted[2:]] if takes_ids else wanted
    gradients = _new_gradients(input, weight_in, weight_hh, batch, by_product)
    d_gates = backend_for(weight_hh).gru_backward(
        Recurrence(weight_hh.contiguous(), batch_sizes.contiguous(), batch, reverse),
        contiguous(d_output),
        contiguous(d_last),
        saved.contiguous(),
        input.contiguous(),
        weight_in,
        # Zero states add nothing to W_hh's gradient, and going forwards they are the first rows.
        batch if initial is None and not reverse else 0,
        gradients,
    )
    if takes_ids and wanted[1]:
        d_x = d_gates[:, : 3 * hidden]
        return _listed(gradients, _table_gradient(d_x, input, weight_in, sparse))
    return _listed(gradients)


def backward_results(*arguments: Any) -> list[Tensor]:
    _, _, _, input, weight_in, weight_hh, _, _, batch, _, _, wanted = arguments
    return _listed(_new_gradients(input, weight_in, weight_hh, batch, wanted))


def _new_gradients(
    input: Tensor, weight_in: Tensor, weight_hh: Tensor, batch: int, wanted: list[bool]
) -> Gradients:
    gates, hidden = weight_hh.shape
    new = weight_hh.new_empty
    return Gradients(
        input.new_empty(*input.shape) if wanted[0] else None,
        weight_in.new_empty(gates, weight_in.shape[0]) if wanted[1] else None,
        new(gates, hidden) if wanted[2] else None,
        new(gates) if wanted[3] else None,
        new(gates) if wanted[4] else None,
        new(batch, hidden) if wanted[5] else None,
    )


def _listed(gradients: Gradients, d_weight_in: Tensor | None = None) -> list[Tensor]:
    """A dense `d_weight_in` has the strides of nn.GRU's weight, so autograd need not copy it."""
    if gradients.weight_ih is not None:
        d_weight_in = gradients.weight_ih.t()
    return [each for each in (gradients.input, d_weight_in, *gradients[2:]) if each is not None]


def _table_gradient(d_x: Tensor, ids: Tensor, table: Tensor, sparse: bool) -> Tensor:
    backend = backend_for(d_x)
    if sparse:
        ids, sums = backend.sum_by_token(d_x, ids, table.shape[0], table.dtype)
        return sparse_gradient(ids[None], sums, table.shape)
    columns = table.new_empty(table.shape[::-1])
    backend.sum_into_columns(d_x, ids, columns)
    return columns.t()

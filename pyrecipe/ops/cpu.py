"""The CPU back end: hands tensors to csrc/cpu as addresses. `Backend` documents each function."""

from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import Recurrence, RmspropSettings, address
from pyrecipe.ops.checks import check_batch_sizes, check_ids
from pyrecipe.ops.cpu_build import cpu_build

DTYPES: tuple[torch.dtype, ...] = (torch.float32, torch.float64)
_ROWS_WORTH_PACKING = 4


def _kernels(tensor: Tensor) -> Any:
    module = cpu_build().module
    return module.float32 if tensor.dtype == torch.float32 else module.float64


def _steps(recurrence: Recurrence, tokens: int) -> tuple[int, int, bool]:
    batch_sizes = recurrence.batch_sizes
    if not batch_sizes.is_cpu:
        raise RuntimeError(f"batch_sizes is on {batch_sizes.device}, but the weights are on cpu")
    check_batch_sizes(batch_sizes, recurrence.batch, tokens)
    return batch_sizes.data_ptr(), batch_sizes.numel(), recurrence.reverse


def gru_forward(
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
    tokens, hidden = output.shape
    steps = _steps(recurrence, tokens)
    if ids is not None:
        check_ids(ids, inputs.shape[0])
        if inputs.dtype != output.dtype:
            inputs, ids = inputs[ids].to(output.dtype).contiguous(), None
        elif not inputs.is_contiguous():
            inputs, ids = _gather_used_rows(inputs, ids)
    tensors = inputs, ids, recurrence.weight_hh, bias_ih, bias_hh, initial, output, last, saved
    _kernels(output).gru_forward(*map(address, tensors), hidden, *steps, torch.get_num_threads())


def _gather_used_rows(table: Tensor, ids: Tensor) -> tuple[Tensor, Tensor]:
    used, positions = ids.unique(return_inverse=True)
    rows = table.new_empty(used.numel(), table.shape[1])
    _kernels(table).gather_rows(
        table.data_ptr(),
        *table.stride(),
        used.data_ptr(),
        *rows.shape,
        rows.data_ptr(),
        torch.get_num_threads(),
    )
    return rows, positions


def gru_backward(
    recurrence: Recurrence,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    d_gates: Tensor,
    wants_initial: bool,
) -> Tensor:
    hidden = recurrence.weight_hh.shape[1]
    steps = _steps(recurrence, saved.shape[0])
    d_state = saved.new_zeros(recurrence.batch, hidden) if d_last is None else d_last.clone()
    tensors = d_output, saved, recurrence.weight_hh, d_state, d_gates
    _kernels(saved).gru_backward(
        *map(address, tensors), hidden, wants_initial, *steps, torch.get_num_threads()
    )
    return d_state


def matmul(left: Tensor, right: Tensor, out: Tensor) -> None:
    if not (cpu_build().uses_own_matmul and len(left) >= _ROWS_WORTH_PACKING and right.numel()):
        torch.mm(left, right, out=out)
        return
    _kernels(out).matmul(
        left.data_ptr(),
        *left.stride(),
        right.data_ptr(),
        *right.stride(),
        out.data_ptr(),
        *out.shape,
        left.shape[1],
        torch.get_num_threads(),
    )


def sum_by_token(rows: Tensor, ids: Tensor, vocabulary: int) -> tuple[Tensor, Tensor]:
    check_ids(ids, vocabulary)
    # Not `is_contiguous`, which ignores a single row's stride: torch's sparse kernels do not.
    if rows.stride() == (rows.shape[1], 1) and bool((ids[1:] > ids[:-1]).all()):
        return ids.contiguous(), rows
    if rows.stride(1) != 1:
        rows = rows.contiguous()
    distinct, groups = ids.unique(return_inverse=True)
    sums = rows.new_empty(distinct.numel(), rows.shape[1])
    _kernels(rows).sum_by_group(
        rows.data_ptr(),
        rows.stride(0),
        groups.data_ptr(),
        *rows.shape,
        sums.data_ptr(),
        distinct.numel(),
        torch.get_num_threads(),
    )
    return distinct, sums


def scatter_columns(rows: Tensor, ids: Tensor, out: Tensor) -> None:
    _kernels(rows).scatter_columns(
        rows.data_ptr(),
        ids.data_ptr(),
        *rows.shape,
        out.data_ptr(),
        out.shape[1],
        torch.get_num_threads(),
    )


def rmsprop(
    grad: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    settings: RmspropSettings,
) -> None:
    tensors = grad, weight, mean_square, mean, velocity
    _kernels(weight).rmsprop(
        *map(address, tensors), weight.numel(), settings, torch.get_num_threads()
    )


def rmsprop_rows(
    grad: Tensor,
    rows: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    row_steps: Tensor,
    step: Tensor,
    settings: RmspropSettings,
) -> None:
    tensors = grad, rows, weight, mean_square, row_steps
    _kernels(weight).rmsprop_rows(
        *map(address, tensors), *grad.shape, int(step), settings, torch.get_num_threads()
    )

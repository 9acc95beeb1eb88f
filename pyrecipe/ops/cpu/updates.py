"""Token sums, clipping and RMSprop on the CPU. `UpdateBackend` documents each function."""

import torch
from torch import Tensor

from pyrecipe.ops.backend import RmspropSettings, RmspropTable, SparseRows, address
from pyrecipe.ops.checks import check_ids
from pyrecipe.ops.cpu.dtypes import DTYPES, kernels_for


def sum_by_token(
    rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    check_ids(ids, vocabulary)
    # Not `is_contiguous`, which ignores a single row's stride: torch's sparse kernels do not.
    if rows.stride() == (rows.shape[1], 1) and bool((ids[1:] > ids[:-1]).all()):
        return ids.contiguous(), rows.to(dtype)
    if rows.stride(1) != 1:
        rows = rows.contiguous()
    distinct, groups = ids.unique(return_inverse=True)
    sums = rows.new_empty(distinct.numel(), rows.shape[1])
    kernels_for(rows).sum_by_group(
        rows.data_ptr(),
        rows.stride(0),
        groups.data_ptr(),
        *rows.shape,
        sums.data_ptr(),
        distinct.numel(),
        torch.get_num_threads(),
    )
    return distinct, sums.to(dtype)


def sum_into_columns(rows: Tensor, ids: Tensor, out: Tensor) -> None:
    ids, rows = sum_by_token(rows, ids, out.shape[1], out.dtype)
    if out.dtype not in DTYPES:
        out.zero_().index_copy_(1, ids, rows.t())
        return
    kernels_for(rows).scatter_columns(
        rows.data_ptr(),
        ids.data_ptr(),
        *rows.shape,
        out.data_ptr(),
        out.shape[1],
        torch.get_num_threads(),
    )


def clip_norm(
    dense: list[Tensor], sparse: list[SparseRows], max_norm: float
) -> tuple[Tensor, Tensor]:
    sums = [sum_by_token(rows, ids, height, rows.dtype)[1] for ids, rows, height in sparse]
    table = [(grad.data_ptr(), grad.numel(), True) for grad in dense]
    table += [(grad.data_ptr(), grad.numel(), False) for grad in sums]
    like = (dense or sums)[0]
    norm, scale = kernels_for(like).clip_norm(table, max_norm, torch.get_num_threads())
    return like.new_full((), norm), like.new_full((), scale)


def rmsprop(table: RmspropTable, lr: Tensor, settings: RmspropSettings) -> None:
    kernels = kernels_for(table.tensors.weights[0])
    kernels.rmsprop(table.columns, float(lr), settings, torch.get_num_threads())


def rmsprop_rows(
    grad: Tensor,
    rows: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    row_steps: Tensor,
    step: Tensor,
    lr: Tensor,
    settings: RmspropSettings,
) -> None:
    rows, grad = sum_by_token(grad, rows, len(weight), grad.dtype)
    tensors = grad, rows, weight, mean_square, row_steps
    kernels_for(weight).rmsprop_rows(
        *map(address, tensors), *grad.shape, int(step), float(lr), settings, torch.get_num_threads()
    )

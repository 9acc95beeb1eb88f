"""Clipping a list of gradients by their joint 2-norm, as an in-place operator."""

import math

import torch
from torch import Tensor

from pyrecipe.ops.backend import SparseRows
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.devices import update_backend
from pyrecipe.ops.library import define
from pyrecipe.ops.tensor_lists import ListCheck, has_repeats, write_back


def _clip(
    dense: list[Tensor], rows: list[Tensor], values: list[Tensor], heights: list[int], limit: float
) -> tuple[Tensor, Tensor]:
    like = _first(dense, values)
    flat = dense and ListCheck(dense).contiguous("each gradient", dense)
    if has_repeats(list(map(Tensor.data_ptr, dense))):
        flat = [grad.clone() for grad in flat]
    sparse = [_sparse_rows(*parts, like) for parts in zip(rows, values, heights, strict=True)]
    norm, scale = update_backend(like).clip_norm(flat, sparse, limit)
    write_back(dense, flat)
    return norm, scale


def _first(dense: list[Tensor], values: list[Tensor]) -> Tensor:
    if not (dense or values):
        raise RuntimeError("clip_norm_ needs at least one gradient")
    return (dense or values)[0]


def _sparse_rows(rows: Tensor, values: Tensor, height: int, like: Tensor) -> SparseRows:
    count, shape = rows.numel(), values.shape[1:]
    expect("rows", rows, (count,), like, torch.int64)
    expect("a sparse gradient's values", values, (count, *shape), like)
    check_storage(rows, values)
    return SparseRows(rows, values.contiguous().view(count, math.prod(shape)), height)


def _results(
    dense: list[Tensor], _: list[Tensor], values: list[Tensor], *__: object
) -> tuple[Tensor, Tensor]:
    like = _first(dense, values)
    return like.new_empty(()), like.new_empty(())


# Returns the norm, and the factor by which it has scaled `dense`. A sparse gradient is its `rows`,
# which may repeat, their `values`, and its dense form's height. These count towards the norm and
# are left for the caller to scale, since autograd may give two gradients the same values.
clip_norm_ = define(
    "clip_norm_(Tensor(a!)[] dense, Tensor[] rows, Tensor[] values, int[] heights, "
    "float max_norm) -> (Tensor, Tensor)",
    _clip,
    _results,
)

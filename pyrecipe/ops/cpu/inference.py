"""Inference on the CPU without the dispatcher: one call into C++ for a whole stack of layers."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import address, contiguous
from pyrecipe.ops.checks import (
    all_fit,
    check_batch_sizes,
    check_ids,
    check_storage,
    expect,
    fits,
    is_readable,
)
from pyrecipe.ops.cpu.recurrent import state_addresses, table_rows
from pyrecipe.ops.modes import is_observed
from pyrecipe.runtime.cells import cell_named
from pyrecipe.runtime.weights import StackShape, weight_shapes

# Takes the addresses of the input and of each direction's ids, and then the rest of a `StackCall`.
Kernel = Callable[[tuple[int, ...]], None]
Bound = tuple[Kernel, tuple[int, int, int], object]  # With those first three, and their owners.


def in_place(cell: str, shape: StackShape, weights: list[Tensor], rows: Tensor) -> Bound | None:
    """Binds the input to torch's flat list of weights, if the kernel can read them as they lie."""
    shapes, rows = [*weight_shapes(cell, shape).values()], rows.contiguous()
    if len(weights) != len(shapes):
        return None
    if shape.takes_ids:
        if (ids := _look_up_tables(shape, weights, shapes, rows)) is None:
            return None
        given, owners = (0, ids[0].data_ptr(), ids[-1].data_ptr()), ids
    elif all_fit(weights, shapes, torch.float32):
        given, owners = (rows.data_ptr(), 0, 0), [rows]
    else:
        return None
    kernel = partial(cell_named(cell).kernels.run_in_place, shape, [*map(Tensor.data_ptr, weights)])
    return kernel, given, (weights, owners)


def _look_up_tables(
    shape: StackShape, weights: list[Tensor], shapes: list[tuple[int, ...]], ids: Tensor
) -> list[Tensor] | None:
    """If all the weights fit, makes each first W_ih a table of rows, and returns ids for each."""
    each = len(shapes) // (shape.num_layers * shape.directions)
    tables = range(0, shape.directions * each, each)
    for index, (weight, own) in enumerate(zip(weights, shapes, strict=True)):
        if not fits(weight, own, torch.float32) or not (index in tables or weight.is_contiguous()):
            return None
    found = []
    for index in tables:
        weights[index], positions = table_rows(weights[index].t(), ids, torch.float32)
        found.append(positions)
    return found


def packed(stack: Any, shape: StackShape, rows: Tensor) -> Bound:
    """Binds the input to a packed stack of this shape."""
    rows = rows.contiguous()
    if not shape.takes_ids:
        return stack.run, (rows.data_ptr(), 0, 0), rows
    check_ids(rows, shape.input_size)
    return stack.run, (0, rows.data_ptr(), rows.data_ptr()), rows


def run(
    bound: Bound,
    shape: StackShape,
    state_sizes: Sequence[int],
    rows: Tensor,
    initial: Sequence[Tensor],
    resets: Tensor | None,
    batch_sizes: Tensor | None,
    batch: int,
    steps: int,
) -> tuple[Tensor, list[Tensor]]:
    """Returns every token's output and the last states. The first tensors have been checked."""
    tokens, count = rows.shape[0], shape.num_layers * shape.directions
    new: Callable[..., Tensor] = torch.empty
    if batch_sizes is not None:
        expect("batch_sizes", batch_sizes, (steps,), rows, torch.int64)
        check_storage(batch_sizes)
        batch_sizes = batch_sizes.resolve_neg().contiguous()
        if check_batch_sizes(batch_sizes, batch, tokens) < tokens:
            new = torch.zeros  # For the rows that are unused.
    output = new(tokens, shape.directions * state_sizes[0], dtype=torch.float32, device="cpu")
    last = [new(count, batch, size, dtype=torch.float32, device="cpu") for size in state_sizes]
    launch(bound, initial, last, output, steps, batch, contiguous(resets), batch_sizes)
    return output, last


def launch(
    bound: Bound,
    initial: Sequence[Tensor],
    last: Sequence[Tensor],
    output: Tensor,
    steps: int,
    batch: int,
    resets: Tensor | None = None,
    batch_sizes: Tensor | None = None,
) -> None:
    """Fills `last` and `output`. Every tensor has been checked."""
    kernel, given, _ = bound
    initial = [*map(Tensor.contiguous, initial)]
    states = *state_addresses(initial, 0), *state_addresses(last, 0), output.data_ptr()
    sizes = address(batch_sizes), steps, batch, torch.get_num_threads()
    kernel((*given, address(resets), *states, *sizes))


def are_plain_floats(*tensors: Tensor) -> bool:
    """Whether they are float32 that a kernel may read, with nothing to record or cast for them."""
    if is_observed() or torch.is_autocast_enabled("cpu"):
        return False
    for tensor in tensors:
        if tensor.dtype is not torch.float32 or not is_readable(tensor):
            return False
        if tensor.requires_grad and torch.is_grad_enabled():
            return False
    return True

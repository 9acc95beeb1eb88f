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
)
from pyrecipe.ops.cpu.recurrent import state_addresses, table_rows
from pyrecipe.runtime.cells import cell_named
from pyrecipe.runtime.weights import StackShape, weight_shapes

# Takes the addresses of the input and of each direction's ids, and then the rest of a `StackCall`.
Kernel = Callable[[tuple[int, ...]], None]
Bound = tuple[Kernel, tuple[int, int, int], object]  # With those first three, and their owners.


def in_place(cell: str, shape: StackShape, weights: list[Tensor], rows: Tensor) -> Bound | None:
    """Binds the input to torch's flat list of weights, if the kernel can read them as they lie."""
    shapes, tables = list(weight_shapes(cell, shape).values()), []
    if len(weights) != len(shapes):
        return None
    each, rows = len(shapes) // (shape.num_layers * shape.directions), rows.contiguous()
    for index in range(0, shape.directions * each, each) if shape.takes_ids else ():
        if not fits(weights[index], shapes[index], torch.float32):
            return None
        table, ids = table_rows(weights[index].t(), rows, torch.float32)
        weights[index], shapes[index] = table, table.shape
        tables.append(ids)
    if not all_fit(weights, shapes, torch.float32):
        return None
    kernel = partial(cell_named(cell).kernels.run_in_place, shape, [*map(Tensor.data_ptr, weights)])
    given = (0, tables[0].data_ptr(), tables[-1].data_ptr()) if tables else (rows.data_ptr(), 0, 0)
    return kernel, given, (weights, tables, rows)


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
    resets, initial = contiguous(resets), [state.contiguous() for state in initial]
    output = new(tokens, shape.directions * state_sizes[0], dtype=torch.float32, device="cpu")
    last = [new(count, batch, size, dtype=torch.float32, device="cpu") for size in state_sizes]
    kernel, given, _ = bound
    states = *state_addresses(initial, 0), *state_addresses(last, 0), output.data_ptr()
    sizes = address(batch_sizes), steps, batch, torch.get_num_threads()
    kernel((*given, address(resets), *states, *sizes))
    return output, last

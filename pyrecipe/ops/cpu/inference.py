"""Inference on the CPU without the dispatcher: one call into C++ for each layer and direction.

Directions write side by side into one output, and nothing is kept for a backward pass.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from pyrecipe.ops.backend import address, as_weights, contiguous
from pyrecipe.ops.cells import Cell
from pyrecipe.ops.checks import all_fit, check_batch_sizes, check_storage, expect
from pyrecipe.ops.cpu.recurrent import Direction, run_direction, state_addresses
from pyrecipe.ops.cpu_build import cpu_build

Sizes = tuple[int, int, int]  # Of the input, the cell, and the projection or else 0.


def in_place(
    cell: Cell, listed: Sequence[Tensor], sizes: Sizes, takes_ids: bool
) -> Direction | None:
    """Points to one direction's tensors where they lie, if the kernel can read them so."""
    shapes, count, table = cell.weight_shapes(*sizes), len(listed), None
    if count % 2 != (sizes[2] > 0) or not 2 <= count <= 5:
        return None
    if count == 3:
        shapes[2] = shapes[4]
    if takes_ids:
        table = listed[0].t()
        if table.is_contiguous():
            listed, shapes[0] = [table, *listed[1:]], shapes[0][::-1]
    if not all_fit(listed, shapes, torch.float32):
        return None
    weight_ih, weight_hh, *rest = map(Tensor.data_ptr, listed)
    matrices = weight_ih, weight_hh, rest[-1] if sizes[2] else 0
    biases = (rest[0], rest[1]) if count > 3 else (0, 0)
    return Direction(cell.kernels.float32, matrices, sizes, biases, table, listed)


def packed(
    cell: Cell, listed: Sequence[Tensor], sizes: Sizes, takes_ids: bool, int8: bool
) -> Direction:
    """Copies one direction's tensors, and packs them for this processor."""
    weights, deepest = as_weights(listed), cpu_build().module.max_int8_depth
    if int8 and max(sizes[takes_ids:]) > deepest:
        raise ValueError(f"int8 takes inputs and states of at most {deepest} values")
    for weight, shape in zip(weights, cell.weight_shapes(*sizes), strict=True):
        if weight is not None:
            expect("a weight", weight, shape, weight)
    if weights.projected != sizes[2]:
        raise RuntimeError("proj_size no longer matches the weights")
    check_storage(*listed)

    def copy(tensor: Tensor) -> Tensor:
        return tensor.detach().to(
            "cpu", torch.float32, copy=True, memory_format=torch.contiguous_format
        )

    own = as_weights([copy(listed[0].t() if takes_ids else listed[0]), *map(copy, listed[1:])])
    kernels, biases = cell.kernels.int8 if int8 else cell.kernels.packed, own[2:4]
    matrices = None if takes_ids else own.weight_ih, own.weight_hh, own.weight_hr
    return Direction(
        kernels,
        kernels.Weights(tuple(map(address, matrices)), sizes),
        sizes,
        (address(own.bias_ih), address(own.bias_hh)),
        own.weight_ih if takes_ids else None,
        biases,
    )


def run(
    layers: Sequence[Sequence[Direction]],
    state_sizes: Sequence[int],
    rows: Tensor,
    initial: Sequence[Tensor],
    resets: Tensor | None,
    batch_sizes: Tensor | None,
    batch: int,
    steps: int,
) -> tuple[Tensor, list[Tensor]]:
    """Returns every token's output and the last states. The first tensors have been checked."""
    tokens, directions = rows.shape[0], len(layers[0])
    new: Callable[..., Tensor] = torch.empty
    if batch_sizes is not None:
        expect("batch_sizes", batch_sizes, (steps,), rows, torch.int64)
        check_storage(batch_sizes)
        batch_sizes = batch_sizes.resolve_neg().contiguous()
        if check_batch_sizes(batch_sizes, batch, tokens) < tokens:
            new = torch.zeros  # For the rows that are unused.
    rows, resets, initial = rows.contiguous(), contiguous(resets), [s.contiguous() for s in initial]
    count, sizes_at = len(layers) * directions, address(batch_sizes)
    last = [new(count, batch, size, dtype=torch.float32, device="cpu") for size in state_sizes]
    (h, c), (last_h, last_c) = state_addresses(initial, 0), state_addresses(last, 0)
    h_bytes, c_bytes = 4 * batch * state_sizes[0], 4 * batch * state_sizes[-1]
    for layer in layers:
        output = new(tokens, directions * state_sizes[0], dtype=torch.float32, device="cpu")
        # An empty batch may have any number of steps, and the kernel would list them all.
        for reverse, direction in enumerate(layer if batch else ()):
            order = sizes_at, steps, batch, reverse == 1
            run_direction(direction, rows, resets, output, (h, c), (last_h, last_c), 0, order)
            h, c = h and h + h_bytes, c and c + c_bytes
            last_h, last_c = last_h + h_bytes, last_c and last_c + c_bytes
        rows = output
    return rows, last

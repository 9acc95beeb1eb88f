"""Inference on the CPU without the dispatcher: one call into C++ for each layer and direction.

Directions write side by side into one output, and nothing is kept for a backward pass.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import address
from pyrecipe.ops.checks import check_batch_sizes, check_storage, expect, has_storage
from pyrecipe.ops.cpu.build import cpu_build
from pyrecipe.ops.cpu.gru import Direction, run_direction
from pyrecipe.ops.modes import is_plain


def is_readable(tensor: Tensor) -> bool:
    """Whether the kernel may take its address."""
    return (
        is_plain(tensor)
        and tensor.is_cpu
        and tensor.layout is torch.strided
        and has_storage(tensor)
    )


def _fits(tensor: Tensor, shape: tuple[int, ...]) -> bool:
    return (
        is_readable(tensor)
        and tensor.dtype is torch.float32
        and tensor.shape == shape
        and tensor.is_contiguous()
    )


def in_place(
    weights: Sequence[Tensor], width: int, hidden: int, takes_ids: bool
) -> Direction | None:
    """Points to nn.GRU's two or four tensors where they lie, if the kernel can read them so."""
    weight_ih, weight_hh = weights[0], weights[1]
    bias_ih, bias_hh = (weights[2], weights[3]) if len(weights) > 2 else (None, None)
    gates = 3 * hidden
    table = weight_ih.t() if takes_ids else None
    if not (
        (_fits(weight_ih, (gates, width)) or (table is not None and _fits(table, (width, gates))))
        and _fits(weight_hh, (gates, hidden))
        and (bias_ih is None or _fits(bias_ih, (gates,)))
        and (bias_hh is None or _fits(bias_hh, (gates,)))
    ):
        return None
    kernels, addresses = cpu_build().module.float32, (weight_ih.data_ptr(), weight_hh.data_ptr())
    return Direction(kernels, *addresses, bias_ih, bias_hh, table, (weight_ih, weight_hh))


def packed(
    weights: Sequence[Tensor], width: int, hidden: int, takes_ids: bool, int8: bool
) -> Direction:
    """Copies nn.GRU's two or four tensors, and packs them for this processor."""
    module = cpu_build().module
    if int8 and max(0 if takes_ids else width, hidden) > module.max_int8_depth:
        raise ValueError(f"int8 takes inputs and states of at most {module.max_int8_depth} values")
    kernels = module.int8 if int8 else module.packed
    shapes = (3 * hidden, width), (3 * hidden, hidden), (3 * hidden,), (3 * hidden,)
    for weight, shape in zip(weights, shapes, strict=False):
        expect("a weight", weight, shape, weight)
    check_storage(*weights)

    def copy(tensor: Tensor) -> Tensor:
        return tensor.detach().to(
            "cpu", torch.float32, copy=True, memory_format=torch.contiguous_format
        )

    def pack(matrix: Tensor) -> Any:
        matrix = copy(matrix)
        return kernels.Weights(matrix.data_ptr(), hidden, matrix.shape[1])

    weight_ih, table = (None, copy(weights[0].t())) if takes_ids else (pack(weights[0]), None)
    bias_ih, bias_hh = map(copy, weights[2:]) if weights[2:] else (None, None)
    return Direction(kernels, weight_ih, pack(weights[1]), bias_ih, bias_hh, table)


def run(
    layers: Sequence[Sequence[Direction]],
    hidden: int,
    rows: Tensor,
    initial: Tensor | None,
    batch_sizes: Tensor | None,
    batch: int,
    steps: int,
) -> tuple[Tensor, Tensor]:
    """Returns every token's output and the last states. `rows` and `initial` have been checked."""
    tokens, directions = rows.shape[0], len(layers[0])
    stride, state_bytes = directions * hidden, 4 * batch * hidden
    new: Callable[..., Tensor] = torch.empty
    if batch_sizes is not None:
        expect("batch_sizes", batch_sizes, (steps,), rows, torch.int64)
        check_storage(batch_sizes)
        batch_sizes = batch_sizes.resolve_neg().contiguous()
        if check_batch_sizes(batch_sizes, batch, tokens) < tokens:
            new = torch.zeros  # For the rows that are unused.
    rows, initial = rows.contiguous(), None if initial is None else initial.contiguous()
    last = new(len(layers) * directions, batch, hidden, dtype=torch.float32, device="cpu")
    initial_at, last_at = address(initial), last.data_ptr()
    sizes_at = address(batch_sizes)
    for layer in layers:
        output = new(tokens, stride, dtype=torch.float32, device="cpu")
        # An empty batch may have any number of steps, and the kernel would list them all.
        for reverse, direction in enumerate(layer if batch else ()):
            order = sizes_at, steps, batch, reverse == 1
            run_direction(
                direction, rows, output, hidden * reverse, hidden, initial_at, last_at, 0, order
            )
            initial_at, last_at = initial_at and initial_at + state_bytes, last_at + state_bytes
        rows = output
    return rows, last

"""Plans and launches a GRU layer's passes on one of our paths, with no choice and no check."""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import GRAD_COLUMNS, Gradients, Layer, address
from pyrecipe.ops.cuda import runtime

Plan = Any  # csrc/cuda/recurrence.h


@lru_cache(maxsize=4096)
def plan(
    device: torch.device, path: str, format: str, hidden: int, batch: int, directions: int
) -> Plan | None:
    """Returns None if `path` cannot run a layer of this shape on `device`."""
    code = runtime.format_code(device, format)
    return runtime.call(f"plan_{path}", device, code, hidden, batch, directions)


def forward(
    plan: Plan,
    layer: Layer,
    initial: Tensor | None,
    output: Tensor,
    last: Tensor,
    saved: Tensor | None,
) -> None:
    states = address(initial), output.data_ptr(), last.data_ptr(), address(saved)
    _launch(False, plan, layer, *states)


def backward(
    plan: Plan,
    layer: Layer,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    had_initial: bool,
    gradients: Gradients,
) -> Tensor:
    hidden = layer.directions[0].weight_hh.shape[1]
    d_gates = saved.new_empty(*saved.shape[:2], GRAD_COLUMNS * hidden)
    arrays = tuple(map(address, (d_output, d_last, saved, d_gates, gradients.initial)))
    d_weights = [tuple(map(address, own)) for own in gradients.directions]
    _launch(True, plan, layer, arrays, address(gradients.input), d_weights, had_initial)
    return d_gates


def _launch(is_backward: bool, plan: Plan, layer: Layer, *arguments: Any) -> None:
    input, directions, batch_sizes, _, steps, _ = layer
    device, rows, takes_ids = input.device, input.shape[0], not input.is_floating_point()
    size = plan.workspace_bytes(is_backward, takes_ids, rows, steps)
    workspace = input.new_empty(size, dtype=torch.uint8)
    weights = []
    for weight_ih, weight_hh, bias_ih, bias_hh in directions:
        data, format, row_stride, column_stride = runtime.matrix(weight_ih)
        table = data, format, column_stride, row_stride
        weights.append((table, weight_hh.data_ptr(), address(bias_ih), address(bias_hh)))
    sizes = address(batch_sizes), batch_sizes is not None and runtime.is_on_device(batch_sizes)
    width = directions[0].weight_ih.shape[1]
    fields = input.data_ptr(), takes_ids, rows, steps, width, *sizes, weights, workspace.data_ptr()
    name = "gru_backward" if is_backward else "gru_forward"
    runtime.call(name, device, plan, fields, *arguments, uses_blas=True)

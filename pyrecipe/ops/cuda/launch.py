"""Plans and launches a GRU layer's passes on one of our paths, with no choice and no check."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer, address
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
    initial: Sequence[Tensor],
    output: Tensor,
    last: Sequence[Tensor],
    saved: Tensor | None,
) -> None:
    states = _only(initial), output.data_ptr(), _only(last), address(saved)
    _launch(False, plan, layer, *states)


def backward(
    plan: Plan,
    layer: Layer,
    d_output: Tensor | None,
    d_last: Sequence[Tensor | None],
    saved: Tensor,
    had_initial: bool,
    gradients: Gradients,
) -> Tensor:
    d_gates = saved.new_empty(*saved.shape[:2], layer.cell.grads * layer.directions[0].hidden)
    arrays = *map(address, (d_output, *d_last, saved, d_gates)), _only(gradients.initial)
    d_weights = [tuple(map(address, own[:4])) for own in gradients.directions]
    _launch(True, plan, layer, arrays, address(gradients.input), d_weights, had_initial)
    return d_gates


def _only(states: Sequence[Tensor]) -> int:
    """Returns the address of a GRU's one state, or 0 if it is absent."""
    return states[0].data_ptr() if states else 0


def _launch(is_backward: bool, plan: Plan, layer: Layer, *arguments: Any) -> None:
    _, input, directions, batch_sizes, _, steps, _, _ = layer
    device, rows, takes_ids = input.device, input.shape[0], not input.is_floating_point()
    size = plan.workspace_bytes(is_backward, takes_ids, rows, steps)
    workspace = input.new_empty(size, dtype=torch.uint8)
    weights = []
    for weight_ih, weight_hh, bias_ih, bias_hh, _ in directions:
        data, format, row_stride, column_stride = runtime.matrix(weight_ih)
        table = data, format, column_stride, row_stride
        weights.append((table, weight_hh.data_ptr(), address(bias_ih), address(bias_hh)))
    sizes = address(batch_sizes), batch_sizes is not None and runtime.is_on_device(batch_sizes)
    width = directions[0].weight_ih.shape[1]
    fields = input.data_ptr(), takes_ids, rows, steps, width, *sizes, weights, workspace.data_ptr()
    name = "gru_backward" if is_backward else "gru_forward"
    runtime.call(name, device, plan, fields, *arguments, uses_blas=True)

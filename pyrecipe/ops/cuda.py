"""The CUDA back end: hands tensors to csrc/cuda as addresses. `Backend` documents each function.

Work goes on torch's current stream, scratch memory comes from torch's allocator, and nothing here
waits for the device. Tuples spell the structures of csrc/cuda/api.h, field by field.
"""

from functools import lru_cache
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import first_use
from pyrecipe.ops.backend import GRAD_COLUMNS, Gradients, Recurrence, RmspropSettings, address
from pyrecipe.ops.checks import check_batch_sizes, expect
from pyrecipe.ops.cuda_build import allows_persistent, kernels_for

DTYPES: tuple[torch.dtype, ...] = (torch.float32, torch.float16, torch.bfloat16)
_FORMATS = {torch.float32: "float32", torch.float16: "float16", torch.bfloat16: "bfloat16"}
MAX_TOKENS = 2**30 - 1  # The kernels count tokens, and two phases a step, in 32 bits.


def _call(name: str, device: torch.device, *arguments: Any) -> None:
    function = getattr(kernels_for(device), name)
    with torch.cuda.device(device):
        function((device.index or 0, torch.cuda.current_stream(device).cuda_stream), *arguments)


def _format(tensor: Tensor) -> Any:
    if tensor.dtype not in _FORMATS:
        raise RuntimeError(f"pyrecipe has no cuda kernels for {tensor.dtype}")
    return getattr(kernels_for(tensor.device).Format, _FORMATS[tensor.dtype])


def _matrix(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.data_ptr(), _format(tensor), *tensor.stride()


def recurrent_format(dtype: torch.dtype) -> str:
    """float32 follows the setting that governs nn.GRU on cuDNN."""
    setting = torch.backends.cudnn.rnn.fp32_precision  # type: ignore[attr-defined]
    return "tf32" if dtype == torch.float32 and setting == "tf32" else _FORMATS[dtype]


@lru_cache(maxsize=4096)
def plan(device: torch.device, format: str, *sizes_and_options: int) -> Any:
    """For `backward`, `hidden`, `batch`, `steps` and `allow_persistent`."""
    kernels = kernels_for(device)
    with torch.cuda.device(device):
        return kernels.plan(device.index or 0, getattr(kernels.Format, format), *sizes_and_options)


def _recur(name: str, recurrence: Recurrence, rows: int, *arguments: Any) -> None:
    weight_hh, batch_sizes, batch, reverse = recurrence
    device, hidden, steps = weight_hh.device, weight_hh.shape[1], batch_sizes.numel()
    if max(rows, steps) > MAX_TOKENS:
        raise ValueError(f"the CUDA kernels take at most {MAX_TOKENS:,} tokens or steps a call")
    on_device = _is_on_device(batch_sizes)
    if not on_device:
        check_batch_sizes(batch_sizes, batch, rows)
    if batch == 0:
        if rows:
            raise ValueError(f"a batch of no sequences cannot have {rows} tokens")
        return
    format, persistent = first_use.trial() or (
        recurrent_format(weight_hh.dtype),
        allows_persistent(),
    )
    chosen = plan(device, format, name == "gru_backward", hidden, batch, steps, persistent)
    first_use.verify_gru(device, format, chosen.persistent, hidden)
    workspace = weight_hh.new_empty(chosen.workspace_bytes, dtype=torch.uint8)
    fields = weight_hh.data_ptr(), batch_sizes.data_ptr(), on_device, rows, reverse
    _call(name, device, chosen, (*fields, workspace.data_ptr()), *arguments)


def _is_on_device(tensor: Tensor) -> bool:
    return not tensor.is_cpu


def gru_forward(
    recurrence: Recurrence,
    input: Tensor,
    weight_in: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    initial: Tensor | None,
    output: Tensor,
    last: Tensor,
    saved: Tensor | None,
) -> None:
    if input.is_floating_point():
        inputs, ids = input.new_empty(len(input), weight_in.shape[1]), None
        torch.mm(input, weight_in, out=inputs)  # With `out`, autocast leaves it alone.
    else:
        inputs, ids = weight_in, input
    addresses = map(address, (ids, bias_ih, bias_hh, initial, output, last, saved))
    _recur("gru_forward", recurrence, len(output), _matrix(inputs), len(inputs), *addresses)


def gru_backward(
    recurrence: Recurrence,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    input: Tensor,
    weight_in: Tensor,
    stateless_tokens: int,
    gradients: Gradients,
) -> Tensor:
    hidden = recurrence.weight_hh.shape[1]
    d_gates = saved.new_empty(len(saved), GRAD_COLUMNS * hidden)
    tensors = d_output, d_last, saved, d_gates, gradients.initial
    _recur("gru_backward", recurrence, len(saved), *map(address, tensors))
    d_x, shared, own = d_gates[:, : 3 * hidden], slice(2 * hidden), slice(3 * hidden, None)
    if gradients.input is not None:
        torch.mm(d_x, weight_in.t(), out=gradients.input)
    if gradients.weight_ih is not None:
        torch.mm(d_x.t(), input, out=gradients.weight_ih)
    if gradients.weight_hh is not None:
        d_a, previous = d_gates[stateless_tokens:], saved[stateless_tokens:, -hidden:]
        torch.mm(d_a[:, shared].t(), previous, out=gradients.weight_hh[shared])
        torch.mm(d_a[:, own].t(), previous, out=gradients.weight_hh[2 * hidden :])
    if gradients.bias_ih is not None or gradients.bias_hh is not None:
        sums = d_gates.sum(0, dtype=d_gates.dtype)
        if gradients.bias_ih is not None:
            gradients.bias_ih.copy_(sums[: 3 * hidden])
        if gradients.bias_hh is not None:
            torch.cat([sums[shared], sums[own]], out=gradients.bias_hh)
    return d_gates


class _TokenRows:
    """Keeps the sorted ids alive for as long as their addresses are in use."""

    def __init__(self, rows: Tensor, ids: Tensor, vocabulary: int) -> None:
        first_use.verify_updates(rows.device, _FORMATS[rows.dtype])
        self.ids, self.order = ids.contiguous().sort(stable=True)
        addresses = self.ids.data_ptr(), self.order.data_ptr()
        self.fields = _matrix(rows), *addresses, *rows.shape, vocabulary


def sum_by_token(
    rows: Tensor, ids: Tensor, vocabulary: int, dtype: torch.dtype
) -> tuple[Tensor, Tensor]:
    tokens, sums = _TokenRows(rows, ids, vocabulary), rows.new_empty(rows.shape, dtype=dtype)
    _call("sum_by_token", rows.device, tokens.fields, _matrix(sums), False)
    return tokens.ids, sums


def sum_into_columns(rows: Tensor, ids: Tensor, out: Tensor) -> None:
    tokens = _TokenRows(rows, ids, out.shape[1])
    _call("sum_by_token", rows.device, tokens.fields, _matrix(out.zero_().t()), True)


class _Scalar:
    """A number on the CPU goes by value, and one on the device is read there."""

    def __init__(self, name: str, number: Tensor, weight: Tensor) -> None:
        self.number = number.double().reshape(())
        if _is_on_device(number):
            expect(name, self.number, (), weight, torch.float64)
            self.fields = self.number.data_ptr(), 0.0
        else:
            self.fields = 0, float(number)


def rmsprop(
    grad: Tensor,
    weight: Tensor,
    mean_square: Tensor,
    mean: Tensor | None,
    velocity: Tensor | None,
    lr: Tensor,
    settings: RmspropSettings,
) -> None:
    first_use.verify_updates(weight.device, _FORMATS[weight.dtype])
    rate, tensors = _Scalar("lr", lr, weight), (weight, mean_square, mean, velocity)
    update = _format(weight), *map(address, tensors), rate.fields, settings
    _call("rmsprop", weight.device, update, grad.data_ptr(), weight.numel())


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
    rate, now = _Scalar("lr", lr, weight), _Scalar("step", step, weight)
    tokens = _TokenRows(grad, rows, len(weight))
    update = _format(weight), weight.data_ptr(), mean_square.data_ptr(), 0, 0, rate.fields, settings
    _call("rmsprop_rows", weight.device, update, tokens.fields, row_steps.data_ptr(), now.fields)

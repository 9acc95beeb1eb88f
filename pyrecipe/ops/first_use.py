"""Checks each CUDA kernel against its reference, once for each device, before its first real use.

The kernels have run on an emulator but not yet on a GPU, and a wrong result must not be silent.
"""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import torch
from torch import Tensor

from pyrecipe import ops
from pyrecipe.ops.cuda_build import PATH_VARIABLE, CudaUnavailable

_TYPES = {"float16": torch.float16, "bfloat16": torch.bfloat16}
_TOLERANCES = {"float32": 1e-4, "tf32": 1e-2, "float16": 1e-2, "bfloat16": 6e-2}

_passed: set[tuple[Any, ...]] = set()
_checking = threading.local()

# Given a device and a type, returns tensors that should not depend on either.
Trial = Callable[[torch.device, torch.dtype], list[Tensor]]


def trial() -> tuple[str, bool] | None:
    """The format and `allow_persistent` that the check running on this thread is about."""
    return getattr(_checking, "recurrence", None)


def verify_gru(device: torch.device, format: str, persistent: bool, hidden: int) -> None:
    """At the caller's hidden size, which decides where weights lie and how they are loaded."""
    if persistent:
        name, way_out = "persistent", f"set {PATH_VARIABLE}=general to take the general path"
    else:
        name, way_out = "general", "use torch.nn.GRU, which loads the same state_dict"
    kernel, run = f"{name} {format} GRU of {hidden} units", partial(_gru_trial, hidden)
    # W_hh's gradient comes from torch.mm, which has a setting of its own.
    is_rounded = format == "float32" and torch.backends.cuda.matmul.fp32_precision == "tf32"
    tolerance = _TOLERANCES["tf32" if is_rounded else format]
    _verify(device, kernel, run, way_out, format, (format, persistent), tolerance)


def verify_updates(device: torch.device, format: str) -> None:
    way_out = "use torch's layers and optimizer"
    _verify(device, f"{format} token sum or RMSprop", _updates_trial, way_out, format)


def verify_tan_loss(device: torch.device) -> None:
    # Near its pole the tangent magnifies the last bit of Triton's division a thousandfold.
    way_out = "use pyrecipe.ops.tan_loss_reference"
    _verify(device, "tan loss", _tan_loss_trial, way_out, "float32", tolerance=1e-3)


def _verify(
    device: torch.device,
    kernel: str,
    run: Trial,
    way_out: str,
    format: str = "float32",
    recurrence: tuple[str, bool] | None = None,
    tolerance: float = 0,
) -> None:
    if (device, kernel) in _passed or getattr(_checking, "kernel", None) == kernel:
        return
    if torch.cuda.is_current_stream_capturing():
        raise CudaUnavailable(
            f"the {kernel} kernel is checked at its first use, which a CUDA graph cannot record; "
            "run the same step once before capturing it"
        )

    def largest_error() -> float:
        _checking.kernel, _checking.recurrence = kernel, recurrence
        with torch.autograd.set_multithreading_enabled(False):
            found = run(device, _TYPES.get(format, torch.float32))
            expected = run(torch.device("cpu"), torch.float64)
        errors = [
            (ours.detach().cpu() - exact.detach()).abs().max() / exact.detach().abs().max()
            for ours, exact in zip(found, expected, strict=True)
        ]
        return float(torch.stack(errors).max())

    # A new thread has none of the caller's modes: autocast, no_grad, or being inside an operator.
    with ThreadPoolExecutor(1) as thread:
        error = thread.submit(largest_error).result()
    if not error < (tolerance or _TOLERANCES[format]):
        raise CudaUnavailable(
            f"pyrecipe's {kernel} kernel differs from its reference on {device} (relative error "
            f"{error:.2g}); {way_out}, and please report this with the output of `pyrecipe doctor`"
        )
    _passed.add((device, kernel))


def _drawer(device: torch.device, dtype: torch.dtype) -> Callable[..., Tensor]:
    """Draws numbers that every format holds exactly, leaving the caller's generator alone."""
    random = torch.Generator().manual_seed(0)

    def draw(*shape: int, scale: float = 1) -> Tensor:
        numbers = torch.randint(-64, 65, shape, generator=random, device="cpu") * (scale / 64)
        return numbers.to(device, dtype).requires_grad_()

    return draw


def _gru_trial(hidden: int, device: torch.device, dtype: torch.dtype) -> list[Tensor]:
    """Two passes and several tiles with ragged ends, an empty step, and rows to spare."""
    sizes, vocabulary = [37, 34, 9, 0], 11
    draw, scale = _drawer(device, dtype), 2.0 ** -(hidden.bit_length() // 2)
    leaves = [draw(vocabulary, 3 * hidden), draw(3 * hidden, hidden, scale=scale)]
    leaves += [draw(3 * hidden), draw(3 * hidden), draw(sizes[0], hidden)]
    ids = torch.arange(sum(sizes) + 3, device=device) % vocabulary
    gru: Callable[..., Any] = ops.gru_reference if dtype == torch.float64 else ops.gru
    results = gru(ids, *leaves, torch.tensor(sizes, device=device), sizes[0], reverse=True)
    return [*results, *torch.autograd.grad(results, leaves, [draw(*r.shape) for r in results])]


@torch.no_grad()
def _updates_trial(device: torch.device, dtype: torch.dtype) -> list[Tensor]:
    draw, settings = _drawer(device, dtype), (0.5, 1e-3, 0.0, 0.0, False)
    weight, mean_square, grad = draw(9, 1100), draw(9, 1100).square(), draw(6, 1100)
    rows = torch.tensor([7, 2, 7, 0, 7, 2], device=device)
    step = lr = torch.ones((), device="cpu")
    if dtype == torch.float64:
        summed = torch.zeros_like(weight).index_add_(0, rows, grad)
        for _ in range(2):
            ops.rmsprop_reference_(weight, summed, mean_square, None, None, lr, *settings)
        return [summed, weight]
    from pyrecipe.ops import cuda

    columns, row_steps = weight.new_empty(1100, 9), rows.new_zeros(9)
    cuda.sum_into_columns(grad, rows, columns)
    ops.rmsprop_rows_(weight, rows, grad, mean_square, row_steps, step, lr, *settings)
    ops.rmsprop_(weight, columns.t(), mean_square, None, None, lr, *settings)
    return [columns.t(), weight]


def _tan_loss_trial(device: torch.device, dtype: torch.dtype) -> list[Tensor]:
    draw = _drawer(device, dtype)
    logits, target = draw(3, 70, scale=8), draw(3, 70).detach() > 0
    losses = ops.tan_loss(logits, target, from_logits=True)
    return [losses, *torch.autograd.grad(losses.sum(), logits)]

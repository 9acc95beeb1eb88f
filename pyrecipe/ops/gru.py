"""One GRU layer in one direction, on dense rows or token ids, as an operator with a gradient.

Only the recurrence runs step by step. Every weight's gradient comes after it, as one large product
over all tokens.
"""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import (
    GRAD_COLUMNS,
    SAVED_COLUMNS,
    Backend,
    Recurrence,
    backend_for,
    contiguous,
)
from pyrecipe.ops.checks import expect
from pyrecipe.ops.gru_reference import gru_reference
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import is_transformed, needs_reference_backward


def gru(
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
    reverse: bool = False,
    sparse: bool = False,
) -> tuple[Tensor, Tensor]:
    """Return every token's state, [tokens, H], and each sequence's last, [batch, H].

    `input` and `batch_sizes` are those of a PackedSequence: [tokens, I] values, or [tokens] ids
    that stand for one-hot rows. `weight_in` is W_ih transposed, [I, 3H], with any strides. With
    ids it may have another floating type than the rest, and `sparse` makes its gradient sparse.

    `batch_sizes` may be on the weights' device, and may leave the last rows of `input` unused.
    """
    tensors = input, weight_in, weight_hh, bias_ih, bias_hh, initial
    if is_transformed():
        return gru_reference(*tensors, batch_sizes, batch, reverse)
    if weight_hh.is_cuda and weight_hh.dtype == torch.float64:
        warnings.warn("float64 on CUDA runs the plain PyTorch reference", stacklevel=2)
        return gru_reference(*tensors, batch_sizes, batch, reverse, sparse)
    keep = torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)
    output, last, _ = _FORWARD(*tensors, batch_sizes, batch, reverse, sparse, keep)
    return output, last


def _check(
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
) -> tuple[int, int]:
    """Check what both passes take, and return the numbers of tokens and hidden units."""
    if weight_hh.dim() != 2 or weight_in.dim() != 2 or input.dim() == 0 or not weight_hh.numel():
        raise RuntimeError("the weights must be matrices, and the input needs a row for each token")
    tokens, width, hidden = input.shape[0], weight_in.shape[0], weight_hh.shape[1]
    expect("weight_hh", weight_hh, (3 * hidden, hidden), weight_hh)
    if input.is_floating_point():
        expect("the input", input, (tokens, width), weight_hh)
    else:
        expect("the tensor of token ids", input, (tokens,), weight_hh, torch.int64)
    may_differ = weight_in.is_floating_point() and not input.is_floating_point()
    input_type = weight_in.dtype if may_differ else None
    expect("weight_ih, transposed,", weight_in, (width, 3 * hidden), weight_hh, input_type)
    expect("the initial state", initial, (batch, hidden), weight_hh)
    beside = batch_sizes if batch_sizes.is_cpu else weight_hh
    expect("batch_sizes", batch_sizes, (max(batch_sizes.numel(), 1),), beside, torch.int64)
    return tokens, hidden


def _product(backend: Backend, left: Tensor, right: Tensor) -> Tensor:
    out = left.new_empty(left.shape[0], right.shape[1])
    backend.matmul(left, right, out)
    return out


def _forward_results(
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    bias_ih: Tensor | None,
    bias_hh: Tensor | None,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
    reverse: bool,
    sparse: bool,
    keep: bool,
) -> tuple[Tensor, Tensor, Tensor]:
    tokens, hidden = _check(input, weight_in, weight_hh, initial, batch_sizes, batch)
    expect("bias_ih", bias_ih, (3 * hidden,), weight_hh)
    expect("bias_hh", bias_hh, (3 * hidden,), weight_hh)
    new, kept = weight_hh.new_empty, tokens if keep else 0
    return new(tokens, hidden), new(batch, hidden), new(kept, SAVED_COLUMNS * hidden)


def _forward(*arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
    output, last, saved = _forward_results(*arguments)
    input, weight_in, weight_hh, *optional, batch_sizes, batch, reverse, _, keep = arguments
    bias_ih, bias_hh, initial = map(contiguous, optional)
    recurrence = Recurrence(weight_hh.contiguous(), batch_sizes.contiguous(), batch, reverse)
    backend_for(weight_hh).gru_forward(
        recurrence,
        input.contiguous(),
        weight_in,
        bias_ih,
        bias_hh,
        initial,
        output,
        last,
        saved if keep else None,
    )
    return output, last, saved


def _backward(
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    input: Tensor,
    weight_in: Tensor,
    weight_hh: Tensor,
    initial: Tensor | None,
    batch_sizes: Tensor,
    batch: int,
    reverse: bool,
    sparse: bool,
    wanted: list[bool],
) -> list[Tensor]:
    """The gradients of those of `gru`'s first six arguments that are `wanted`."""
    tokens, hidden = _check(input, weight_in, weight_hh, initial, batch_sizes, batch)
    expect("the output's gradient", d_output, (tokens, hidden), weight_hh)
    expect("the last state's gradient", d_last, (batch, hidden), weight_hh)
    expect("saved", saved, (tokens, SAVED_COLUMNS * hidden), weight_hh)
    backend = backend_for(weight_hh)
    recurrence = Recurrence(weight_hh.contiguous(), batch_sizes.contiguous(), batch, reverse)
    saved = saved.contiguous()
    d_gates = saved.new_empty(tokens, GRAD_COLUMNS * hidden)
    d_initial = backend.gru_backward(
        recurrence, contiguous(d_output), contiguous(d_last), saved, d_gates, wanted[5]
    )
    d_x = d_gates[:, : 3 * hidden]
    # Zero states add nothing to W_hh's gradient, and going forwards they are the first rows.
    first = batch if initial is None and not reverse else 0
    d_biases = d_gates.sum(0) if wanted[3] or wanted[4] else d_gates
    gradients: tuple[Callable[[], Tensor], ...] = (
        lambda: _product(backend, d_x, weight_in.t()),
        lambda: _input_weight_gradient(backend, d_x, input, weight_in, sparse),
        lambda: _recurrent_weight_gradient(backend, d_gates[first:], saved[first:, -hidden:]),
        lambda: d_biases[: 3 * hidden].clone(),
        lambda: torch.cat([d_biases[: 2 * hidden], d_biases[3 * hidden :]]),
        lambda: d_initial,
    )
    return [compute() for compute, is_wanted in zip(gradients, wanted, strict=True) if is_wanted]


def _input_weight_gradient(
    backend: Backend, d_x: Tensor, input: Tensor, weight_in: Tensor, sparse: bool
) -> Tensor:
    """A dense gradient comes in nn.GRU's memory layout, so autograd keeps it without a copy."""
    if input.is_floating_point():
        return _product(backend, d_x.t(), input).t()
    if sparse:
        ids, sums = backend.sum_by_token(d_x, input, weight_in.shape[0], weight_in.dtype)
        return torch.sparse_coo_tensor(ids[None], sums, weight_in.shape, check_invariants=False)
    columns = weight_in.new_empty(weight_in.shape[::-1])
    backend.sum_into_columns(d_x, input, columns)
    return columns.t()


def _recurrent_weight_gradient(backend: Backend, d_gates: Tensor, previous: Tensor) -> Tensor:
    hidden = previous.shape[1]
    gradient = d_gates.new_empty(3 * hidden, hidden)
    backend.matmul(d_gates[:, : 2 * hidden].t(), previous, gradient[: 2 * hidden])
    backend.matmul(d_gates[:, 3 * hidden :].t(), previous, gradient[2 * hidden :])
    return gradient


def _backward_results(*arguments: Any) -> list[Tensor]:
    _, _, saved, input, weight_in, weight_hh, _, _, batch, _, _, wanted = arguments
    gates, hidden = weight_hh.shape
    shapes = input.shape, weight_in.shape[::-1], weight_hh.shape, [gates], [gates], [batch, hidden]
    gradients = [saved.new_empty(shape) for shape in shapes]
    gradients[1] = gradients[1].to(weight_in.dtype).t()
    return [gradient for gradient, is_wanted in zip(gradients, wanted, strict=True) if is_wanted]


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(output[2], *inputs[:7])
    ctx.options = inputs[7:10]
    ctx.mark_non_differentiable(output[2])
    ctx.set_materialize_grads(False)


def _reference_gradients(
    tensors: list[Any], options: tuple[int, bool], wanted: list[bool], *d_results: Tensor | None
) -> tuple[Tensor, ...]:
    create_graph = torch.is_grad_enabled()
    with torch.enable_grad():
        # Views keep apart the gradients of arguments that are one tensor, or depend on each other.
        arguments: list[Any] = [t if t is None else t.view_as(t) for t in tensors]
        results = gru_reference(*arguments, *options)
    return torch.autograd.grad(
        results,
        [argument for argument, is_wanted in zip(arguments, wanted, strict=False) if is_wanted],
        [torch.zeros_like(r) if d is None else d for r, d in zip(results, d_results, strict=True)],
        create_graph=create_graph,
    )


def _differentiate(
    ctx: Any, d_output: Tensor | None, d_last: Tensor | None, _: None
) -> tuple[Tensor | None, ...]:
    saved, *tensors = ctx.saved_tensors
    wanted = list(ctx.needs_input_grad[:6])
    if needs_reference_backward(d_output, d_last):
        gradients = _reference_gradients(tensors, ctx.options[:2], wanted, d_output, d_last)
    else:
        gradients = _BACKWARD(
            d_output, d_last, saved, *tensors[:3], *tensors[5:], *ctx.options, wanted
        )
    remaining = iter(gradients)
    return tuple(next(remaining) if needed else None for needed in ctx.needs_input_grad)


_FORWARD = define(
    "gru(Tensor input, Tensor weight_in, Tensor weight_hh, Tensor? bias_ih, Tensor? bias_hh, "
    "Tensor? initial, Tensor batch_sizes, SymInt batch, bool reverse, bool sparse, bool keep) "
    "-> (Tensor output, Tensor last, Tensor saved)",
    _forward,
    _forward_results,
)
_BACKWARD = define(
    "gru_backward(Tensor? d_output, Tensor? d_last, Tensor saved, Tensor input, Tensor weight_in, "
    "Tensor weight_hh, Tensor? initial, Tensor batch_sizes, SymInt batch, bool reverse, "
    "bool sparse, bool[6] wanted) -> Tensor[]",
    _backward,
    _backward_results,
)
torch.library.register_autograd(_FORWARD, _differentiate, setup_context=_remember, lib=LIBRARY)

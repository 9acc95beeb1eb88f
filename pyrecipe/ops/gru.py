"""One GRU layer in one direction, on dense rows or token ids, as an operator with a gradient.

Only the recurrence runs step by step. Every weight's gradient comes after it, as one large product
over all tokens.
"""

import warnings
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops.backend import (
    SAVED_COLUMNS,
    Gradients,
    Recurrence,
    backend_for,
    contiguous,
)
from pyrecipe.ops.checks import expect
from pyrecipe.ops.gru_reference import gru_reference
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import PLAIN_TYPES, is_observed, is_transformed, needs_reference_backward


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
    is_plain = not is_observed() and all(t is None or type(t) in PLAIN_TYPES for t in tensors)
    call = _Eager.apply if is_plain and not weight_hh.is_meta else _FORWARD
    output, last, _ = call(*tensors, batch_sizes, batch, reverse, sparse, keep)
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
    if wanted[0] and not input.is_floating_point():
        raise RuntimeError("token ids have no gradient")
    expect("saved", saved, (tokens, SAVED_COLUMNS * hidden), weight_hh)
    recurrence = Recurrence(weight_hh.contiguous(), batch_sizes.contiguous(), batch, reverse)
    by_token = wanted[1] and not input.is_floating_point()
    gradients = _new_gradients(
        input, weight_in, weight_hh, batch, [wanted[0], wanted[1] and not by_token, *wanted[2:]]
    )
    # Zero states add nothing to W_hh's gradient, and going forwards they are the first rows.
    stateless = batch if initial is None and not reverse else 0
    operands = saved.contiguous(), input.contiguous(), weight_in, stateless
    d_gates = backend_for(weight_hh).gru_backward(
        recurrence, contiguous(d_output), contiguous(d_last), *operands, gradients
    )
    if by_token:
        return _listed(
            gradients, _table_gradient(d_gates[:, : 3 * hidden], input, weight_in, sparse)
        )
    return _listed(gradients)


def _new_gradients(
    input: Tensor, weight_in: Tensor, weight_hh: Tensor, batch: int, wanted: list[bool]
) -> Gradients:
    gates, hidden = weight_hh.shape
    new = weight_hh.new_empty
    return Gradients(
        input.new_empty(input.shape) if wanted[0] else None,
        weight_in.new_empty((gates, weight_in.shape[0])) if wanted[1] else None,
        new((gates, hidden)) if wanted[2] else None,
        new(gates) if wanted[3] else None,
        new(gates) if wanted[4] else None,
        new((batch, hidden)) if wanted[5] else None,
    )


def _listed(gradients: Gradients, d_weight_in: Tensor | None = None) -> list[Tensor]:
    """A dense `d_weight_in` lies in memory as nn.GRU's weight does, so autograd need not copy it."""
    if gradients.weight_ih is not None:
        d_weight_in = gradients.weight_ih.t()
    return [each for each in (gradients.input, d_weight_in, *gradients[2:]) if each is not None]


def _table_gradient(d_x: Tensor, ids: Tensor, table: Tensor, sparse: bool) -> Tensor:
    backend = backend_for(d_x)
    if sparse:
        ids, sums = backend.sum_by_token(d_x, ids, table.shape[0], table.dtype)
        return torch.sparse_coo_tensor(ids[None], sums, table.shape, check_invariants=False)
    columns = table.new_empty(table.shape[::-1])
    backend.sum_into_columns(d_x, ids, columns)
    return columns.t()


def _backward_results(*arguments: Any) -> list[Tensor]:
    _, _, _, input, weight_in, weight_hh, _, _, batch, _, _, wanted = arguments
    return _listed(_new_gradients(input, weight_in, weight_hh, batch, wanted))


def _remember(ctx: Any, inputs: tuple[Any, ...], output: tuple[Tensor, ...]) -> None:
    ctx.save_for_backward(output[2], *inputs[:7])
    ctx.options, ctx.kept = inputs[7:10], inputs[10]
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
    ctx: Any, d_output: Tensor | None, d_last: Tensor | None, _: None, skips_dispatch: bool = False
) -> tuple[Tensor | None, ...]:
    saved, *tensors = ctx.saved_tensors
    wanted = list(ctx.needs_input_grad[:6])
    # A graph that was traced without gradients has kept nothing.
    if not ctx.kept or needs_reference_backward(d_output, d_last):
        gradients = _reference_gradients(tensors, ctx.options[:2], wanted, d_output, d_last)
    else:
        backward = _backward if skips_dispatch and not is_observed() else _BACKWARD
        gradients = backward(
            d_output, d_last, saved, *tensors[:3], *tensors[5:], *ctx.options, wanted
        )
    remaining = iter(gradients)
    return tuple(next(remaining) if needed else None for needed in ctx.needs_input_grad)


class _Eager(torch.autograd.Function):
    """The operator without the dispatcher, which would double the time of a small layer."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
        results = _forward(*arguments)
        _remember(ctx, arguments, results)
        return results

    @staticmethod
    def backward(ctx: Any, *d_results: Any) -> tuple[Tensor | None, ...]:
        is_plain = all(each is None or type(each) is Tensor for each in d_results)
        return _differentiate(ctx, d_results[0], d_results[1], None, is_plain)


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

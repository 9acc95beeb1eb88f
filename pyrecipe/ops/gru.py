"""One GRU layer in one direction, on dense rows or token ids, as an operator with a gradient."""

import warnings
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import gru_passes
from pyrecipe.ops.gru_reference import gru_reference
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import (
    is_forward_mode,
    is_observed,
    is_plain,
    is_transformed,
    needs_reference_backward,
)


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
    keep = torch.is_grad_enabled() and (
        weight_hh.requires_grad or any(t is not None and t.requires_grad for t in tensors)
    )
    is_eager = not (is_observed() or weight_hh.is_meta) and all(
        map(is_plain, (*tensors, batch_sizes))
    )
    call = _APPLY_EAGER if is_eager else _FORWARD
    output, last, _ = call(*tensors, batch_sizes, batch, reverse, sparse, keep)
    return output, last


def _operator_forward(*arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
    if is_forward_mode():  # Torch would drop the tangents without a word.
        raise NotImplementedError("an exported GRU has no forward-mode derivative; use the layer")
    return gru_passes.forward(*arguments)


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
        arguments += options
        results = gru_reference(*arguments)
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
        backward: Any = gru_passes.backward if skips_dispatch and not is_observed() else _BACKWARD
        gradients = backward(
            d_output, d_last, saved, *tensors[:3], *tensors[5:], *ctx.options, wanted
        )
    remaining = iter(gradients)
    return tuple(next(remaining) if needed else None for needed in ctx.needs_input_grad)


class _Eager(torch.autograd.Function):
    """The operator without the dispatcher, which would double the time of a small layer."""

    @staticmethod
    def forward(ctx: Any, *arguments: Any) -> tuple[Tensor, Tensor, Tensor]:
        results = gru_passes.forward(*arguments)
        _remember(ctx, arguments, results)
        return results

    @staticmethod
    def backward(ctx: Any, *d_results: Any) -> tuple[Tensor | None, ...]:
        skips_dispatch = is_plain(d_results[0]) and is_plain(d_results[1])
        return _differentiate(ctx, d_results[0], d_results[1], None, skips_dispatch)


# Function.apply only prepares for torch.func, which never gets here.
_APPLY_EAGER = super(torch.autograd.Function, _Eager).apply
_FORWARD = define(
    "gru(Tensor input, Tensor weight_in, Tensor weight_hh, Tensor? bias_ih, Tensor? bias_hh, "
    "Tensor? initial, Tensor batch_sizes, SymInt batch, bool reverse, bool sparse, bool keep) "
    "-> (Tensor output, Tensor last, Tensor saved)",
    _operator_forward,
    gru_passes.forward_results,
)
_BACKWARD = define(
    "gru_backward(Tensor? d_output, Tensor? d_last, Tensor saved, Tensor input, Tensor weight_in, "
    "Tensor weight_hh, Tensor? initial, Tensor batch_sizes, SymInt batch, bool reverse, "
    "bool sparse, bool[6] wanted) -> Tensor[]",
    gru_passes.backward,
    gru_passes.backward_results,
)
torch.library.register_autograd(_FORWARD, _differentiate, setup_context=_remember, lib=LIBRARY)

"""One GRU layer, on dense rows or token ids, as an operator with a gradient."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import gru_passes
from pyrecipe.ops.gru_passes import Arguments
from pyrecipe.ops.gru_reference import gru_reference
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import (
    is_forward_mode,
    is_observed,
    is_plain,
    is_transformed,
    needs_reference_backward,
)

Results = tuple[Tensor, Tensor, Tensor]  # The output, the last states, and what backward needs.


def gru(
    input: Tensor,
    weights: Sequence[Sequence[Tensor]],
    initial: Tensor | None,
    batch_sizes: Tensor | None,
    batch: int,
    sparse: bool = False,
    path: str | None = None,
) -> tuple[Tensor, Tensor]:
    """Returns every token's states, [tokens, D * H], and each sequence's last, [D, batch, H].

    `input` and `batch_sizes` are those of a PackedSequence: [tokens, I] values, or [tokens] ids
    that stand for one-hot rows. `batch_sizes` may be on the weights' device, may leave the last
    rows of `input` unused, and is None if every step has the whole batch.

    `weights` has nn.GRU's two or four tensors for each of the D directions. With ids, W_ih may have
    another floating type than the rest. With `sparse` it is given transposed, as an embedding has
    it, and its gradient is sparse. `path` names the kernels to use on CUDA.
    """
    if is_transformed():
        dense = [[own[0].t(), *own[1:]] for own in weights] if sparse else weights
        return gru_reference(input, dense, initial, batch_sizes, batch)
    flat = [weight for own in weights for weight in own]
    tensors = *flat, input, initial
    keep = torch.is_grad_enabled() and any(t is not None and t.requires_grad for t in tensors)
    options = batch_sizes, batch, len(weights[0]) > 2, sparse, path
    if is_observed() or flat[1].is_meta or not all(map(is_plain, (*tensors, batch_sizes))):
        output, last, _ = _FORWARD(input, flat, initial, *options, keep)
    elif keep:
        output, last = _APPLY_EAGER(options, input, initial, *flat)
    else:
        output, last, _ = gru_passes.forward(Arguments(input, flat, initial, *options), False)
    return output, last


def _remember(ctx: Any, arguments: Arguments, saved: Tensor, kept: bool) -> None:
    input, weights, initial, batch_sizes = arguments[:4]
    ctx.save_for_backward(saved, input, initial, batch_sizes, *weights)
    ctx.options, ctx.kept = arguments[4:], kept
    ctx.set_materialize_grads(False)


def _gradients(
    ctx: Any, d_output: Tensor | None, d_last: Tensor | None, wanted: list[bool], is_direct: bool
) -> list[Tensor | None]:
    """Returns the gradients of the input, the initial state and each weight, where `wanted`."""
    saved, input, initial, batch_sizes, *weights = ctx.saved_tensors
    arguments = Arguments(input, weights, initial, batch_sizes, *ctx.options)
    # A graph that was traced without gradients has kept nothing.
    if not ctx.kept or needs_reference_backward(d_output, d_last):
        found = iter(_reference_gradients(arguments, wanted, d_output, d_last))
    elif is_direct and not is_observed():
        return gru_passes.backward(arguments, d_output, d_last, saved, wanted)
    else:
        found = iter(_BACKWARD(*arguments, d_output, d_last, saved, wanted))
    return [next(found) if is_wanted else None for is_wanted in wanted]


def _reference_gradients(
    arguments: Arguments, wanted: list[bool], *d_results: Tensor | None
) -> tuple[Tensor, ...]:
    create_graph = torch.is_grad_enabled()
    with torch.enable_grad():
        # Views keep apart the gradients of arguments that are one tensor, or depend on each other.
        given = arguments.input, arguments.initial, *arguments.weights
        leaves: list[Any] = [t if t is None else t.view_as(t) for t in given]
        weights = arguments._replace(weights=leaves[2:]).by_direction()
        if arguments.sparse:
            weights = [[own[0].t(), *own[1:]] for own in weights]
        results = gru_reference(leaves[0], weights, leaves[1], *arguments[3:5])
    return torch.autograd.grad(
        results,
        [leaf for leaf, is_wanted in zip(leaves, wanted, strict=True) if is_wanted],
        [torch.zeros_like(r) if d is None else d for r, d in zip(results, d_results, strict=True)],
        create_graph=create_graph,
    )


class _Eager(torch.autograd.Function):
    """The operator without the dispatcher, which would double the time of a small layer."""

    @staticmethod
    def forward(
        ctx: Any, options: tuple[Any, ...], input: Tensor, initial: Tensor | None, *weights: Tensor
    ) -> tuple[Tensor, Tensor]:
        arguments = Arguments(input, weights, initial, *options)
        output, last, saved = gru_passes.forward(arguments, True)
        _remember(ctx, arguments, saved, True)
        return output, last

    @staticmethod
    def backward(ctx: Any, *d_results: Any) -> tuple[Tensor | None, ...]:
        d_output, d_last = d_results
        is_direct = is_plain(d_output) and is_plain(d_last)
        return None, *_gradients(ctx, d_output, d_last, list(ctx.needs_input_grad[1:]), is_direct)


def _operator_forward(*arguments: Any) -> Results:
    if is_forward_mode():  # Torch would drop the tangents without a word.
        raise NotImplementedError("an exported GRU has no forward-mode derivative; use the layer")
    return gru_passes.forward(Arguments(*arguments[:-1]), arguments[-1])


def _operator_remember(ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
    _remember(ctx, Arguments(*inputs[:-1]), output[2], inputs[-1])
    ctx.mark_non_differentiable(output[2])


def _operator_gradients(
    ctx: Any, d_output: Tensor | None, d_last: Tensor | None, _: None
) -> tuple[Any, ...]:
    of_input, of_weights, of_initial, *others = ctx.needs_input_grad
    wanted = [of_input, of_initial, *of_weights]
    d_input, d_initial, *d_weights = _gradients(ctx, d_output, d_last, wanted, is_direct=False)
    return d_input, d_weights, d_initial, *[None] * len(others)


def _present(tensors: Sequence[Tensor | None]) -> list[Tensor]:
    return [tensor for tensor in tensors if tensor is not None]


# Function.apply only prepares for torch.func, which never gets here.
_APPLY_EAGER: Any = super(torch.autograd.Function, _Eager).apply
_ARGUMENTS = (
    "Tensor input, Tensor[] weights, Tensor? initial, Tensor? batch_sizes, SymInt batch, "
    "bool has_biases, bool sparse, str? path"
)
_FORWARD = define(
    f"gru({_ARGUMENTS}, bool keep) -> (Tensor output, Tensor last, Tensor saved)",
    _operator_forward,
    lambda *given: gru_passes.forward_results(Arguments(*given[:-1]), given[-1]),
)
_BACKWARD = define(
    f"gru_backward({_ARGUMENTS}, Tensor? d_output, Tensor? d_last, Tensor saved, bool[] wanted) "
    "-> Tensor[]",
    lambda *given: _present(gru_passes.backward(Arguments(*given[:-4]), *given[-4:])),
    lambda *given: _present(gru_passes.backward_results(Arguments(*given[:-4]), given[-1])),
)
torch.library.register_autograd(
    _FORWARD, _operator_gradients, setup_context=_operator_remember, lib=LIBRARY
)

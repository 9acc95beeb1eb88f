"""One recurrent layer, on dense rows or token ids, as an operator with a gradient."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from pyrecipe.ops import recurrent_passes as passes
from pyrecipe.ops.library import LIBRARY, define
from pyrecipe.ops.modes import (
    is_forward_mode,
    is_observed,
    is_plain,
    is_transformed,
    needs_reference_backward,
)
from pyrecipe.ops.recurrent_passes import Arguments, by_direction
from pyrecipe.ops.recurrent_reference import recurrent_reference
from pyrecipe.runtime.cells import cell_named


def recurrent(
    cell: str,
    input: Tensor,
    weights: Sequence[Sequence[Tensor]],
    initial: Sequence[Tensor],
    batch_sizes: Tensor | None,
    batch: int,
    resets: Tensor | None = None,
    sparse: bool = False,
    path: str | None = None,
) -> tuple[Tensor, list[Tensor]]:
    """Returns every token's h, [tokens, D * H], and each sequence's last states, [D, batch, H].

    `cell` is `gru`, `lstm`, `rnn_tanh` or `rnn_relu`. `initial` has each of its states, or none.

    `input` and `batch_sizes` are those of a PackedSequence: [tokens, I] values, or [tokens] ids
    that stand for one-hot rows. `batch_sizes` may be on the weights' device, may leave the last
    rows of `input` unused, and is None if every step has the whole batch. Where `resets`, a boolean
    for each token, is true, the states are zero before that token.

    `weights` has torch's tensors for each of the D directions. With ids, W_ih may have another
    floating type than the rest. With `sparse` it is given transposed, as an embedding has it, and
    its gradient is sparse. `path` names the kernels to use on CUDA; on the CPU, `bfloat16` lets
    both passes round the operands of their products.
    """
    flat = [weight for own in weights for weight in own]
    options = batch_sizes, resets, cell, batch, len(weights), sparse, path
    if is_transformed():
        return _reference(Arguments(input, flat, initial, *options))
    tensors = input, *flat, *initial
    keep = torch.is_grad_enabled() and any(t.requires_grad for t in tensors)
    if is_observed() or flat[1].is_meta or not all(map(is_plain, (*tensors, batch_sizes, resets))):
        output, *last, _ = _FORWARD(input, flat, list(initial), *options, keep)
    elif keep and not torch.is_inference_mode_enabled():
        output, *last = _APPLY_EAGER((len(flat), options), *tensors)
    else:
        output, *last, _ = passes.forward(Arguments(input, flat, initial, *options), False)
    return output, last


def _reference(arguments: Arguments) -> tuple[Tensor, list[Tensor]]:
    """Runs the reference with dense gradients, which are all that torch's transforms can have."""
    input, flat, initial, batch_sizes, resets, cell, batch, directions, sparse, _ = arguments
    weights = by_direction(flat, directions)
    if sparse:
        weights = [[own[0].t(), *own[1:]] for own in weights]
    return recurrent_reference(cell, input, weights, initial, batch_sizes, batch, resets)


def _remember(ctx: Any, arguments: Arguments, saved: Tensor, kept: bool) -> None:
    input, weights, initial, batch_sizes, resets = arguments[:5]
    ctx.save_for_backward(saved, batch_sizes, resets, input, *weights, *initial)
    ctx.weight_count, ctx.options, ctx.kept = len(weights), arguments[5:], kept
    ctx.set_materialize_grads(False)


def _gradients(
    ctx: Any, d_results: Sequence[Tensor | None], wanted: Sequence[bool], is_direct: bool
) -> list[Tensor | None]:
    """Returns the gradients of the input, each weight and each initial state, where `wanted`."""
    saved, batch_sizes, resets, input, *rest = ctx.saved_tensors
    weights, initial = rest[: ctx.weight_count], rest[ctx.weight_count :]
    arguments = Arguments(input, weights, initial, batch_sizes, resets, *ctx.options)
    # A graph that was traced without gradients has kept nothing.
    if not ctx.kept or needs_reference_backward(*d_results):

        def run(own: Sequence[Tensor]) -> list[Tensor]:
            end = 1 + ctx.weight_count
            output, last = _reference(Arguments(own[0], own[1:end], own[end:], *arguments[3:]))
            return [output, *last]

        return recomputed_gradients(run, arguments.differentiable(), wanted, d_results)
    if is_direct and not is_observed():
        return passes.backward(arguments, d_results, saved, wanted)
    return _spread(_BACKWARD(*arguments, saved, list(wanted), *d_results), wanted)


def recomputed_gradients(
    run: Callable[[Sequence[Tensor]], Sequence[Tensor]],
    tensors: Sequence[Tensor],
    wanted: Sequence[bool],
    d_results: Sequence[Tensor | None],
) -> list[Tensor | None]:
    """Returns the `wanted` gradients of `tensors`, by differentiating a new `run` on them."""
    create_graph = torch.is_grad_enabled()
    with torch.enable_grad():
        # Views keep apart the gradients of arguments that are one tensor, or depend on each other.
        leaves = [tensor.view_as(tensor) for tensor in tensors]
        results = run(leaves)
    found = torch.autograd.grad(
        results,
        [leaf for leaf, is_wanted in zip(leaves, wanted, strict=True) if is_wanted],
        [torch.zeros_like(r) if d is None else d for r, d in zip(results, d_results, strict=True)],
        create_graph=create_graph,
    )
    return _spread(found, wanted)


def _spread(gradients: Sequence[Tensor], wanted: Sequence[bool]) -> list[Tensor | None]:
    found = iter(gradients)
    return [next(found) if is_wanted else None for is_wanted in wanted]


class _Eager(torch.autograd.Function):
    """The operator without the dispatcher, which would double the time of a small layer."""

    @staticmethod
    def forward(ctx: Any, given: Any, input: Tensor, *rest: Tensor) -> tuple[Tensor, ...]:
        weight_count, options = given
        arguments = Arguments(input, rest[:weight_count], rest[weight_count:], *options)
        *results, saved = passes.forward(arguments, True)
        _remember(ctx, arguments, saved, True)
        return tuple(results)

    @staticmethod
    def backward(ctx: Any, *d_results: Any) -> tuple[Tensor | None, ...]:
        is_direct = all(map(is_plain, d_results))
        return None, *_gradients(ctx, d_results, ctx.needs_input_grad[1:], is_direct)


def _operator_forward(*arguments: Any) -> list[Tensor]:
    if is_forward_mode():  # Torch would drop the tangents without a word.
        raise NotImplementedError("an exported layer has no forward-mode derivative; use the layer")
    return passes.forward(Arguments(*arguments[:-1]), arguments[-1])


def _operator_remember(ctx: Any, inputs: tuple[Any, ...], output: list[Tensor]) -> None:
    _remember(ctx, Arguments(*inputs[:-1]), output[-1], inputs[-1])
    ctx.mark_non_differentiable(output[-1])


def _operator_gradients(ctx: Any, d_results: list[Tensor | None]) -> tuple[Any, ...]:
    of_input, of_weights, of_initial, *others = ctx.needs_input_grad
    wanted, end = [of_input, *of_weights, *of_initial], 1 + len(of_weights)
    found = _gradients(ctx, d_results[:-1], wanted, is_direct=False)
    return found[0], found[1:end], found[end:], *[None] * len(others)


def _operator_backward(*given: Any) -> list[Tensor]:
    arguments, (saved, wanted, *d_results) = Arguments(*given[:_COUNT]), given[_COUNT:]
    d_results = [*d_results, None][: 1 + cell_named(arguments.cell).states]
    return _present(passes.backward(arguments, d_results, saved, wanted))


def _present(tensors: Sequence[Tensor | None]) -> list[Tensor]:
    return [tensor for tensor in tensors if tensor is not None]


# Function.apply only prepares for torch.func, which never gets here.
_APPLY_EAGER: Any = super(torch.autograd.Function, _Eager).apply
_COUNT = len(Arguments._fields)
_ARGUMENTS = (
    "Tensor input, Tensor[] weights, Tensor[] initial, Tensor? batch_sizes, Tensor? resets, "
    "str cell, SymInt batch, int directions, bool sparse, str? path"
)
# The results are the output, each last state, and what backward needs.
_FORWARD = define(
    f"recurrent({_ARGUMENTS}, bool keep) -> Tensor[]",
    _operator_forward,
    lambda *given: passes.forward_results(Arguments(*given[:-1]), given[-1]),
)
# The gradients are no list, since the dispatcher resolves no negated view in a Tensor?[].
_BACKWARD = define(
    f"recurrent_backward({_ARGUMENTS}, Tensor saved, bool[] wanted, Tensor? d_output, Tensor? d_h, "
    "Tensor? d_c=None) -> Tensor[]",
    _operator_backward,
    lambda *given: _present(passes.backward_results(Arguments(*given[:_COUNT]), given[_COUNT + 1])),
)
torch.library.register_autograd(
    _FORWARD, _operator_gradients, setup_context=_operator_remember, lib=LIBRARY
)

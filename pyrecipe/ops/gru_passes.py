"""The two passes of one GRU layer: checks, allocation, and the back end's call.

They take the operator's arguments, in which the weights of both directions are one flat list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pyrecipe.ops.backend import SAVED_COLUMNS, Gradients, Layer, Weights, contiguous
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.devices import gru_backend, update_backend
from pyrecipe.ops.sparse import sparse_gradient


class Arguments(NamedTuple):
    """What both passes take."""

    input: Tensor
    weights: Sequence[Tensor]
    initial: Tensor | None
    batch_sizes: Tensor | None
    batch: int
    has_biases: bool
    sparse: bool
    path: str | None

    def by_direction(self) -> list[Sequence[Tensor]]:
        count = 4 if self.has_biases else 2
        if len(self.weights) not in (count, 2 * count):
            raise RuntimeError(f"there must be {count} weights for each of one or two directions")
        return [self.weights[first : first + count] for first in range(0, len(self.weights), count)]


def _check(arguments: Arguments) -> tuple[int, int, int]:
    """Checks every shape and type, and returns the numbers of directions, tokens and units."""
    input, _, initial, batch_sizes, batch, _, sparse, _ = arguments
    directions = arguments.by_direction()
    first, like = directions[0][:2]
    if like.dim() != 2 or first.dim() != 2 or input.dim() == 0 or not like.numel():
        raise RuntimeError("the weights must be matrices, and the input needs a row for each token")
    tokens, width, hidden = input.shape[0], first.shape[not sparse], like.shape[1]
    table_type = None
    if not input.is_floating_point():
        expect("the tensor of token ids", input, (tokens,), like, torch.int64)
        table_type = first.dtype if first.is_floating_point() else None
    elif sparse:
        raise RuntimeError("the input must be token ids for a sparse gradient")
    else:
        expect("the input", input, (tokens, width), like)
    gates = 3 * hidden
    for weight_ih, weight_hh, *biases in directions:
        expect("weight_hh", weight_hh, (gates, hidden), like)
        expect(
            "weight_ih", weight_ih, (width, gates) if sparse else (gates, width), like, table_type
        )
        for bias in biases:
            expect("a bias", bias, (gates,), like)
    expect("the initial state", initial, (len(directions), batch, hidden), like)
    if batch_sizes is not None:
        beside = batch_sizes if batch_sizes.is_cpu else like
        expect("batch_sizes", batch_sizes, (max(batch_sizes.numel(), 1),), beside, torch.int64)
    return len(directions), tokens, hidden


def _layer(arguments: Arguments) -> Layer:
    """Lays out checked arguments as a back end takes them."""
    input, weights, _, batch_sizes, batch, _, sparse, path = arguments
    check_storage(input, batch_sizes, *weights)
    if batch_sizes is not None:
        steps = batch_sizes.numel()
    elif (steps := input.shape[0] // batch if batch else 1) < 1 or steps * batch != input.shape[0]:
        raise ValueError(f"{input.shape[0]} tokens do not fill steps of {batch} sequences")
    is_dense, directions = input.is_floating_point(), []
    for first, *rest in arguments.by_direction():
        weight_ih = first.contiguous() if is_dense else first.t() if sparse else first
        directions.append(Weights(weight_ih, *map(Tensor.contiguous, rest)))
    return Layer(input.contiguous(), directions, contiguous(batch_sizes), batch, steps, path)


def forward_results(arguments: Arguments, keep: bool) -> tuple[Tensor, Tensor, Tensor]:
    """Allocates the output, the last states, and what backward needs if `keep`."""
    directions, tokens, hidden = _check(arguments)
    new = arguments.weights[1].new_empty
    return (
        new(tokens, directions * hidden),
        new(directions, arguments.batch, hidden),
        new(directions, tokens if keep else 0, SAVED_COLUMNS * hidden),
    )


def forward(arguments: Arguments, keep: bool) -> tuple[Tensor, Tensor, Tensor]:
    output, last, saved = forward_results(arguments, keep)
    check_storage(arguments.initial)
    initial, kept = contiguous(arguments.initial), saved if keep else None
    gru_backend(output).forward(_layer(arguments), initial, output, last, kept)
    return output, last, saved


def backward_results(arguments: Arguments, wanted: Sequence[bool]) -> list[Tensor | None]:
    """Allocates the `wanted` gradients, of the input, the initial state and then each weight."""
    input, weights, batch = arguments.input, arguments.weights, arguments.batch
    like, directions = weights[1], len(arguments.by_direction())
    return [
        input.new_empty(*input.shape) if wanted[0] else None,
        like.new_empty(directions, batch, like.shape[1]) if wanted[1] else None,
        *[w.new_empty(*w.shape) if on else None for w, on in zip(weights, wanted[2:], strict=True)],
    ]


def backward(
    arguments: Arguments,
    d_output: Tensor | None,
    d_last: Tensor | None,
    saved: Tensor,
    wanted: Sequence[bool],
) -> list[Tensor | None]:
    """Returns the gradients that `backward_results` describes."""
    directions, tokens, hidden = _check(arguments)
    like, count = arguments.weights[1], len(arguments.weights) // directions
    expect("the output's gradient", d_output, (tokens, directions * hidden), like)
    expect("the last state's gradient", d_last, (directions, arguments.batch, hidden), like)
    expect("saved", saved, (directions, tokens, SAVED_COLUMNS * hidden), like)
    check_storage(d_output, d_last, saved)
    if len(wanted) != 2 + len(arguments.weights):
        raise RuntimeError("wanted must cover the input, the initial state and each weight")
    layer, firsts = _layer(arguments), range(2, len(wanted), count)
    takes_ids = not layer.input.is_floating_point()
    if takes_ids and wanted[0]:
        raise RuntimeError("token ids have no gradient")
    # A table's gradient is a sum by token, and no product.
    tables = [first for first in firsts if wanted[first]] if takes_ids else []
    results = backward_results(arguments, [on and i not in tables for i, on in enumerate(wanted)])
    by_direction = [results[first : first + count] + [None] * (4 - count) for first in firsts]
    d_gates = gru_backend(like).backward(
        layer,
        contiguous(d_output),
        contiguous(d_last),
        saved.contiguous(),
        arguments.initial is not None,
        Gradients(results[0], by_direction, results[1]),
    )
    for first in tables:
        d_x, table = d_gates[(first - 2) // count, :, : 3 * hidden], arguments.weights[first - 2]
        results[first] = _table_gradient(d_x, layer.input, table, arguments.sparse)
    return results


def _table_gradient(d_x: Tensor, ids: Tensor, table: Tensor, sparse: bool) -> Tensor:
    backend = update_backend(d_x)
    if sparse:
        ids, sums = backend.sum_by_token(d_x, ids, table.shape[0], table.dtype)
        return sparse_gradient(ids[None], sums, table.shape)
    columns = table.new_empty(table.shape)
    backend.sum_into_columns(d_x, ids, columns)
    return columns

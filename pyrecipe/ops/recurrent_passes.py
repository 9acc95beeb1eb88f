"""The two passes of one recurrent layer: checks, allocation, and the back end's call.

They take the operator's arguments, in which the weights of both directions are one flat list.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer, Weights, as_weights, contiguous
from pyrecipe.ops.checks import check_storage, expect
from pyrecipe.ops.devices import layer_backend, update_backend
from pyrecipe.ops.sparse import sparse_gradient
from pyrecipe.runtime.cells import Cell, cell_named


class Arguments(NamedTuple):
    """What both passes take."""

    input: Tensor
    weights: Sequence[Tensor]
    initial: Sequence[Tensor]
    batch_sizes: Tensor | None
    resets: Tensor | None
    cell: str
    batch: int
    directions: int
    sparse: bool
    path: str | None

    def differentiable(self) -> list[Tensor]:
        """Returns the arguments that can have a gradient, in the order of every list of those."""
        return [self.input, *self.weights, *self.initial]


def by_direction(weights: Sequence[Tensor], directions: int) -> list[Sequence[Tensor]]:
    if directions not in (1, 2) or len(weights) not in range(
        2 * directions, 6 * directions, directions
    ):
        raise RuntimeError("there must be two to five weights for each of one or two directions")
    count = len(weights) // directions
    return [weights] if directions == 1 else [weights[:count], weights[count:]]


class _Sizes(NamedTuple):
    cell: Cell
    output: tuple[int, int]
    states: list[tuple[int, int, int]]
    saved_width: int


def _check_weights(
    cell: Cell, each: list[Weights], takes_ids: bool, sparse: bool
) -> tuple[int, int, int]:
    """Checks each direction's weights, and returns the widths of input, cell and projection."""
    table, like, _, _, projection = each[0]
    if like.dim() != 2 or table.dim() != 2 or not like.numel():
        raise RuntimeError("the weights must be matrices")
    width, hidden, projected = (
        table.shape[not sparse],
        like.shape[0] // cell.gates,
        each[0].projected,
    )
    if projection is not None and not (cell.can_project and projected < hidden):
        raise RuntimeError("only an LSTM has a projection, which must be narrower than its cell")
    shapes = cell.weight_shapes(width, hidden, projected)
    table_type = table.dtype if takes_ids and table.is_floating_point() else None
    for own in each:
        expect("weight_ih", own[0], shapes[0][::-1] if sparse else shapes[0], like, table_type)
        for field, weight, shape in zip(Weights._fields[1:], own[1:], shapes[1:], strict=True):
            expect(field, weight, shape, like)
    return width, hidden, projected


def _check(arguments: Arguments) -> _Sizes:
    """Checks every shape and type, and returns the shapes of the results."""
    input, weights, initial, batch_sizes, resets, name, batch, directions, sparse, _ = arguments
    cell, each = cell_named(name), list(map(as_weights, by_direction(weights, directions)))
    width, hidden, projected = _check_weights(cell, each, not input.is_floating_point(), sparse)
    if input.dim() == 0:
        raise RuntimeError("the input must have a row for each token")
    tokens, like = input.shape[0], weights[1]
    _check_input(input, width, like, sparse)
    states = [(directions, batch, size) for size in cell.state_sizes(hidden, projected)]
    if len(initial) not in (0, cell.states):
        raise RuntimeError(f"there must be {cell.states} initial states or none")
    for state, shape in zip(initial, states, strict=False):
        expect("the initial state", state, shape, like)
    if resets is not None and directions > 1:
        raise RuntimeError("resets need a layer with one direction")
    expect("resets", resets, (tokens,), like, torch.bool)
    if batch_sizes is not None:
        beside = batch_sizes if batch_sizes.is_cpu else like
        expect("batch_sizes", batch_sizes, (max(batch_sizes.numel(), 1),), beside, torch.int64)
    output = tokens, directions * (projected or hidden)
    return _Sizes(cell, output, states, cell.saved_width(hidden, projected))


# What `_check` has found, by all that it looks at. Looking it up takes a third of the time.
_CHECKED: dict[tuple[object, ...], _Sizes] = {}
_MOST_CHECKED = 4096


def _checked(arguments: Arguments) -> _Sizes:
    """Does what `_check` does, for real tensors."""
    input, weights, initial, batch_sizes, resets = arguments[:5]
    tensors = input, *weights, *initial, batch_sizes, resets
    kinds = [t if t is None else (t.shape, t.dtype, t.device, t.layout) for t in tensors]
    key = *kinds, len(initial), *arguments[5:]
    if (sizes := _CHECKED.get(key)) is None:
        if len(_CHECKED) >= _MOST_CHECKED:
            _CHECKED.clear()
        sizes = _CHECKED[key] = _check(arguments)
    return sizes


def _check_input(input: Tensor, width: int, like: Tensor, sparse: bool) -> None:
    if not input.is_floating_point():
        expect("the tensor of token ids", input, (input.shape[0],), like, torch.int64)
    elif sparse:
        raise RuntimeError("the input must be token ids for a sparse gradient")
    else:
        expect("the input", input, (input.shape[0], width), like)


def _layer(arguments: Arguments, cell: Cell) -> Layer:
    """Lays out checked arguments as a back end takes them."""
    input, weights, _, batch_sizes, resets, _, batch, directions, sparse, path = arguments
    check_storage(input, batch_sizes, resets, *weights)
    if batch_sizes is not None:
        steps = batch_sizes.numel()
    elif (steps := input.shape[0] // batch if batch else 1) < 1 or steps * batch != input.shape[0]:
        raise ValueError(f"{input.shape[0]} tokens do not fill steps of {batch} sequences")
    is_dense, each = input.is_floating_point(), []
    for first, *rest in by_direction(weights, directions):
        weight_ih = first.contiguous() if is_dense else first.t() if sparse else first
        each.append(as_weights([weight_ih, *map(Tensor.contiguous, rest)]))
    sizes = contiguous(batch_sizes), batch, steps
    return Layer(cell, input.contiguous(), each, *sizes, contiguous(resets), path)


def forward_results(arguments: Arguments, keep: bool, sizes: _Sizes | None = None) -> list[Tensor]:
    """Allocates the output, each last state, and what backward needs if `keep`."""
    _, output, states, saved_width = sizes or _check(arguments)
    new = arguments.weights[1].new_empty
    saved = new(arguments.directions, output[0] if keep else 0, saved_width)
    return [new(*output), *[new(*shape) for shape in states], saved]


def forward(arguments: Arguments, keep: bool) -> list[Tensor]:
    sizes = _checked(arguments)
    output, *last, saved = results = forward_results(arguments, keep, sizes)
    check_storage(*arguments.initial)
    initial, kept = [state.contiguous() for state in arguments.initial], saved if keep else None
    layer_backend(output).forward(_layer(arguments, sizes.cell), initial, output, last, kept)
    return results


def backward_results(arguments: Arguments, wanted: Sequence[bool]) -> list[Tensor | None]:
    """Allocates the gradient of each differentiable argument that is `wanted`."""
    tensors = arguments.differentiable()
    if len(wanted) != len(tensors):
        raise RuntimeError("wanted must cover the input, each weight and each initial state")
    return [t.new_empty(*t.shape) if on else None for t, on in zip(tensors, wanted, strict=True)]


def backward(
    arguments: Arguments, d_results: Sequence[Tensor | None], saved: Tensor, wanted: Sequence[bool]
) -> list[Tensor | None]:
    """Returns what `backward_results` describes, given the gradients of the output and states."""
    cell, output, states, saved_width = _checked(arguments)
    like, directions, initial = arguments.weights[1], arguments.directions, arguments.initial
    if len(d_results) != 1 + cell.states:
        raise RuntimeError("there must be a gradient or None for the output and each last state")
    for gradient, shape in zip(d_results, (output, *states), strict=True):
        expect("a result's gradient", gradient, shape, like)
    expect("saved", saved, (directions, output[0], saved_width), like)
    check_storage(*d_results, saved)
    layer, end = _layer(arguments, cell), 1 + len(arguments.weights)
    firsts, tables, filled = range(1, end, (end - 1) // directions), [], list(wanted)
    if not layer.input.is_floating_point():
        if any(wanted[:1]):
            raise RuntimeError("token ids have no gradient")
        # A table's gradient is a sum by token, and no product.
        tables = [first for first in firsts if any(wanted[first : first + 1])]
        filled = [on and index not in tables for index, on in enumerate(wanted)]
    if wants_initial := any(wanted[end:]):
        filled[end:] = [True] * len(initial)
    results = backward_results(arguments, filled)
    d_weights = [as_weights(results[first : first + firsts.step]) for first in firsts]
    d_output, *d_last = map(contiguous, d_results)
    gradients = Gradients(results[0], d_weights, results[end:] if wants_initial else ())  # type: ignore[arg-type]
    d_gates = layer_backend(like).backward(
        layer, d_output, d_last, saved.contiguous(), bool(initial), gradients
    )
    for first in tables:
        d_x, table = d_gates[firsts.index(first), :, : len(like)], arguments.weights[first - 1]
        results[first] = _table_gradient(d_x, layer.input, table, arguments.sparse)
    return [result if on else None for result, on in zip(results, wanted, strict=True)]


def _table_gradient(d_x: Tensor, ids: Tensor, table: Tensor, sparse: bool) -> Tensor:
    backend = update_backend(d_x)
    if sparse:
        ids, sums = backend.sum_by_token(d_x, ids, table.shape[0], table.dtype)
        return sparse_gradient(ids[None], sums, table.shape)
    columns = table.new_empty(table.shape)
    backend.sum_into_columns(d_x, ids, columns)
    return columns

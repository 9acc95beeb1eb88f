"""Functions with the arguments of torch's recurrent operators, which run on our kernels."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import ops
from pyrecipe.nn.acceleration import rule
from pyrecipe.nn.stack import AllWeights, WeightStack

CELLS = "gru", "lstm", "rnn_tanh", "rnn_relu"

Runner = Callable[..., Any]  # Returns the operator's results, or the rule's reason to pass it on.


class _Layers(NamedTuple):
    """The last arguments of a layer's operator."""

    weights: list[Tensor]
    has_biases: bool
    depth: int
    dropout: float
    is_training: bool
    bidirectional: bool
    batch_first: bool = False

    def all_weights(self) -> AllWeights:
        """Splits the weights by layer and direction."""
        weights, groups = self.weights, self.depth * (2 if self.bidirectional else 1)
        each = len(weights) // max(groups, 1)
        if each * groups != len(weights) or each - 2 * self.has_biases not in (2, 3):
            raise ValueError("the weights do not match the options")
        return [weights[start : start + each] for start in range(0, len(weights), each)]

    def are_cells(self) -> bool:
        """Whether each layer has one direction and no projection."""
        return len(self.weights) == self.depth * (4 if self.has_biases else 2)

    def stack(self, cell: str) -> WeightStack:
        dropout = self.dropout if self.is_training else 0.0
        return WeightStack(cell, self.all_weights(), self.bidirectional, self.batch_first, dropout)


def padded_runner(cell: str) -> Runner:
    def run(input: Tensor, hx: Any, *rest: Any) -> Any:
        steps, batch, _ = input.shape
        if rest[-1]:  # The batch is first.
            steps, batch = batch, steps
        if reason := rule.reason_to_pass(cell, rest[0][1], steps, batch):
            return reason
        layers = _Layers(*rest)
        if steps == 1 and layers.are_cells():
            return _step(cell, input, hx if cell == "lstm" else (hx,), layers)
        output, last = layers.stack(cell).forward(input, hx)
        return (output, *last) if cell == "lstm" else (output, last)

    return run


def packed_runner(cell: str) -> Runner:
    def run(data: Tensor, batch_sizes: Tensor, hx: Any, *rest: Any) -> Any:
        steps = len(batch_sizes)
        if reason := rule.reason_to_pass(cell, rest[0][1], steps, len(data) // max(steps, 1)):
            return reason
        output, last = _Layers(*rest).stack(cell).forward(PackedSequence(data, batch_sizes), hx)
        return (output.data, *last) if cell == "lstm" else (output.data, last)

    return run


def cell_runner(cell: str) -> Runner:
    name = f"{cell}_cell"

    def run(input: Tensor, hx: Any, *weights: Any) -> Any:
        batch, _ = input.shape
        if reason := rule.reason_to_pass(name, weights[1], 1, batch):
            return reason
        # The dispatcher leaves out the last biases if they are None.
        if len(weights) == 3 or weights[-2] is None or not input.is_floating_point():
            raise ValueError("our cells take floating-point input, and both biases or neither")
        if cell == "lstm":
            return tuple(ops.recurrent_cell(cell, input, hx, weights))
        return ops.recurrent_cell(cell, input, (hx,), weights)[0]

    return run


def _step(
    cell: str, input: Tensor, states: Sequence[Tensor], layers: _Layers
) -> tuple[Tensor, ...]:
    """Runs a single step as cells, whose weights get one gradient for a loop of such calls."""
    if not input.is_floating_point() or states[0].dim() != 3:
        raise ValueError("the input or the state is not a layer's")
    time = int(layers.batch_first)
    rows = input.squeeze(time)
    lasts: list[Sequence[Tensor]] = []
    # The backward pass of `squeeze` copies nothing.
    by_layer = [s.unbind() if s.shape[0] > 1 else (s.squeeze(0),) for s in states]
    for own, *initial in zip(layers.all_weights(), *by_layer, strict=True):
        if lasts and layers.dropout:
            rows = functional.dropout(rows, layers.dropout, layers.is_training)
        lasts.append(ops.recurrent_cell(cell, rows, initial, own))
        rows = lasts[-1][0]
    return rows.unsqueeze(time), *map(torch.stack, zip(*lasts, strict=True))

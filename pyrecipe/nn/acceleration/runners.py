"""Functions with the arguments of torch's recurrent operators, which run on our kernels."""

from collections.abc import Callable
from typing import Any, NamedTuple

from torch import Tensor
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import ops
from pyrecipe.nn.acceleration import rule
from pyrecipe.nn.single_step import single_step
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

    def dropout_rate(self) -> float:
        return self.dropout if self.is_training else 0.0

    def stack(self, cell: str) -> WeightStack:
        return WeightStack(
            cell, self.all_weights(), self.bidirectional, self.batch_first, self.dropout_rate()
        )


def padded_runner(cell: str) -> Runner:
    def run(input: Tensor, hx: Any, *rest: Any) -> Any:
        steps, batch, _ = input.shape
        if rest[-1]:  # The batch is first.
            steps, batch = batch, steps
        if reason := rule.reason_to_pass(cell, rest[0][1], steps, batch):
            return reason
        layers = _Layers(*rest)
        if steps == 1 and not layers.bidirectional:
            states = hx if cell == "lstm" else (hx,)
            if found := single_step(
                cell, layers.all_weights(), input, states, layers.dropout_rate()
            ):
                return tuple(found)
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

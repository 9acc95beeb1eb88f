"""Kernels with the arguments of torch's recurrent operators. Each runs a call or passes it on."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch.nn import functional
from torch.nn.utils.rnn import PackedSequence

from pyrecipe import ops
from pyrecipe.nn.acceleration import rule
from pyrecipe.nn.stack import AllWeights, WeightStack
from pyrecipe.ops.modes import is_observed, is_transformed

CELLS = "gru", "lstm", "rnn_tanh", "rnn_relu"

Outcome = tuple[str, str]  # The operator, and why the call was passed on, or "" if it was not.
Runner = Callable[..., Any]  # Returns the operator's results, or a reason to pass the call on.

CALLS: defaultdict[Outcome, int] = defaultdict(int)

TRANSFORMED = "torch.func or forward-mode differentiation"
OBSERVED = "tracing, a dispatch mode or a tensor subclass"
NOT_DENSE = "a tensor that is not an ordinary dense one"
REFUSED = "arguments that our kernels refuse"

_DENSE = DispatchKeySet(DispatchKey.CPU)


def override(operator: Any, key: str, run: Runner) -> Callable[..., Any]:
    """Returns a kernel that tries `run`, and then the kernel that `operator` has now for `key`."""
    name, original = operator.overloadpacket.__name__, torch.library.get_kernel(operator, key)
    # The keys of all the arguments and of the active modes, so one comparison checks them all.
    plain = (_DENSE | DispatchKeySet(getattr(DispatchKey, key))).raw_repr()
    taken, is_below_autograd = (name, ""), key == "CPU"

    def kernel(keys: DispatchKeySet, *arguments: Any) -> Any:
        if is_observed():
            result = TRANSFORMED if is_transformed() else OBSERVED
        elif keys.raw_repr() != plain or (is_below_autograd and torch.is_grad_enabled()):
            result = OBSERVED if is_below_autograd or keys.has(DispatchKey.Python) else NOT_DENSE
        else:
            try:
                result = run(*arguments)
            except (RuntimeError, ValueError, TypeError, IndexError):
                result = REFUSED  # Torch then runs the call, or raises its own error.
        if type(result) is not str:
            CALLS[taken] += 1
            return result
        CALLS[name, result] += 1
        return original.call_boxed(keys, *arguments)

    return kernel


def padded_runner(cell: str) -> Runner:
    def run(input: Tensor, hx: Any, weights: list[Tensor], *options: Any) -> Any:
        steps, batch, _ = input.shape
        dropout, is_training, bidirectional, batch_first = options[2:]
        if batch_first:
            steps, batch = batch, steps
        if reason := rule.reason_to_pass(cell, weights[1], steps, batch):
            return reason
        grouped, dropout = _grouped(weights, *options), dropout if is_training else 0.0
        if steps == 1 and not (
            bidirectional or len(grouped[0]) % 2 or torch.is_autocast_enabled("cpu")
        ):
            return _step(
                cell, input, hx if cell == "lstm" else (hx,), grouped, dropout, int(batch_first)
            )
        output, last = WeightStack(cell, grouped, bidirectional, batch_first, dropout).forward(
            input, hx
        )
        return (output, *last) if cell == "lstm" else (output, last)

    return run


def packed_runner(cell: str) -> Runner:
    def run(data: Tensor, sizes: Tensor, hx: Any, weights: list[Tensor], *options: Any) -> Any:
        steps = len(sizes)
        batch = len(data) // max(steps, 1)
        if reason := rule.reason_to_pass(cell, weights[1], steps, batch):
            return reason
        dropout, is_training, bidirectional = options[2:]
        stack = WeightStack(
            cell, _grouped(weights, *options), bidirectional, False, dropout if is_training else 0.0
        )
        output, last = stack.forward(PackedSequence(data, sizes), hx)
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
            return REFUSED
        if cell == "lstm":
            return tuple(ops.recurrent_cell(cell, input, hx, weights))
        return ops.recurrent_cell(cell, input, (hx,), weights)[0]

    return run


def _grouped(weights: list[Tensor], has_biases: bool, layers: int, *options: Any) -> AllWeights:
    """Splits the operator's list of weights by layer and direction."""
    count = layers * (2 if options[2] else 1)
    each = len(weights) // max(count, 1)
    if each * count != len(weights) or each - 2 * has_biases not in (2, 3):
        raise ValueError("the weights do not match the options")
    return [weights[start : start + each] for start in range(0, len(weights), each)]


def _step(
    cell: str,
    input: Tensor,
    states: Sequence[Tensor],
    weights: AllWeights,
    dropout: float,
    time_dim: int,
) -> tuple[Tensor, ...]:
    """Runs a single step as cells, whose weights get one gradient for a whole loop of such calls."""
    if not input.is_floating_point() or states[0].dim() != 3:
        raise ValueError("the input or the state is not a layer's")
    rows = input.squeeze(time_dim)
    lasts: list[Sequence[Tensor]] = []
    # The backward pass of `squeeze` copies nothing.
    by_layer = [s.unbind() if s.shape[0] > 1 else (s.squeeze(0),) for s in states]
    for own, *initial in zip(weights, *by_layer, strict=True):
        if lasts and dropout:
            rows = functional.dropout(rows, dropout)
        lasts.append(ops.recurrent_cell(cell, rows, initial, own))
        rows = lasts[-1][0]
    return rows.unsqueeze(time_dim), *map(torch.stack, zip(*lasts, strict=True))

"""What `recurrent` computes, in plain PyTorch."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pyrecipe.ops.backend import Weights, as_weights

# Takes the input's gates, the recurrent gates and each state, and returns the next states.
Equations = Callable[..., list[Tensor]]


def gru_equations(x: Tensor, a: Tensor, h: Tensor) -> list[Tensor]:
    (x_r, x_z, x_n), (a_r, a_z, a_n) = x.chunk(3, dim=1), a.chunk(3, dim=1)
    reset, update = torch.sigmoid(x_r + a_r), torch.sigmoid(x_z + a_z)
    return [(1 - update) * torch.tanh(x_n + reset * a_n) + update * h]


def _lstm(x: Tensor, a: Tensor, h: Tensor, c: Tensor) -> list[Tensor]:
    input, forget, candidate, output = (x + a).chunk(4, dim=1)
    c = forget.sigmoid() * c + input.sigmoid() * candidate.tanh()
    return [output.sigmoid() * c.tanh(), c]


_CELLS: dict[str, tuple[Equations, int]] = {  # With the number of states.
    "gru": (gru_equations, 1),
    "lstm": (_lstm, 2),
    "rnn_tanh": (lambda x, a, h: [torch.tanh(x + a)], 1),
    "rnn_relu": (lambda x, a, h: [torch.relu(x + a)], 1),
}


def recurrent_reference(
    cell: str,
    input: Tensor,
    weights: Sequence[Sequence[Tensor]],
    initial: Sequence[Tensor],
    batch_sizes: Tensor | None,
    batch: int,
    resets: Tensor | None = None,
    sparse: bool = False,
) -> tuple[Tensor, list[Tensor]]:
    equations, state_count = _CELLS[cell]
    full_steps = len(input) // batch if batch else 1
    sizes = [batch] * full_steps if batch_sizes is None else batch_sizes.tolist()
    sizes.append(len(input) - sum(sizes))  # The rows that are unused.
    masks = [None] * len(sizes) if resets is None else resets[:, None].split(sizes)
    outputs, lasts = [], []
    for index, own in enumerate(map(as_weights, weights)):
        gates = _input_gates(input, own, sparse)
        widths = own.weight_hh.shape[1], own.hidden
        states = [state[index] for state in initial] or [
            gates.new_zeros(batch, width) for width in widths[:state_count]
        ]
        steps = list(zip(gates.split(sizes), masks, strict=True))[:-1]
        rows, states = _recur(equations, steps[::-1] if index else steps, states, own)
        output = torch.cat(rows[::-1] if index else rows)
        outputs.append(functional.pad(output, (0, 0, 0, sizes[-1])))
        lasts.append(states)
    return torch.cat(outputs, dim=1), [torch.stack(each) for each in zip(*lasts, strict=True)]


def _input_gates(input: Tensor, weights: Weights, sparse: bool) -> Tensor:
    table = weights.weight_ih if sparse else weights.weight_ih.t()
    if input.is_floating_point():
        gates = input @ table
    else:
        gates = functional.embedding(input, table, sparse=sparse).to(weights.weight_hh.dtype)
    return gates if weights.bias_ih is None else gates + weights.bias_ih


def _recur(
    equations: Equations,
    steps: Sequence[tuple[Tensor, Tensor | None]],
    states: list[Tensor],
    weights: Weights,
) -> tuple[list[Tensor], list[Tensor]]:
    outputs = []
    for x, is_reset in steps:
        own = [state[: len(x)] for state in states]
        if is_reset is not None:
            own = [state.masked_fill(is_reset, 0) for state in own]
        own = equations(x, functional.linear(own[0], weights.weight_hh, weights.bias_hh), *own)
        if weights.weight_hr is not None:
            own[0] = functional.linear(own[0], weights.weight_hr)
        outputs.append(own[0])
        states = [torch.cat([new, old[len(x) :]]) for new, old in zip(own, states, strict=True)]
    return outputs, states

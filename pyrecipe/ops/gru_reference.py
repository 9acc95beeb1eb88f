"""What `gru` computes, in plain PyTorch."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

from pyrecipe.ops.backend import Weights


def gru_reference(
    input: Tensor,
    weights: Sequence[Sequence[Tensor]],
    initial: Tensor | None,
    batch_sizes: Tensor | None,
    batch: int,
    sparse: bool = False,
) -> tuple[Tensor, Tensor]:
    full_steps = len(input) // batch if batch else 1
    sizes = [batch] * full_steps if batch_sizes is None else batch_sizes.tolist()
    outputs, lasts = [], []
    for index, own in enumerate(Weights(*each) for each in weights):
        gates = _input_gates(input, own, sparse)
        state = (
            gates.new_zeros(batch, own.weight_hh.shape[1]) if initial is None else initial[index]
        )
        *steps, unused = gates.split([*sizes, len(gates) - sum(sizes)])
        states, last = _recur(steps[::-1] if index else steps, state, own)
        output = torch.cat(states[::-1] if index else states)
        outputs.append(functional.pad(output, (0, 0, 0, len(unused))))
        lasts.append(last)
    return torch.cat(outputs, dim=1), torch.stack(lasts)


def _input_gates(input: Tensor, weights: Weights, sparse: bool) -> Tensor:
    table = weights.weight_ih if sparse else weights.weight_ih.t()
    if input.is_floating_point():
        gates = input @ table
    else:
        gates = functional.embedding(input, table, sparse=sparse).to(weights.weight_hh.dtype)
    return gates if weights.bias_ih is None else gates + weights.bias_ih


def _recur(steps: Sequence[Tensor], state: Tensor, weights: Weights) -> tuple[list[Tensor], Tensor]:
    outputs = []
    for step in steps:
        previous, waiting = state[: len(step)], state[len(step) :]
        x_r, x_z, x_n = step.chunk(3, dim=1)
        a_r, a_z, a_n = functional.linear(previous, weights.weight_hh, weights.bias_hh).chunk(3, 1)
        reset, update = torch.sigmoid(x_r + a_r), torch.sigmoid(x_z + a_z)
        candidate = torch.tanh(x_n + reset * a_n)
        outputs.append((1 - update) * candidate + update * previous)
        state = torch.cat([outputs[-1], waiting])
    return outputs, state

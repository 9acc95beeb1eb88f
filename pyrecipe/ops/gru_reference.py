"""What `gru` computes, in plain PyTorch."""

import torch
from torch import Tensor
from torch.nn import functional


def gru_reference(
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
    if input.is_floating_point():
        gates = input @ weight_in
    else:
        gates = functional.embedding(input, weight_in, sparse=sparse).to(weight_hh.dtype)
    if bias_ih is not None:
        gates = gates + bias_ih
    state = gates.new_zeros(batch, weight_hh.shape[1]) if initial is None else initial
    sizes = batch_sizes.tolist()
    *steps, unused = gates.split([*sizes, len(gates) - sum(sizes)])
    outputs = []
    for step in reversed(steps) if reverse else steps:
        previous, waiting = state[: len(step)], state[len(step) :]
        x_r, x_z, x_n = step.chunk(3, dim=1)
        a_r, a_z, a_n = functional.linear(previous, weight_hh, bias_hh).chunk(3, dim=1)
        reset, update = torch.sigmoid(x_r + a_r), torch.sigmoid(x_z + a_z)
        candidate = torch.tanh(x_n + reset * a_n)
        outputs.append((1 - update) * candidate + update * previous)
        state = torch.cat([outputs[-1], waiting])
    output = torch.cat(outputs[::-1] if reverse else outputs)
    return functional.pad(output, (0, 0, 0, len(unused))), state

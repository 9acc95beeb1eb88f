"""Runs a layer on torch's own kernel, which on a GPU is cuDNN's."""

from operator import is_
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import States


def accepts(input: Tensor, dtype: torch.dtype) -> bool:
    """Whether cuDNN takes this input, and would compute in `dtype`."""
    # Whatever autocast's type is, torch runs cuDNN's RNNs in float16 under it.
    if torch.is_autocast_enabled("cuda") and dtype != torch.float16:
        return False
    return bool(torch.backends.cudnn.is_acceptable(input))


def flat_weights(layer: nn.RNNBase) -> list[Tensor]:
    """Returns the weights as torch's forward would, so that they lie in cuDNN's one buffer."""
    # Torch's own test for replaced weights takes a third of the time of its forward's Python.
    known = [ref and ref() for ref in layer._flat_weight_refs]
    if not all(map(is_, known, map(layer._parameters.get, layer._flat_weights_names))):
        layer._update_flat_weights()
    return layer._flat_weights  # type: ignore[return-value]


def run_padded(
    layer: nn.RNNBase,
    weights: list[Tensor],
    input: Tensor,
    states: States,
    dropout: float,
    batch_first: bool,
) -> tuple[Tensor, States]:
    arguments = _arguments(layer, weights, input, states, input.shape[not batch_first], dropout)
    output, *last = getattr(torch, layer.mode.lower())(input, *arguments, batch_first)
    return output, last


def run_rows(
    layer: nn.RNNBase, weights: list[Tensor], packing: Packing, states: States, dropout: float
) -> tuple[Tensor, States]:
    """Takes and returns tokens in packed order."""
    rows = packing.tokens
    if packing.batch_sizes is None:
        padded = rows.unflatten(0, (packing.steps, packing.batch))
        output, last = run_padded(layer, weights, padded, states, dropout, batch_first=False)
        return output.flatten(0, 1), last
    sizes = packing.batch_sizes.cpu()
    if not sizes[-1]:  # No sequence fills the padded input.
        sizes = sizes[sizes > 0]
    used = rows[: int(sizes.sum())] if packing.is_buffer else rows
    arguments = _arguments(layer, weights, used, states, packing.batch, dropout)
    output, *last = getattr(torch, layer.mode.lower())(used, sizes, *arguments)
    if packing.is_buffer:
        output = functional.pad(output, (0, 0, 0, len(rows) - len(used)))
    return output, last


def _arguments(
    layer: nn.RNNBase,
    weights: list[Tensor],
    input: Tensor,
    states: States,
    batch: int,
    dropout: float,
) -> tuple[Any, ...]:
    """Returns the arguments of torch's function, from `hx` to `bidirectional`."""
    is_lstm, count = layer.mode == "LSTM", layer.num_layers * (2 if layer.bidirectional else 1)
    sizes = (layer.proj_size or layer.hidden_size, layer.hidden_size)[: 1 + is_lstm]
    states = [s.contiguous() for s in states] or [input.new_zeros(count, batch, n) for n in sizes]
    # cuDNN has a backward pass only in its training mode, which without dropout gives the same.
    is_training = dropout > 0 or (
        torch.is_grad_enabled() and any(t.requires_grad for t in (*weights, input, *states))
    )
    options = layer.bias, layer.num_layers, dropout, is_training, layer.bidirectional
    return states if is_lstm else states[0], weights, *options

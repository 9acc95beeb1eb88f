"""Runs a GRU on torch's own kernel, which on a GPU is cuDNN's."""

from operator import is_

import torch
from torch import Tensor, nn

from pyrecipe.nn.packing import Packing


def accepts(input: Tensor, dtype: torch.dtype) -> bool:
    """Whether cuDNN takes this input, and would compute in `dtype`."""
    # Whatever autocast's type is, torch runs cuDNN's RNNs in float16 under it.
    if torch.is_autocast_enabled("cuda") and dtype != torch.float16:
        return False
    return bool(torch.backends.cudnn.is_acceptable(input))


def flat_weights(layer: nn.GRU) -> list[Tensor]:
    """Returns the weights as nn.GRU's forward would, so that they lie in cuDNN's one buffer."""
    # Torch's own test for replaced weights takes a third of the time of its forward's Python.
    known = [ref and ref() for ref in layer._flat_weight_refs]
    if not all(map(is_, known, map(layer._parameters.get, layer._flat_weights_names))):
        layer._update_flat_weights()
    return layer._flat_weights  # type: ignore[return-value]


def run_padded(
    layer: nn.GRU,
    weights: list[Tensor],
    input: Tensor,
    hx: Tensor | None,
    dropout: float,
    batch_first: bool,
) -> tuple[Tensor, Tensor]:
    hx = _initial(layer, input, hx, input.shape[not batch_first])
    return torch.gru(input, hx, weights, *_options(layer, weights, input, hx, dropout), batch_first)


def run_rows(
    layer: nn.GRU, weights: list[Tensor], packing: Packing, hx: Tensor | None, dropout: float
) -> tuple[Tensor, Tensor]:
    """Takes and returns tokens in packed order."""
    rows = packing.tokens
    if packing.batch_sizes is None:
        padded = rows.unflatten(0, (packing.steps, packing.batch))
        output, last = run_padded(layer, weights, padded, hx, dropout, batch_first=False)
        return output.flatten(0, 1), last
    hx = _initial(layer, rows, hx, packing.batch)
    sizes = packing.batch_sizes
    if not sizes[-1]:  # No sequence fills the padded input.
        sizes = sizes[sizes > 0]
    return torch.gru(rows, sizes, hx, weights, *_options(layer, weights, rows, hx, dropout))


def _initial(layer: nn.GRU, input: Tensor, hx: Tensor | None, batch: int) -> Tensor:
    states = layer.num_layers * (2 if layer.bidirectional else 1)
    return input.new_zeros(states, batch, layer.hidden_size) if hx is None else hx.contiguous()


def _options(
    layer: nn.GRU, weights: list[Tensor], input: Tensor, hx: Tensor, dropout: float
) -> tuple[bool, int, float, bool, bool]:
    # cuDNN has a backward pass only in its training mode, which without dropout gives the same.
    is_training = dropout > 0 or (
        torch.is_grad_enabled() and any(t.requires_grad for t in (*weights, input, hx))
    )
    return layer.bias, layer.num_layers, dropout, is_training, layer.bidirectional

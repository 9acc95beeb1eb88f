"""Writes a flow network in the form that pyrecipe reads."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import save

from rebuild.flow.network import LEAST_IN_WHOLE, LEAST_LOGIT, WHOLE_EVENTS, FlowNetwork

_AS_THEY_ARE = "words", "tokens", "events", "tags", "gates", "sides"


@torch.no_grad()
def write(network: FlowNetwork, words: Sequence[str], path: Path) -> None:
    """Saves the weights in half precision, with the decoder's in csrc/cpu/flow.h's order."""
    weights = {k: v for k, v in network.state_dict().items() if k.split(".")[0] in _AS_THEY_ARE}
    matrices = (layer.weight.T for layer in (network.pair, network.own, network.rivals))
    decoder = *matrices, network.rivals.bias, network.output.weight, network.output.bias
    limits = torch.tensor([LEAST_LOGIT, LEAST_IN_WHOLE, WHOLE_EVENTS])
    weights["decoder"] = torch.cat([each.flatten() for each in (*decoder, limits)])
    weights["traits"] = network.trait_table()
    halves = {name: weight.half().contiguous() for name, weight in weights.items()}
    path.write_bytes(save(halves, {"words": " ".join(words)}))

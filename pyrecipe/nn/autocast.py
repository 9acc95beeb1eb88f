"""The types that torch's recurrent layers return under autocast on the CPU."""

import torch

from pyrecipe.ops.modes import constant_when_compiled


def result_types(
    cell: str, state_type: torch.dtype, projects: bool, is_padded: bool
) -> tuple[torch.dtype, torch.dtype]:
    """Returns the type of the output and h, and that of an LSTM's c.

    Torch's products have autocast's type, and the state that a cell mixes with them promotes it.
    `state_type` is that state's, or the input's where there is none.
    """
    product = torch.get_autocast_dtype("cpu")
    mixed = torch.promote_types(product, state_type)
    if cell == "gru":
        return mixed, mixed
    if cell != "lstm" or (is_padded and not projects and _uses_onednn()):
        return product, product
    return product if projects else mixed, mixed


@constant_when_compiled
def _uses_onednn() -> bool:
    """Torch then runs a plain padded LSTM as one operator, which autocast casts as a whole."""
    return bool(torch.backends.mkldnn.is_available() and torch.backends.mkldnn.enabled)

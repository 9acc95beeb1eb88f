"""Where a padded batch's real tokens lie. As an operator, new lengths need no new compilation."""

import torch
from torch import Tensor

from pyrecipe.ops.library import define

Order = tuple[Tensor, Tensor, Tensor, Tensor]


def _order(lengths: Tensor, steps: int, batch_first: bool) -> Order:
    wrong = lengths[(lengths < 0) | (lengths > steps)]
    if len(wrong):
        raise ValueError(
            f"lengths must be from 0 to the input's {steps} steps, not {int(wrong[0])}"
        )
    lengths, order = lengths.clamp(min=1).sort(descending=True, stable=True)
    is_real = torch.arange(steps, device="cpu")[:, None] < lengths
    step, rank = is_real.nonzero(as_tuple=True)
    positions = order[rank] * steps + step if batch_first else step * len(lengths) + order[rank]
    return is_real.sum(1), positions, order, order.argsort()


def _results(lengths: Tensor, steps: int, batch_first: bool) -> Order:
    new, tokens = lengths.new_empty, torch.library.get_ctx().new_dynamic_size(min=1)
    return new(steps), new(tokens), new(lengths.shape), new(lengths.shape)


# `positions` has each packed token's place in the flattened batch. A length of 0 counts as 1.
pack_order = define(
    "pack_order(Tensor lengths, SymInt steps, bool batch_first) "
    "-> (Tensor batch_sizes, Tensor positions, Tensor order, Tensor inverse_order)",
    _order,
    _results,
)

"""Makes operation counters count our layers as they count torch's."""

from collections.abc import Mapping, Sequence
from functools import partial
from types import ModuleType
from typing import Any

import torch

from pyrecipe.nn.after_import import after_import
from pyrecipe.ops.backend import as_weights
from pyrecipe.ops.modes import is_plain
from pyrecipe.ops.recurrent_passes import Arguments, by_direction

# These look a layer up by its exact type, and count nothing for one that they do not find.
_TABLES_BY_TYPE = {"ptflops.pytorch_ops": "MODULES_MAPPING", "thop.profile": "register_hooks"}
_COUNT = len(Arguments._fields)


def register_with_profilers(ours: Mapping[Any, Any]) -> None:
    """Registers with each counter when it is imported. `ours` has our class for each of torch's."""
    after_import("torch.utils.flop_counter", _register_formulas)
    for module, table in _TABLES_BY_TYPE.items():
        after_import(module, partial(_share_entries, ours, table))


def _share_entries(ours: Mapping[Any, Any], name: str, module: ModuleType) -> None:
    table = getattr(module, name)
    table.update({own: table[torchs] for torchs, own in ours.items() if torchs in table})


def _register_formulas(counter: ModuleType) -> None:
    register = partial(counter.register_flop_formula, get_raw=True)
    register(torch.ops.pyrecipe.recurrent)(_forward_flops)
    register(torch.ops.pyrecipe.recurrent_backward)(_backward_flops)


def _forward_flops(*given: Any, **_: Any) -> int:
    """Counts the matrix products. Looking up token ids is none, as in an embedding."""
    arguments = Arguments(*given[:_COUNT])
    return sum(_product_flops(arguments, [True] * len(arguments.weights)))


def _backward_flops(*given: Any, **_: Any) -> int:
    """Counts a product again for each of its two factors that gets a gradient."""
    arguments, wanted = Arguments(*given[:_COUNT]), given[_COUNT + 1]
    count = len(arguments.weights)
    each = by_direction(arguments.weights, arguments.directions)
    passed_through = [index % len(each[0]) > 0 or wanted[0] for index in range(count)]
    total = sum(_product_flops(arguments, wanted[1 : 1 + count]))
    total += sum(_product_flops(arguments, passed_through))
    if not any(wanted[1 + count : 2 + count]):  # Nothing goes back from the first step to h.
        for direction, own in enumerate(each):
            total -= 2 * _first_batch(arguments, direction) * as_weights(own).weight_hh.numel()
    return total


def _product_flops(arguments: Arguments, is_counted: Sequence[bool]) -> list[int]:
    """Returns the cost of multiplying every token by each weight matrix that `is_counted`."""
    per_direction = len(arguments.weights) // arguments.directions
    is_dense = arguments.input.is_floating_point()
    return [
        2 * arguments.input.shape[0] * weight.numel()
        for index, weight in enumerate(arguments.weights)
        if is_counted[index] and weight.dim() == 2 and (is_dense or index % per_direction)
    ]


def _first_batch(arguments: Arguments, direction: int) -> int:
    sizes = arguments.batch_sizes
    if not direction or sizes is None or not is_plain(sizes):  # A fake tensor has no values.
        return arguments.batch
    return min(filter(None, sizes.tolist()), default=0)

"""A stack of recurrent layers as plain arrays, which any processor can pack."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.runtime.build import cpu_build
from pyrecipe.runtime.cells import cell_named


class StackShape(NamedTuple):
    """The sizes of a stack, as csrc/cpu/stack.h has them."""

    input_size: int
    hidden_size: int
    proj_size: int
    num_layers: int
    directions: int
    bias: bool
    takes_ids: bool


@lru_cache(maxsize=256)
def weight_shapes(cell: str, shape: StackShape) -> dict[str, tuple[int, ...]]:
    """Returns the shape of each weight, by torch's names and in torch's order."""
    width, hidden, projected, layers, directions, bias, _ = shape
    kinds = {"weight_ih": True, "weight_hh": True, "bias_ih": bias, "bias_hh": bias}
    kinds["weight_hr"] = projected > 0
    shapes: dict[str, tuple[int, ...]] = {}
    for layer in range(layers):
        own = cell_named(cell).weight_shapes(width, hidden, projected)
        for suffix in ("", "_reverse")[:directions]:
            named = zip(kinds, own, strict=True)
            shapes |= {f"{kind}_l{layer}{suffix}": each for kind, each in named if kinds[kind]}
        width = directions * (projected or hidden)
    return shapes


@dataclass(frozen=True, eq=False)
class StackWeights:
    """All that a frozen layer is made from. It raises a ValueError if its parts do not agree."""

    cell: str
    shape: StackShape
    arrays: dict[str, NDArray[np.float32]]
    batch_first: bool
    int8: bool

    def __post_init__(self) -> None:
        self._check_shape()
        wanted = weight_shapes(self.cell, self.shape)
        if odd := sorted(wanted.keys() ^ self.arrays.keys()):
            raise ValueError(f"{odd[0]} is {'missing' if odd[0] in wanted else 'not expected'}")
        for name, shape in wanted.items():
            array = self.arrays[name]
            if array.dtype != np.float32 or array.shape != shape:
                raise ValueError(
                    f"{name} must be float32 of shape {list(shape)}, "
                    f"not {array.dtype} of shape {list(array.shape)}"
                )

    def _check_shape(self) -> None:
        width, hidden, projected, layers, directions, _, takes_ids = self.shape
        most_projected = hidden - 1 if cell_named(self.cell).can_project else 0
        if not (
            min(width, hidden) > 0
            and 0 <= projected <= most_projected
            and 0 < layers <= len(self.arrays)
            and directions in (1, 2)
        ):
            raise ValueError(f"no {self.cell} layer has these sizes: {self.shape._asdict()}")
        deepest = cpu_build().module.max_int8_depth
        upper_width = directions * (projected or hidden) * (layers > 1)
        if self.int8 and max(0 if takes_ids else width, hidden, upper_width) > deepest:
            raise ValueError(f"int8 takes inputs and states of at most {deepest} values")

    def pack(self) -> Any:
        """Returns a `PackedStack` of csrc/cpu/stack.h, which has its own copy of the weights."""
        names = weight_shapes(self.cell, self.shape)
        arrays = [np.require(self.arrays[name], requirements=["C", "A"]) for name in names]
        addresses = [array.ctypes.data for array in arrays]
        return cell_named(self.cell).kernels.pack(self.shape, addresses, self.int8)

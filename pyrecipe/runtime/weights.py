"""A stack of recurrent layers as plain arrays, which any processor can pack."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pyrecipe.runtime.build import cpu_build
from pyrecipe.runtime.cells import cell_named


class WeightError(ValueError):
    """An array does not have the type or the shape that its stack needs."""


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
    batch_first: bool = False
    int8: bool = False

    @classmethod
    def of(
        cls,
        cell: str,
        arrays: Mapping[str, NDArray[np.float32]],
        *,
        takes_ids: bool = False,
        batch_first: bool = False,
        int8: bool = False,
    ) -> Self:
        """Finds the sizes from the arrays, which have the names and shapes of torch's."""
        for name in "weight_ih_l0", "weight_hh_l0":
            if np.ndim(arrays.get(name, 0)) != 2:
                raise ValueError(f"{name} {'must be a matrix' if name in arrays else 'is missing'}")
        rows, recurrent = np.shape(arrays["weight_hh_l0"])
        shape = StackShape(
            input_size=np.shape(arrays["weight_ih_l0"])[1],
            hidden_size=rows // cell_named(cell).gates,
            proj_size=recurrent if "weight_hr_l0" in arrays else 0,
            num_layers=next(n for n in count(1) if f"weight_hh_l{n}" not in arrays),
            directions=2 if "weight_hh_l0_reverse" in arrays else 1,
            bias="bias_hh_l0" in arrays,
            takes_ids=bool(takes_ids),
        )
        return cls(cell, shape, dict(arrays), bool(batch_first), bool(int8))

    def __post_init__(self) -> None:
        self._check_shape()
        wanted = weight_shapes(self.cell, self.shape)
        if odd := sorted(wanted.keys() ^ self.arrays.keys()):
            raise ValueError(f"{odd[0]} is {'missing' if odd[0] in wanted else 'not expected'}")
        for name, shape in wanted.items():
            array = self.arrays[name]
            if not isinstance(array, np.ndarray):
                raise TypeError(f"{name} must be a NumPy array, not {type(array).__name__}")
            if array.dtype != np.float32:
                raise WeightError(f"{name} must be float32, not {array.dtype}")
            if array.shape != shape:
                raise WeightError(f"{name} must have shape {list(shape)}, not {list(array.shape)}")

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


def unpack(stack: Any, cell: str, shape: StackShape) -> dict[str, NDArray[np.float32]]:
    """Returns the arrays of a float32 stack that was packed with this cell and shape."""
    arrays = {name: np.empty(own, np.float32) for name, own in weight_shapes(cell, shape).items()}
    stack.unpack([array.ctypes.data for array in arrays.values()])
    return arrays

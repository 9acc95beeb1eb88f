"""The recurrent cells, as csrc/cells declares them."""

from functools import cache
from typing import Any, NamedTuple

from pyrecipe.runtime.build import cpu_build


class Cell(NamedTuple):
    """A cell's counts, which csrc/cells/cell.h explains, and its CPU kernels."""

    name: str
    gates: int
    states: int
    saved: int
    grads: int
    can_project: bool
    kernels: Any  # A module with a submodule for each number format.

    def kernels_for(self, dtype: Any) -> Any:
        """Returns the kernels for float32 or float64."""
        return self.kernels.float32 if dtype.itemsize == 4 else self.kernels.float64

    def weight_shapes(self, width: int, hidden: int, projected: int) -> list[tuple[int, ...]]:
        """Returns the shapes of W_ih, W_hh, the two biases and W_hr."""
        rows = self.gates * hidden
        return [(rows, width), (rows, projected or hidden), (rows,), (rows,), (projected, hidden)]

    def saved_width(self, hidden: int, projected: int = 0) -> int:
        return (self.saved + (projected > 0)) * hidden

    def state_sizes(self, hidden: int, projected: int = 0) -> tuple[int, ...]:
        return projected or hidden, *(hidden,) * (self.states - 1)


@cache
def cell_named(name: str) -> Cell:
    """Returns the cell that torch's function of this name runs: `gru`, `lstm`, `rnn_tanh`, ..."""
    cells = cpu_build().module.cells
    if name not in cells:
        raise ValueError(f"the cell must be one of {', '.join(cells)}, not {name!r}")
    own = cells[name]
    return Cell(name, own.gates, own.states, own.saved, own.grads, own.can_project, own)

"""Torch's recurrent cells on the fused kernels."""

from typing import Any, Generic

import torch
from torch import Tensor, nn

from pyrecipe.nn.frozen import FrozenLayer
from pyrecipe.nn.module import CELL_WEIGHTS, prepare_to_freeze, refuse_script, refuse_weight
from pyrecipe.nn.packing import reshaped
from pyrecipe.nn.sequence_layer import SequenceLayer, State
from pyrecipe.nn.stack import WeightStack
from pyrecipe.ops.modes import is_traced
from pyrecipe.ops.recurrent_cell import direct_step
from pyrecipe.storage import PathName


class RecurrentCell(nn.RNNCellBase, Generic[State]):
    """Runs torch's cell on our kernels on the CPU, and on torch's own elsewhere."""

    _cell: str
    __prepare_scriptable__ = refuse_script

    def forward(self, input: Tensor, hx: State | None = None) -> State:
        if not input.is_cpu or is_traced():
            return super().forward(input, hx)  # type: ignore[no-any-return]
        weights, is_pair = self._weights(), self._cell == "lstm"
        states: Any = () if hx is None else hx if is_pair else (hx,)
        is_batched = input.dim() != 1
        if type(states) in (tuple, list) and not torch.is_autocast_enabled("cpu"):
            rows, states = (
                (input, states) if is_batched else (input[None], [s[None] for s in states])
            )
            if found := direct_step(self._cell, rows, states, weights):
                found = found if is_batched else [state.squeeze(0) for state in found]
                return tuple(found) if is_pair else found[0]  # type: ignore[return-value]
        return _step(WeightStack(self._cell, [weights]), input, hx)

    def freeze(self, int8: bool = False) -> "FrozenCell[State]":
        """Returns a snapshot for inference on the CPU, as `GRU.freeze` does."""
        prepare_to_freeze(self, RecurrentCell.forward)
        return FrozenCell(FrozenLayer.of(WeightStack(self._cell, [self._weights()]), int8))

    def _weights(self) -> list[Tensor]:
        """Returns the weights, without the cost of a module's attribute look-up."""
        own, names = self._parameters, CELL_WEIGHTS if self.bias else CELL_WEIGHTS[:2]
        return [own[name] if name in own else getattr(self, name) for name in names]  # type: ignore[misc]


class GRUCell(RecurrentCell[Tensor], nn.GRUCell):
    """`torch.nn.GRUCell`, with its arguments, parameters and results."""

    _cell = "gru"


class LSTMCell(RecurrentCell[tuple[Tensor, Tensor]], nn.LSTMCell):
    """`torch.nn.LSTMCell`, with its arguments, parameters and results."""

    _cell = "lstm"


class RNNCell(RecurrentCell[Tensor], nn.RNNCell):
    """`torch.nn.RNNCell`, with its arguments, parameters and results."""

    @property
    def _cell(self) -> str:  # type: ignore[override]
        return f"rnn_{self.nonlinearity}"


class FrozenCell(nn.Module, Generic[State]):
    """What a cell's `freeze` returns. It is called like the cell, on float32 CPU tensors."""

    def __init__(self, layer: FrozenLayer[State]) -> None:
        super().__init__()
        self.layer, self.input_size, self.hidden_size = layer, layer.input_size, layer.hidden_size
        self.eval()

    def __setattr__(self, name: str, value: Any) -> None:
        refuse_weight(name)
        super().__setattr__(name, value)

    def forward(self, input: Tensor, hx: State | None = None) -> State:
        for name in self._parameters:
            refuse_weight(name)
        layer: Any = self._modules["layer"]  # Without the cost of a module's attribute look-up.
        found = layer._infer_dense(input, layer._states_of(hx), dims_of_time=0, is_cell=True)
        return found[1] if found else _step(layer, input, hx)

    def save(self, path: PathName) -> None:
        """Writes the cell as a layer, whose stream takes its steps."""
        self.layer.save(path)


def _step(layer: SequenceLayer[Any], input: Tensor, hx: State | None) -> State:
    """Steps a stack of one layer, whose states have one more dimension than a cell's."""
    states = [state.unsqueeze(0) for state in layer._states_of(hx)]
    # Torch's cells and layers raise different types of error for the same mistakes.
    if any(state.dim() not in (2, 3) for state in states):
        raise ValueError("a cell's hx must be 1D or 2D")
    dtype = layer._weights()[0][1].dtype if isinstance(layer, WeightStack) else torch.float32
    if input.dtype != dtype and not torch.is_autocast_enabled("cpu"):
        raise RuntimeError(f"the input is {input.dtype}, but the weights are {dtype}")
    output, last = layer.step(input, layer._hx_of(states) if states else None)
    others = [reshaped(state, state.shape[1:]) for state in layer._states_of(last)[1:]]
    return layer._hx_of([output, *others])  # type: ignore[no-any-return]

"""A GRU's weights, packed once for inference on the CPU."""

from typing import Any, Self

import torch
from torch import Tensor, nn

from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import SequenceLayer, check_types
from pyrecipe.ops.cpu import inference
from pyrecipe.ops.cpu.gru import Direction
from pyrecipe.ops.modes import is_observed

_NOT_SAVED = "frozen weights suit only this processor: save the layer, and freeze it after loading"
# The kernels trust these to describe the packed weights.
_FIXED = "input_size", "hidden_size", "num_layers", "bidirectional", "takes_ids"


class FrozenGRU(SequenceLayer, nn.Module):
    """What `GRU.freeze` returns. It is called like the layer, on float32 CPU tensors."""

    def __init__(self, layer: SequenceLayer, layers: list[list[Direction]], int8: bool) -> None:
        super().__init__()
        for name in *_FIXED, "batch_first":
            setattr(self, name, getattr(layer, name))
        self.int8 = int8
        self._layers = layers
        self.eval()

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and vars(self).get(name, value) != value:
            raise AttributeError(f"a frozen GRU's {name} cannot change")
        super().__setattr__(name, value)

    def extra_repr(self) -> str:
        return f"{self.input_size}, {self.hidden_size}, int8={self.int8}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The weights never change, so a copy shares them."""
        return type(self)(self, self._layers, self.int8)

    def __reduce__(self) -> Any:
        raise TypeError(_NOT_SAVED)

    def _save_to_state_dict(self, *_: Any) -> None:
        raise TypeError(_NOT_SAVED)

    def flatten_parameters(self) -> None:
        """Do nothing, for models that call this on their GRU."""

    def _recur(self, packing: Packing, rows: Tensor, hx: Tensor | None) -> tuple[Tensor, Tensor]:
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self._recur)(packing, rows, hx)  # type: ignore[no-any-return]
        if is_observed():
            raise RuntimeError("a frozen GRU cannot be traced or transformed; use the layer itself")
        if torch.is_autocast_enabled("cpu"):
            rows = rows.float() if rows.is_floating_point() else rows
            hx = None if hx is None else hx.float()
        check_types(rows, hx, torch.float32, self.takes_ids)
        for tensor in (rows,) if hx is None else (rows, hx):
            if not inference.is_readable(tensor):
                raise RuntimeError(
                    "a frozen GRU takes plain CPU tensors that hold their own values"
                )
            if tensor.requires_grad and torch.is_grad_enabled():
                raise RuntimeError("a frozen GRU has no gradient; call it under torch.no_grad()")
        return inference.run(
            self._layers,
            self.hidden_size,
            rows,
            hx,
            packing.batch_sizes,
            packing.batch,
            packing.steps,
        )

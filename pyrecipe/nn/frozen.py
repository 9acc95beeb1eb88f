"""A layer's weights, packed once for inference on the CPU."""

import copy
from typing import Any, Self

import torch
from torch import Tensor, nn

from pyrecipe.nn.module import prepare_to_freeze, refuse_script, refuse_weight
from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import SequenceLayer, State, States, check_types
from pyrecipe.nn.stack import Stack
from pyrecipe.ops.checks import check_storage, is_readable
from pyrecipe.ops.cpu import inference
from pyrecipe.ops.modes import is_observed
from pyrecipe.runtime import serialization
from pyrecipe.runtime.weights import StackShape, StackWeights, WeightError, unpack, weight_shapes
from pyrecipe.storage import PathName

_NOT_SAVED = (
    "a frozen layer cannot be pickled or exported, and has no state_dict: "
    "call its `save`, or save the layer and freeze it after loading"
)
# The kernels trust these to describe the packed weights.
_FIXED = (
    "input_size",
    "hidden_size",
    "proj_size",
    "num_layers",
    "bidirectional",
    "takes_ids",
    "_cell",
    "_state_count",
)


class FrozenLayer(SequenceLayer[State], nn.Module):
    """What a layer's `freeze` returns. It is called like the layer, on float32 CPU tensors."""

    _cell: str
    _is_trainable = False
    __prepare_scriptable__ = refuse_script

    def __init__(self, layer: SequenceLayer[State], weights: StackWeights) -> None:
        super().__init__()
        for name in *_FIXED, "batch_first":
            setattr(self, name, getattr(layer, name))
        self.int8, self._shape, self._packed = weights.int8, weights.shape, weights.pack()
        # For `save`. Packed float32 weights can be unpacked, but rounded ones cannot.
        self._unrounded = copy.deepcopy(weights.arrays) if weights.int8 else None
        self.eval()

    @classmethod
    def of(cls, stack: Stack[State], int8: bool) -> Self:
        """Packs a copy of the weights of `stack`."""
        if isinstance(stack, nn.Module):
            prepare_to_freeze(stack, SequenceLayer.forward)
        shape, flat = stack._flat(stack._weights())
        shape = StackShape._make([*map(int, shape[:5]), *shape[5:]])  # Not NumPy's integers.
        names = weight_shapes(stack._cell, shape)
        if len(names) != len(flat):
            raise RuntimeError("the layer's settings no longer match its weights")
        check_storage(*flat)
        arrays = dict(zip(names, map(_as_array, flat), strict=True))
        try:
            weights = StackWeights(stack._cell, shape, arrays, bool(stack.batch_first), bool(int8))
        except WeightError as error:  # The type of error that calling the layer gives.
            raise RuntimeError(error) from None
        return cls(stack, weights)

    def save(self, path: PathName) -> None:
        """Writes a safetensors file that `pyrecipe.runtime.load` opens, on any processor."""
        arrays = self._unrounded or unpack(self._packed, self._cell, self._shape)
        options = bool(self.batch_first), self._unrounded is not None
        serialization.write(StackWeights(self._cell, self._shape, arrays, *options), path)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in _FIXED and vars(self).get(name, value) != value:
            raise AttributeError(f"a frozen layer's {name} cannot change")
        refuse_weight(name)
        super().__setattr__(name, value)

    def extra_repr(self) -> str:
        return f"{self._cell}, {self.input_size}, {self.hidden_size}, int8={self.int8}"

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """The weights never change, so a copy shares them."""
        twin = memo[id(self)] = type(self).__new__(type(self))
        memo |= {id(self._unrounded): self._unrounded, id(self._packed): self._packed}
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce__(self) -> Any:
        raise TypeError(_NOT_SAVED)

    def _save_to_state_dict(self, *_: Any) -> None:
        raise TypeError(_NOT_SAVED)

    def flatten_parameters(self) -> None:
        """Does nothing, for models that call this on their layer."""

    def _bind(self, rows: Tensor) -> inference.Bound:
        for name in self._parameters:  # Some wrappers write there, and not to the attribute.
            refuse_weight(name)
        return inference.packed(self._packed, self._shape, rows)

    def _recur(self, packing: Packing, rows: Tensor, states: States) -> tuple[Tensor, States]:
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self._recur)(packing, rows, states)  # type: ignore[no-any-return]
        if is_observed():
            raise RuntimeError(
                "a frozen layer cannot be traced, exported, counted or transformed; "
                "use the layer itself"
            )
        if torch.is_autocast_enabled("cpu"):
            rows = rows.float() if rows.is_floating_point() else rows
            states = [state.float() for state in states]
        check_types(rows, states, torch.float32, self.takes_ids)
        resets = packing.resets
        for tensor in (rows, *states) if resets is None else (rows, *states, resets):
            if not is_readable(tensor):
                raise RuntimeError(
                    "a frozen layer takes plain CPU tensors that hold their own values"
                )
            if tensor.requires_grad and torch.is_grad_enabled():
                raise RuntimeError("a frozen layer has no gradient; call it under torch.no_grad()")
        shape, steps = self._shape, (packing.batch_sizes, packing.batch, packing.steps)
        bound = self._bind(rows)
        return inference.run(bound, shape, self._state_sizes(), rows, states, resets, *steps)


class FrozenGRU(FrozenLayer[Tensor]):
    """What `GRU.freeze` returns."""


def _as_array(weight: Tensor) -> Any:
    if not weight.is_floating_point():
        raise TypeError(f"the weights must be real floating-point numbers, not {weight.dtype}")
    return weight.detach().to("cpu", torch.float32).numpy(force=True)

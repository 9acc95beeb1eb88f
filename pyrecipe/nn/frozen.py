"""A layer's weights, packed once for inference on the CPU."""

import copy
from dataclasses import replace
from typing import Any, Self

import torch
from torch import Tensor, nn

from pyrecipe.nn.module import prepare_to_freeze, refuse_script, refuse_weight
from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import SequenceLayer, State, States, check_types
from pyrecipe.nn.stack import Stack
from pyrecipe.ops.checks import check_storage, expect, is_readable
from pyrecipe.ops.cpu import inference
from pyrecipe.ops.modes import is_observed
from pyrecipe.runtime import serialization
from pyrecipe.runtime.weights import StackShape, StackWeights, weight_shapes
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
    __prepare_scriptable__ = refuse_script

    def __init__(self, layer: SequenceLayer[State], weights: StackWeights) -> None:
        super().__init__()
        for name in *_FIXED, "batch_first":
            setattr(self, name, getattr(layer, name))
        self.int8, self._source, self._packed = weights.int8, weights, weights.pack()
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
        for weight, own in zip(flat, names.values(), strict=True):
            expect("a weight", weight, own, weight)
        check_storage(*flat)
        arrays = dict(zip(names, map(_copied, flat), strict=True))
        return cls(stack, StackWeights(stack._cell, shape, arrays, stack.batch_first, bool(int8)))

    def save(self, path: PathName) -> None:
        """Writes a safetensors file that `pyrecipe.runtime.load` opens, on any processor."""
        serialization.write(replace(self._source, batch_first=bool(self.batch_first)), path)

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
        memo |= {id(self._source): self._source, id(self._packed): self._packed}
        vars(twin).update(copy.deepcopy(vars(self), memo))
        return twin

    def __reduce__(self) -> Any:
        raise TypeError(_NOT_SAVED)

    def _save_to_state_dict(self, *_: Any) -> None:
        raise TypeError(_NOT_SAVED)

    def flatten_parameters(self) -> None:
        """Does nothing, for models that call this on their layer."""

    def _recur(self, packing: Packing, rows: Tensor, states: States) -> tuple[Tensor, States]:
        if torch.compiler.is_dynamo_compiling():
            return torch.compiler.disable(self._recur)(packing, rows, states)  # type: ignore[no-any-return]
        if is_observed():
            raise RuntimeError(
                "a frozen layer cannot be traced, exported, counted or transformed; "
                "use the layer itself"
            )
        for name in self._parameters:  # Some wrappers write there, and not to the attribute.
            refuse_weight(name)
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
        shape, steps = self._source.shape, (packing.batch_sizes, packing.batch, packing.steps)
        bound = inference.packed(self._packed, shape, rows)
        return inference.run(bound, shape, self._state_sizes(), rows, states, resets, *steps)


class FrozenGRU(FrozenLayer[Tensor]):
    """What `GRU.freeze` returns."""


def _copied(weight: Tensor) -> Any:
    options = {"copy": True, "memory_format": torch.contiguous_format}
    return weight.detach().to("cpu", torch.float32, **options).numpy(force=True)  # type: ignore[call-overload]

"""Runs a stack of recurrent layers on our kernels, whoever holds their weights."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from pyrecipe import ops
from pyrecipe.nn import autocast
from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import SequenceLayer, State, States, check_types
from pyrecipe.ops import devices
from pyrecipe.ops.checks import is_readable
from pyrecipe.ops.cpu import bfloat16, inference
from pyrecipe.ops.modes import is_observed
from pyrecipe.runtime.weights import StackShape

AllWeights = Sequence[Sequence[Tensor]]  # As torch's `all_weights`: by layer, then direction.
Operator = Callable[..., tuple[Tensor, list[Tensor]]]  # With the arguments of `ops.recurrent`.


class Stack(SequenceLayer[State]):
    """Gives `_recur` and `_bind` to a class that has `_cell`, `_weights` and `_dropout`."""

    _cell: str  # As `ops.recurrent` names it.
    sparse = False  # If so, the first layer's W_ih is transposed, and its gradient is sparse.

    def _weights(self) -> AllWeights:
        raise NotImplementedError

    def _dropout(self) -> float:
        raise NotImplementedError

    def _recur(self, packing: Packing, rows: Tensor, states: States) -> tuple[Tensor, States]:
        return self._recur_on_cpu(self._weights(), packing, rows, states)

    def _bind(self, rows: Tensor) -> inference.Bound | None:
        if self._dropout():
            return None
        return inference.in_place(self._cell, *self._flat(self._weights()), rows)

    def _recur_on_cpu(
        self, weights: AllWeights, packing: Packing, rows: Tensor, states: States
    ) -> tuple[Tensor, States]:
        if self._is_plain_inference(weights, rows, states, packing.resets):
            shape, flat = self._flat(weights)
            if bound := inference.in_place(self._cell, shape, flat, rows):
                check_types(rows, states, torch.float32, self.takes_ids)
                steps = packing.resets, packing.batch_sizes, packing.batch, packing.steps
                return inference.run(bound, shape, self._state_sizes(), rows, states, *steps)
        state_type, kernel_type = self._types(weights[0][1], rows, states)
        operator: Operator = ops.recurrent
        product_type, types = state_type, (state_type, state_type)
        if _autocasts(weights[0][1]) and state_type != torch.float64:
            product_type = torch.get_autocast_dtype("cpu")
            is_padded = packing.batch_sizes is None and not packing.is_step
            types = autocast.result_types(self._cell, state_type, self.proj_size > 0, is_padded)
        if product_type == torch.bfloat16:
            operator = partial(operator, path=bfloat16.PATH)
        rows, last = self._run_layers(
            operator, weights, packing, rows, states, kernel_type, self._dropout()
        )
        if types == (kernel_type, kernel_type):
            return rows, last
        return rows.to(types[0]), [state.to(types[index]) for index, state in enumerate(last)]

    def _flat(self, weights: AllWeights) -> tuple[StackShape, list[Tensor]]:
        """Returns the stack's sizes, and its weights in torch's order and layout."""
        sizes = self.input_size, self.hidden_size, self.proj_size, self.num_layers
        shape = StackShape(
            *sizes, 2 if self.bidirectional else 1, len(weights[0]) > 3, self.takes_ids
        )
        return shape, [weight for own in self._in_torchs_layout(weights) for weight in own]

    def _in_torchs_layout(self, weights: AllWeights) -> AllWeights:
        if not self.sparse:
            return weights
        count = 2 if self.bidirectional else 1
        return [*([own[0].t(), *own[1:]] for own in weights[:count]), *weights[count:]]

    def _is_plain_inference(
        self, weights: AllWeights, rows: Tensor, states: States, resets: Tensor | None
    ) -> bool:
        if torch.is_grad_enabled() and weights[0][1].requires_grad:  # The usual answer, soonest.
            return False
        if is_observed() or self._dropout() or torch.is_autocast_enabled("cpu"):
            return False
        given = (rows, *states) if resets is None else (rows, *states, resets)
        if torch.is_grad_enabled() and any(
            t.requires_grad for own in (*weights, given) for t in own
        ):
            return False
        return all(map(is_readable, given))

    def _run_layers(
        self,
        operator: Operator,
        weights: AllWeights,
        packing: Packing,
        rows: Tensor,
        states: States,
        dtype: torch.dtype,
        dropout: float,
    ) -> tuple[Tensor, States]:
        """Runs each layer through `operator`, in `dtype`."""

        def cast(tensor: Tensor) -> Tensor:
            needs_cast = tensor.dtype != dtype and tensor.is_floating_point()
            return tensor.to(dtype) if needs_cast else tensor

        count, is_deep = 2 if self.bidirectional else 1, self.num_layers > 1
        initials = [cast(state).split(count) if is_deep else (cast(state),) for state in states]
        shape, lasts = (packing.batch_sizes, packing.batch, packing.resets), []
        for layer in range(self.num_layers):
            if layer and dropout:
                rows = functional.dropout(rows, dropout)
            # The operator casts only the rows of a table that ids pick, not the whole vocabulary.
            kept = int(self.takes_ids and not layer)
            own = [
                [*each[:kept], *map(cast, each[kept:])] for each in weights[layer * count :][:count]
            ]
            initial, sparse = [each[layer] for each in initials], self.sparse and not layer
            rows, last = operator(self._cell, cast(rows), own, initial, *shape, sparse)
            lasts.append(last)
        return rows, [torch.cat(each) for each in zip(*lasts, strict=True)] if is_deep else lasts[0]

    def _types(
        self, weight: Tensor, rows: Tensor, states: States
    ) -> tuple[torch.dtype, torch.dtype]:
        """Checks types as torch's layer does, and returns those of its state and of the kernels."""
        dtype = weight.dtype
        if not dtype.is_floating_point:
            raise TypeError(f"the weights must be real floating-point numbers, not {dtype}")
        if (
            not _autocasts(weight)
            or dtype == torch.float64
            or not (self.takes_ids or rows.is_floating_point())
        ):
            check_types(rows, states, dtype, self.takes_ids)
        elif weight.is_cuda:
            dtype = torch.get_autocast_dtype("cuda")
        elif states or not self.takes_ids:
            dtype = (states[-1] if states else rows).dtype
        return dtype, dtype if devices.on_gpu(weight) else torch.promote_types(dtype, torch.float32)


def _autocasts(weight: Tensor) -> bool:
    return not weight.is_meta and torch.is_autocast_enabled(weight.device.type)


class WeightStack(Stack[Any]):
    """A stack that is no module: the weights for one call, and the sizes that they imply."""

    def __init__(
        self,
        cell: str,
        weights: AllWeights,
        bidirectional: bool = False,
        batch_first: bool = False,
        dropout: float = 0.0,
    ) -> None:
        first = weights[0]
        self._cell, self._all_weights, self._dropout_rate = cell, weights, dropout
        self._state_count = 2 if cell == "lstm" else 1
        self.input_size, self.hidden_size, self.proj_size = first[0].shape[1], first[1].shape[1], 0
        if len(first) % 2:
            self.proj_size, self.hidden_size = first[-1].shape
        self.bidirectional, self.batch_first = bidirectional, batch_first
        self.num_layers = len(weights) // (2 if bidirectional else 1)

    def _weights(self) -> AllWeights:
        return self._all_weights

    def _dropout(self) -> float:
        return self._dropout_rate

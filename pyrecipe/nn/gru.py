"""`torch.nn.GRU` on the fused kernels."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.prune import BasePruningMethod
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm

from pyrecipe import ops
from pyrecipe.nn.dynamo import let_dynamo_trace
from pyrecipe.nn.frozen import FrozenGRU
from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import SequenceLayer, check_types
from pyrecipe.ops import direct
from pyrecipe.ops.modes import is_observed

T = TypeVar("T")


class GRU(SequenceLayer, nn.GRU):
    """`torch.nn.GRU`, with its arguments, parameters and results.

    `forward` also takes `lengths`, one for each sequence of a padded batch. Padding is then never
    read, its outputs are zero, and each sequence's last state is that of its own last token.
    """

    weight_hh_l0: Tensor

    def flatten_parameters(self) -> None:
        """Do nothing: the kernels read each parameter where it lies."""

    def freeze(self, int8: bool = False) -> FrozenGRU:
        """A snapshot for inference on the CPU, with its weights packed, and no dropout.

        With `int8`, the weights and what they multiply are rounded to 8 bits a row.
        """
        if getattr(self.forward, "__func__", None) is not SequenceLayer.forward:
            raise TypeError(
                f"{type(self).__name__} has its own forward, which a frozen copy would lack"
            )
        refresh_weights(self)
        layers = self._each_direction(self._weights(), partial(direct.packed, int8=int8))
        return FrozenGRU(self, layers, int8)

    def step(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        refresh_weights(self)
        return super().step(input, hx)

    def _weights(self) -> list[list[Tensor]]:
        """`all_weights`, sooner. Each is read once a call, since a parametrization computes it."""
        if len(self._all_weights) != self.num_layers * (2 if self.bidirectional else 1):
            raise RuntimeError("num_layers and bidirectional no longer match the weights")
        own = self._parameters
        return [
            [own[name] if name in own else getattr(self, name) for name in names]  # type: ignore[misc]
            for names in self._all_weights
        ]

    def _each_direction(
        self, weights: list[list[Tensor]], make: Callable[[list[Tensor], int, int, bool], T]
    ) -> list[list[T]]:
        """By layer and direction, `make(its weights, width, hidden size, whether it takes ids)`."""
        count, hidden = 2 if self.bidirectional else 1, self.hidden_size
        layers = [[make(own, self.input_size, hidden, self.takes_ids) for own in weights[:count]]]
        for first in range(count, len(weights), count):
            upper = weights[first : first + count]
            layers.append([make(own, count * hidden, hidden, False) for own in upper])
        return layers

    def _recur(self, packing: Packing, rows: Tensor, hx: Tensor | None) -> tuple[Tensor, Tensor]:
        weights = self._weights()
        if self._is_plain_inference(weights, rows, hx):
            layers = self._each_direction(weights, direct.in_place)
            if all(map(all, layers)):
                check_types(rows, hx, torch.float32, self.takes_ids)
                shape = packing.batch_sizes, packing.batch, packing.steps
                return direct.run(layers, self.hidden_size, rows, hx, *shape)  # type: ignore[arg-type]
        return self._recur_by_operator(weights, packing, rows, hx)

    def _is_plain_inference(
        self, weights: list[list[Tensor]], rows: Tensor, hx: Tensor | None
    ) -> bool:
        if torch.is_grad_enabled() and weights[0][1].requires_grad:  # The usual answer, soonest.
            return False
        if is_observed() or (self.dropout and self.training) or torch.is_autocast_enabled("cpu"):
            return False
        given = [rows] if hx is None else [rows, hx]
        if torch.is_grad_enabled() and any(
            t.requires_grad for own in (*weights, given) for t in own
        ):
            return False
        return all(map(direct.is_readable, given))

    def _recur_by_operator(
        self, weights: list[list[Tensor]], packing: Packing, rows: Tensor, hx: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        result_type, kernel_type = self._types(weights[0][1], rows, hx)
        batch_sizes = packing.batch_sizes
        if batch_sizes is None:
            batch_sizes = torch.full((packing.steps,), packing.batch, device="cpu")

        def cast(tensor: Tensor) -> Tensor:
            needs_cast = tensor.dtype != kernel_type and tensor.is_floating_point()
            return tensor.to(kernel_type) if needs_cast else tensor

        # A single state is squeezed, since that has the cheapest gradient.
        initials = () if hx is None else hx.unbind() if len(weights) > 1 else (hx.squeeze(0),)
        lasts: list[Tensor] = []
        for layer in range(self.num_layers):
            if layer and self.dropout:
                rows = functional.dropout(rows, self.dropout, self.training)
            outputs = []
            for reverse in (False, True) if self.bidirectional else (False,):
                weight_ih, weight_hh, *biases = weights[len(lasts)]
                weight_in, sparse = self._input_weight(len(lasts), weight_ih)
                output, last = ops.gru(
                    cast(rows),
                    # The operator casts only the rows that ids pick, not the whole vocabulary.
                    cast(weight_in) if rows.is_floating_point() else weight_in,
                    cast(weight_hh),
                    cast(biases[0]) if biases else None,
                    cast(biases[1]) if biases else None,
                    None if hx is None else cast(initials[len(lasts)]),
                    batch_sizes,
                    packing.batch,
                    reverse,
                    sparse,
                )
                outputs.append(output)
                lasts.append(last)
            rows = torch.cat(outputs, dim=1) if self.bidirectional else outputs[0]
        last = torch.stack(lasts)
        if result_type != kernel_type:
            return rows.to(result_type), last.to(result_type)
        return rows, last

    def _input_weight(self, index: int, weight_ih: Tensor) -> tuple[Tensor, bool]:
        """The operator's `weight_in` and `sparse`, for this place in `all_weights`."""
        return weight_ih.t(), False

    def _types(
        self, weight: Tensor, rows: Tensor, hx: Tensor | None
    ) -> tuple[torch.dtype, torch.dtype]:
        """The type of the layer's results, as nn.GRU has it, and the type of its kernels."""
        dtype = weight.dtype
        if not dtype.is_floating_point:
            raise TypeError(f"the weights must be real floating-point numbers, not {dtype}")
        autocasts = not weight.is_meta and torch.is_autocast_enabled(weight.device.type)
        if (
            not autocasts
            or dtype == torch.float64
            or not (self.takes_ids or rows.is_floating_point())
        ):
            check_types(rows, hx, dtype, self.takes_ids)
        elif weight.is_cuda:
            dtype = torch.get_autocast_dtype("cuda")
        elif hx is not None or not self.takes_ids:
            dtype = (rows if hx is None else hx).dtype
        return dtype, dtype if weight.is_cuda else torch.promote_types(dtype, torch.float32)


def refresh_weights(module: nn.Module) -> None:
    """Pruning and the older norms compute a weight in a hook, which only a call would run."""
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, (BasePruningMethod, SpectralNorm, WeightNorm)):
            hook(module, ())


let_dynamo_trace(GRU)

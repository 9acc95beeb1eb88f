"""`torch.nn.GRU` on the fused kernels."""

from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from typing import TypeVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.prune import BasePruningMethod
from torch.nn.utils.spectral_norm import SpectralNorm
from torch.nn.utils.weight_norm import WeightNorm

from pyrecipe import ops
from pyrecipe.nn import cudnn, gpu_path
from pyrecipe.nn.dynamo import let_dynamo_trace
from pyrecipe.nn.frozen import FrozenGRU
from pyrecipe.nn.packing import Lengths, Packing, Sequences, from_padded
from pyrecipe.nn.sequence_layer import SequenceLayer, check_types
from pyrecipe.ops import devices
from pyrecipe.ops.cpu import inference
from pyrecipe.ops.cuda.rule import CUDNN, REFERENCE
from pyrecipe.ops.modes import is_observed, is_transformed

T = TypeVar("T")


class GRU(SequenceLayer, nn.GRU):
    """`torch.nn.GRU`, with its arguments, parameters and results.

    `forward` also takes `lengths`, one for each sequence of a padded batch. Padding is then never
    read, its outputs are zero, and each sequence's last state is that of its own last token.

    On a GPU each call takes the path that should be the fastest, which may be cuDNN. `last_path`
    names the one that it took, and `cuda_path` forces one. docs/gpu.md lists them.
    """

    weight_hh_l0: Tensor
    cuda_path: str = "auto"
    last_path: str | None = None
    sparse = False

    def freeze(self, int8: bool = False) -> FrozenGRU:
        """Returns a snapshot for inference on the CPU, with its weights packed, and no dropout.

        With `int8`, the weights and what they multiply are rounded to 8 bits a row.
        """
        if getattr(self.forward, "__func__", None) is not SequenceLayer.forward:
            raise TypeError(
                f"{type(self).__name__} has its own forward, which a frozen copy would lack"
            )
        refresh_weights(self)
        layers = self._each_direction(self._weights(), partial(inference.packed, int8=int8))
        return FrozenGRU(self, layers, int8)

    def step(self, input: Tensor, hx: Tensor | None = None) -> tuple[Tensor, Tensor]:
        refresh_weights(self)
        return super().step(input, hx)

    def _weights(self) -> list[list[Tensor]]:
        """Returns `all_weights`, without the cost of a module's attribute look-up.

        Call it once for each pass, since a parametrization computes its weight at every read.
        """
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
        """Calls `make(weights, width, hidden size, takes ids)` for each layer and direction."""
        count, hidden = 2 if self.bidirectional else 1, self.hidden_size
        layers = [[make(own, self.input_size, hidden, self.takes_ids) for own in weights[:count]]]
        for first in range(count, len(weights), count):
            upper = weights[first : first + count]
            layers.append([make(own, count * hidden, hidden, False) for own in upper])
        return layers

    def _run_padded(
        self, input: Tensor, hx: Tensor | None, lengths: Lengths | None
    ) -> tuple[Sequences, Tensor]:
        if lengths is not None or not devices.on_gpu(input) or is_observed():
            return super()._run_padded(input, hx, lengths)
        vars(self)["last_path"] = path = self._path_of_padded(input)
        if path != CUDNN:
            return self._run(from_padded(input, None, self.batch_first, path), hx)
        # cuDNN gets the input as it is, since views of it as rows would add to a small call's time.
        weights = cudnn.flat_weights(self)
        self.check_input(input, None)
        if hx is not None:
            self.check_hidden_size(hx, self.get_expected_hidden_size(input, None))
        return cudnn.run_padded(self, weights, input, hx, self._dropout(), self.batch_first)

    def _path_of_padded(self, padded: Tensor) -> str | None:
        """Returns the path of dense input, if that can be told without running anything."""
        if self.takes_ids or not (padded.is_floating_point() and padded.numel()):
            return None
        is_cast = torch.is_autocast_enabled("cuda") and padded.dtype != torch.float64
        dtype = torch.get_autocast_dtype("cuda") if is_cast else padded.dtype
        batch, steps = padded.shape[not self.batch_first], padded.shape[self.batch_first]
        return gpu_path.find_path(self, gpu_path.Input(padded, batch, steps), dtype, self.cuda_path)

    def _dropout(self) -> float:
        return self.dropout if self.training else 0.0

    def _recur(self, packing: Packing, rows: Tensor, hx: Tensor | None) -> tuple[Tensor, Tensor]:
        weights = self._weights()
        if devices.on_gpu(weights[0][1]):
            return self._recur_on_gpu(weights, packing, rows, hx)
        if self._is_plain_inference(weights, rows, hx):
            layers = self._each_direction(weights, inference.in_place)
            if all(map(all, layers)):
                check_types(rows, hx, torch.float32, self.takes_ids)
                shape = packing.batch_sizes, packing.batch, packing.steps
                return inference.run(layers, self.hidden_size, rows, hx, *shape)  # type: ignore[arg-type]
        result_type, kernel_type = self._types(weights[0][1], rows, hx)
        weights, dropout = self._operator_weights(weights), self._dropout()
        rows, last = self._run_layers(ops.gru, weights, packing, rows, hx, kernel_type, dropout)
        if result_type != kernel_type:
            return rows.to(result_type), last.to(result_type)
        return rows, last

    def _recur_on_gpu(
        self, weights: list[list[Tensor]], packing: Packing, rows: Tensor, hx: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        device = weights[0][1].device
        dtype, weights = self._types(weights[0][1], rows, hx)[1], self._operator_weights(weights)
        if rows.device != device:
            raise RuntimeError(f"the input is on {rows.device}, but the weights are on {device}")
        path = packing.path
        if is_transformed():
            path = REFERENCE
        elif is_observed():
            path = gpu_path.traced_path(device, dtype, self.takes_ids, self.cuda_path)
        elif path is None:
            is_packed = packing.batch_sizes is not None
            input = gpu_path.Input(rows, packing.batch, packing.steps, is_packed, packing.is_buffer)
            modes = torch.is_grad_enabled(), torch.is_autocast_enabled("cuda")
            rehearse = partial(
                self._rehearse, weights, packing._replace(tokens=rows), hx, dtype, *modes
            )
            path = gpu_path.find_path(self, input, dtype, self.cuda_path, rehearse)
            vars(self)["last_path"] = path
        if path == CUDNN and not is_observed():
            return cudnn.run_rows(self, cudnn.flat_weights(self), packing, hx, self._dropout())
        gru = _operator_on(path)
        return self._run_layers(gru, weights, packing, rows, hx, dtype, self._dropout())

    def _rehearse(
        self,
        weights: list[list[Tensor]],
        packing: Packing,
        hx: Tensor | None,
        dtype: torch.dtype,
        needs_grad: bool,
        autocasts: bool,
        path: str,
    ) -> None:
        """Runs a call on `path` for its time alone: with no dropout, and into no gradient."""
        leaves = [
            [w.detach().requires_grad_(needs_grad and w.requires_grad) for w in own]
            for own in weights
        ]
        rows, hx = packing.tokens.detach(), None if hx is None else hx.detach()
        with torch.autocast("cuda", dtype) if autocasts else nullcontext():
            if path == CUDNN:
                flat = [weight for own in leaves for weight in own]
                output, _ = cudnn.run_rows(self, flat, packing._replace(tokens=rows), hx, 0.0)
            else:
                output, _ = self._run_layers(
                    _operator_on(path), leaves, packing, rows, hx, dtype, 0.0
                )
        if output.requires_grad:
            output.backward(torch.ones_like(output))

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
        return all(map(inference.is_readable, given))

    def _run_layers(
        self,
        gru: Callable[..., tuple[Tensor, Tensor]],
        weights: list[list[Tensor]],
        packing: Packing,
        rows: Tensor,
        hx: Tensor | None,
        dtype: torch.dtype,
        dropout: float,
    ) -> tuple[Tensor, Tensor]:
        """Runs each layer in `dtype` through `gru`, which has the operator's arguments."""

        def cast(tensor: Tensor) -> Tensor:
            needs_cast = tensor.dtype != dtype and tensor.is_floating_point()
            return tensor.to(dtype) if needs_cast else tensor

        count, is_deep = 2 if self.bidirectional else 1, self.num_layers > 1
        initials = () if hx is None else cast(hx).split(count) if is_deep else (cast(hx),)
        lasts = []
        for layer in range(self.num_layers):
            if layer and dropout:
                rows = functional.dropout(rows, dropout)
            # The operator casts only the rows of a table that ids pick, not the whole vocabulary.
            kept = int(self.takes_ids and not layer)
            own = [
                [*each[:kept], *map(cast, each[kept:])] for each in weights[layer * count :][:count]
            ]
            initial, sparse = initials[layer] if initials else None, self.sparse and not layer
            rows, last = gru(cast(rows), own, initial, packing.batch_sizes, packing.batch, sparse)
            lasts.append(last)
        return rows, torch.cat(lasts) if is_deep else lasts[0]

    def _operator_weights(self, weights: list[list[Tensor]]) -> list[list[Tensor]]:
        """Returns `weights` as the operator takes them."""
        return weights

    def _types(
        self, weight: Tensor, rows: Tensor, hx: Tensor | None
    ) -> tuple[torch.dtype, torch.dtype]:
        """Returns the type of the results, as nn.GRU has it, and the type of the kernels."""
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
        return dtype, dtype if devices.on_gpu(weight) else torch.promote_types(dtype, torch.float32)


def _operator_on(path: str | None) -> Callable[..., tuple[Tensor, Tensor]]:
    return ops.gru_reference if path == REFERENCE else partial(ops.gru, path=path)


def refresh_weights(module: nn.Module) -> None:
    """Runs the hooks in which pruning and the older norms compute a weight, as a call would."""
    for hook in module._forward_pre_hooks.values():
        if isinstance(hook, (BasePruningMethod, SpectralNorm, WeightNorm)):
            hook(module, ())


let_dynamo_trace(GRU)

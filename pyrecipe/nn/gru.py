"""`torch.nn.GRU` on the fused kernels, with the choice of a path on a GPU."""

from contextlib import nullcontext
from functools import partial

import torch
from torch import Tensor, nn

from pyrecipe import ops
from pyrecipe.nn import cudnn, gpu_path
from pyrecipe.nn.frozen import FrozenGRU
from pyrecipe.nn.layer import RecurrentLayer
from pyrecipe.nn.packing import Packing
from pyrecipe.nn.sequence_layer import States
from pyrecipe.nn.stack import AllWeights, Operator
from pyrecipe.ops import devices
from pyrecipe.ops.cuda.rule import CUDNN, REFERENCE
from pyrecipe.ops.modes import is_observed


class GRU(RecurrentLayer[Tensor], nn.GRU):
    """`torch.nn.GRU`, with its arguments, parameters and results.

    `forward` also takes `lengths`, one for each sequence of a padded batch. Padding is then never
    read, its outputs are zero, and each sequence's last state is that of its own last token.
    It takes `resets` too, a boolean for each token: where true, the state is zero before it.

    On a GPU each call takes the path that should be the fastest, which may be cuDNN. `last_path`
    names the one that it took, and `cuda_path` forces one. docs/gpu.md lists them.
    """

    weight_hh_l0: Tensor
    cuda_path: str = "auto"
    last_path: str | None = None
    _cell = "gru"

    def freeze(self, int8: bool = False) -> FrozenGRU:
        """Returns a snapshot for inference on the CPU, with its weights packed, and no dropout.

        With `int8`, the weights and what they multiply are rounded to 8 bits a row.
        """
        return FrozenGRU.of(self, int8)

    def _path_of_padded(self, padded: Tensor) -> str | None:
        if self.takes_ids or not (padded.is_floating_point() and padded.numel()):
            return None
        if not devices.on_gpu(padded):
            return CUDNN
        is_cast = torch.is_autocast_enabled("cuda") and padded.dtype != torch.float64
        dtype = torch.get_autocast_dtype("cuda") if is_cast else padded.dtype
        batch, steps = padded.shape[not self.batch_first], padded.shape[self.batch_first]
        path = gpu_path.find_path(self, gpu_path.Input(padded, batch, steps), dtype, self.cuda_path)
        vars(self)["last_path"] = path
        return path

    def _recur_off_cpu(
        self, weights: AllWeights, packing: Packing, rows: Tensor, states: States
    ) -> tuple[Tensor, States]:
        dtype, path = self._types(weights[0][1], rows, states)[1], packing.path
        if not devices.on_gpu(rows):
            path = None if self.takes_ids else CUDNN  # With ids, the operator names what it lacks.
        elif is_observed():
            path = gpu_path.traced_path(rows.device, dtype, self.takes_ids, self.cuda_path)
            path = None if path == CUDNN else path
        elif path is None:
            is_packed = packing.batch_sizes is not None
            input = gpu_path.Input(rows, packing.batch, packing.steps, is_packed, packing.is_buffer)
            modes = torch.is_grad_enabled(), torch.is_autocast_enabled("cuda")
            rehearse = partial(
                self._rehearse, weights, packing._replace(tokens=rows), states, dtype, *modes
            )
            path = gpu_path.find_path(self, input, dtype, self.cuda_path, rehearse)
            vars(self)["last_path"] = path
        if path == CUDNN:
            return super()._recur_off_cpu(weights, packing, rows, states)
        operator = _operator_on(path)
        return self._run_layers(operator, weights, packing, rows, states, dtype, self._dropout())

    def _rehearse(
        self,
        weights: AllWeights,
        packing: Packing,
        states: States,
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
        rows, states = packing.tokens.detach(), [state.detach() for state in states]
        with torch.autocast("cuda", dtype) if autocasts else nullcontext():
            if path == CUDNN:
                flat = [weight for own in leaves for weight in own]
                output, _ = cudnn.run_rows(self, flat, packing._replace(tokens=rows), states, 0.0)
            else:
                output, _ = self._run_layers(
                    _operator_on(path), leaves, packing, rows, states, dtype, 0.0
                )
        if output.requires_grad:
            output.backward(torch.ones_like(output))


def _operator_on(path: str | None) -> Operator:
    return ops.recurrent_reference if path == REFERENCE else partial(ops.recurrent, path=path)

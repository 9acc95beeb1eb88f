"""A GRU layer's passes on CUDA. `LayerBackend` documents `forward` and `backward`."""

from collections.abc import Sequence

import torch
from torch import Tensor

from pyrecipe.ops.backend import Gradients, Layer
from pyrecipe.ops.checks import check_batch_sizes
from pyrecipe.ops.cuda import launch, paths, runtime
from pyrecipe.ops.cuda.build import CudaUnavailable
from pyrecipe.ops.cuda.rule import KERNEL_PATHS, Call

DTYPES: tuple[torch.dtype, ...] = tuple(runtime.FORMATS)
MAX_TOKENS = 2**30 - 1  # The kernels count tokens, and two barriers a step, in 32 bits.


def forward(
    layer: Layer,
    initial: Sequence[Tensor],
    output: Tensor,
    last: Sequence[Tensor],
    saved: Tensor | None,
) -> None:
    if _has_tokens(layer):
        launch.forward(_plan(layer), layer, initial, output, last, saved)


def backward(
    layer: Layer,
    d_output: Tensor | None,
    d_last: Sequence[Tensor | None],
    saved: Tensor,
    had_initial: bool,
    gradients: Gradients,
) -> Tensor:
    if _has_tokens(layer):
        return launch.backward(_plan(layer), layer, d_output, d_last, saved, had_initial, gradients)
    for gradient in (each for own in gradients.directions for each in own if each is not None):
        gradient.zero_()
    return saved.new_empty(len(saved), 0, layer.cell.grads * layer.directions[0].hidden)


def _has_tokens(layer: Layer) -> bool:
    """Checks the sizes that the host can see, and returns whether there is any work."""
    rows, batch_sizes = layer.input.shape[0], layer.batch_sizes
    if layer.cell.name != "gru" or layer.resets is not None:
        raise RuntimeError("on CUDA the operator runs a GRU without resets; the layers do the rest")
    if max(rows, layer.steps) > MAX_TOKENS:
        raise ValueError(f"the CUDA kernels take at most {MAX_TOKENS:,} tokens or steps a call")
    if batch_sizes is not None and not runtime.is_on_device(batch_sizes):
        check_batch_sizes(batch_sizes, layer.batch, rows)
    if rows < layer.batch or (rows and not layer.batch):
        raise ValueError(f"a batch of {layer.batch} sequences cannot have {rows} tokens")
    return rows > 0


def _plan(layer: Layer) -> launch.Plan:
    """Plans the layer's path. Only a traced graph leaves the choice of it until now."""
    weight_hh = layer.directions[0].weight_hh
    device, hidden = weight_hh.device, weight_hh.shape[1]
    format, takes_ids = (
        paths.format_of(device, weight_hh.dtype),
        not layer.input.is_floating_point(),
    )
    # Among our own paths, the number of steps makes no difference.
    call = Call(format, hidden, layer.batch, 0, len(layer.directions), takes_ids=takes_ids)
    wanted = layer.path or paths.requested()
    if wanted not in KERNEL_PATHS or paths.plan_for(device, call, wanted) is None:
        wanted = paths.AUTO  # The format may have changed since the forward pass.
    path = paths.choose(device, call, wanted)
    if path not in KERNEL_PATHS:
        raise CudaUnavailable(f"none of pyrecipe's GRU kernels works on {device}")
    return paths.plan_for(device, call, path)

"""Describes a layer's call on a GPU, and finds the path that it is to take."""

import warnings
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from pyrecipe.nn import cudnn
from pyrecipe.ops.cuda import autotune, paths, runtime
from pyrecipe.ops.cuda.rule import CUDNN, REFERENCE, Call
from pyrecipe.ops.modes import constant_when_compiled


class Input(NamedTuple):
    """A call's input, as far as the choice of a path looks at it."""

    tensor: Tensor
    batch: int
    steps: int
    is_packed: bool = False
    is_buffer: bool = False


def find_path(
    layer: nn.GRU,
    input: Input,
    dtype: torch.dtype,
    asked: str,
    rehearse: Callable[[str], object] | None = None,
) -> str | None:
    """Returns the path for a call in `dtype`, given the layer's `cuda_path` as `asked`.

    Where the paths are to be timed, `rehearse` runs the call on one. Without it this returns None.
    """
    tensor, batch, steps, is_packed, is_buffer = input
    device, takes_ids, wanted = (
        tensor.device,
        not tensor.is_floating_point(),
        paths.requested(asked),
    )
    suits_cudnn = not (takes_ids or is_buffer) and cudnn.accepts(tensor, dtype)
    if not batch:
        return REFERENCE
    if dtype not in runtime.FORMATS:
        if suits_cudnn and wanted != REFERENCE:
            return CUDNN
        warnings.warn(f"this {dtype} call runs the plain PyTorch reference on CUDA", stacklevel=2)
        return REFERENCE
    shape = layer.hidden_size, batch, steps, 2 if layer.bidirectional else 1
    kind = is_packed, takes_ids, torch.is_grad_enabled(), suits_cudnn
    call = Call(paths.format_of(device, dtype), *shape, *kind)
    if wanted == paths.AUTO and autotune.is_enabled():
        model = layer.input_size, layer.num_layers, is_buffer
        if path := autotune.known_path(device, call, model):
            return path
        if not torch.cuda.is_current_stream_capturing():
            return autotune.time_paths(device, call, model, rehearse) if rehearse else None
    return paths.choose(device, call, wanted)


@constant_when_compiled
def traced_path(
    device: torch.device, dtype: torch.dtype, takes_ids: bool, asked: str
) -> str | None:
    """Returns the path for a traced graph. With None, its operator chooses one at each call."""
    if dtype not in runtime.FORMATS or paths.requested(asked) == REFERENCE:
        return REFERENCE
    if not paths.has_general_path(device, dtype, takes_ids):
        return REFERENCE
    return None if asked == paths.AUTO else asked

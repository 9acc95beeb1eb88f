"""The types that the CPU kernels take."""

from typing import Any

import torch

from pyrecipe.runtime.build import cpu_build

DTYPES: tuple[torch.dtype, ...] = (torch.float32, torch.float64)


def kernels_for(tensor: torch.Tensor) -> Any:
    """Returns the kernels for a tensor of one of `DTYPES`."""
    module = cpu_build().module
    return module.float32 if tensor.dtype == torch.float32 else module.float64

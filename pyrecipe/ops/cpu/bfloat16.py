"""Decides whether a layer's products on the CPU are in bfloat16."""

from functools import cache

from pyrecipe.ops.backend import Layer
from pyrecipe.runtime.build import cpu_build

PATH = "bfloat16"  # The `path` of `ops.recurrent` that allows them.

# With fewer tokens, packing the weights can cost more than it saves. With fewer units the products
# are too little of the time to be worth rounding.
LEAST_TOKENS = 64
LEAST_HIDDEN = 64


def has_kernels() -> bool:
    return hasattr(cpu_build().module.gru, "bfloat16")


@cache
def obstacle() -> str | None:
    """Returns why products stay in float32 on this machine, if they do."""
    if not has_kernels():
        return f"the {cpu_build().instruction_set} kernels have no AVX512-BF16 on this processor"
    if not cpu_build().module.prefers_bfloat16:
        return "AVX512-BF16 is known to be faster only on AMD's processors"
    return None


def is_used(layer: Layer) -> bool:
    """Depends on the operator's arguments alone, so that both passes get the same answer."""
    return layer.path == PATH and obstacle() is None and is_faster(layer)


def is_faster(layer: Layer) -> bool:
    return layer.input.shape[0] >= LEAST_TOKENS and layer.directions[0].hidden >= LEAST_HIDDEN

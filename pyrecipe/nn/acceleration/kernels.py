"""The kernel that overrides an operator. It runs a call or passes it on, and counts which."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from pyrecipe.nn.acceleration.runners import Runner
from pyrecipe.ops.modes import is_observed, is_transformed

Outcome = tuple[str, str]  # The operator, and why the call was passed on, or "" if it was not.

CALLS: defaultdict[Outcome, int] = defaultdict(int)

TRANSFORMED = "torch.func or forward-mode differentiation"
OBSERVED = "tracing, a dispatch mode or a tensor subclass"
NOT_DENSE = "a tensor that is not an ordinary dense one"
REFUSED = "arguments that our kernels refuse"

_DENSE = DispatchKeySet(DispatchKey.CPU)


def override(operator: Any, key: str, run: Runner) -> Callable[..., Any]:
    """Returns a kernel that tries `run`, and then the kernel that `operator` has now for `key`."""
    name, original = operator.overloadpacket.__name__, torch.library.get_kernel(operator, key)
    # The keys of all the arguments and of the active modes, so one comparison checks them all.
    plain = (_DENSE | DispatchKeySet(getattr(DispatchKey, key))).raw_repr()
    taken, is_below_autograd = (name, ""), key == "CPU"

    def kernel(keys: DispatchKeySet, *arguments: Any) -> Any:
        if is_observed():
            result = TRANSFORMED if is_transformed() else OBSERVED
        elif keys.raw_repr() != plain or (is_below_autograd and torch.is_grad_enabled()):
            result = OBSERVED if is_below_autograd or keys.has(DispatchKey.Python) else NOT_DENSE
        else:
            try:
                result = run(*arguments)
            except (RuntimeError, ValueError, TypeError, IndexError):
                result = REFUSED  # Torch then runs the call, or raises its own error.
        if type(result) is not str:
            CALLS[taken] += 1
            return result
        CALLS[name, result] += 1
        return original.call_boxed(keys, *arguments)

    return kernel

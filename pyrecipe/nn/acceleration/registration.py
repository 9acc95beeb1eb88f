"""Puts our kernels into torch's dispatcher, and takes them out again."""

from collections import deque
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

import torch
from torch._C._dynamo import eval_frame

from pyrecipe.nn.acceleration import kernels

# Torch's own kernels are composite, so they serve both. Inference mode skips the first.
_KEYS = "AutogradCPU", "CPU"


class Overrides:
    """Our kernels' registrations for all of torch's recurrent operators."""

    def __init__(self) -> None:
        self._library: torch.library.Library | None = None
        # The dispatcher frees a kernel that is removed, though another thread may have looked it
        # up and be waiting for the GIL. These references outlast any such wait.
        self._recent: deque[list[object]] = deque(maxlen=1000)

    def install(self) -> None:
        overrides = _overrides()
        self._library = torch.library.Library("aten", "IMPL")
        for operator, key, kernel in overrides:
            self._library.impl(operator, kernel, key, with_keyset=True)
        self._recent.append([torch.library.get_kernel(op, key) for op, key, _ in overrides])
        _clear_dispatch_caches()

    def remove(self) -> None:
        assert self._library is not None
        self._library._destroy()
        self._library = None
        _clear_dispatch_caches()


def _operators() -> Iterator[tuple[Any, kernels.Runner]]:
    for cell in kernels.CELLS:
        layer = getattr(torch.ops.aten, cell)
        yield layer.input, kernels.padded_runner(cell)
        yield layer.data, kernels.packed_runner(cell)
        yield getattr(torch.ops.aten, f"{cell}_cell").default, kernels.cell_runner(cell)


@cache
def _overrides() -> list[tuple[Any, str, Callable[..., Any]]]:
    return [
        (operator, key, _hidden_from_dynamo(kernels.override(operator, key, run)))
        for operator, run in _operators()
        for key in _KEYS
    ]


def _hidden_from_dynamo(function: Callable[..., Any]) -> Callable[..., Any]:
    """Does what `torch.compiler.disable` does, without importing dynamo or slowing a call.

    Dynamo runs torch's layers between its graphs, and would compile any Python that they call.
    """
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


def _clear_dispatch_caches() -> None:
    """The Python dispatcher, which export and compilation use, remembers the kernel it found."""
    for operator, _, _ in _overrides():
        operator._dispatch_cache.clear()

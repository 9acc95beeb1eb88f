"""Puts our kernels into torch's dispatcher, and takes them out again."""

from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from typing import Any

import torch
from torch._C import DispatchKey, DispatchKeySet

from pyrecipe.nn.acceleration import kernels, runners

# Torch's own kernels are composite, so they serve both. Inference mode skips the first.
_KEYS = "AutogradCPU", "CPU"


class Overrides:
    """Our kernels' registrations for all of torch's recurrent operators."""

    def __init__(self) -> None:
        self._undo = ExitStack()
        # The dispatcher frees a kernel that is removed, though another thread may have looked it
        # up and be waiting for the GIL. These references outlast any such wait.
        self._recent: deque[list[object]] = deque(maxlen=1000)

    def install(self) -> None:
        overrides = _overrides()
        with ExitStack() as undo:
            undo.enter_context(_hidden_from_export({op.name() for op, _, _ in overrides}))
            library = undo.enter_context(torch.library._scoped_library("aten", "IMPL"))
            for operator, key, kernel in overrides:
                library.impl(operator, kernel, key, with_keyset=True)
            self._recent.append([torch.library.get_kernel(op, key) for op, key, _ in overrides])
            self._undo = undo.pop_all()

    def remove(self) -> None:
        self._undo.close()


def _operators() -> Iterator[tuple[Any, runners.Runner]]:
    for cell in runners.CELLS:
        layer = getattr(torch.ops.aten, cell)
        yield layer.input, runners.padded_runner(cell)
        yield layer.data, runners.packed_runner(cell)
        yield getattr(torch.ops.aten, f"{cell}_cell").default, runners.cell_runner(cell)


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
    eval_frame = torch._C._dynamo.eval_frame
    skip = eval_frame._FrameAction.SKIP
    eval_frame.set_code_exec_strategy(function.__code__, eval_frame._FrameExecStrategy(skip, skip))
    return function


@contextmanager
def _hidden_from_export(names: set[str]) -> Iterator[None]:
    """Tells torch's Python code that these operators still have only their composite kernels.

    Export and compilation do not decompose an operator that has a CPU kernel. Their graphs would
    then differ from those of an untouched process, and hold operators that back ends lack.
    """
    core: Any = torch._C
    has, has_any = (
        core._dispatch_has_kernel_for_dispatch_key,
        core._dispatch_has_kernel_for_any_dispatch_key,
    )
    cpu, ours = DispatchKey.CPU, [*_KEYS, *(getattr(DispatchKey, key) for key in _KEYS)]

    def has_other(name: str, key: DispatchKey | str) -> bool:
        return not (name in names and key in ours) and bool(has(name, key))

    def has_any_other(name: str, keys: DispatchKeySet) -> bool:
        return bool(has_any(name, keys.remove(cpu) if name in names and keys.has(cpu) else keys))

    core._dispatch_has_kernel_for_dispatch_key = has_other
    core._dispatch_has_kernel_for_any_dispatch_key = has_any_other
    try:
        yield
    finally:
        core._dispatch_has_kernel_for_dispatch_key = has
        core._dispatch_has_kernel_for_any_dispatch_key = has_any

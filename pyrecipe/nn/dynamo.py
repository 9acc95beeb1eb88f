"""Lets `torch.compile` trace our subclass of nn.GRU.

Dynamo breaks its graph at any instance of nn.GRU unless `allow_rnn` is set, and setting that for
good would make it unroll torch's own RNNs too. So it is set only while dynamo looks at one of ours.
Importing dynamo takes over a second, so this waits until something else does.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial, wraps
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_BUILDER = "torch._dynamo.variables.builder"


def let_dynamo_trace(kind: type) -> None:
    if _BUILDER in sys.modules:
        _patch(kind, sys.modules[_BUILDER])
    else:
        sys.meta_path.insert(0, _AfterImport(partial(_patch, kind)))


def _patch(kind: type, builder: ModuleType) -> None:
    wrap_module = getattr(builder.VariableBuilder, "wrap_module", None)
    if wrap_module is None:  # Dynamo has changed. If it still objects, its message names the flag.
        return

    @wraps(wrap_module)
    def allowing_ours(self: Any, value: Any) -> Any:
        if not isinstance(value, kind):
            return wrap_module(self, value)
        with builder.config.patch(allow_rnn=True):
            return wrap_module(self, value)

    builder.VariableBuilder.wrap_module = allowing_ours


class _AfterImport(MetaPathFinder):
    def __init__(self, then: Callable[[ModuleType], None]) -> None:
        self.then = then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == _BUILDER else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_patch(module: ModuleType) -> None:
                execute(module)
                self.then(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec

"""Lets `torch.compile` trace our subclass of nn.GRU.

Dynamo breaks its graph at any instance of nn.GRU unless `allow_rnn` is set, and setting that for
good would make it unroll torch's own RNNs too. So it is set only while dynamo looks at one of ours.
Importing dynamo takes over a second, so this waits until something else does.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial, wraps
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

_BUILDER = "torch._dynamo.variables.builder"


def let_dynamo_trace(kind: type) -> None:
    """Patches dynamo to trace instances of `kind`, now or when it is imported."""
    if _BUILDER in sys.modules:
        _try_to_patch(kind, sys.modules[_BUILDER])
    else:
        sys.meta_path.insert(0, _AfterImport(partial(_try_to_patch, kind)))


def _try_to_patch(kind: type, builder: ModuleType) -> None:
    # This runs inside everyone's `import torch._dynamo`, and all that it touches is private to
    # torch. If that has changed and dynamo still objects to our layers, it names the flag itself.
    with suppress(Exception):
        _patch(kind, builder)


def _patch(kind: type, builder: ModuleType) -> None:
    wrap_module, config = builder.VariableBuilder.wrap_module, builder.config
    with config.patch(allow_rnn=True):  # Fails now, and not in a compilation, if the flag is gone.
        pass

    @wraps(wrap_module)
    def allowing_ours(*arguments: Any, **options: Any) -> Any:
        if not any(isinstance(each, kind) for each in (*arguments, *options.values())):
            return wrap_module(*arguments, **options)
        with config.patch(allow_rnn=True):
            return wrap_module(*arguments, **options)

    builder.VariableBuilder.wrap_module = allowing_ours


class _AfterImport(MetaPathFinder):
    """Calls `then` on dynamo's builder module, once that has been imported."""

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
                if module.__name__ == _BUILDER:  # An archive's loader serves other modules too.
                    self.then(module)

            spec.loader.exec_module = execute_and_patch  # type: ignore[method-assign]
        return spec

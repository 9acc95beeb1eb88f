"""Lets `torch.compile` trace our subclasses of torch's recurrent layers.

Dynamo breaks its graph at any nn.RNNBase unless `allow_rnn` is set, and setting that for
good would make it unroll torch's own RNNs too. So it is set only while dynamo looks at one of ours.
Importing dynamo takes over a second, so this waits until something else does.
"""

from functools import partial, wraps
from types import ModuleType
from typing import Any

from pyrecipe.nn.after_import import after_import

_BUILDER = "torch._dynamo.variables.builder"


def let_dynamo_trace(kind: type) -> None:
    """Patches dynamo to trace instances of `kind`, now or when it is imported."""
    # If torch's private names have changed and dynamo still objects, it names the flag itself.
    after_import(_BUILDER, partial(_patch, kind))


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

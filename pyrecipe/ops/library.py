"""The `pyrecipe` operator namespace."""

from collections.abc import Callable
from typing import Any

import torch

# Not `torch.library.custom_op`: its first call imports dynamo, which takes over a second.
LIBRARY = torch.library.Library("pyrecipe", "DEF")


def define(schema: str, kernel: Callable[..., Any], fake: Callable[..., Any]) -> Any:
    """Register an operator for every device. `fake` gives its results' shapes, for tracing."""
    name = LIBRARY.define(schema)
    LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    torch.library.register_fake(f"pyrecipe::{name}", fake, lib=LIBRARY)
    return getattr(torch.ops.pyrecipe, name).default

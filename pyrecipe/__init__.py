"""Fused recurrent kernels for PyTorch, and a fast trainer that reads recipes."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pyrecipe import ground, runtime
    from pyrecipe.actions.model.export.reader import load_onnx
    from pyrecipe.actions.model.export.writer import export_onnx
    from pyrecipe.actions.model.reader import Reader
    from pyrecipe.actions.model.recipe_model import load
    from pyrecipe.actions.training.trainer import Trainer
    from pyrecipe.nn import accelerate
    from pyrecipe.text import read

__version__ = "0.2.0"
__all__ = [
    "Reader",
    "Trainer",
    "__version__",
    "accelerate",
    "export_onnx",
    "ground",
    "load",
    "load_onnx",
    "read",
    "runtime",
]

# Imported at first use: torch takes a second, which `pyrecipe --help` should not pay.
_MODULES = {
    "Reader": "pyrecipe.actions.model.reader",
    "Trainer": "pyrecipe.actions.training.trainer",
    "accelerate": "pyrecipe.nn",
    "export_onnx": "pyrecipe.actions.model.export.writer",
    "load": "pyrecipe.actions.model.recipe_model",
    "load_onnx": "pyrecipe.actions.model.export.reader",
    "read": "pyrecipe.text",
}


def __getattr__(name: str) -> object:
    if name in ("ground", "runtime"):
        return import_module(f"pyrecipe.{name}")
    if name in _MODULES:
        return getattr(import_module(_MODULES[name]), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})

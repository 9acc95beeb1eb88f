"""A run's state as one safetensors file: its tensors, and everything else as JSON metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from pyrecipe.actions.storage import CHECKPOINT_FORMAT
from pyrecipe.errors import InputError

_KEY = "pyrecipe"


def dump(identity: dict[str, Any], state: dict[str, Any]) -> bytes:
    """`identity` says which run this is. `state` nests dicts, lists, tuples and tensors."""
    tensors: dict[str, Tensor] = {}
    document = CHECKPOINT_FORMAT.header() | {"identity": identity, "state": flatten(state, tensors)}
    return safetensors.torch.save(tensors, {_KEY: json.dumps(document)})


def read_identity(path: Path) -> dict[str, Any]:
    identity: dict[str, Any] = _read_document(path)["identity"]
    return identity


def read_state(path: Path) -> dict[str, Any]:
    flat = _read_document(path)["state"]
    state: dict[str, Any] = restore(flat, safetensors.torch.load(path.read_bytes()))
    return state


def _read_document(path: Path) -> dict[str, Any]:
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except SafetensorError:
        raise InputError(f"{path}: is truncated or damaged") from None
    return CHECKPOINT_FORMAT.parse(metadata.get(_KEY, "{}"), path)


def flatten(value: Any, tensors: dict[str, Tensor]) -> Any:
    """`value` as JSON, with its tensors put into `tensors`.

    JSON has no tuples and no integer keys, so each container is tagged with its type.
    """
    match value:
        case Tensor():
            tensors[name := str(len(tensors))] = value.detach().cpu().contiguous()
            return {"tensor": name}
        case Mapping():
            return {"dict": [[key, flatten(item, tensors)] for key, item in value.items()]}
        case tuple():
            return {"tuple": [flatten(item, tensors) for item in value]}
        case list():
            return [flatten(item, tensors) for item in value]
    return value


def restore(value: Any, tensors: dict[str, Tensor]) -> Any:
    match value:
        case {"tensor": name}:
            return tensors[name].clone()  # Into torch's own, aligned memory.
        case {"dict": items}:
            return {key: restore(item, tensors) for key, item in items}
        case {"tuple": items}:
            return tuple(restore(items, tensors))
        case list():
            return [restore(item, tensors) for item in value]
    return value

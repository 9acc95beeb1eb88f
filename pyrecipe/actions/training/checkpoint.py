"""The checkpoint format: a safetensors file, with all that is no tensor as JSON metadata."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from pyrecipe.actions.model.serialization import CHECKPOINT_FORMAT
from pyrecipe.errors import InputError

_KEY = "pyrecipe"


def dump(fingerprint: dict[str, Any], state: dict[str, Any]) -> bytes:
    """Serializes `state`, a nest of containers and tensors, with the run's fingerprint."""
    tensors: dict[str, Tensor] = {}
    document = CHECKPOINT_FORMAT.header() | {"identity": fingerprint}
    document["state"] = flatten(state, tensors)
    document["checksums"] = {"document": _checksum(document), "tensors": _checksums(tensors)}
    return safetensors.torch.save(tensors, {_KEY: json.dumps(document)})


def read_fingerprint(path: Path) -> dict[str, Any]:
    fingerprint: dict[str, Any] = _read_document(path)[0]["identity"]
    return fingerprint


def read_state(path: Path) -> dict[str, Any]:
    document, checksums = _read_document(path)
    tensors = safetensors.torch.load(path.read_bytes())
    if checksums and checksums != _checksums(tensors):
        raise _damaged(path)
    state: dict[str, Any] = restore(document["state"], tensors)
    return state


def _read_document(path: Path) -> tuple[dict[str, Any], Any]:
    """Returns the document and the checksums of its tensors. The earliest checkpoints have none."""
    try:
        with safe_open(path, "pt") as file:
            metadata = file.metadata() or {}
    except SafetensorError:
        raise _damaged(path) from None
    document = CHECKPOINT_FORMAT.parse(metadata.get(_KEY, "{}"), path)
    match document.pop("checksums", None), document:
        case {"document": checksum, "tensors": checksums}, _ if checksum == _checksum(document):
            return document, checksums
        case None, {"identity": {"settings": dict()}, "state": {"dict": list()}}:
            return document, None
    raise _damaged(path)


def _damaged(path: Path) -> InputError:
    return InputError(f"{path}: is truncated or damaged")


def _checksum(document: dict[str, Any]) -> int:
    return zlib.crc32(json.dumps(document).encode())


def _checksums(tensors: dict[str, Tensor]) -> dict[str, int]:
    """Returns each tensor's CRC, which catches accidents and costs less than a hash."""
    return {
        name: zlib.crc32(
            tensor.flatten().view(torch.uint8).numpy().data,
            zlib.crc32(f"{tensor.dtype} {list(tensor.shape)}".encode()),
        )
        for name, tensor in tensors.items()
    }


def flatten(value: Any, tensors: dict[str, Tensor]) -> Any:
    """Returns `value` as JSON, and puts its tensors into `tensors`.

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
    """Undoes `flatten`."""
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

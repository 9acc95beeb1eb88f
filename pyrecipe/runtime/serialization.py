"""A frozen layer's file: safetensors with torch's names, and the settings in its metadata."""

import json
import zlib
from pathlib import Path
from typing import Any, get_type_hints
from uuid import uuid4

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pyrecipe.errors import InputError
from pyrecipe.runtime.weights import StackShape, StackWeights
from pyrecipe.storage import Format, PathName, staged

FORMAT = Format("pyrecipe layer", 1)
_KEY = "pyrecipe"
_SETTINGS = {"cell": str, **get_type_hints(StackShape), "batch_first": bool, "int8": bool}


def write(weights: StackWeights, name: PathName) -> None:
    """Writes the whole file, or leaves what was there."""
    path, header = Path(name), FORMAT.header() | _settings(weights) | {"crc32": _checksum(weights)}
    # safetensors would write a transposed array's memory as it lies.
    arrays = {name: np.ascontiguousarray(array) for name, array in weights.arrays.items()}
    content = save(arrays, {_KEY: json.dumps(header)})
    with staged(path, content, path.parent / f".pyrecipe-{uuid4().hex}.partial"):
        pass


def read(name: PathName) -> StackWeights:
    """Returns what `write` wrote. Any other file gives an InputError that names the cause."""
    path = Path(name)
    if not path.is_file():
        raise InputError(f"{path}: {'is not a file' if path.exists() else 'does not exist'}")
    try:
        path.open("rb").close()  # safetensors would call any such file missing.
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}") from None
    try:
        with safe_open(path, "numpy") as file:
            header = _header(file.metadata() or {}, path)
            arrays = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
    except (SafetensorError, TypeError, AttributeError) as error:  # NumPy lacks some of its types.
        raise InputError(f"{path}: is damaged, or is not a {FORMAT.name} ({error})") from None
    shape = StackShape(*(header[key] for key in StackShape._fields))
    try:
        weights = StackWeights(header["cell"], shape, arrays, header["batch_first"], header["int8"])
    except ValueError as error:
        raise InputError(f"{path}: is damaged: {error}") from None
    if header.get("crc32") != _checksum(weights):
        raise InputError(f"{path}: is damaged: its checksum does not match")
    return weights


def _header(metadata: dict[str, str], path: Path) -> dict[str, Any]:
    if _KEY not in metadata:
        raise InputError(f"{path}: is not a {FORMAT.name}; layer.freeze().save(path) writes one")
    header = FORMAT.parse(metadata[_KEY], path)
    for key, kind in _SETTINGS.items():
        if type(header.get(key)) is not kind:
            raise InputError(f"{path}: is damaged: {key} must be {kind.__name__}")
    return header


def _settings(weights: StackWeights) -> dict[str, Any]:
    options = {"batch_first": weights.batch_first, "int8": weights.int8}
    return {"cell": weights.cell, **weights.shape._asdict(), **options}


def _checksum(weights: StackWeights) -> int:
    """Returns the CRC-32 of the settings, and then of the arrays in the order of their names."""
    checksum = zlib.crc32(json.dumps(_settings(weights)).encode())
    for name in sorted(weights.arrays):
        checksum = zlib.crc32(np.ascontiguousarray(weights.arrays[name], "<f4").data, checksum)
    return checksum

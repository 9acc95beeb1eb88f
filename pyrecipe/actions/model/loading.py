"""Reads and checks a saved recipe model, without torch."""

import hashlib
from collections.abc import Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, deserialize

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.layers import Floats
from pyrecipe.actions.model.array_networks import NETWORKS
from pyrecipe.actions.settings import Settings
from pyrecipe.errors import InputError
from pyrecipe.storage import Format, PathName

BUNDLED = Path(__file__).with_name("bundled")

MODEL_FORMAT = Format("pyrecipe model", 3)
MODEL = "model.json"
WEIGHTS = f"weights-{'[0-9a-f]' * 16}.safetensors"

_FLOATS = {"F16": "<f2", "F32": "<f4", "F64": "<f8"}


class SavedModel(NamedTuple):
    settings: Settings
    encoding: Encoding
    weights: dict[str, Floats]  # the network's `state_dict`


def load_saved(folder: PathName | None = None) -> SavedModel:
    """Returns the model in `folder`, or the bundled one, once its parts are known to agree."""
    folder = BUNDLED if folder is None else folder
    description, weights = _read(folder)
    damaged = f"{folder}: {MODEL} is damaged, or does not fit its weights"
    settings, encoding = from_description(description, damaged)
    shapes = {name: weight.shape for name, weight in weights.items()}
    if shapes != NETWORKS[settings.encoder].weight_shapes(settings, encoding):
        raise InputError(damaged)
    return SavedModel(settings, encoding, weights)


def from_description(description: Mapping[str, Any], damaged: str) -> tuple[Settings, Encoding]:
    """Parses what `RecipeModel.describe` gave. `damaged` is the message for anything else."""
    try:
        settings = Settings().replace(**description["settings"])
        encoding = Encoding.from_json(description["encoding"])
    except (AttributeError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise InputError(damaged) from error
    encoder = settings.encoder
    if (encoding.words_only, encoding.entities_only) != (
        encoder == "one-hot",
        encoder == "entities",
    ):
        raise InputError(damaged)
    return settings, encoding


def weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _read(folder: PathName) -> tuple[dict[str, Any], dict[str, Floats]]:
    """Returns the description and the weights that `ModelFolder.write_model` saved."""
    path = Path(folder) / MODEL
    if not path.is_file():
        raise InputError(f"{folder}: no model here: expected a folder with {MODEL} in it")
    text = path.read_bytes()
    document = MODEL_FORMAT.parse(text, path)
    if not fnmatchcase(name := str(document.get("weights")), WEIGHTS):
        raise InputError(f"{path}: is damaged: it names no weights")
    weights = path.with_name(name)
    try:
        content = weights.read_bytes()
    except FileNotFoundError:
        if path.read_bytes() != text:  # A run has just put a better model in its place.
            return _read(folder)
        raise InputError(f"{weights}: the model's weights are missing") from None
    if name == weights_name(content):
        with suppress(SafetensorError, KeyError, ValueError):
            return document, {key: _as_float32(**each) for key, each in deserialize(content)}
    raise InputError(f"{weights}: is truncated or damaged")


def _as_float32(data: bytearray, dtype: str, shape: list[int]) -> Floats:
    if dtype == "BF16":  # NumPy has no such type. It is the upper half of a float32.
        return (np.frombuffer(data, "<u2").astype(np.uint32) << 16).view(np.float32).reshape(shape)
    return np.frombuffer(data, _FLOATS[dtype]).astype(np.float32, copy=False).reshape(shape)

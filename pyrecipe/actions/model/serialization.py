"""Writes and reads the files of a recipe model's folder."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, ClassVar

import safetensors.torch
from safetensors import SafetensorError
from torch import Tensor

from pyrecipe.errors import InputError
from pyrecipe.storage import Folder, Format, PathName

MODEL_FORMAT = Format("pyrecipe model", 2)
CHECKPOINT_FORMAT = Format("pyrecipe checkpoint", 2)

MODEL = "model.json"
WEIGHTS = f"weights-{'[0-9a-f]' * 16}.safetensors"
CHECKPOINT = "checkpoint.safetensors"
TAGGER_CHECKPOINT = "checkpoint-tagger.safetensors"
LOG = "training-log.jsonl"
CURVE = "training-curve.png"
RUN_FILES = (CHECKPOINT, TAGGER_CHECKPOINT, LOG, CURVE)


class ModelFolder(Folder):
    signatures: ClassVar[Mapping[str, bytes]] = {
        MODEL: b'"pyrecipe model"',
        CHECKPOINT: b"pyrecipe checkpoint",
        TAGGER_CHECKPOINT: b"pyrecipe checkpoint",
        LOG: b'"kept_epoch"',
        CURVE: b"pyrecipe",
    }

    def has_checkpoint(self) -> bool:
        return self.has(CHECKPOINT) or self.has(TAGGER_CHECKPOINT)

    def replace_run(self, checkpoint: bytes) -> None:
        """Replaces the earlier run's files. Until the last moment that run can be resumed."""
        with self.staged(CHECKPOINT, checkpoint):
            self._remove(name for name in RUN_FILES if name != CHECKPOINT)

    def write_model(
        self, description: dict[str, Any], weights: Mapping[str, Tensor], *, ends_run: bool = False
    ) -> None:
        """Writes the model's JSON and weights, so that both change at once.

        The weights go under a new name first, which the JSON then names.
        `ends_run` deletes the checkpoints, the log and the curve, once the model is on the disk.
        """
        content = safetensors.torch.save({k: v.cpu().contiguous() for k, v in weights.items()})
        name = _weights_name(content)
        is_new = not self.has(name)
        self.write(name, content)
        document = MODEL_FORMAT.header() | {"weights": name} | description
        try:
            with self.staged(MODEL, json.dumps(document, indent=1).encode()):
                self._remove(RUN_FILES if ends_run else ())
        except OSError:
            self._remove([name] if is_new else ())  # Give a full disk its room back.
            raise
        for path in self.path.glob(WEIGHTS):
            if path.name != name and path.name == _weights_name(path.read_bytes()):
                path.unlink()

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)


def read_model(folder: PathName) -> tuple[dict[str, Any], dict[str, Tensor]]:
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
            return read_model(folder)
        raise InputError(f"{weights}: the model's weights are missing") from None
    if name == _weights_name(content):
        with suppress(SafetensorError):
            return document, safetensors.torch.load(content)
    raise InputError(f"{weights}: is truncated or damaged")


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"

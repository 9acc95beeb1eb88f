"""Writes the files of a recipe model's folder."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar

import safetensors.torch
from torch import Tensor

from pyrecipe.actions.model.loading import MODEL, MODEL_FORMAT, WEIGHTS, weights_name
from pyrecipe.storage import Folder, Format

CHECKPOINT_FORMAT = Format("pyrecipe checkpoint", 3)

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
        name = weights_name(content)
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
            if path.name != name and path.name == weights_name(path.read_bytes()):
                path.unlink()

    def _remove(self, names: Iterable[str]) -> None:
        for name in names:
            (self.path / name).unlink(missing_ok=True)

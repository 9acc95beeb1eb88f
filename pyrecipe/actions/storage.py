"""The model folder. Each file is replaced atomically, and only if pyrecipe wrote it."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import safetensors.torch
from torch import Tensor

from pyrecipe.errors import InputError
from pyrecipe.text.lines import PathName

FORMAT_VERSION = 1

MODEL = "model.json"
WEIGHTS = f"weights-{'[0-9a-f]' * 16}.safetensors"
CHECKPOINT = "checkpoint.safetensors"
TAGGER_CHECKPOINT = "checkpoint-tagger.safetensors"
LOG = "training-log.jsonl"
CURVE = "training-curve.png"
RUN_FILES = (CHECKPOINT, TAGGER_CHECKPOINT, LOG, CURVE)

# What the first bytes of each file hold if it is ours, and not a user's file of the same name.
_SIGNATURES = {
    MODEL: b'"pyrecipe model"',
    CHECKPOINT: b"pyrecipe checkpoint",
    TAGGER_CHECKPOINT: b"pyrecipe checkpoint",
    LOG: b'"kept_epoch"',
    CURVE: b"pyrecipe",
}


class Folder:
    """A folder to write a model into."""

    def __init__(self, path: PathName) -> None:
        if not os.fspath(path):
            raise InputError("the name of the model folder is empty")
        self.path = Path(path)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def has_checkpoint(self) -> bool:
        return self.has(CHECKPOINT) or self.has(TAGGER_CHECKPOINT)

    def is_used(self) -> bool:
        return any(map(self.has, _SIGNATURES))

    def check(self, *, overwrite: bool, resume: bool = False) -> None:
        """Raise unless writing here is safe, and allowed to replace what it would."""
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file, and a model needs a folder")
        present = [name for name in _SIGNATURES if self.has(name)]
        for name in present:
            if _SIGNATURES[name] not in _first_bytes(self.path / name):
                raise InputError(
                    f"{self.path / name}: is damaged or not pyrecipe's, and will not be "
                    "overwritten; move it or choose another folder"
                )
        can_resume = self.has_checkpoint()
        if present and not overwrite and not (resume and can_resume):
            advice = "--resume continues its training" if can_resume else "it has no checkpoint"
            raise InputError(
                f"{self.path}: holds an earlier model; {advice}, and --overwrite "
                "(overwrite=True) replaces it"
            )

    @contextmanager
    def claim(self, *, overwrite: bool, resume: bool = False) -> Iterator[None]:
        """Hold the folder against other writers. The lock goes with the process if that dies."""
        from filelock import FileLock, Timeout  # Imports asyncio, which reading a model can spare.

        self.check(overwrite=overwrite, resume=resume)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".pyrecipe-lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is writing to this folder") from None
        with lock:
            self.check(overwrite=overwrite, resume=resume)
            yield

    def remove_run(self) -> None:
        """Delete the checkpoints, the log and the curve. The model stays."""
        for name in RUN_FILES:
            (self.path / name).unlink(missing_ok=True)

    def write(self, name: str, content: bytes) -> None:
        partial = self.path / ".pyrecipe-partial"
        partial.unlink(missing_ok=True)
        try:
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            partial.replace(self.path / name)
        finally:
            partial.unlink(missing_ok=True)

    def write_model(self, description: dict[str, Any], weights: Mapping[str, Tensor]) -> None:
        """The weights go under a new name first, so replacing the JSON switches both at once."""
        content = safetensors.torch.save({k: v.cpu().contiguous() for k, v in weights.items()})
        name = _weights_name(content)
        self.write(name, content)
        document = header("model") | {"weights": name} | description
        self.write(MODEL, json.dumps(document, indent=1).encode())
        for path in self.path.glob(WEIGHTS):
            if path.name != name and path.name == _weights_name(path.read_bytes()):
                path.unlink()


def read_model(folder: PathName) -> tuple[dict[str, Any], dict[str, Tensor]]:
    """What `Folder.write_model` was given."""
    path = Path(folder) / MODEL
    if not path.is_file():
        raise InputError(f"{folder}: no model here: expected a folder with {MODEL} in it")
    text = path.read_bytes()
    document = parse(text, "model", path)
    weights = path.with_name(Path(str(document.get("weights"))).name or MODEL)
    try:
        content = weights.read_bytes()
    except FileNotFoundError:
        if path.read_bytes() != text:  # A run has just put a better model in its place.
            return read_model(folder)
        raise InputError(f"{weights}: the model's weights are missing") from None
    if weights.name != _weights_name(content):
        raise InputError(f"{weights}: is truncated or damaged")
    return document, safetensors.torch.load(content)


def header(kind: str) -> dict[str, Any]:
    return {"format": f"pyrecipe {kind}", "version": FORMAT_VERSION}


def parse(text: str | bytes, kind: str, path: Path) -> dict[str, Any]:
    """A JSON document that starts with `header(kind)`."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(f"{path}: is truncated or damaged") from None
    if not isinstance(document, dict) or document.get("format") != header(kind)["format"]:
        raise InputError(f"{path}: is not a pyrecipe {kind}")
    if (version := document.get("version")) != FORMAT_VERSION:
        raise InputError(
            f"{path}: has format version {version!r}, and this pyrecipe reads version "
            f"{FORMAT_VERSION}; upgrade pyrecipe"
        )
    return document


def _weights_name(content: bytes) -> str:
    return f"weights-{hashlib.sha256(content).hexdigest()[:16]}.safetensors"


def _first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(256)

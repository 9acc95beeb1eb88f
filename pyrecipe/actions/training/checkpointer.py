"""Saves a run's checkpoints, best model and log after each epoch, and reads them to resume."""

import json
from typing import Any

from pyrecipe.actions.model.serialization import (
    CHECKPOINT,
    CURVE,
    LOG,
    TAGGER_CHECKPOINT,
    ModelFolder,
)
from pyrecipe.actions.training import checkpoint
from pyrecipe.actions.training.fingerprint import START, Fingerprint, difference
from pyrecipe.actions.training.learning_curve import draw_curve
from pyrecipe.actions.training.loop import TrainingLoop
from pyrecipe.errors import InputError

CHECKPOINTS = {"model": CHECKPOINT, "tagger": TAGGER_CHECKPOINT}

# Of training between two drawings of the curve, which take a sixth of a second each.
_SECONDS_WORTH_A_CURVE = 30


def saved_lexicon(folder: ModelFolder) -> object:
    """Returns the lexicon of the run in `folder`, as JSON, or None if there is no checkpoint."""
    for name in filter(folder.has, CHECKPOINTS.values()):
        return checkpoint.read_state(folder.path / name)["encoding"]["lexicon"]
    return None


def saved_start(folder: ModelFolder) -> str | None:
    """Returns the digest of the model that the run in `folder` started from, if any."""
    if not folder.has(CHECKPOINT):
        return None
    digest: str | None = checkpoint.read_fingerprint(folder.path / CHECKPOINT).get(START)
    return digest


class Checkpointer:
    """Writes the files of one run. Refuses to resume from checkpoints that belong to another.

    A run that replaces an earlier one writes nothing until it has a model, so the folder never
    holds checkpoints of both, and a run that fails before then costs nothing.
    """

    def __init__(self, folder: ModelFolder, fingerprint: Fingerprint, *, overwrite: bool) -> None:
        self.folder, self.fingerprint = folder, fingerprint
        self.published_epoch = self._drawn_epoch = 0
        self._has_earlier_run = overwrite and folder.is_used()
        self._unwritten: dict[str, bytes] = {}
        for name in filter(self._has, CHECKPOINTS.values()):
            earlier = checkpoint.read_fingerprint(folder.path / name)
            # No epoch depends on how many follow it, so a resumed run may ask for more.
            if change := difference(earlier, fingerprint, apart_from="epochs"):
                raise InputError(f"{folder.path}: cannot resume: {change}")

    def has_checkpoint(self) -> bool:
        return any(map(self._has, CHECKPOINTS.values()))

    def read_checkpoint(self, role: str) -> dict[str, Any] | None:
        name = CHECKPOINTS[role]
        return checkpoint.read_state(self.folder.path / name) if self._has(name) else None

    def save_epoch(self, role: str, loop: TrainingLoop) -> None:
        """Writes the checkpoint of the "model" or of the "tagger", and publishes the former."""
        self._write_checkpoint(role, loop)
        if role == "model":
            self.publish(loop, last=False)

    def _write_checkpoint(self, role: str, loop: TrainingLoop) -> None:
        # The vocabularies are stored, since the tagger may label differently on another device.
        state = loop.state_dict() | {"encoding": loop.model.encoding.to_json()}
        self._unwritten[CHECKPOINTS[role]] = checkpoint.dump(self.fingerprint, state)
        if self._has_earlier_run:
            if role != "model" or not loop.kept:
                return
            self.folder.replace_run(self._unwritten.pop(CHECKPOINT))
            self._has_earlier_run = False
        for name in list(self._unwritten):
            self.folder.write(name, self._unwritten.pop(name))

    def publish(self, loop: TrainingLoop, *, last: bool) -> None:
        """Brings the model, the log and the curve up to date."""
        if self._has_earlier_run:
            return
        if loop.kept_epoch != self.published_epoch:
            self.folder.write_model(loop.model.describe(), loop.kept)
            self.published_epoch = loop.kept_epoch
        self.folder.write(LOG, "".join(json.dumps(row) + "\n" for row in loop.log).encode())
        undrawn = loop.log[self._drawn_epoch :]
        if last or sum(row["seconds"] for row in undrawn) > _SECONDS_WORTH_A_CURVE:
            self.folder.write(CURVE, draw_curve(loop.log))
            self._drawn_epoch = loop.epoch

    def _has(self, name: str) -> bool:
        """Whether the folder has this file, and it is not the replaced run's."""
        return not self._has_earlier_run and self.folder.has(name)

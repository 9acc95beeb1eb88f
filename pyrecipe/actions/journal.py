"""What a run leaves in its folder as it goes, and what a resumed run takes from it."""

import dataclasses
import hashlib
import json
from typing import Any

from pyrecipe.actions import checkpoint
from pyrecipe.actions.curve import draw_curve
from pyrecipe.actions.examples import Example
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.run import Run
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.storage import CHECKPOINT, CURVE, LOG, TAGGER_CHECKPOINT, Folder
from pyrecipe.errors import InputError

CHECKPOINTS = {"model": CHECKPOINT, "tagger": TAGGER_CHECKPOINT}

# After a shorter epoch the curve waits for the end: drawing it would cost more than the epoch.
_SECONDS_WORTH_A_CURVE = 2


class Journal:
    """The files of one run. Refuses a folder whose checkpoints belong to another."""

    def __init__(
        self,
        folder: Folder,
        settings: Settings,
        lexicon: Lexicon,
        train: list[Example],
        valid: list[Example],
    ) -> None:
        self.folder = folder
        self.published_epoch = 0
        # No epoch depends on how many follow it, so a resumed run may ask for more.
        fixed = {k: v for k, v in dataclasses.asdict(settings).items() if k != "epochs"}
        self.identity = {
            "settings": json.loads(json.dumps(fixed)),
            "lexicon": hashlib.sha256(json.dumps(lexicon.to_json()).encode()).hexdigest(),
            "training data": _digest(train),
            "validation data": _digest(valid),
        }
        for name in filter(folder.has, CHECKPOINTS.values()):
            if change := self._change_from(checkpoint.read_identity(folder.path / name)):
                raise InputError(f"{folder.path}: cannot resume: {change}")

    def read_checkpoint(self, role: str) -> dict[str, Any] | None:
        name = CHECKPOINTS[role]
        return checkpoint.read_state(self.folder.path / name) if self.folder.has(name) else None

    def write_checkpoint(self, role: str, run: Run) -> None:
        # The vocabularies are stored, since the tagger may label differently on another device.
        state = run.state_dict() | {"encoding": run.model.encoding.to_json()}
        self.folder.write(CHECKPOINTS[role], checkpoint.dump(self.identity, state))

    def publish(self, run: Run, *, last: bool) -> None:
        """Bring the model, the log and the curve up to date."""
        if run.kept_epoch != self.published_epoch:
            self.folder.write_model(run.model.describe(), run.kept)
            self.published_epoch = run.kept_epoch
        self.folder.write(LOG, "".join(json.dumps(row) + "\n" for row in run.log).encode())
        if last or run.log[-1]["seconds"] > _SECONDS_WORTH_A_CURVE:
            self.folder.write(CURVE, draw_curve(run.log))

    def _change_from(self, earlier: dict[str, Any]) -> str | None:
        for name, value in self.identity["settings"].items():
            if (before := earlier["settings"].get(name)) != value:
                return f"the setting {name} was {before!r}, and is now {value!r}"
        for part, digest in self.identity.items():
            if earlier[part] != digest:
                return f"the {part} has changed"
        return None


def _digest(examples: list[Example]) -> str:
    """Of all that training takes from the examples. Files may be moved or renamed."""
    digest = hashlib.sha256()
    for example in examples:
        content = [example.tokens, example.labels, example.positions, example.given]
        digest.update(json.dumps(content, default=sorted).encode())
    return digest.hexdigest()

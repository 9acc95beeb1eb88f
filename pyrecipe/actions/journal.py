"""What a run leaves in its folder as it goes, and what a resumed run takes from it."""

import json
from typing import Any

from pyrecipe.actions import checkpoint
from pyrecipe.actions.curve import draw_curve
from pyrecipe.actions.identity import Identity, difference
from pyrecipe.actions.run import Run
from pyrecipe.actions.storage import CHECKPOINT, CURVE, LOG, TAGGER_CHECKPOINT, Folder
from pyrecipe.errors import InputError

CHECKPOINTS = {"model": CHECKPOINT, "tagger": TAGGER_CHECKPOINT}

# After a shorter epoch the curve waits for the end: drawing it would cost more than the epoch.
_SECONDS_WORTH_A_CURVE = 2


class Journal:
    """The files of one run. Refuses a folder whose checkpoints belong to another."""

    def __init__(self, folder: Folder, identity: Identity) -> None:
        self.folder, self.identity = folder, identity
        self.published_epoch = 0
        for name in filter(folder.has, CHECKPOINTS.values()):
            earlier = checkpoint.read_identity(folder.path / name)
            # No epoch depends on how many follow it, so a resumed run may ask for more.
            if change := difference(earlier, identity, apart_from="epochs"):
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

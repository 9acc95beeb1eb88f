"""A trained goal model, which runs on `pyrecipe.runtime`, and its place in a model's file."""

import base64
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyrecipe.ground.world.room import Room
from pyrecipe.ground.world.terms import State

if TYPE_CHECKING:
    from pyrecipe.ground.goals.inference import Guess, Predictor

BUNDLED = Path(__file__).with_name("bundled.json")


@dataclass(frozen=True)
class GoalModel:
    """The network that reads a passage as one goal, and what training found each word to mean."""

    words: tuple[str, ...]  # by id
    states: tuple[str, ...]  # as records spell them: "Hot"
    # For each term, the share of its uses in which it stood for a sort of object, or for a state.
    meanings: Mapping[str, Mapping[str, float]]
    weights: bytes  # safetensors

    def share(self, term: str, label: str) -> float:
        """Returns how often `term` stood for `label`."""
        return self.meanings.get(term, {}).get(label, 0.0)

    def guesses(self, tokens: Sequence[str], room: Room, state: State) -> list["Guess"]:
        """Returns the goals that the tokens may mean in this room, the likeliest first."""
        return self.predictor.guesses(tokens, room, state)

    @cached_property
    def predictor(self) -> "Predictor":
        """The unpacked network. It raises a ValueError if the weights do not fit."""
        from pyrecipe.ground.goals.inference import Predictor  # Imports numpy.

        return Predictor(self.weights, self.words, self.states)

    def __getstate__(self) -> dict[str, Any]:
        # The unpacked network serves only this process.
        return {name: value for name, value in vars(self).items() if name != "predictor"}

    def document(self) -> dict[str, Any]:
        """Returns the model as JSON."""
        return self.__getstate__() | {"weights": base64.b64encode(self.weights).decode()}

    @classmethod
    def from_document(cls, document: Mapping[str, Any]) -> "GoalModel":
        """Reads what `document` returned."""
        words, states = (tuple(document[key]) for key in ("words", "states"))
        return cls(words, states, document["meanings"], base64.b64decode(document["weights"]))


@cache
def bundled() -> GoalModel:
    """Returns the model that `python -m rebuild.grounder` trained on ALFRED's goals."""
    return GoalModel.from_document(json.loads(BUNDLED.read_bytes()))

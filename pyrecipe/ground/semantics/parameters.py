"""A model's parameters, and the switches that say which parts of the method it uses."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pyrecipe.ground.goals.model import GoalModel, bundled
from pyrecipe.ground.semantics.lexicon import Lexicon

Features = dict[str, float]

# Features beyond the paper's have names that start with this.
EXTRA = "+"


@dataclass(frozen=True)
class Method:
    """The parts of the method that are switched on. The field names are saved with a model."""

    starter: bool = True  # the bundled lexicon
    anchored: bool = True  # entries induced from demonstrations
    search: bool = True  # logical forms searched for at test time
    extra_features: bool = True
    habits: bool = True  # learn the planner's preferences
    retrieval: bool = True  # choose among plans by similar demonstrations
    goals: bool = True  # read a passage as one goal, with a network


PRESETS = {
    "default": Method(),
    "paper": Method(
        starter=False, extra_features=False, habits=False, retrieval=False, goals=False
    ),
}

# Model-labelled. Training starts from these, and is pulled back to them.
STARTER_WEIGHTS: Features = {
    "rho": 3.0,
    "salience": 2.0,
    "beneath focus": 2.0,
    "in hand": 0.5,
    "shut in": -0.5,
    "implied": -0.5,
    "atoms": -0.1,
    "already true": -0.3,
    "preposition agrees": 0.5,
    "anchors": 0.5,
    "prior": 0.3,
    "translation": 1.0,
    "source search": -1.0,
    "+usage": 1.0,
    "+own name": 0.6,
    "+whole name": 0.6,
    "+occupied": -0.3,
    "+filled": -0.3,
    "+rank": -0.3,
    "+share": 0.5,
    "+all of the": 3.0,
    "+spread": 0.2,
    "+kind table coffee_table": 0.3,
}

# The weights of a learned form's features, which `python -m rebuild.grounder` fits.
PASSAGE_WEIGHTS = Path(__file__).with_name("passage_weights.json")


class Exemplar(NamedTuple):
    """A demonstration, kept for retrieval."""

    index_terms: tuple[str, ...]  # its text's words, and the actions that the model plans for it
    actions: tuple[str, ...]


@dataclass
class Parameters:
    """Everything that training learns. The defaults are the starter model."""

    method: Method = field(default_factory=Method)
    weights: Features = field(default_factory=STARTER_WEIGHTS.copy)
    lexicon: Lexicon = field(default_factory=dict)  # the anchored entries
    translations: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    priors: Mapping[str, float] = field(default_factory=dict)  # of postconditions, by kinds
    usage: Mapping[str, float] = field(default_factory=dict)  # how early an object is handled
    preferences: Mapping[str, str] = field(default_factory=dict)
    exemplars: tuple[Exemplar, ...] = ()
    verbs: frozenset[str] = frozenset()  # the verbs of the training texts
    texts: frozenset[str] = frozenset()  # the fingerprints of the training texts
    goal_model: GoalModel | None = None  # learned from the user's goals
    passage_weights: Features = field(
        default_factory=lambda: json.loads(PASSAGE_WEIGHTS.read_bytes())
    )

    @property
    def goal_models(self) -> tuple[GoalModel, ...]:
        """The goal models to try in turn: this model's own, and then the bundled one."""
        if not self.method.goals:
            return ()
        return tuple(filter(None, (self.goal_model, bundled() if self.method.starter else None)))

    def score(self, features: Features) -> float:
        """Returns the dot product of the weights and `features`."""
        return _dot(self.weights, features)

    def score_passage(self, features: Features) -> float:
        """Returns how far a learned form with these features beats the rules' reading."""
        return _dot(self.passage_weights, features)


def _dot(weights: Features, features: Features) -> float:
    weight = weights.get
    return sum([weight(name, 0.0) * value for name, value in features.items()])

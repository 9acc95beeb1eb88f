import itertools

import pytest

import pyrecipe
from tests.paths import EXAMPLES

EFFECTS = {
    "bake": ["cookedness:cooked", "temperature:hot"],
    "chill": ["temperature:cold"],
    "chop": ["shape:separated"],
    "mix": ["composition:composed"],
    "serve": [],
}
FOODS = ["apples", "beans", "carrots", "dates", "eggs", "figs", "grapes", "leeks"]


@pytest.fixture
def sentences():
    """40 labelled sentences of 8 recipes."""
    return [
        {
            "text": f"{verb.title()} the {food}.",
            "actions": [verb],
            "states": EFFECTS[verb],
            "recipe": food,
        }
        for food, verb in itertools.product(FOODS, EFFECTS)
    ]


@pytest.fixture
def recipes():
    return [
        {"title": food, "steps": [f"Boil the {food}. Drain them.", "Serve warm."]} for food in FOODS
    ]


@pytest.fixture
def trainer():
    """Makes trainers that take a fraction of a second."""

    def make(preset="default", **settings):
        sizes = (12, 8) if preset == "paper" else (8,)
        small = {"hidden_sizes": sizes, "head_size": 16, "embedding_size": 8, "batch_size": 8}
        brief = {"epochs": 2, "min_steps": 1, "min_valid": 1}
        return pyrecipe.Trainer(preset, **small | brief | settings)

    return make


@pytest.fixture
def no_curve(monkeypatch):
    """Spares a test that writes many folders the time of drawing."""
    monkeypatch.setattr(
        "pyrecipe.actions.training.checkpointer.draw_curve", lambda log: b"pyrecipe"
    )


@pytest.fixture(scope="session")
def sample_model():
    """The README's first model."""
    files = [EXAMPLES / "recipes.jsonl", EXAMPLES / "sentences.jsonl"]
    return pyrecipe.Trainer(verbose=False).fit(files)

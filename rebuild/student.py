"""Trains and saves the student: the default preset, for longer, on the teachers' labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.training.trainer import Trainer
from pyrecipe.text import Sentence
from rebuild.augmentation import with_punctuation_dropout
from rebuild.english_vocabulary import english_words


def train(sentences: Sequence[Sentence]) -> RecipeModel:
    # Less dropout than the preset's: there is more data, and it has been labelled consistently.
    schedule = {"epochs": 22, "lr": 4e-3, "lr_decay": 0.86, "dropout": 0.12, "word_dropout": 0.08}
    trainer = Trainer(reconcile=False, valid_share=0, **schedule)
    model = trainer.fit(with_punctuation_dropout(sentences))
    spelling = dict.fromkeys([*model.encoding.spelling, *english_words()])
    model.encoding = replace(model.encoding, spelling=tuple(spelling))
    return model


def write(model: RecipeModel, path: Path) -> None:
    """Saves the model in half precision, which halves each copy in the project's history."""
    folder = ModelFolder(path)
    folder.check(overwrite=True)
    path.mkdir(parents=True, exist_ok=True)
    weights = {name: weight.half() for name, weight in model.network.state_dict().items()}
    folder.write_model(model.describe(), weights)

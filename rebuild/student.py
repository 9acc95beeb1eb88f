"""Trains and saves the student: a smaller default preset, on the teacher's labels."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import torch

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.model.serialization import ModelFolder
from pyrecipe.actions.training.trainer import Trainer
from pyrecipe.text import Sentence
from rebuild.augmentation import Augmenter
from rebuild.distillation import with_names
from rebuild.english_vocabulary import spelling

_VARIATIONS = 2  # Of each sentence, beside the sentence itself.
_HEAD_SIZE = 128  # As saved.
_SETTINGS = {
    "hidden_sizes": (64, 48),  # Half the arithmetic of the preset's, for reading speed.
    "epochs": 14,
    "lr": 5e-3,
    "lr_decay": 0.79,
    # Less dropout than the preset's: there is more data, and it has been labelled consistently.
    "dropout": 0.1,
    "word_dropout": 0.08,
    "head_size": 32,  # Nearly every label is scored on a token.
    "min_count": 2 + _VARIATIONS,  # So that a word of only one sentence is still UNK.
    "action_set": "open",
    "reconcile": False,
    "valid_share": 0,
}


def train(sentences: Sequence[Sentence]) -> RecipeModel:
    """Trains on sentences whose spans, links and changes are all known."""
    lexicon = Lexicon.load()
    augmenter = Augmenter(sentences, lexicon)
    varied = [*sentences, *(augmenter.vary(s) for _ in range(_VARIATIONS) for s in sentences)]
    model = Trainer(**_SETTINGS).fit(list(filter(None, (with_names(s, lexicon) for s in varied))))
    encoding = model.encoding
    learned = {*encoding.inputs.names, *lexicon.forms}
    model.encoding = replace(encoding, spelling=spelling(encoding.spelling, learned, lexicon.forms))
    return with_spare_units(model)


@torch.no_grad()
def with_spare_units(model: RecipeModel) -> RecipeModel:
    """Widens the heads with units that add nothing yet, for the labels that fine-tuning brings."""
    wider = RecipeModel(model.settings.replace(head_size=_HEAD_SIZE), model.encoding)
    for head in wider.network.heads.values():
        head.get_parameter("output.weight").zero_()
    weights = wider.state_dict()
    for name, weight in model.state_dict().items():
        weights[name][tuple(map(slice, weight.shape))] = weight
    return wider


def write(model: RecipeModel, path: Path) -> None:
    """Saves the model in half precision, which halves each copy in the project's history."""
    folder = ModelFolder(path)
    folder.check(overwrite=True)
    path.mkdir(parents=True, exist_ok=True)
    weights = {name: weight.half() for name, weight in model.network.state_dict().items()}
    folder.write_model(model.describe(), weights)

import math

import numpy as np
import pytest
import torch

import pyrecipe
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.errors import InputError
from pyrecipe.nn import GRU, OneHotGRU


def test_the_paper_preset_is_the_paper():
    settings = pyrecipe.Trainer("paper").settings
    assert (settings.encoder, settings.hidden_sizes) == ("one-hot", (1600, 800))
    assert settings.head_size == 500
    assert (settings.loss, settings.optimizer, settings.lr) == ("tan", "rmsprop", 1e-4)
    assert (settings.subset, settings.valid_share, settings.epochs) == (10_000, 0.1, 201)
    assert (settings.check_every, settings.select, settings.tolerance) == (2, "error", 0)
    assert (settings.dropout, settings.word_dropout, settings.clip) == (0, 0, 0)


def test_the_paper_network_is_stacked_grus_and_two_mlps(trainer, sentences):
    model = trainer("paper").fit(sentences)
    assert isinstance(model, RecipeModel)
    assert isinstance(model, torch.nn.Module)
    first, second = (m for m in model.modules() if isinstance(m, GRU | OneHotGRU))
    assert isinstance(first, OneHotGRU)
    assert (first.input_size, first.hidden_size) == (len(model.encoding.inputs), 12)
    assert (second.input_size, second.hidden_size) == (12, 8)
    shapes = [tuple(m.weight.shape) for m in model.modules() if isinstance(m, torch.nn.Linear)]
    assert shapes == [(16, 8), (5 + 1, 16), (16, 8), (5 + 1, 16)]  # five labels and UNK


def test_any_setting_can_be_overridden():
    settings = pyrecipe.Trainer("paper", hidden_sizes=np.array([7]), loss="cross-entropy").settings
    assert (settings.hidden_sizes, settings.loss, settings.lr) == ((7,), "cross-entropy", 1e-4)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "unknown setting 'epoch'; try epochs"),
        ({"epochs": 0}, "epochs must be a whole number, 1 or more, not 0"),
        ({"epochs": 2.5}, "epochs must be"),
        ({"epochs": True}, "epochs must be"),
        ({"lr": math.nan}, "lr must be"),
        ({"lr": "0.1"}, "lr must be"),
        ({"dropout": 1}, "dropout must be"),
        ({"hidden_sizes": ()}, "hidden_sizes must be"),
        ({"hidden_sizes": (8, 0)}, "hidden_sizes must be"),
        ({"hidden_sizes": (8, 10**11)}, "hidden_sizes must be"),
        ({"head_size": 10**11}, "head_size must be a whole number from 1 to 65,536"),
        ({"batch_size": 10**11}, "batch_size must be"),
        ({"min_steps": 10**11}, "min_steps times batch_size must be"),
        ({"not_actions": "not"}, "not_actions must be a list"),
        ({"loss": "hinge"}, "one of cross-entropy, tan"),
        ({"preset": "large"}, "one of default, paper"),
        ({"device": "abacus"}, "unknown device"),
        ({"device": "cuda:99"}, "not available"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        pyrecipe.Trainer(**settings)

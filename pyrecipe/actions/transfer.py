"""Training that starts from an earlier model, and not from random weights."""

import dataclasses
import hashlib
import os
from collections.abc import Collection
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from pyrecipe.actions.encoding import Encoding
from pyrecipe.actions.model import RecipeModel, load
from pyrecipe.actions.phrases import FIRST_ROLE
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.vocabulary import UNK, Vocabulary
from pyrecipe.errors import InputError
from pyrecipe.text.lines import PathName

_SHAPE = ("encoder", "hidden_sizes", "head_size", "embedding_size")

# At the usual rate, what the new data does not teach is soon forgotten.
_GENTLE_LR = 5e-4


class Origin:
    """The model to start from: a folder, "bundled", or a model in memory."""

    def __init__(self, start: PathName | RecipeModel) -> None:
        if not isinstance(start, RecipeModel):
            start = load(None if os.fspath(start) == "bundled" else start)
        if start.encoding.words_only:
            raise InputError("start_from takes a model of the default preset, not of the paper's")
        self.model = start

    def digest(self) -> str:
        weights = {name: weight.cpu() for name, weight in self.model.state_dict().items()}
        return hashlib.sha256(safetensors.torch.save(weights)).hexdigest()

    def settings(self, preset: Settings, changes: dict[str, Any]) -> Settings:
        """`preset` in the model's shape, with `changes`."""
        shape = {name: getattr(self.model.settings, name) for name in _SHAPE}
        settings = preset.replace(**shape | {"lr": _GENTLE_LR} | changes)
        for name, value in shape.items():
            if getattr(settings, name) != value:
                raise InputError(f"{name} must stay {value!r}, as in the model to start from")
        return settings

    def extend(self, new: Encoding, replaced: Collection[str], action_set: str) -> Encoding:
        """The model's words and labels with the `new` ones. Kinds in `replaced` have only those."""
        old = self.model.encoding
        labels = {
            kind: names if kind in replaced else Vocabulary(names.names + old.labels[kind].names)
            for kind, names in new.labels.items()
        }
        stays_open = old.open_actions and "actions" not in replaced and action_set == "auto"
        roles = None if old.roles is None else {*old.roles, *(new.roles or ())}
        # The new words are no slips, however few they are.
        taught = [name for name in new.inputs.names if name.isalpha()] if old.spelling else []
        return dataclasses.replace(
            new,
            inputs=Vocabulary(new.inputs.names + old.inputs.names),
            labels=labels,
            open_actions=new.open_actions or stays_open,
            roles=new.roles if roles is None else tuple(sorted(roles)),
            spelling=tuple(dict.fromkeys([*old.spelling, *new.spelling, *taught])),
            is_english=old.is_english and new.is_english,
        )

    @torch.no_grad()
    def copy_into(self, model: RecipeModel) -> None:
        """Copy every weight. Rows for new words and labels keep their first values."""
        old, new = self.model.encoding, model.encoding
        rows = {"embedding": _pairs(old.inputs, new.inputs)}
        for kind, labels in new.labels.items():
            rows[f"heads.{kind}.output"] = _pairs(old.labels[kind], labels)
        roles = [FIRST_ROLE + (new.roles or ()).index(role) for role in old.roles or ()]
        rows["phrases"] = torch.tensor(list(enumerate([*range(FIRST_ROLE), *roles]))).T
        weights = model.network.state_dict()
        for name, weight in self.model.network.state_dict().items():
            source, target = rows.get(name.rpartition(".")[0], (slice(None), slice(None)))
            weights[name][target] = weight[source].to(weights[name].device)


def _pairs(old: Vocabulary, new: Vocabulary) -> Tensor:
    """The old and the new id of each name that both have."""
    shared = [(old.id(name), new.id(name)) for name in old.names if name in new]
    return torch.tensor([(UNK, UNK), *shared]).T

"""Fine-tuning: training that starts from an earlier model's weights and vocabularies."""

import dataclasses
import hashlib
import os
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from pyrecipe.actions.data.entity_tags import TAGS_PER_TYPE, EntityLabels
from pyrecipe.actions.data.examples import Example, batched_by_tokens, read_examples
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import FIRST_ROLE
from pyrecipe.actions.data.vocabulary import UNK, Vocabulary
from pyrecipe.actions.decoding.entities import entities_in
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model.loading import BUNDLED
from pyrecipe.actions.model.recipe_model import RecipeModel, load
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.weak_labels import replaced_kinds
from pyrecipe.errors import InputError
from pyrecipe.storage import PathName
from pyrecipe.text import Recipe

_SHAPE = ("hidden_sizes", "head_size", "embedding_size")

# At the usual rate, what the new data does not teach is soon forgotten.
_FINETUNING_LR = 1e-3
_REHEARSAL = Path(__file__).with_name("rehearsal.txt")  # Model-written.


class Pretrained:
    """The model to start from: a folder, "bundled", or a model in memory."""

    def __init__(self, start: PathName | RecipeModel, digest: str | None = None) -> None:
        """`digest` is that of the model which this one stands in for."""
        self._folder, self._digest = None, digest
        if not isinstance(start, RecipeModel):
            self._folder = BUNDLED if os.fspath(start) == "bundled" else Path(start)
            start = load(self._folder)
        if start.encoding.words_only:
            raise InputError("start_from takes a model of the default preset, not of the paper's")
        self.model = start

    def check_apart_from(self, out: Path) -> None:
        if self._folder and self._folder.resolve() == out.resolve():
            raise InputError(
                f"{out}: holds the model to start from, without which a stopped run could not "
                "resume; write to another folder"
            )

    @property
    def is_bundled(self) -> bool:
        return self._folder == BUNDLED

    def digest(self) -> str:
        if self._digest:
            return self._digest
        weights = {name: weight.cpu() for name, weight in self.model.state_dict().items()}
        return hashlib.sha256(safetensors.torch.save(weights)).hexdigest()

    def settings(self, preset: Settings, changes: dict[str, Any]) -> Settings:
        """Returns `preset` with the model's layer sizes, and with `changes`."""
        shape = {name: getattr(self.model.settings, name) for name in _SHAPE}
        # A recipe model may become one of entities, which has nothing to forget.
        if preset.encoder == "entities" and not self.model.encoding.entities_only:
            shape["encoder"], lr = preset.encoder, preset.lr
        else:
            shape["encoder"], lr = self.model.settings.encoder, _FINETUNING_LR
        settings = preset.replace(**shape | {"lr": lr} | changes)
        for name, value in shape.items():
            if getattr(settings, name) != value:
                raise InputError(f"{name} must stay {value!r}, as in the model to start from")
        return settings

    def with_rehearsal(
        self, train: ExampleCache, settings: Settings, lexicon: Lexicon
    ) -> ExampleCache:
        """Adds plain sentences to `train`, which the model will label as it does now.

        From a few corrections alone it would learn that every sentence has their labels.
        """
        encoding = self.model.encoding
        is_wanted = (
            encoding.is_english
            and settings.labeller == "auto"
            and settings.action_set != "closed"
            and not replaced_kinds(train.only(given=True), encoding)
        )
        if not is_wanted:
            return train
        written = _REHEARSAL.read_text(encoding="utf-8").splitlines()
        verbs = [verb for verb in lexicon.verbs if verb in encoding.labels["actions"]]
        steps = (*written, *(f"{verb} the mixture." for verb in verbs))
        return ExampleCache(chain(train, read_examples([Recipe(steps=steps)], lexicon)))

    def with_own_entities(self, train: ExampleCache) -> ExampleCache:
        """Adds the model's own answers for the types that a sentence does not judge.

        With nothing to hold them, they are forgotten within an epoch.
        """
        if not (self.model.encoding.entities and train.count("entities", given=True)):
            return train
        return ExampleCache(chain.from_iterable(map(self._completed, batched_by_tokens(train))))

    def _completed(self, batch: list[Example]) -> Iterator[Example]:
        known = {*self.model.encoding.entities}
        texts = [e.entities.text for e in batch if e.entities and e.entities.among is not None]
        records = iter(self.model.predict(texts))
        for example in batch:
            if (labels := example.entities) is None or labels.among is None:
                yield example
                continue
            found = entities_in(next(records))
            added = (each for each in found if each.type in known and not labels.judges(each.type))
            entities, among = sorted({*labels.entities, *added}), sorted({*labels.among, *known})
            completed = EntityLabels(labels.text, tuple(entities), tuple(among))
            yield dataclasses.replace(example, entities=completed)

    def extend(self, new: Encoding, train: ExampleCache, action_set: str) -> Encoding:
        """Merges the model's vocabularies with the `new` ones. A user's label set replaces one."""
        old = self.model.encoding
        new = dataclasses.replace(new, **self._entities(new, train))
        if new.entities_only:
            return dataclasses.replace(new, inputs=Vocabulary(new.inputs.names + old.inputs.names))
        replaced = replaced_kinds(train.only(given=True), old)
        if action_set == "closed":
            replaced.append("actions")
        labels = {
            kind: names if kind in replaced else Vocabulary(names.names + old.labels[kind].names)
            for kind, names in new.labels.items()
        }
        stays_open = old.open_actions and "actions" not in replaced and action_set == "auto"
        roles = None if old.roles is None else {*old.roles, *(new.roles or ())}
        # A state that was learned for whole sentences stays so, or what is known of it is lost.
        changes = {*old.changes, *(s for s in new.changes if s not in old.labels["states"])}
        # The new words are no typos, however few they are.
        taught = [name for name in new.inputs.names if name.isalpha()] if old.spelling else []
        return dataclasses.replace(
            new,
            inputs=Vocabulary(new.inputs.names + old.inputs.names),
            labels=labels,
            open_actions=new.open_actions or stays_open,
            roles=new.roles if roles is None else tuple(sorted(roles)),
            spelling=tuple(dict.fromkeys([*old.spelling, *new.spelling, *taught])),
            changes=tuple(sorted(filter(labels["states"].__contains__, changes))),
            is_english=old.is_english and new.is_english,
        )

    def _entities(self, new: Encoding, train: ExampleCache) -> dict[str, Any]:
        """Adds the model's types to the `new` ones, unless the data is of a wholly other scheme."""
        old = self.model.encoding
        judges_all = all(e.entities.among is None for e in train if e.entities)
        if new.entities and judges_all and {*new.entities}.isdisjoint(old.entities):
            return {}
        return {
            "entities": tuple(sorted({*old.entities, *new.entities})),
            "entities_overlap": old.entities_overlap or new.entities_overlap,
        }

    @torch.no_grad()
    def copy_into(self, model: RecipeModel) -> None:
        """Copies every weight. Rows for new words and labels keep their first values."""
        old, new = self.model.encoding, model.encoding
        rows = {"embedding": _pairs(old.inputs, new.inputs)}
        for kind, labels in new.labels.items():
            rows[f"heads.{kind}.output"] = _pairs(old.labels[kind], labels)
        if new.roles is not None:
            roles = [FIRST_ROLE + new.roles.index(role) for role in old.roles or ()]
            rows["phrases"] = torch.tensor(list(enumerate([*range(FIRST_ROLE), *roles]))).T
        types = _pairs(Vocabulary(old.entities), Vocabulary(new.entities))[:, 1:, None] - 1
        rows["entities"] = (TAGS_PER_TYPE * types + torch.arange(TAGS_PER_TYPE)).flatten(1)
        rows["changes"] = _pairs(Vocabulary(old.changes), Vocabulary(new.changes))[:, 1:] - 1
        weights = model.network.state_dict()
        for name, weight in self.model.network.state_dict().items():
            if name not in weights:  # The new model has no such output.
                continue
            source, target = rows.get(name.rpartition(".")[0], (slice(None), slice(None)))
            weights[name][target] = weight[source].to(weights[name])


def _pairs(old: Vocabulary, new: Vocabulary) -> Tensor:
    """Returns the old and the new id of each name that both have."""
    shared = [(old.id(name), new.id(name)) for name in old.names if name in new]
    return torch.tensor([(UNK, UNK), *shared]).T

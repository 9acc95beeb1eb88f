"""Saves and loads a grounding model: one JSON file, with nothing in it that is executed."""

import json
import math
from collections.abc import Callable, Mapping
from dataclasses import asdict, fields
from typing import Any, ClassVar, TypeVar

from pyrecipe.errors import InputError
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.migration import upgrade_from_version_1
from pyrecipe.ground.semantics.lexicon import ANCHORED, Entry
from pyrecipe.ground.semantics.parameters import Exemplar, Method, Parameters
from pyrecipe.ground.world.domain import CORNELL, load_domain
from pyrecipe.storage import Folder, Format

FILE = "grounding.json"
FORMAT = Format("pyrecipe grounding model", version=3)
MAX_BYTES = 200_000_000
_MAX_WEIGHT = 1e4

T = TypeVar("T")


class GroundingFolder(Folder):
    """The folder that holds a grounding model."""

    signatures: ClassVar[Mapping[str, bytes]] = {FILE: FORMAT.name.encode()}

    def save(self, parameters: Parameters) -> None:
        """Writes the parameters. Call this while holding the folder with `claim`."""
        lexicon = parameters.lexicon
        document = FORMAT.header() | {
            "method": asdict(parameters.method),
            "habits": parameters.preferences,
            "lexicon": {verb: {e.text: e.rooms for e in lexicon[verb]} for verb in lexicon},
            "weights": parameters.weights,
            "translations": parameters.translations,
            "priors": parameters.priors,
            "usage": parameters.usage,
            "verbs": sorted(parameters.verbs),
            "texts": sorted(parameters.texts),
            "memories": [
                {"cues": each.index_terms, "actions": each.actions} for each in parameters.exemplars
            ],
            "goal_model": parameters.goal_model and parameters.goal_model.document(),
        }
        self.write(FILE, json.dumps(document, indent=1).encode() + b"\n")

    def load(self) -> Parameters:
        """Reads and validates the parameters."""
        path = self.path / FILE
        if not path.is_file():
            cause = f"has no {FILE}" if self.path.is_dir() else "is not a folder"
            raise InputError(f"{self.path}: {cause}; `pyrecipe ground train` writes a model")
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path}: is larger than {MAX_BYTES:,} bytes")
        document = FORMAT.parse(path.read_bytes(), path)
        try:
            parameters = _parameters(document)
        except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
            raise InputError(f"{path}: is damaged") from None
        return upgrade_from_version_1(parameters) if document["version"] == 1 else parameters


def _parameters(document: dict[str, Any]) -> Parameters:
    lexicon = _table(document["lexicon"], _entries)
    if document["version"] < 3:  # These get the bundled goal model with the bundled lexicon.
        document["method"]["goals"], document["goal_model"] = document["method"]["starter"], None
        if not all(entry.fits(load_domain(CORNELL)) for own in lexicon.values() for entry in own):
            raise ValueError  # There was no other domain.
    method = {field.name: _typed(document["method"][field.name], bool) for field in fields(Method)}
    return Parameters(
        Method(**method),
        weights=_table(document["weights"], _number),
        lexicon=lexicon,
        translations=_table(document["translations"], lambda row: _table(row, _number)),
        priors=_table(document["priors"], _number),
        usage=_table(document["usage"], _number),
        preferences=_table(document["habits"], lambda answer: _typed(answer, str)),
        exemplars=tuple(
            Exemplar(_strings(each["cues"]), _strings(each["actions"]))
            for each in document["memories"]
        ),
        verbs=frozenset(_strings(document["verbs"])),
        texts=frozenset(_strings(document["texts"])),
        goal_model=None if document["goal_model"] is None else _goal_model(document["goal_model"]),
    )


def _goal_model(document: dict[str, Any]) -> GoalModel:
    checked = {key: _strings(document[key]) for key in ("words", "states")}
    meanings = _table(document["meanings"], lambda row: _table(row, _number))
    model = GoalModel.from_document(document | checked | {"meanings": meanings})
    _ = model.predictor  # Unpacking the weights checks them.
    return model


def _entries(table: dict[str, Any]) -> list[Entry]:
    entries = [Entry(text, ANCHORED, _strings(rooms)) for text, rooms in table.items()]
    if not all(entry.patterns for entry in entries):  # Reading them checks them.
        raise ValueError
    return entries


def _table(table: dict[str, Any], read: Callable[[Any], T]) -> dict[str, T]:
    return {key: read(value) for key, value in table.items()}


def _number(value: float) -> float:
    if not math.isfinite(value) or abs(value) > _MAX_WEIGHT:
        raise ValueError
    return value


def _strings(values: object) -> tuple[str, ...]:
    return tuple(_typed(value, str) for value in _typed(values, list))


def _typed(value: object, kind: type[T]) -> T:
    if not isinstance(value, kind):
        raise TypeError
    return value

"""Scores entities. One is right only if its type and both of its character offsets are."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from pyrecipe.actions.data.examples import Example
from pyrecipe.actions.decoding.entities import entities_in
from pyrecipe.actions.evaluation.rates import MISTAKES_KEPT, rates, ratio
from pyrecipe.text import Entity

_OUTCOMES = "right", "extra", "missed"


class EntityScorer:
    """Running totals for each type. `learned` are the types that the model was trained on."""

    def __init__(self, learned: Collection[str]) -> None:
        self.sentences = 0
        self._scored = set(learned)
        self._counts = defaultdict[str, Counter[str]](Counter)
        self._mistakes = defaultdict[str, list[dict[str, str]]](list)

    def add(self, examples: Sequence[Example], predictions: Sequence[Mapping[str, Any]]) -> None:
        for example, prediction in zip(examples, predictions, strict=True):
            labels = example.entities
            assert labels is not None
            self.sentences += 1
            self._scored.update(labels.among or (entity.type for entity in labels.entities))
            found = {entity for entity in entities_in(prediction) if labels.judges(entity.type)}
            for entity in sorted(found.union(labels.entities)):
                is_given = entity in labels.entities
                outcome = "missed" if entity not in found else "right" if is_given else "extra"
                self._counts[entity.type][outcome] += 1
                if outcome != "right" and example.sentence:
                    self._note_mistake(outcome, entity, labels.text, example.sentence.place)

    def summary(self) -> dict[str, Any]:
        """Returns the scores. A recipe model's own types count only if the data has them too."""
        counts = {name: self._counts[name] for name in sorted(self._counts.keys() & self._scored)}
        by_type: dict[str, dict[str, Any]] = {
            name: rates(*(own[each] for each in _OUTCOMES)) | {"mistakes": self._mistakes[name]}
            for name, own in counts.items()
        }
        total = rates(*(sum(own[each] for own in counts.values()) for each in _OUTCOMES))
        return {
            "sentences": self.sentences,
            "micro_f1": total.pop("f1"),
            "macro_f1": ratio(sum(each["f1"] for each in by_type.values()), len(by_type)),
            **total,
            "types": by_type,
        }

    def _note_mistake(self, error: str, entity: Entity, text: str, place: str) -> None:
        if len(kept := self._mistakes[entity.type]) < MISTAKES_KEPT:
            words = text[entity.start : entity.end]
            kept.append({"error": error, "entity": words, "text": text, "source": place})

"""Fits a run's examples to its network: one of entities alone, or a recipe model's."""

from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.actions.data.entity_tags import EntityLabels
from pyrecipe.actions.data.examples import Example
from pyrecipe.actions.data.span_tags import FOOD, TOOL, SpanLabels, align_spans
from pyrecipe.actions.settings import Settings
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.reporting import Note
from pyrecipe.errors import InputError
from pyrecipe.text import Sentence
from pyrecipe.text.io.fields import show
from pyrecipe.text.label_keys import FOOD_TYPE, KINDS, RECIPE_TYPES, TOOL_TYPE

_PHRASE_KINDS = {FOOD_TYPE: FOOD, TOOL_TYPE: TOOL}
_MANY_MISALIGNED = 0.02  # Of the entities. Any corpus has a few slips of the mouse.


def gives_only_entities(examples: ExampleCache) -> bool:
    has_others = any(examples.count(kind, given=True) for kind in KINDS)
    return bool(examples.count("entities", given=True)) and not has_others


def learnable(examples: ExampleCache, settings: Settings, note: Note) -> ExampleCache:
    """Returns the examples without the labels that this network has no output for."""
    with_entities = examples.count("entities", given=True)
    if settings.encoder == "entities":
        if with_entities < len(examples) or not gives_only_entities(examples):
            note(
                f"only entities are learned, and {len(examples) - with_entities:,} sentences that "
                "do not give them are left out; --encoder tagger learns actions and states too"
            )
            return ExampleCache(replace(e, labels={}, spans=None) for e in examples if e.entities)
    elif settings.encoder == "one-hot" and with_entities:
        if gives_only_entities(examples):
            raise InputError("the data gives only entities, which the paper's network cannot learn")
        note(f"left out the entities of {with_entities:,} sentences: the paper's network has none")
        return ExampleCache(replace(e, entities=None) for e in examples if e.labels or not e.given)
    return examples


def check_entities(train: ExampleCache, settings: Settings, note: Note) -> None:
    """Refuses a run that has no entity to learn, and says if many cannot be found as they are."""
    if settings.encoder == "entities" and not train.entity_types:
        raise InputError("nothing to learn from: no training sentence has an entity")
    if not (total := train.entity_types.total()):
        return
    note(f"{total:,} entities of {len(train.entity_types):,} types")
    count, first = 0, ""
    for labels in filter(None, (example.entities for example in train.each(given=True))):
        for start, end, _ in labels.misaligned():
            count, first = count + 1, first or labels.text[start:end]
    if count > _MANY_MISALIGNED * total:
        note(
            f"{count:,} of them, such as {show(first)}, start or end within a word, and are "
            "learned as whole words; put spaces between words that must be told apart"
        )


def as_phrases(train: ExampleCache, note: Note) -> ExampleCache:
    """Gives a recipe model its `food` and `tool` entities as the phrases that events are made of.

    Beside `food_spans` or `tool_spans`, as `predict` writes them, the entities of `RECIPE_TYPES`
    only repeat other keys, and are dropped.
    """
    if RECIPE_TYPES.isdisjoint(train.entity_types):
        return train
    return ExampleCache(_as_phrases(train, note))


def _as_phrases(train: ExampleCache, note: Note) -> Iterator[Example]:
    differing = 0
    for example in train:
        if (labels := example.entities) is None:
            yield example
            continue
        judged = sorted(filter(labels.judges, train.entity_types))
        spans = _phrases(labels, judged, example)
        differing += bool(spans and example.spans and _differ(spans, example.spans))
        own = RECIPE_TYPES if example.spans else _PHRASE_KINDS.keys()
        others = tuple(entity for entity in labels.entities if entity.type not in own)
        rest = EntityLabels(labels.text, others, tuple(name for name in judged if name not in own))
        yield replace(example, entities=rest, spans=example.spans or spans)
    if differing:
        note(
            f"in {differing:,} sentences the food or tool entities differ from food_spans or "
            "tool_spans, which are what is learned; remove those keys to learn the entities"
        )


def _phrases(labels: EntityLabels, judged: list[str], example: Example) -> SpanLabels | None:
    foods, tools = (
        tuple(each[:2] for each in labels.entities if each.type == name) if name in judged else None
        for name in _PHRASE_KINDS
    )
    return align_spans(Sentence(labels.text, food_spans=foods, tool_spans=tools), example.positions)


def _differ(entities: SpanLabels, spans: SpanLabels) -> bool:
    found = {phrase[:3] for phrase in spans.phrases if phrase.kind in entities.judged}
    return found != {phrase[:3] for phrase in entities.phrases}

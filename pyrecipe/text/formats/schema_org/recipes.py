"""Reads schema.org's Recipe, and any other object that has steps."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from pyrecipe.text.formats.schema_org import vocabulary as keys
from pyrecipe.text.formats.schema_org.json_ld import Graph, Node, as_list, types_of
from pyrecipe.text.formats.schema_org.values import ValueReader
from pyrecipe.text.io.fields import SURROGATE, Fields, show
from pyrecipe.text.label_keys import near_miss_in_recipe
from pyrecipe.text.layout.cleanup import declared, make_recipe
from pyrecipe.text.layout.coverage import Wording, instructing_words, without_copy
from pyrecipe.text.layout.line_patterns import (
    MAX_READ,
    gives_work,
    has_stop,
    names_a_stage,
    tells_the_cook,
)
from pyrecipe.text.schema import Kind, Recipe, SourceLine, read_split

_DURATION = re.compile(
    r"P(?:0+Y)?(?:0+M)?(?:(\d{1,6})D)?T?(?:(\d{1,6})H)?(?:(\d{1,6})M)?(?:(\d{1,6})(?:\.\d+)?S)?"
)
_UNITS = ("day", "hour", "minute", "second")
_SURE_STEPS, _STEPS = frozenset(keys.SURE_STEPS), frozenset(keys.STEPS)


def find_recipes(value: object, place: str, source: str) -> Iterator[Recipe]:
    """Yields the recipes at any depth of `value` that have steps; or else its how-to guides."""
    graph = Graph(value, place)
    nodes, reader = graph.nodes(), ValueReader(graph, place)
    for is_wanted in _is_recipe, _is_guide:
        has_found = False
        for node in nodes:
            if is_wanted(node) and id(node) not in reader.parts:
                recipe = _recipe(node, reader, place, source)
                if recipe.steps:
                    has_found = True
                    near_miss = near_miss_in_recipe(node, recipe.steps)
                    yield replace(recipe, near_miss=near_miss) if near_miss else recipe
        if has_found:
            return


def _is_recipe(node: Node) -> bool:
    if types := types_of(node):
        return "recipe" in types
    if "actions" in node or "states" in node:  # a faulty record of ours must not lose its labels
        return False
    if not _SURE_STEPS.isdisjoint(node):
        return True
    if not _STEPS.isdisjoint(node) or "step1" in node:
        return any(key in node for key in ("title", *keys.INGREDIENTS, *keys.YIELDS))
    return any(key in node for key in keys.TITLE) and any(map(_is_recipe, _components(node)))


def _is_guide(node: Node) -> bool:
    return "howto" in types_of(node)


def _components(node: Node) -> list[Node]:
    parts = (part for key in keys.COMPONENTS if key in node for part in as_list(node[key]))
    return [part for part in parts if isinstance(part, dict) and not types_of(part)]


def _recipe(node: Node, reader: ValueReader, place: str, source: str) -> Recipe:
    reader.inner_ingredients, reader.doubts = [], []
    steps = without_copy(_method(node, reader))
    ingredients = reader.ingredients(reader.first(node, keys.INGREDIENTS))
    notes = [text for key in keys.NOTES if key in node for text in reader.texts(node[key])]
    lines = [
        *declared(Kind.TITLE, reader.texts(reader.first(node, keys.TITLE))[:1]),
        *declared(Kind.YIELD, reader.texts(reader.first(node, keys.YIELDS))[-1:]),
        *declared(Kind.TIME, _times(node, reader)),
        *(ingredients or reader.inner_ingredients),
        *steps,
        *declared(Kind.NOTE, notes),
    ]
    given = reader.first(node, keys.SPLIT)
    split = (
        read_split(Fields({"split": "dev" if given == "val" else given}, place)) if given else None
    )
    doubts = [*reader.doubts, *_left_out(node, steps, place)]
    return make_recipe(map(_printable, lines), place, source, split, doubts[:1])


def _printable(line: SourceLine) -> SourceLine:
    """Removes the half of an emoji that is left where a site has cut a name or a note short."""
    if line.text.isascii() or line.kind in (Kind.TITLE, Kind.INGREDIENT, Kind.STEP):
        return line
    return line._replace(text=SURROGATE.sub("", line.text))


def _method(node: Node, reader: ValueReader) -> list[SourceLine]:
    """Reads every key that may hold steps. The one that instructs most is the method.

    Another may repeat it, name a way of cooking, or have more steps: "preparation", "directions".
    """
    values = [reader.get(node, key) for key in node if key in _STEPS or _is_stage(node, key)]
    readings = list(filter(None, map(reader.steps, [*values, _components(node)])))
    if len(readings) < 2:
        return readings[0] if readings else []
    weights = [[instructing_words(line.text) for line in reading] for reading in readings]
    sizes = [sum(len(line.text) for line in reading) for reading in readings]
    best = max(range(len(readings)), key=lambda at: (sum(weights[at]), sizes[at]))
    said, lines = Wording(line.text for line in readings[best]), []
    for at, reading in enumerate(readings):
        if at != best and said.covers(" ".join(line.text for line in reading)):
            lines += _as(Kind.FURNITURE, reading, "it repeats the steps")
        elif at != best and max(weights[at]) < 3:
            lines += _as(Kind.NOTE, reading, "another key has the steps")
        else:
            lines += reading
    return lines


def _is_stage(node: Node, key: str) -> bool:
    """Whether a key of a writer's own holds a part of the method: "to_serve", "step2"."""
    return (
        key not in keys.ALL and names_a_stage(key) and _opens_with_work(node[key], tells_the_cook)
    )


def _opens_with_work(value: object, is_work: Callable[[str], bool]) -> bool:
    first = next(iter(as_list(value)), None)
    return isinstance(first, str) and " " in first and is_work(first[:MAX_READ])


def _left_out(node: Node, steps: list[SourceLine], place: str) -> Iterator[str]:
    """Yields a doubt for each unknown key that gives the cook more work."""
    for key in () if types_of(node) else node:
        if key in keys.ALL or _is_stage(node, key) or not _opens_with_work(node[key], gives_work):
            continue
        text = str(as_list(node[key])[0])
        if has_stop(text) and not Wording(line.text for line in steps).covers(text):
            yield f"{place}: the key {show(key)} reads as steps, but was left out"


def _as(kind: Kind, lines: list[SourceLine], reason: str) -> list[SourceLine]:
    return declared(kind, (line.text for line in lines), 0, reason)


def _times(node: Node, reader: ValueReader) -> Iterator[str]:
    """Yields the times in words: "Prep time: 1 hour 5 minutes" for PT1H5M."""
    for key, label in keys.TIMES.items():
        text = " ".join(reader.texts(node[key])) if node.get(key) else ""
        if duration := _DURATION.fullmatch(text):
            counts = zip(map(int, duration.groups("0")), _UNITS, strict=True)
            text = " ".join(f"{n} {unit}{'s' * (n > 1)}" for n, unit in counts if n)
        if text:
            yield f"{label}: {text}"

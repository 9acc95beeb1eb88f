"""Reads schema.org's Recipe, and the collections that borrow its shape under shorter keys."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.errors import InputError
from pyrecipe.text.formats.schema_org.json_ld import Graph, Node, as_list, types_of
from pyrecipe.text.io.fields import REPEATED, Fields, show
from pyrecipe.text.io.json_stream import MAX_VALUE
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, too_long
from pyrecipe.text.label_keys import near_miss_in_recipe
from pyrecipe.text.layout.cleanup import declared, make_recipe, split_ingredients
from pyrecipe.text.schema import Kind, Recipe, read_split

# Keys, in lower case and in order of preference.
STEPS = ("recipeinstructions", "instructions", "directions", "steps", "step", "method")
INGREDIENTS = ("recipeingredient", "ingredients", "supply")
TITLE = ("name", "title", "headline")
# What an item holds: more items, or else its text. A section's name is only a heading.
PARTS = ("itemlistelement", "steps", "step", "@list", "item")
TEXT = ("text", "@value", "description", "name")
_AMOUNT = ("value", "unittext", "name")
DETAILS = (*_AMOUNT, "requiredquantity", "position")

_TAG = re.compile(r"</?[a-z][a-z\d]*+(?:\s[^<>]*+)?/?>", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?![a-z])")  # in JSON that was encoded twice
_JOINED_BY_COMMA = re.compile(r"(?<=[a-z)]{2}[.!]),(?=[A-Z])")  # a list, as JavaScript prints it


def find_recipes(value: object, place: str, source: str) -> Iterator[Recipe]:
    """Yields the recipes at any depth of `value` that have steps; or else its how-to guides."""
    graph = Graph(value, place)
    nodes, reader = graph.nodes(), _Reader(graph, place)
    found = [node for node in nodes if _is_recipe(node)]
    for node in found or [node for node in nodes if "howto" in types_of(node)]:
        listed = reader.first(node, INGREDIENTS)
        ingredients = reader.lines(listed)
        if isinstance(listed, str) and len(ingredients) == 1:
            ingredients = split_ingredients(ingredients[0])
        title = reader.lines(reader.first(node, TITLE))
        steps = reader.lines(reader.first(node, STEPS))
        split = reader.first(node, ("partition", "split"))
        split = read_split(Fields({"split": "dev" if split == "val" else split}, place))
        lines = [
            *declared(Kind.TITLE, title[:1]),
            *declared(Kind.INGREDIENT, ingredients),
            *declared(Kind.STEP, steps),
        ]
        recipe = make_recipe(lines, place, source, split)
        if recipe.steps:
            yield replace(recipe, near_miss=near_miss_in_recipe(node, recipe.steps))


def _is_recipe(node: Node) -> bool:
    if types := types_of(node):
        return "recipe" in types
    if "actions" in node or "states" in node:  # a faulty record of ours must not lose its labels
        return False
    # Other programs' settings have 'steps' and 'method' too.
    keys = STEPS if any(key in node for key in ("title", *INGREDIENTS)) else STEPS[:3]
    return any(key in node for key in keys)


class _Reader:
    """Reads values as lines of text, following references from one node to another."""

    def __init__(self, graph: Graph, place: str) -> None:
        self._graph = graph
        self._place = place
        self._size = 0

    def first(self, node: Node, keys: tuple[str, ...]) -> object:
        """Returns the value of the first of `keys` that has one."""
        for key in keys:
            if node.get(key) is REPEATED:
                raise InputError(f"{self._place}: the key {show(key)} appears twice")
            if node.get(key):
                return node[key]
        return None

    def lines(self, value: object, depth: int = 0) -> list[str]:
        # References can repeat a node without end, or multiply it.
        self._size += 10 + (len(value) if isinstance(value, str) else 0)
        if self._size > MAX_VALUE:
            raise too_long(self._place, "the recipes' text", MAX_VALUE)
        if depth > MAX_DEPTH:
            raise InputError(f"{self._place}: {TOO_DEEP}")
        if isinstance(value, str):
            return _text_lines(value, self._place)
        if isinstance(value, list):
            items = self._in_order(value, depth)
            return [line for item in items for line in self.lines(item, depth + 1)]
        if not isinstance(value, dict):
            return []
        node = self._graph.resolve(value)
        types = types_of(node)
        if "howtotip" in types:
            return []
        if "propertyvalue" in types or "quantitativevalue" in types or "unittext" in node:
            return [self._words([node.get(key) for key in _AMOUNT], depth)]
        if "howtosupply" in types or "requiredquantity" in node:
            name = self.first(node, ("name", *PARTS, *TEXT))
            return [self._words([node.get("requiredquantity"), name], depth)]
        keys = PARTS + (TEXT[:1] if "howtosection" in types else TEXT)
        return self.lines(self.first(node, keys), depth + 1)

    def _words(self, values: list[object], depth: int) -> str:
        """Values as one line, in which numbers count too."""
        parts = (part for value in values for part in as_list(value))
        texts = (str(part) if type(part) in (int, float) else part for part in parts)
        return " ".join(line for text in texts for line in self.lines(text, depth + 1))

    def _in_order(self, items: list[object], depth: int) -> list[object]:
        """Items by their 'position', where each has one: a JSON-LD list promises no order."""
        by_position: dict[int, object] = {}
        for item in items:
            node = self._graph.resolve(item) if isinstance(item, dict) else {}
            if "position" not in node:
                return items
            position = self._words([node["position"]], depth).rstrip(".")
            if not position.isdecimal() or len(position) >= 10:
                return items
            by_position[int(position)] = item
        if len(by_position) < len(items):  # numbered anew for each part of the dish
            return items
        return [by_position[position] for position in sorted(by_position)]


def _text_lines(text: str, place: str) -> list[str]:
    """Returns a string as a browser would show it.

    Sites leave tags in, and escape them once or twice.
    """
    text = _ESCAPED_BREAK.sub("\n", _unescaped(_unescaped(text)))
    if _TAG.search(text):
        from pyrecipe.text.layout.html_text import fragment_lines

        return fragment_lines(text, place)
    return _JOINED_BY_COMMA.split(text)


def _unescaped(text: str) -> str:
    # Only entities with their semicolon: `html.unescape` alone finds one in "salt&notes".
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)

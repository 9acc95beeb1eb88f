"""schema.org's Recipe, and the collections that borrow its shape under shorter keys."""

import html
import re
from collections.abc import Iterator, Mapping

from pyrecipe.errors import InputError
from pyrecipe.text.fields import REPEATED, Fields, show
from pyrecipe.text.formats.tidy import make_recipe, split_ingredients
from pyrecipe.text.json_values import MAX_VALUE
from pyrecipe.text.lines import MAX_DEPTH, TOO_DEEP, too_long
from pyrecipe.text.schema import Recipe, read_split

# Keys, in lower case and in order of preference.
STEPS = ("recipeinstructions", "instructions", "directions", "steps", "step", "method")
INGREDIENTS = ("recipeingredient", "ingredients", "supply")
TITLE = ("name", "title", "headline")
# What an item holds: more items, or else its text. A section's name is only a heading.
PARTS = ("itemlistelement", "steps", "step", "@list", "item")
TEXT = ("text", "@value", "description", "name")

_TAG = re.compile(r"</?[a-z][a-z\d]*+(?:\s[^<>]*+)?/?>", re.IGNORECASE)
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?![a-z])")  # in JSON that was encoded twice
_JOINED_BY_COMMA = re.compile(r"(?<=[a-z)]{2}[.!]),(?=[A-Z])")  # a list, as JavaScript prints it

Node = dict[str, object]


def find_recipes(value: object, place: str, source: str) -> Iterator[Recipe]:
    """The recipes at any depth of `value` that have steps; or else its how-to guides."""
    nodes = list(_nodes(value, place, 0))
    graph = _Graph(nodes, place)
    found = [node for node in nodes if _is_recipe(node)]
    for node in found or [node for node in nodes if "howto" in _types(node)]:
        listed = graph.first(node, INGREDIENTS)
        ingredients = graph.lines(listed)
        if isinstance(listed, str) and len(ingredients) == 1:
            ingredients = split_ingredients(ingredients[0])
        title = graph.lines(graph.first(node, TITLE))
        steps = graph.lines(graph.first(node, STEPS))
        split = graph.first(node, ("partition", "split"))
        split = read_split(Fields({"split": "dev" if split == "val" else split}, place))
        recipe = make_recipe(title[0] if title else "", ingredients, steps, place, source, split)
        if recipe.steps:
            yield recipe


def local_name(name: str) -> str:
    """A type or property without its vocabulary: "recipe" for "https://schema.org/Recipe"."""
    return name.strip().rpartition("/")[2].rpartition(":")[2].lower()


def _nodes(value: object, place: str, depth: int) -> Iterator[Node]:
    """Every object in `value`, outermost first."""
    if depth > MAX_DEPTH:
        raise InputError(f"{place}: {TOO_DEEP}")
    if isinstance(value, Mapping):
        yield _node(value)
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            if not isinstance(item, str):
                yield from _nodes(item, place, depth + 1)


def _node(value: Mapping[object, object]) -> Node:
    return {local_name(str(key)): item for key, item in value.items()}


def _types(node: Node) -> set[str]:
    names = node.get("@type")
    names = names if isinstance(names, list) else [names]
    return {local_name(name) for name in names if isinstance(name, str)}


def _is_recipe(node: Node) -> bool:
    if types := _types(node):
        return "recipe" in types
    if "actions" in node or "states" in node:  # a faulty record of ours must not lose its labels
        return False
    # Other programs' settings have 'steps' and 'method' too.
    keys = STEPS if any(key in node for key in ("title", *INGREDIENTS)) else STEPS[:3]
    return any(key in node for key in keys)


class _Graph:
    """Reads values as lines of text, following references from one node to another."""

    def __init__(self, nodes: list[Node], place: str) -> None:
        self._by_id = {str(n["@id"]): n for n in nodes if "@id" in n and not _is_reference(n)}
        self._place = place
        self._size = 0

    def first(self, node: Node, keys: tuple[str, ...]) -> object:
        """The value of the first of `keys` that has one."""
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
        if isinstance(value, list | tuple):
            return [line for item in _in_order(value) for line in self.lines(item, depth + 1)]
        if not isinstance(value, Mapping):
            return []
        self._size += len(value)
        node = _node(value)
        if _is_reference(node):
            node = self._by_id.get(str(node["@id"]), {})
        types = _types(node)
        if "howtotip" in types:
            return []
        if "propertyvalue" in types:  # an ingredient in parts
            parts = (node.get(key) for key in ("value", "unittext", "name"))
            return [" ".join(str(part) for part in parts if isinstance(part, str | int | float))]
        keys = PARTS + (TEXT[:1] if "howtosection" in types else TEXT)
        return self.lines(self.first(node, keys), depth + 1)


def _is_reference(node: Node) -> bool:
    return "@id" in node and node.keys() <= {"@id", "@type"}


def _in_order(items: list[object] | tuple[object, ...]) -> list[object]:
    """Items by their 'position', where each has one: a JSON-LD list promises no order."""
    positions = [str(item.get("position")) if isinstance(item, Mapping) else "" for item in items]
    if not all(position.isdecimal() and len(position) < 10 for position in positions):
        return list(items)
    if len(set(positions)) < len(positions):  # numbered anew for each part of the dish
        return list(items)
    return [items[index] for index in sorted(range(len(items)), key=lambda i: int(positions[i]))]


def _text_lines(text: str, place: str) -> list[str]:
    """A string as a browser would show it. Sites leave tags in, and escape them once or twice."""
    text = _ESCAPED_BREAK.sub("\n", _unescaped(_unescaped(text)))
    if _TAG.search(text):
        from pyrecipe.text.formats.markup import fragment_lines

        return fragment_lines(text, place)
    return _JOINED_BY_COMMA.split(text)


def _unescaped(text: str) -> str:
    # Only entities with their semicolon: `html.unescape` alone finds one in "salt&notes".
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)

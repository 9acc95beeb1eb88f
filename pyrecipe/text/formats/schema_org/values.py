"""Reads the values of a recipe's keys as lines: steps and ingredients, whatever their shape."""

import re
from collections.abc import Iterable

from pyrecipe.errors import InputError
from pyrecipe.text.formats.schema_org import vocabulary as keys
from pyrecipe.text.formats.schema_org.json_ld import Graph, Node, types_of
from pyrecipe.text.formats.schema_org.lenient import parse_leniently
from pyrecipe.text.formats.strings import shown_lines
from pyrecipe.text.io.fields import REPEATED, show
from pyrecipe.text.io.json_stream import MAX_VALUE
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, too_long
from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.cleanup import declared, split_ingredients
from pyrecipe.text.layout.coverage import Wording, instructing_words, only_names
from pyrecipe.text.layout.line_patterns import has_stop, strip_numbering
from pyrecipe.text.schema import Kind, SourceLine

_PRINTED = re.compile(r"""\s*+(?:\[\s*+\{?|\{)\s*+["']""")  # a list or an object, in a string
_NUMBERED_KEY = re.compile(r"(?:step|instruction|direction)?[\W_]?(\d{1,6})\.?", re.IGNORECASE)
_NAMES_A_STEP = "it names one step"
_PROSE = re.compile(r"(?!\w+://)\S++\s++\S")


class ValueReader:
    """Reads the values of one graph, following references from one node to another."""

    def __init__(self, graph: Graph, place: str) -> None:
        self.parts: set[int] = set()  # the ids of the nodes that were read as part of a recipe
        self.inner_ingredients: list[SourceLine] = []  # listed in a step or a section
        self.doubts: list[str] = []
        self._graph = graph
        self._place = place
        self._size = 0

    def get(self, node: Node, key: str) -> object:
        if (value := node.get(key)) is REPEATED:
            raise InputError(f"{self._place}: the key {show(key)} appears twice")
        return value

    def first(self, node: Node, names: Iterable[str]) -> object:
        """Returns the value of the first of the keys that has one."""
        for key in names:
            if node.get(key):
                return self.get(node, key)
        return None

    def texts(self, value: object, depth: int = 0) -> list[str]:
        """Reads a value as plain lines, in which numbers count too."""
        self._charge(value, depth)
        if isinstance(value, str):
            return [block.text for block in shown_lines(value, self._place) if block.text.strip()]
        if isinstance(value, list):
            return [text for item in value for text in self.texts(item, depth + 1)]
        if isinstance(value, dict):
            node = self._graph.resolve(value)
            if self.first(node, keys.AMOUNT):
                return [self._phrase(node, depth, keys.AMOUNT, keys.UNIT)]
            return self.texts(self.first(node, ("text", *keys.TITLE, *keys.TEXT)), depth + 1)
        if type(value) is float:
            return [f"{value:.4g}" if abs(value) < 1 else f"{round(value, 3)}".removesuffix(".0")]
        return [str(value)] if type(value) is int and value.bit_length() < 64 else []

    def steps(self, value: object, depth: int = 0) -> list[SourceLine]:
        """Reads a value as steps, with their sections' names and their tips."""
        value = self._unpacked(value, depth)
        if isinstance(value, str):
            return [_step(block) for block in shown_lines(value, self._place) if block.text.strip()]
        if isinstance(value, list):
            items = self._in_order(value)
            return [line for item in items for line in self.steps(item, depth + 1)]
        if not isinstance(value, dict):
            return []
        lines = self._step_or_section(value, depth + 1)
        if "howtotip" in types_of(value):
            return [SourceLine(Kind.NOTE, line.text, 0, "it is marked as a tip") for line in lines]
        return lines

    def ingredients(self, value: object, depth: int = 0) -> list[SourceLine]:
        """Reads a value as ingredients, with the names of their groups."""
        value = self._unpacked(value, depth)
        if isinstance(value, list):
            items = self._in_order(value)
            return [line for item in items for line in self.ingredients(item, depth + 1)]
        if isinstance(value, dict):
            return self._ingredient_or_group(value, depth + 1)
        if not isinstance(value, str):
            return []
        texts = [block.text for block in shown_lines(value, self._place)]
        if len(texts) == 1 and (not depth or "\n" in texts[0].strip()):
            texts = split_ingredients(texts[0])
        return [SourceLine(Kind.INGREDIENT, text) for text in texts]

    def _step_or_section(self, node: Node, depth: int) -> list[SourceLine]:
        parts: list[SourceLine] = []
        texts: list[SourceLine] = []
        for key in filter(node.get, keys.TEXT):
            texts += _new(self.steps(self.get(node, key), depth), texts)
        names = self.texts(self.first(node, keys.NAMES), depth)
        for key in filter(node.get, keys.PARTS):
            if isinstance(value := self.get(node, key), str) and texts:
                names.append(value)  # {"step": "Prep", "text": ...}
            else:
                parts += _new(self.steps(value, depth), parts)
        if not (texts or parts):
            parts = self._under_unknown_keys(node, depth)
        if listed := self.first(node, keys.INGREDIENTS):
            self.inner_ingredients += self.ingredients(listed, depth)
        notes = self.texts([node[key] for key in keys.NOTES if key in node], depth)
        body = _joined(texts, parts)
        is_section = "howtosection" in types_of(node) or bool(parts and not texts)
        return _named(names, body, is_section) + declared(Kind.NOTE, notes, 0, "it is a note")

    def _under_unknown_keys(self, node: Node, depth: int) -> list[SourceLine]:
        """Reads {"1": ..., "2": ...}, {"Sauce": [...]}, and prose under any other key."""
        unknown = [key for key in node if key not in keys.ALL and not key.startswith("@")]
        numbers = {key: int(match[1]) for key in unknown if (match := _NUMBERED_KEY.fullmatch(key))}
        lines = []
        for key in sorted(numbers, key=numbers.__getitem__) or unknown:
            value = self.get(node, key)
            found = self.steps(value, depth) if numbers or not types_of(node) else []
            if numbers or any(_PROSE.match(line.text) or has_stop(line.text) for line in found):
                is_name = not (numbers or isinstance(value, str))
                lines += declared(Kind.SECTION, [key] * is_name, 0, "it is a key") + found
        return lines

    def _ingredient_or_group(self, node: Node, depth: int) -> list[SourceLine]:
        if items := self.first(node, (*keys.INGREDIENTS, "itemlistelement", "items")):
            name = self.texts(self.first(node, keys.NAMES), depth)
            return declared(Kind.SECTION, name) + self.ingredients(items, depth)
        text = self._phrase(node, depth, keys.LINE)
        if not text or (self.first(node, keys.AMOUNT) and not any(map(str.isnumeric, text))):
            food = self._phrase(node, depth, keys.FOOD) or text
            food = food or self._phrase(node, depth, (*keys.TITLE, *keys.TEXT))
            named = ", ".join(filter(None, (food, self._phrase(node, depth, keys.COMMENT))))
            text = f"{self._phrase(node, depth, keys.AMOUNT, keys.UNIT)} {named}".strip()
        if text:
            return declared(Kind.INGREDIENT, [text])
        lines = []
        for key, value in node.items():  # {"flour": "2 cups"}, {"Sauce": [...]}
            if isinstance(value, list) and key not in keys.ALL:
                lines += declared(Kind.SECTION, [key]) + self.ingredients(value, depth)
            elif key not in keys.ALL and not key.startswith("@"):
                name = [] if _NUMBERED_KEY.fullmatch(key) else [key]
                lines += declared(Kind.INGREDIENT, [" ".join(self.texts(value, depth) + name)])
        return lines

    def _phrase(self, node: Node, depth: int, *fields: Iterable[str]) -> str:
        values = [self.first(node, names) for names in fields]
        return " ".join(self.texts(values, depth))

    def _unpacked(self, value: object, depth: int) -> object:
        """Returns what a value stands for: a reference's node, or the list printed in a string."""
        self._charge(value, depth)
        if isinstance(value, dict):
            node = self._graph.resolve(value)
            self.parts.add(id(node))
            if "@id" in node and node.keys() <= {"@id", "@type"}:
                missing = show(node["@id"])
                self.doubts.append(
                    f"{self._place}: the recipe refers to {missing}, which is missing"
                )
            return node
        if isinstance(value, str) and value.rstrip()[-1:] in "]}" and _PRINTED.match(value):
            return self._graph.adopt(parse_leniently(value, self._place, 1)[0]) or value
        return value

    def _charge(self, value: object, depth: int) -> None:
        """Counts a value against the limits. References can repeat a node, or multiply it."""
        self._size += 10 + (len(value) if isinstance(value, str | dict) else 0)
        if self._size > MAX_VALUE:
            raise too_long(self._place, "the recipes' text", MAX_VALUE)
        if depth > MAX_DEPTH:
            raise InputError(f"{self._place}: {TOO_DEEP}")

    def _in_order(self, items: list[object]) -> list[object]:
        """Returns items by their numbers, where each has one: a JSON-LD list promises no order."""
        by_position: dict[int, object] = {}
        for item in items:
            node = self._graph.resolve(item) if isinstance(item, dict) else {}
            if not (value := [node[key] for key in keys.POSITION if key in node]):
                return items
            number = _NUMBERED_KEY.fullmatch("".join(self.texts(value[0])).strip())
            if not number:
                return items
            by_position[int(number[1])] = item
        if len(by_position) < len(items):  # numbered anew for each part of the dish
            return items
        return [by_position[position] for position in sorted(by_position)]


def _step(block: Block) -> SourceLine:
    if only_names(block):
        return SourceLine(Kind.SECTION, block.text, 0, "it is marked as a heading")
    return SourceLine(Kind.STEP, block.text)


def _new(lines: list[SourceLine], known: list[SourceLine]) -> list[SourceLine]:
    """Returns the lines that `known` does not say already."""
    if not (known and lines):
        return lines
    wording = Wording(line.text for line in known)
    return [line for line in lines if not wording.covers(line.text)]


def _joined(texts: list[SourceLine], parts: list[SourceLine]) -> list[SourceLine]:
    """Returns an item's own text and its parts. The text may repeat them, or only describe them."""
    if not (texts and any(line.kind is Kind.STEP for line in parts)):
        return texts + parts
    sizes = [sum(len(line.text) for line in lines) for lines in (texts, parts)]
    if sizes[0] > 1.2 * sizes[1] and not _new(parts, texts):
        return texts
    return [
        line
        if instructing_words(line.text) or not has_stop(line.text) or line.kind is not Kind.STEP
        else SourceLine(Kind.NOTE, line.text, 0, "it describes the steps under it")
        for line in _new(texts, parts)
    ] + parts


def _named(names: list[str], body: list[SourceLine], is_section: bool) -> list[SourceLine]:
    """Puts an item's name before its lines: as a heading, or as a step if it says something new."""
    name = " ".join(names).strip()
    text = " ".join(line.text for line in body if line.kind is Kind.STEP)
    is_opening = text.startswith(name.rstrip(".… ")) and not is_section
    if is_opening or not any(map(str.isalpha, strip_numbering(name))):
        return body
    if text:
        is_sentence = (has_stop(name) or len(name.split()) > 7) and not is_section
        is_step = (
            is_sentence and instructing_words(name) > 0 and Wording([text]).share_of(name) < 0.8
        )
    else:
        is_step = not is_section or has_stop(name) or instructing_words(name) > 4
    if is_step:
        return [SourceLine(Kind.STEP, each, 0, "the step is in its name") for each in names] + body
    if not is_section:
        return [SourceLine(Kind.SECTION, name, 0, _NAMES_A_STEP), *body]
    inner = [a._replace(kind=Kind.FURNITURE) if a.reason == _NAMES_A_STEP else a for a in body]
    return [SourceLine(Kind.SECTION, name, 0, "it names the steps under it"), *inner]

"""Parses JSON-LD: keywords and their aliases, containers, and nodes that share an `@id`."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from pyrecipe.errors import InputError
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.formats.schema_org import vocabulary
from pyrecipe.text.io.fields import REPEATED
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP

Node = dict[str, object]

_ALIASES = {"type": "@type", "id": "@id"}  # as schema.org's context defines them
_SURE_TYPE = re.compile(r"Recipe|HowTo\w*|PropertyValue")  # where the context was left out
# Most of a page's data is under these keys, which hold no part of a recipe.
_OF_NO_RECIPE = word_set(
    "@context aggregateRating author breadcrumb comment image logo nutrition potentialAction "
    "publisher review video"
)
_LANGUAGE = re.compile(r"[a-z]{2}(?:-[A-Za-z]{2,4})?")


@lru_cache(1024)
def local_name(name: str) -> str:
    """Returns "recipeyield" for "https://schema.org/recipeYield", "recipe_yield" and the like."""
    return re.sub(r"[\s_-]", "", name.rpartition("/")[2].rpartition(":")[2]).lower()


def types_of(node: Node) -> frozenset[str]:
    names = node.get("@type")
    return names if isinstance(names, frozenset) else frozenset()


def as_list(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


class Graph:
    """The objects of a JSON value, with the keys that we know as local names."""

    def __init__(self, value: object, place: str) -> None:
        self._place = place
        self._nodes: list[Node] = []
        self._read(value, {}, 0)
        groups: dict[str, list[Node]] = {}
        for node in self._nodes:
            if "@id" in node:
                groups.setdefault(str(node["@id"]), []).append(node)
        self._resolved: dict[int, Node] = {}
        for group in groups.values():
            if _disagree(group):  # some sites give every step the page's address
                last = next(node for node in reversed(group) if not _is_reference(node))
                self._resolved |= {id(node): last for node in group if _is_reference(node)}
            elif len(group) > 1:
                self._resolved |= dict.fromkeys(map(id, group), _merged(group))

    def nodes(self) -> list[Node]:
        """Returns each node once, outermost first."""
        return list({id(node): node for node in map(self.resolve, self._nodes)}.values())

    def resolve(self, node: Node) -> Node:
        """Returns all that the graph says of `node`, which may be only a reference."""
        return self._resolved.get(id(node), node)

    def adopt(self, value: object) -> object:
        """Reads a value that was found inside one of the graph's strings."""
        return self._read(value, {}, 0)

    def _read(self, value: object, aliases: dict[str, str], depth: int) -> object:
        if isinstance(value, str):
            return value
        if depth > MAX_DEPTH:
            raise InputError(f"{self._place}: {TOO_DEEP}")
        if isinstance(value, list | tuple):
            return [self._read(item, aliases, depth + 1) for item in _in_one_language(value)]
        if not isinstance(value, Mapping):
            return value
        if len(value) == 1 and isinstance(text := value.get("text"), str):
            return text
        if "en" in value or "en-US" in value or "en-GB" in value:  # a map of translations
            english = value.get("en") or value.get("en-US") or value.get("en-GB")
            if all(_LANGUAGE.fullmatch(str(key)) for key in value):
                return self._read(english, aliases, depth + 1)
        if "@context" in value:
            aliases = _aliases(value["@context"], aliases)
        return self._read_node(value, aliases, depth)

    def _read_node(
        self, value: Mapping[str, object], aliases: dict[str, str], depth: int
    ) -> object:
        node: Node = {}
        self._nodes.append(node)
        for key, item in value.items():
            is_type = key == "type" and isinstance(item, str) and _SURE_TYPE.fullmatch(item)
            keyword = "@type" if is_type else aliases.get(key)
            name = keyword if keyword and keyword not in value else _term(str(key))
            if name == "@type":
                node[name] = frozenset(local_name(n) for n in as_list(item) if isinstance(n, str))
            elif isinstance(item, str) and key != "@context":
                node[name] = item or node.get(name)
            elif not (key in _OF_NO_RECIPE and (key == "@context" or "@type" in value)):
                node[name] = self._read(item, aliases, depth + 1)
        for key in ("@set", "@list", "@value"):
            if key in node and node[key] is not REPEATED:
                return node[key]
        return node


@lru_cache(1024)
def _term(key: str) -> str:
    name = local_name(key)
    return name if name in vocabulary.ALL or name.startswith("@") else key


def _in_one_language(items: Sequence[object]) -> Sequence[object]:
    """Returns the English items of a list of translations, or else those in the first language."""
    languages = [_language(item) if isinstance(item, dict) else "" for item in items]
    named = [language for language in languages if language]
    if not named:
        return items
    kept = ("", "en" if "en" in named else named[0])
    return [item for item, language in zip(items, languages, strict=True) if language in kept]


def _language(item: dict[str, object]) -> str:
    """Returns the language of a text or of a step. Whole recipes are all read, in any language."""
    code = item.get("@language") or ("text" in item and item.get("inLanguage"))
    return (
        code[:2].lower() if isinstance(code, str) and "Recipe" not in str(item.get("@type")) else ""
    )


def _aliases(context: object, outer: dict[str, str]) -> dict[str, str]:
    """Finds the keys that stand for '@type' and '@id'.

    In plain JSON, 'type' and 'id' mean neither.
    """
    terms = {keyword: term for term, keyword in outer.items()}  # one each, so copying is cheap
    for part in as_list(context):
        definitions: Mapping[str, Any] = part if isinstance(part, Mapping) else {"@vocab": part}
        if "schema.org" in str(definitions.get("@vocab")):
            definitions = {**_ALIASES, **definitions}
        terms |= {word: term for term, word in definitions.items() if word in _ALIASES.values()}
    return {term: keyword for keyword, term in terms.items()}


def _is_reference(node: Node) -> bool:
    return node.keys() <= {"@id", "@type"}


def _disagree(group: list[Node]) -> bool:
    return any(len({repr(n[key]) for n in group if n.get(key)}) > 1 for key in ("name", "text"))


def _merged(group: list[Node]) -> Node:
    """Returns one node with the values of all.

    A value that an earlier node gave is not added again.
    """
    given: dict[str, list[object]] = {}
    for node in group:
        for key, value in node.items():
            if value is not None:
                given.setdefault(key, []).append(value)
    merged = {key: _union(values) for key, values in given.items() if key != "@type"}
    return merged | {"@type": frozenset().union(*map(types_of, group))}


def _union(values: list[object]) -> object:
    if REPEATED in values:
        return REPEATED
    if len(values) == 1:
        return values[0]
    union: list[object] = []
    seen: set[str] = set()
    for items in map(as_list, values):
        new = [item for item in items if repr(item) not in seen]
        seen.update(map(repr, new))
        union += new
    return union[0] if len(union) == 1 else union

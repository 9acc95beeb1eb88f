"""Reads a page's microdata and RDFa Lite, as the objects that JSON-LD would give."""

from collections.abc import Iterator
from functools import cached_property

from turbohtml import Element, Text

from pyrecipe.errors import InputError
from pyrecipe.text.formats.schema_org import vocabulary as keys
from pyrecipe.text.formats.schema_org.json_ld import local_name
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP
from pyrecipe.text.layout.coverage import Wording, instructing_words, only_names
from pyrecipe.text.layout.html_text import blocks, line_of, why_unseen

_STEPS = ", ".join(
    f"[{attribute}*={word} i]"
    for attribute in ("itemprop", "property")
    for word in ("instruction", "direction", "step", "method", "preparation")
)
_ITEMS = "[itemscope], [itemtype], [typeof]"
_CONTENT = frozenset((*keys.PARTS, *keys.TEXT, "value", "requiredquantity"))
_WANTED = _CONTENT.union(
    keys.INGREDIENTS, keys.TITLE, keys.YIELDS, keys.TIMES, ("unittext", "position")
)
# References can multiply a page, so reading may cost only so many times its size.
_PASSES = 5
_ALLOWANCE = 2_000_000  # characters, for small pages
_TAG_COST = 100
_VALUE_ATTRIBUTES = {"data": "value", "meter": "value", "time": "datetime"}

Item = dict[str, list[object]]
_Marked = tuple[Element, list[str]]  # an element and its properties


def items(root: Element, source: str) -> list[tuple[Item, int]]:
    """Returns each item that is no part of another's steps or ingredients, with its line."""
    if not root.select_one(_STEPS):
        return []
    reader = _ItemReader(root, source)
    for element in [root] * _is_item(root) + root.select(_ITEMS):
        if element not in reader.seen:
            reader.read(element, (), [])
    return reader.found


class _ItemReader:
    """Reads the items of one page, within a budget that its size sets."""

    def __init__(self, root: Element, source: str) -> None:
        self.found: list[tuple[Item, int]] = []
        self.seen: set[Element] = set()
        self._root, self._source, self._spent = root, source, 0

    def read(self, element: Element, owners: tuple[Element, ...], roles: list[str]) -> Item:
        """Reads an item, which is the value of the properties `roles` of its last owner."""
        if len(owners) == MAX_DEPTH:
            raise InputError(f"{self._source}:{line_of(element)}: the page's items are {TOO_DEEP}")
        self.seen.add(element)
        owners = (*owners, element)
        item: Item = {
            "@type": [*(element.attr("itemtype") or element.attr("typeof") or "").split()]
        }
        if not roles:
            self.found.append((item, line_of(element)))
        marked = _without_hidden_extras(list(self._marked(element)))
        if element.attr("itemref"):
            marked.sort(key=lambda pair: self._order[pair[0]])
        for child, names in marked:
            value: object
            if not _is_item(child):
                value = self._text(child)
            elif child in owners or (not names and child in self.seen):
                continue
            else:
                value = self.read(child, owners, names)
            for name in names:
                item.setdefault(name, []).append(value)
        if roles and item.keys().isdisjoint(_CONTENT):  # no text is marked inside it
            apart = () if roles[0] in keys.INGREDIENTS else ("position", *keys.TITLE)
            item["text"] = [self._text(element, without=apart)]
        return item

    def _marked(self, item: Element) -> Iterator[_Marked]:
        """Yields the properties and items under `item` and the elements that it refers to."""
        ids = (item.attr("itemref") or "").split()
        referred = [self._ids[key] for key in ids if key in self._ids]
        pending = [(element, _WANTED) for element in reversed(_children(item) + referred)]
        visited = {item}
        while pending:
            element, wanted = pending.pop()
            if element in visited:
                continue
            visited.add(element)
            self._charge(element)
            names = [name for name in _properties(element) if name in wanted]
            if _is_item(element):
                yield element, names
                continue
            # Some sites put the description around the whole recipe.
            if names and not (names == ["description"] and _children(element)):
                yield element, names
                wanted = wanted.difference(
                    names, keys.TITLE, keys.TEXT
                )  # its text has them already
            pending += [(child, wanted) for child in reversed(_children(element))]

    def _text(self, element: Element, without: tuple[str, ...] = ()) -> object:
        if given := element.attr(_VALUE_ATTRIBUTES.get(element.tag, "content")):
            return given
        for inner in element.iter_elements(include_self=True):
            self._charge(inner)

        def why_veiled(inner: Element) -> str:
            is_apart = any(name in without for name in _properties(inner))
            return "it is another property" if is_apart else why_unseen(inner)

        return [
            {"@type": "HowToSection", "name": block.text} if only_names(block) else block.text
            for block in blocks(element, why_veiled)
        ]

    def _charge(self, element: Element) -> None:
        """Counts an element against the budget."""
        self._spent += _cost(element)
        if self._spent > _ALLOWANCE and self._spent > _PASSES * self._size:
            raise InputError(f"{self._source}: the page's items repeat too much of it")

    @cached_property
    def _size(self) -> int:
        return sum(map(_cost, self._root.iter_elements(include_self=True)))

    @cached_property
    def _order(self) -> dict[Element, int]:
        return {
            element: position
            for position, element in enumerate(self._root.iter_elements(include_self=True))
        }

    @cached_property
    def _ids(self) -> dict[str | None, Element]:
        return {element.attr("id"): element for element in reversed(self._order)}  # the first wins


def _without_hidden_extras(marked: list[_Marked]) -> list[_Marked]:
    """Leaves out the hidden steps beside shown ones, if they repeat those or do not instruct."""
    steps = [element for element, names in marked if names and names[0] in keys.STEPS]
    hidden = [step for step in steps if step.tag != "meta" and why_unseen(step)]
    if not 0 < len(hidden) < len(steps):
        return marked
    shown = Wording(step.text for step in steps if not why_unseen(step))
    extras = {s for s in hidden if shown.covers(s.text) or not instructing_words(s.text.strip())}
    return [pair for pair in marked if pair[0] not in extras]


def _cost(element: Element) -> int:
    read = ("itemprop", "property", "itemtype", "typeof", "itemref", "content", "value")
    texts = [child.data for child in element.children if isinstance(child, Text)]
    return _TAG_COST + sum(len(text) for text in (*texts, *map(element.attr, read)) if text)


def _children(element: Element) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element)]


def _is_item(element: Element) -> bool:
    return any(element.attr(key) is not None for key in ("itemscope", "itemtype", "typeof"))


def _properties(element: Element) -> list[str]:
    names = element.attr("itemprop") or element.attr("property") or ""
    return list(dict.fromkeys(map(local_name, names.split())))

"""Reads a page's microdata and RDFa Lite, as the objects that JSON-LD would give."""

from collections.abc import Iterator
from functools import cached_property

from pyrecipe.errors import InputError
from pyrecipe.text.formats.schema_org.json_ld import local_name
from pyrecipe.text.formats.schema_org.recipes import DETAILS, INGREDIENTS, PARTS, STEPS, TEXT, TITLE
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP
from pyrecipe.text.layout.html_text import Element, blocks, line_of

_WANTED = frozenset((*STEPS, *INGREDIENTS, *TITLE, *PARTS, *TEXT, *DETAILS))
_CONTENT = frozenset((*PARTS, *TEXT, "value"))
# References can multiply a page, so reading may cost only so many times its size.
_PASSES = 5
_ALLOWANCE = 2_000_000  # characters, for small pages
_TAG_COST = 100

Item = dict[str, list[object]]


def items(root: Element, source: str) -> list[tuple[Item, int]]:
    """Returns each item that is no part of another's steps or ingredients, with its line."""
    reader = _ItemReader(root, source)
    for element in root.iter():
        if _is_item(element) and element not in reader.seen:
            reader.read(element, (), is_part=False)
    return reader.found


class _ItemReader:
    """Reads the items of one page, within a budget that its size sets."""

    def __init__(self, root: Element, source: str) -> None:
        self.found: list[tuple[Item, int]] = []
        self.seen: set[Element] = set()
        self._root, self._source, self._spent = root, source, 0

    def read(self, element: Element, owners: tuple[Element, ...], is_part: bool) -> Item:
        if len(owners) == MAX_DEPTH:
            raise InputError(f"{self._source}:{line_of(element)}: the page's items are {TOO_DEEP}")
        self.seen.add(element)
        owners = (*owners, element)
        item: Item = {"@type": [*(element.get("itemtype") or element.get("typeof") or "").split()]}
        if not is_part:
            self.found.append((item, line_of(element)))
        marked = list(self._marked(element))
        if element.get("itemref"):
            marked.sort(key=lambda pair: self._order[pair[0]])
        in_steps: list[object] = []
        for child, names in marked:
            value: object
            if not _is_item(child):
                value = self._text(child)
            elif child in owners or (not names and child in self.seen):
                continue
            else:
                value = part = self.read(child, owners, is_part=bool(names))
                in_steps += part.get(INGREDIENTS[0], []) if names else []
            for name in names:
                item.setdefault(name, []).append(value)
        if in_steps and item.keys().isdisjoint(INGREDIENTS):
            item[INGREDIENTS[0]] = in_steps
        if is_part and item.keys().isdisjoint(_CONTENT):  # a step with no text marked inside it
            item["text"] = [self._text(element, without=("position", "requiredquantity"))]
        return item

    def _marked(self, item: Element) -> Iterator[tuple[Element, list[str]]]:
        """Yields the properties and items under `item` and the elements that it refers to."""
        referred = [self._ids[key] for key in item.get("itemref", "").split() if key in self._ids]
        pending = [(element, _WANTED) for element in reversed([*item, *referred])]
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
            if names and not (names == ["description"] and len(element)):
                yield element, names
                wanted = wanted.difference(names, TITLE, TEXT)  # its text has them already
            pending += [(child, wanted) for child in reversed(element)]

    def _text(self, element: Element, without: tuple[str, ...] = ()) -> object:
        if given := element.get("value" if element.tag in ("data", "meter") else "content"):
            return given
        for inner in element.iter():
            self._charge(inner)
        shown = blocks(element, lambda e: any(n in without for n in _properties(e)), marked=False)
        return [block.text for block in shown]

    def _charge(self, element: Element) -> None:
        """Counts an element against the budget."""
        self._spent += _cost(element)
        if self._spent > _ALLOWANCE and self._spent > _PASSES * self._size:
            raise InputError(f"{self._source}: the page's items repeat too much of it")

    @cached_property
    def _size(self) -> int:
        return sum(map(_cost, self._root.iter()))

    @cached_property
    def _order(self) -> dict[Element, int]:
        return {element: position for position, element in enumerate(self._root.iter())}

    @cached_property
    def _ids(self) -> dict[str | None, Element]:
        return {element.get("id"): element for element in reversed(self._order)}  # the first wins


def _cost(element: Element) -> int:
    read = map(element.get, ("itemprop", "property", "itemtype", "typeof", "itemref"))
    texts = (element.text, element.tail, element.get("content"), element.get("value"), *read)
    return _TAG_COST + sum(len(text) for text in texts if text)


def _is_item(element: Element) -> bool:
    return any(element.get(key) is not None for key in ("itemscope", "itemtype", "typeof"))


def _properties(element: Element) -> list[str]:
    names = element.get("itemprop") or element.get("property") or ""
    return list(dict.fromkeys(map(local_name, names.split())))

"""Microdata and RDFa Lite: a page's marked elements, as the objects that JSON-LD would give."""

from lxml import etree

from pyrecipe.errors import InputError
from pyrecipe.text.formats.markup import Element, element_lines, line_of
from pyrecipe.text.formats.schema_org import INGREDIENTS, PARTS, STEPS, TEXT, TITLE, local_name
from pyrecipe.text.lines import MAX_DEPTH, TOO_DEEP

_WANTED = frozenset((*STEPS, *INGREDIENTS, *TITLE, *PARTS, *TEXT))

Item = dict[str, list[object]]


def items(root: Element, source: str) -> list[tuple[Item, int]]:
    """Each item that is no part of another's steps or ingredients, with its line."""
    found: list[tuple[Item, int]] = []
    scopes: list[tuple[Element, Item]] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if event == "end":
            if scopes and scopes[-1][0] is element:
                _fill_if_bare(*scopes.pop(), is_part=bool(scopes and _properties(element)))
            continue
        names = _properties(element) if scopes else []
        owner = scopes[-1][1] if scopes else {}
        types = element.get("itemtype") or element.get("typeof")
        value: object
        if types is not None or element.get("itemscope") is not None:
            line = line_of(element)
            if len(scopes) == MAX_DEPTH:
                raise InputError(f"{source}:{line}: the page's items are {TOO_DEEP}")
            item: Item = {"@type": [*(types or "").split()]}
            scopes.append((element, item))
            value = item
            if not names:
                found.append((item, line))
        elif names and not _wraps_properties(element, names):
            value = element.get("content") or element_lines(element)
            walk.skip_subtree()
        else:
            continue
        for name in names:
            owner.setdefault(name, []).append(value)
    return found


def _properties(element: Element) -> list[str]:
    names = element.get("itemprop") or element.get("property") or ""
    return [name for name in dict.fromkeys(map(local_name, names.split())) if name in _WANTED]


def _wraps_properties(element: Element, names: list[str]) -> bool:
    """Whether this is a description, which some sites put around the whole recipe."""
    return names == ["description"] and len(element) > 0


def _fill_if_bare(element: Element, item: Item, is_part: bool) -> None:
    """Give a step its visible text, where the page marked no property inside it."""
    if is_part and len(item) == 1:
        item["text"] = [*element_lines(element)]

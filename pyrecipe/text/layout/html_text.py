"""Parses HTML, and gives the lines of text that a browser would show."""

from collections.abc import Callable, Iterator
from typing import TypeAlias, cast

from lxml import etree

from pyrecipe.errors import InputError
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.layout.blocks import Block

MAX_TAGS = 500_000

Element: TypeAlias = etree._Element

_INVISIBLE_TAGS = word_set(
    "head script style template noscript svg iframe object video audio button select textarea "
    "figcaption del s strike"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = _HEADINGS.keys() | word_set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figure "
    "footer form header hr legend li main nav ol p pre section summary table tr ul"
)
_CELLS = word_set("td th")


def parse_html(text: str, place: str) -> Element:
    """Returns the root of the page's tree. A page that is too large or too deep is refused."""
    if text.count("<") > MAX_TAGS:
        raise InputError(f"{place}: the page has more than {MAX_TAGS:,} tags")
    # A huge tree may be 2,048 elements deep, and hold the images that browsers save inline.
    parser = etree.HTMLParser(
        encoding="utf-8", huge_tree=True, no_network=True, remove_comments=True, remove_pis=True
    )
    # libxml2 leaves what follows the end tag out of the tree, where a browser reads on.
    text = text.replace("</html>", "").replace("</HTML>", "")
    root: Element | None = etree.fromstring(text.encode(errors="replace") or b" ", parser)
    if any(entry.type_name == "ERR_RESOURCE_LIMIT" for entry in parser.error_log):
        raise InputError(f"{place}: the page is nested more than 2,048 levels deep")
    return etree.Element("html") if root is None else root


def line_of(element: Element) -> int:
    return cast(int | None, element.sourceline) or 1


def fragment_lines(text: str, place: str) -> list[str]:
    """Returns the lines of a string that has tags in it. Its own line breaks count too."""
    return element_lines(parse_html(f"<pre>{text}</pre>", place))


def element_lines(element: Element) -> list[str]:
    return [block.text for block in blocks(element, marked=False)]


def blocks(
    root: Element, is_excluded: Callable[[Element], bool] = lambda _: False, marked: bool = True
) -> Iterator[Block]:
    """Yields the visible lines under `root`.

    If `marked`, list items start with a bullet or a number.
    """
    line = _LineBuilder()
    preformatted = 0
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        tag, opens = element.tag, event == "start"
        if tag in _BLOCKS or (tag == "br" and opens):
            yield from line.finish(gap=tag != "br")
        preformatted += (tag == "pre") * (1 if opens else -1)
        if not opens:
            text = None if element is root else element.tail
            line.close(tag)
        elif element is not root and (tag in _INVISIBLE_TAGS or is_excluded(element)):
            walk.skip_subtree()
            continue
        else:
            text = element.text
            line.open(element, marked)
        first, *others = (text or "").split("\n") if preformatted else [text or ""]
        line.parts.append(first)
        for other in others:
            yield from line.finish(gap=not "".join(line.parts).strip())
            line.parts.append(other)
    yield from line.finish(gap=True)


class _LineBuilder:
    """Collects the text of one line, with its heading level and list marker."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._number, self._level, self._marker, self._gap = 1, 0, "", True

    def open(self, element: Element, marked: bool) -> None:
        tag = element.tag
        if tag in _BLOCKS:
            self._number = line_of(element)
        if tag in _HEADINGS:
            self._level = _HEADINGS[tag]
        elif tag == "li" and marked:
            parent = element.getparent()
            self._marker = "1. " if parent is not None and parent.tag == "ol" else "- "
        elif tag in _CELLS:
            self.parts.append(" ")

    def close(self, tag: str) -> None:
        if tag in _HEADINGS:
            self._level = 0
        elif tag == "li":
            self._marker = ""

    def finish(self, gap: bool) -> Iterator[Block]:
        if text := " ".join("".join(self.parts).split()):
            marker = "" if self._level else self._marker
            yield Block(self._number, marker + text, self._level, self._gap)
            self._marker, self._gap = "", False
        self.parts.clear()
        self._gap |= gap

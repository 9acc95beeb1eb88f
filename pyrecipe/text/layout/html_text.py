"""Parses HTML, and gives the lines of text that a browser would show."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from turbohtml import Element, Node, Text, parse

from pyrecipe.errors import InputError
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.layout.blocks import BOLD_LEVEL, Block

MAX_TAGS = 500_000
HIDDEN = "it is hidden"

_TEXTLESS_TAGS = word_set(
    "head title script style template noscript svg iframe object video audio select textarea"
)
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = _HEADINGS.keys() | word_set(
    "address article aside blockquote body caption center dd details dialog div dl dt fieldset "
    "figcaption figure footer form header hr legend li main menu nav ol p pre section summary "
    "table tr ul"
)
_HIDING_STYLE = re.compile(
    r"display\s*:\s*none|visibility\s*:\s*hidden|:\s*-\d{4,}px", re.IGNORECASE
)
_HIDING_CLASSES = word_set(
    "hidden hide d-none is-hidden invisible sr-only visually-hidden visuallyhidden "
    "screen-reader-text screen-reader-only"
)
_SHOWN_ON_A_DESKTOP = re.compile(r"\b(?:d-)?(?:sm|md|lg|xl)[-:](?:block|flex|grid|inline|table)")

_STEP_NUMBER = re.compile(r"\s*+(?:step\s*+)?(\d{1,3})[.):]?\s*+", re.IGNORECASE)
_FRACTION = re.compile(r"\d{1,2}[/\u2044]\d")
_FOOTNOTE_MARK = re.compile(r"\[\w{1,3}\]|[*†‡]+")
_RAISED = str.maketrans("0123456789o", "⁰¹²³⁴⁵⁶⁷⁸⁹°")


@dataclass(frozen=True, slots=True, eq=False)
class Veil:
    """An element whose text a reader of the page passes over."""

    element: Element
    reason: str
    outer: "Veil | None"


class PageLine(NamedTuple):
    """A line of a page, and where it stands in the page's tree."""

    block: Block
    element: Element  # the innermost block element around it
    veil: Veil | None
    is_link: bool  # for the most part


def parse_html(markup: str | bytes, place: str) -> Element:
    """Returns the tree that a browser would build. Bytes are decoded as a browser decodes them."""
    tags = markup.count("<") if isinstance(markup, str) else markup.count(b"<")
    if tags <= MAX_TAGS:
        root = parse(markup, allow_declarative_shadow_roots=False).root or Element("html")
        # The parser opens unclosed tags anew in each paragraph, which multiplies them.
        if tags < MAX_TAGS / 20 or next(islice(root.iter_elements(), MAX_TAGS, None), None) is None:
            return root
    raise InputError(f"{place}: the page has more than {MAX_TAGS:,} tags")


def line_of(element: Element) -> int:
    return element.source_line or 1


def why_unseen(element: Element) -> str:
    """Says why an element is no part of the running text, or returns "" if it is."""
    if element.tag in ("del", "s", "strike"):
        return "it is struck out"
    if element.tag in ("button", "figcaption"):
        return "it is a button or a caption"
    classes = element.attr("class") or ""
    is_hidden = (
        element.attr("hidden") not in (None, "until-found")
        or _HIDING_STYLE.search(element.attr("style") or "")
        or not (_HIDING_CLASSES.isdisjoint(classes.split()) or _SHOWN_ON_A_DESKTOP.search(classes))
    )
    return HIDDEN if is_hidden else ""


def blocks(root: Element, why_veiled: Callable[[Element], str] = why_unseen) -> Iterator[Block]:
    """Yields the visible lines under `root`. List items start with a bullet or a number."""
    return (line.block for line in PageText(root, why_veiled).lines if not line.veil)


class PageText:
    """All the lines under an element, seen or not, and the range of them that each element has.

    A veiled element that `is_skimmed` gives one line with all of its text, which is far quicker.
    """

    def __init__(
        self,
        root: Element,
        why_veiled: Callable[[Element], str],
        is_skimmed: Callable[[Veil], bool] = lambda _: False,
    ) -> None:
        self.lines: list[PageLine] = []
        self.spans: dict[Element, range] = {}
        self._is_skimmed = is_skimmed
        self._line = _Line()
        self._owners = [root]
        self._veil: Veil | None = None
        self._inside = dict.fromkeys(("a", "b", "strong", "pre"), 0)
        self._levels = [0]
        self._gap = True
        # Not by recursion, since a page may be as deep as Python's stack.
        walks = [self._walk(root, "")]
        while walks:
            if (inner := next(walks[-1], None)) is None:
                walks.pop()
            else:
                walks.append(self._walk(inner, why_veiled(inner)))
        self._finish()

    def _walk(self, element: Element, reason: str) -> Iterator[Element]:
        """Adds the text of an element, pausing at each child element."""
        tag, outer = element.tag, self._line
        if tag in _BLOCKS:
            self._finish()
        if reason:
            veil = Veil(element, reason, self._veil)
            if self._is_skimmed(veil):
                if text := " ".join(element.to_text().split()):
                    self.lines.append(PageLine(Block(line_of(element), text), element, veil, False))
                return
            self._line, self._veil = _Line(), veil
        start = len(self.lines)
        self._open(element, tag)
        for child in element.children:
            if isinstance(child, Text):
                self._add(child.data, child)
            elif isinstance(child, Element) and child.tag not in _TEXTLESS_TAGS:
                yield child
        self._close(tag)
        if reason and self._veil:
            self._finish(gap=False)
            self._line, self._veil = outer, self._veil.outer
        if len(self.lines) > start:
            self.spans[element] = range(start, len(self.lines))

    def _open(self, element: Element, tag: str) -> None:
        if tag in self._inside:
            self._inside[tag] += 1
        if tag in _BLOCKS:
            self._owners.append(element)
            self._levels.append(_HEADINGS.get(tag, self._levels[-1]))
        if tag == "li" and element is not self._owners[0]:
            self._line.marker = "1. " if _tag_of(element.parent) == "ol" else "- "
        elif tag == "br":
            self._finish(gap=not self._line.parts)
        elif tag in ("td", "th"):
            self._line.add(" ")

    def _close(self, tag: str) -> None:
        if tag in self._inside:
            self._inside[tag] -= 1
        if tag in _BLOCKS:
            self._finish()
            self._owners.pop()
            self._levels.pop()
        if tag == "li":
            self._line.marker = ""

    def _add(self, text: str, node: Text) -> None:
        if not self._line.parts and text.isspace() and not self._inside["pre"]:
            return
        inside = self._inside
        first, *others = text.split("\n") if inside["pre"] else (text,)
        if _tag_of(node.parent) == "sup" or (inside["a"] and _is_in_sup(node)):
            first = self._line.raised(first, node, is_link=bool(inside["a"]))
        self._line.add(first, inside["a"], inside["b"] + inside["strong"])
        for other in others:
            self._finish(gap=not self._line.parts)
            self._line.add(other)

    def _finish(self, gap: bool = True) -> None:
        line = self._line
        if line.parts:
            text, owner, level = line.text(), self._owners[-1], self._levels[-1]
            if not (level or line.plain or line.marker or text.endswith((".", "!"))):
                level = BOLD_LEVEL
            block = Block(line_of(owner), text if level else line.marker + text, level, self._gap)
            self.lines.append(PageLine(block, owner, self._veil, line.linked > 0.8 * line.size))
            line.clear()
            self._gap = False
        self._gap |= gap


class _Line:
    """The pieces of one line. Style sheets keep apart some that the markup runs together."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.clear()

    def clear(self) -> None:
        self.parts.clear()
        self.marker = ""
        self.size = self.linked = self.plain = 0  # characters: all, in links, and not in bold

    def text(self) -> str:
        return " ".join("".join(self.parts).replace("\u2044", "/").split())

    def add(self, text: str, in_links: int = 0, in_bold: int = 0) -> None:
        if size := len(text.strip()):
            self.size += size
            self.linked += size if in_links else 0
            self.plain += 0 if in_bold else len(text.strip(": \n\t\xa0"))
            if self.parts:
                self._set_apart(text)
        if size or (text and self.parts):
            self.parts.append(text)

    def raised(self, text: str, node: Text, is_link: bool) -> str:
        """Returns a superscript as plain text: a numerator, a degree sign, a power or nothing."""
        before = self.parts[-1][-1] if self.parts else " "
        after = node.parent.next_sibling if node.parent else None
        if text.isdigit() and after is not None and after.text.lstrip()[:1] in ("/", "\u2044"):
            return f" {text}"
        if is_link or _FOOTNOTE_MARK.fullmatch(text) or (text.isdigit() and before in ".,;!"):
            return ""
        is_sign = text.isdigit() or (text == "o" and before.isdigit())
        return text.translate(_RAISED) if is_sign and self.parts else text

    def _set_apart(self, text: str) -> None:
        number = len(self.parts) <= 2 and _STEP_NUMBER.fullmatch("".join(self.parts))
        if number and text[0].isupper() and text[1:2].islower() and len(text.split()) > 1:
            is_glued = not self.parts[-1][-1].isspace()
            if is_glued or self.marker == "1. ":
                self.parts[:], self.marker = [], f"{number[1]}. "
                return
        last = self.parts[-1][-1]
        is_new_word = text[0].isupper() and text[1:2].islower() and (last.isalnum() or last in ".:")
        if is_new_word or (last.isdigit() and _FRACTION.match(text)):
            self.parts.append(" ")


def _tag_of(node: Node | None) -> str:
    return node.tag if isinstance(node, Element) else ""


def _is_in_sup(node: Text) -> bool:
    return node.parent is not None and _tag_of(node.parent.parent) == "sup"

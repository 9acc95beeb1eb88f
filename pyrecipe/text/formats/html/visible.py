"""A page's lines, with what each of them looks like: a heading, a step, an ingredient."""

import re
from collections.abc import Iterator
from functools import cached_property

from turbohtml import Element

from pyrecipe.text.formats.html.furniture import Furniture
from pyrecipe.text.layout.blocks import BOLD_LEVEL
from pyrecipe.text.layout.coverage import instructing_words
from pyrecipe.text.layout.html_text import HIDDEN, PageLine, PageText, Veil
from pyrecipe.text.layout.line_patterns import (
    has_amount,
    has_object,
    has_stop,
    is_instruction,
    mentions_action,
    strip_numbering,
)
from pyrecipe.text.layout.sections import Section, section_of

_PAST_FIRST_CLASS = re.compile(r"\d+| .*")
_HOW_TO = re.compile(
    r"how (?:to|do (?:you|i)) (?:make|cook|prepare|bake)\b"
    r"|.{0,60} (?:instructions|directions|method):?$"
    r"|(?:let.s |get )(?:get )?(?:cook|bak)|make it\W*$",
    re.IGNORECASE,
)


class Line:
    """One line of a page. Its wording is judged only if it is asked for."""

    def __init__(self, line: PageLine) -> None:
        self.block, self.element, self.veil, self.is_link = line
        self.level = self.block.level

    @cached_property
    def text(self) -> str:
        """The line without its bullet or number."""
        return strip_numbering(self.block.text)

    @cached_property
    def size(self) -> int:
        return len(self.text.split())

    @property
    def is_item(self) -> bool:
        return self.text != self.block.text

    @property
    def is_numbered(self) -> bool:
        return self.is_item and self.block.text[0].isalnum()

    @property
    def number(self) -> int:
        """The number that the line is written with, or 0."""
        found = self.is_numbered and re.search(r"\d{1,4}", self.block.text[:12])
        return int(found[0]) if found else 0

    @cached_property
    def list(self) -> Element | None:
        """The list that the line is in."""
        item = self.element.closest("li")
        return item.parent if item and isinstance(item.parent, Element) else None

    @cached_property
    def section(self) -> Section | None:
        """The section that this line is the heading of."""
        if (self.is_link and not self.level) or (
            len(self.block.text) > 80 and ":" not in self.block.text[:60]
        ):
            return None
        text = self.text if self.level else self.block.text
        heading = None if self.is_item and not self.level else section_of(text[:200])
        if heading and not (heading[1] and heading[0] is Section.ASIDE):
            return heading[0]
        if not self.level or self.is_item or has_stop(text):
            return None
        if _HOW_TO.match(text):
            return Section.STEPS
        # "Buying tips", "Ingredients for the sauce"
        words = text.rstrip(":").split()
        ends = filter(None, map(section_of, words[-1:] + words[:1])) if len(words) < 6 else ()
        named = next(iter(ends), (None,))[0]
        return (
            named
            if named in (Section.ASIDE, Section.INGREDIENTS) and not has_object(text)
            else None
        )

    @property
    def is_heading(self) -> bool:
        return bool(self.section) or bool(self.level and not has_stop(self.text))

    @cached_property
    def is_amount(self) -> bool:
        if not (has_amount(self.text) and self.level in (0, BOLD_LEVEL)):
            return False
        if not has_stop(self.text):
            return self.size < 15 or self.instructing <= self.size / 2
        return self.size < 25 and self.instructing <= self.size / 2

    @cached_property
    def instructing(self) -> int:
        return 0 if self.is_link else instructing_words(self.text)

    @cached_property
    def worth(self) -> float:
        """How much the line speaks for being part of a method, in words. It may speak against."""
        if self.is_heading or not self.text:
            return 0
        if self.is_link:
            return -self.size - 1
        if self.is_amount:
            return -2
        if self.instructing and (self.size > 2 or self.is_item or has_stop(self.text)):
            return (2 * self.instructing + self.size) / 3
        if self.is_numbered and (self.size > 3 or has_stop(self.text)):
            return self.size / 3
        if not has_stop(self.text):
            return -1 - self.size / 3
        return self.size / (4 if is_instruction(self.text) or mentions_action(self.text) else -4)

    @cached_property
    def shape(self) -> tuple[str, ...]:
        """How the line is marked up. The steps of a method are all marked up alike."""
        return markup_shape(self.element)

    def is_seen_from(self, veil: Veil | None) -> bool:
        """Whether the line is in sight for a reader who has lifted `veil`, as by opening a tab."""
        while veil is not None and veil is not self.veil:
            veil = veil.outer
        return veil is self.veil

    @property
    def is_in_furniture(self) -> bool:
        return self.veil is not None and self.veil.reason != HIDDEN


class VisiblePage:
    """The lines of a page, and the range of them that each element holds."""

    def __init__(self, root: Element, skims_furniture: bool) -> None:
        def is_skimmed(veil: Veil) -> bool:
            return skims_furniture and veil.reason != HIDDEN and not veil.element.select_one("h1")

        text = PageText(root, Furniture(root), is_skimmed)
        self.root = root
        self.lines = list(map(Line, text.lines))
        self.spans = text.spans

    def lift(self, veils: list[Veil]) -> None:
        """Brings into sight what the veils and those around them hide."""
        lifted: set[Element] = set()
        veil: Veil | None
        for veil in veils:
            while veil and veil.element not in lifted:
                lifted.add(veil.element)
                veil = veil.outer
        for line in self.lines:
            if line.veil and line.veil.element in lifted:
                line.veil = None

    def around(self, at: int) -> Iterator[range]:
        """Yields the ever larger ranges that the elements around a line hold."""
        element, size = self.lines[at].element, 0
        for each in (element, *element.ancestors):
            span = self.spans.get(each) if isinstance(each, Element) else None
            if span and len(span) > size and at in span:
                size = len(span)
                yield span

    def named_spans(self, *names: str) -> list[range]:
        """Returns the ranges of the elements that have one of `names` in their class or id."""
        selector = ", ".join(f"[{key}*={name} i]" for name in names for key in ("class", "id"))
        spans = filter(None, map(self.spans.get, self.root.select(selector)))
        return [span for span in spans if len(span) < max(len(self.lines), 2) * 0.9]


def covered(spans: list[range]) -> Iterator[int]:
    """Yields each index once, of ranges that are in the order of their starts."""
    end = 0
    for span in spans:
        yield from range(max(end, span.start), span.stop)
        end = max(end, span.stop)


def markup_shape(element: Element) -> tuple[str, ...]:
    """Returns the tag and first class of an element and of its parent, without serial numbers."""
    pair = (each for each in (element, element.parent) if isinstance(each, Element))
    return tuple(
        f"{each.tag}.{_PAST_FIRST_CLASS.sub('', each.attr('class') or '')}" for each in pair
    )

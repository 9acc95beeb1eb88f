"""Reads Markdown: CommonMark with tables and front matter."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, Stream, too_long
from pyrecipe.text.layout.blocks import Block
from pyrecipe.text.layout.front_matter import split_front_matter
from pyrecipe.text.layout.outline import outline_recipes
from pyrecipe.text.schema import Recipe

MAX_MARKDOWN = 2_000_000  # characters
MAX_LINES = 100_000  # the parser keeps several tokens for each

_BOLD_LEVEL = 7  # a line all in bold is a heading below any other
_INLINE_DEPTH = 4  # brackets in brackets; each level costs another pass over the text
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
_SHORTCODE = re.compile(r"\{\{[<%][^{}]*+\}\}")  # Hugo's
_FOOTNOTE = re.compile(r"^\[\^[\w-]++\]:.*+|\[\^[\w-]++\]", re.MULTILINE)
_WIKI_LINK = re.compile(r"(!?)\[\[(?:[^][|\n]*+\|)?([^][|\n]*+)\]\]")  # Obsidian's; "!" embeds


def read(stream: Stream) -> Iterator[Recipe]:
    title, text = split_front_matter(stream.whole(MAX_MARKDOWN))
    if text.count("\n") > MAX_LINES:
        raise InputError(f"{stream.source}: the file has more than {MAX_LINES:,} lines")
    heading = [Block(1, title, level=1)] if title else []
    return outline_recipes(chain(heading, markdown_blocks(text, stream.source)), stream.source)


@cache
def _parser(depth: int) -> MarkdownIt:
    # Without "code", a recipe that was pasted with an indent is still read.
    parser = MarkdownIt("commonmark", {"maxNesting": depth})
    return parser.enable(["table", "strikethrough"]).disable(["code", "inline"])


def markdown_blocks(text: str, source: str) -> Iterator[Block]:
    """Yields the lines that the Markdown would show."""
    references: dict[str, object] = {}
    context, line = _Context(), 1
    for token in _parser(MAX_DEPTH + 2).parse(_without_extensions(text), references):
        line = token.map[0] + 1 if token.map else line
        if token.level > MAX_DEPTH:  # the parser would drop the rest in silence
            raise InputError(f"{source}:{line}: {TOO_DEEP}")
        if token.type == "inline":
            yield from context.blocks(_spans(token.content, references, f"{source}:{line}"), line)
        elif token.type == "html_block":
            yield from _html_blocks(token.content, source, line)
        elif token.type == "tr_close":
            yield from context.close_row(line)
        else:
            context.update(token)


class _Context:
    """The heading, list item or table row that the parser's tokens are inside."""

    def __init__(self) -> None:
        self._marker, self._level, self._is_column_name = "", 0, False
        self._cells: list[str] | None = None

    def update(self, token: Token) -> None:
        match token.type:
            case "heading_open" | "heading_close":
                self._level = int(token.tag[1]) if token.nesting > 0 else 0
            case "list_item_open":
                self._marker = "1. " if token.info else "- "
            case "list_item_close":
                self._marker = ""
            case "tr_open":
                self._cells = []
            case "th_open" | "td_open":
                self._is_column_name = token.tag == "th"

    def blocks(self, spans: Sequence[Token], line: int) -> Iterator[Block]:
        """Yields the lines of a paragraph or a heading. A table's cell is kept for `close_row`."""
        lines = _lines(spans)
        if self._cells is not None:
            self._cells += [] if self._is_column_name else lines
        elif self._level or (not self._marker and len(lines) == 1 and _is_bold_heading(spans)):
            yield Block(line, " ".join(lines), self._level or _BOLD_LEVEL)
        else:
            for offset, text in enumerate(lines):
                yield Block(line + offset, self._marker + _CHECKBOX.sub("", text), gap=not offset)
                self._marker = ""

    def close_row(self, line: int) -> list[Block]:
        """Returns the row's cells as one line, unless it has none."""
        cells, self._cells = self._cells, None
        return [Block(line, " ".join(cells))] if cells else []


def _html_blocks(html: str, source: str, line: int) -> Iterator[Block]:
    from pyrecipe.text.layout.html_text import blocks, parse_html

    return (block._replace(line=line) for block in blocks(parse_html(html, f"{source}:{line}")))


def _without_extensions(text: str) -> str:
    """Returns the text without the common syntax that CommonMark would show as it is typed."""
    text = _FOOTNOTE.sub("", _SHORTCODE.sub("", text))
    return _WIKI_LINK.sub(lambda link: "" if link[1] else link[2], text)


def _spans(content: str, references: dict[str, object], place: str) -> list[Token]:
    """Returns a paragraph's inline tokens. Parsing them one paragraph at a time bounds the cost."""
    if len(content) > MAX_TEXT:
        raise too_long(place, "the paragraph", MAX_TEXT)
    parser = _parser(_INLINE_DEPTH)
    return parser.inline.parse(content, parser, references, [])


def _lines(spans: Sequence[Token]) -> list[str]:
    parts, struck = [], 0
    for span in spans:
        if span.type in ("softbreak", "hardbreak") or span.content.lower().startswith("<br"):
            parts.append("\n")
        elif span.tag == "s":
            struck += span.nesting
        elif span.type in ("text", "text_special", "code_inline") and not struck:
            parts.append(span.content)
    return list(filter(None, map(str.strip, "".join(parts).split("\n"))))


def _is_bold_heading(spans: Sequence[Token]) -> bool:
    shown = [span for span in spans if span.type != "text" or span.content.strip(": ")]
    is_bold = [span.type for span in shown] == ["strong_open", "text", "strong_close"]
    return is_bold and not shown[1].content.endswith((".", "!"))

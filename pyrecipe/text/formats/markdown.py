"""Reads Markdown: CommonMark with tables and front matter."""

import html
import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, Stream, too_long
from pyrecipe.text.layout.blocks import BOLD_LEVEL, Block
from pyrecipe.text.layout.front_matter import split_front_matter
from pyrecipe.text.layout.line_patterns import has_stop, is_statement, tells_the_cook
from pyrecipe.text.layout.outline import outline_recipes
from pyrecipe.text.schema import Kind, Recipe

MAX_MARKDOWN = 2_000_000  # characters
MAX_LINES = 100_000  # the parser keeps several tokens for each

_INLINE_DEPTH = 4  # brackets in brackets; each level costs another pass over the text
_COMPARISON = re.compile(r"<\w++(?: (?!hidden)\w++)++ ?>")  # "if a<b and c>d" has no tag
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
# Hugo's shortcodes, and Obsidian's comments
_UNSHOWN = re.compile(r"\{\{[<%][^{}]*+\}\}|(?<!\S)%%[^%\n]*+%%")
_HIGHLIGHT = re.compile(r"(?<![\w=])==(\w[^=\n]*+)(?<! )==")
_FOOTNOTE = re.compile(r"^\[\^[\w-]++\]:", re.MULTILINE)
_FOOTNOTE_MARK = re.compile(r"\[\^[\w-]++\]")
_NOTE_TYPES = "(?:attention|caution|danger|hint|important|info|note|tip|warning)"
# GitHub's and Obsidian's, in a quote
_CALLOUT = re.compile(rf"\[!{_NOTE_TYPES}\]|{_NOTE_TYPES}:?$", re.IGNORECASE)
_ADMONITION = re.compile(rf"^[ \t]*+(?:!!!|\?\?\?\+?|:::++) ?({_NOTE_TYPES})\b.*+", re.MULTILINE)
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
            place = f"{source}:{line}"
            yield from context.blocks(_spans(token.content, references, place), line, place)
        elif token.type == "html_block":
            yield from _html_blocks(token.content, line, f"{source}:{line}")
        elif token.type == "fence":
            yield from _fenced_blocks(token, line + 1)
        elif token.type == "tr_close":
            yield from context.close_row(line)
        else:
            context.update(token)


class _Context:
    """The heading, list item, quote or table row that the parser's tokens are inside."""

    def __init__(self) -> None:
        self._marker, self._level, self._is_column_name = "", 0, False
        self._items: list[bool] = []  # for each open item, whether it is numbered
        self._quotes: list[bool] = []  # for each open quote, whether it is a callout
        self._cells: list[str] | None = None

    def update(self, token: Token) -> None:
        match token.type:
            case "heading_open" | "heading_close":
                self._level = int(token.tag[1]) if token.nesting > 0 else 0
            case "list_item_open":
                self._marker = f"{int(token.info) % 100}. " if token.info else "- "
                self._items.append(bool(token.info))
            case "list_item_close":
                self._marker = ""
                self._items.pop()
            case "blockquote_open":
                self._quotes.append(False)
            case "blockquote_close":
                self._quotes.pop()
            case "tr_open":
                self._cells = []
            case "th_open" | "td_open":
                self._is_column_name = token.tag == "th"

    def blocks(self, spans: Sequence[Token], line: int, place: str) -> Iterator[Block]:
        """Yields the lines of a paragraph or a heading. A table's cell is kept for `close_row`."""
        lines, unshown = _lines(spans, line, place)
        if self._cells is not None:
            self._cells += lines
        elif self._level or (not self._marker and len(lines) == 1 and _is_bold_heading(spans)):
            yield Block(line, " ".join(lines), self._level or BOLD_LEVEL)
        elif lines and not self._items and _is_link(spans):
            yield Block(line, " ".join(lines), kind=Kind.FURNITURE, reason="it is only a link")
        elif lines and self._is_note(lines[0]):
            yield Block(line, " ".join(lines), kind=Kind.NOTE, reason="it is set off as a quote")
        else:
            # A numbered item's later paragraphs belong to its step.
            gap = bool(self._marker) or self._items[-1:] != [True]
            for offset, text in enumerate(lines):
                yield Block(line + offset, self._marker + _CHECKBOX.sub("", text), gap=gap)
                self._marker, gap = "", False
        yield from unshown

    def _is_note(self, text: str) -> bool:
        """Whether a paragraph is in a callout, or is a quote that only states something."""
        if not self._quotes:
            return False
        self._quotes[-1] |= _CALLOUT.match(text) is not None
        is_quoted_remark = not self._marker and is_statement(text) and not tells_the_cook(text)
        return self._quotes[-1] or is_quoted_remark

    def close_row(self, line: int) -> list[Block]:
        """Returns the row's cells as one line, unless it has none."""
        cells, self._cells = self._cells, None
        row = Block(line, " ".join(cells or ()))
        if self._is_column_name:
            row = row._replace(kind=Kind.FURNITURE, reason="it names a table's columns")
        return [row] if cells else []


def _fenced_blocks(fence: Token, first: int) -> Iterator[Block]:
    """Yields the lines between fences: as text, unless the fence names a programming language."""
    is_code = fence.info.strip().lower() not in ("", "text", "txt", "plain", "plaintext", "recipe")
    gap = True
    for line, text in enumerate(map(str.strip, fence.content.split("\n")), first):
        if text and is_code:
            yield Block(line, text, kind=Kind.FURNITURE, reason="it is fenced as code")
        elif any(map(str.isalnum, text)):
            yield Block(line, text, gap=gap)
        gap = not any(map(str.isalnum, text))


def _html_blocks(markup: str, line: int, place: str) -> Iterator[Block]:
    from pyrecipe.text.layout.html_text import blocks, parse_html

    return (block._replace(line=line) for block in blocks(parse_html(markup, place)))


def _without_extensions(text: str) -> str:
    """Returns the text without the common syntax that CommonMark would show as it is typed."""
    text = _FOOTNOTE_MARK.sub("", _FOOTNOTE.sub("Note:", _UNSHOWN.sub("", text)))
    text = _HIGHLIGHT.sub(r"\1", text)
    text = _ADMONITION.sub(lambda found: f"{found[1].title()}:", text)
    return _WIKI_LINK.sub(lambda link: "" if link[1] else link[2], text)


def _spans(content: str, references: dict[str, object], place: str) -> list[Token]:
    """Returns a paragraph's inline tokens. Parsing them one paragraph at a time bounds the cost."""
    if len(content) > MAX_TEXT:
        raise too_long(place, "the paragraph", MAX_TEXT)
    parser = _parser(_INLINE_DEPTH)
    return parser.inline.parse(content, parser, references, [])


def _lines(spans: Sequence[Token], line: int, place: str) -> tuple[list[str], list[Block]]:
    """Returns the lines that a paragraph shows, and its pictures and struck-out words."""
    is_html = any(map(_is_tag, spans))
    parts, unshown, struck = [], [], 0
    for span in spans:
        if span.type in ("softbreak", "hardbreak"):
            parts.append("\n")
        elif span.tag == "s":
            struck += span.nesting
        elif _is_tag(span):
            parts.append(span.content)
        elif span.type in ("text", "text_special", "code_inline", "html_inline") and not struck:
            parts.append(html.escape(span.content) if is_html else span.content)
        elif span.content.strip():
            reason = "it is struck out" if struck else "it describes a picture"
            unshown.append(Block(line, span.content, kind=Kind.FURNITURE, reason=reason))
    shown = "".join(parts)
    if is_html:
        shown = "\n".join(block.text for block in _html_blocks(f"<pre>{shown}", line, place))
    return [text for text in map(str.strip, shown.split("\n")) if text.strip(":")], unshown


def _is_tag(span: Token) -> bool:
    return span.type == "html_inline" and not _COMPARISON.fullmatch(span.content)


def _is_link(spans: Sequence[Token]) -> bool:
    is_link = len(spans) == 3 and spans[0].type == "link_open"
    return is_link and not has_stop(spans[1].content)


def _is_bold_heading(spans: Sequence[Token]) -> bool:
    shown = [span for span in spans if span.type != "text" or span.content.strip(": ")]
    is_bold = [span.type for span in shown] == ["strong_open", "text", "strong_close"]
    return is_bold and not shown[1].content.endswith((".", "!"))

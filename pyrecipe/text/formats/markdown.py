"""Markdown: CommonMark with tables and front matter."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.token import Token

from pyrecipe.errors import InputError
from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.io.lines import MAX_DEPTH, TOO_DEEP, Stream, too_long
from pyrecipe.text.layout.front_matter import split_front_matter
from pyrecipe.text.layout.line_roles import Block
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
    return outline_recipes(chain(heading, _blocks(text, stream.source)), stream.source)


@cache
def _parser(depth: int) -> MarkdownIt:
    # Without "code", a recipe that was pasted with an indent is still read.
    parser = MarkdownIt("commonmark", {"maxNesting": depth})
    return parser.enable(["table", "strikethrough"]).disable(["code", "inline"])


def _blocks(text: str, source: str) -> Iterator[Block]:
    references: dict[str, object] = {}
    marker, level, line, is_column_name = "", 0, 1, False
    cells: list[str] | None = None
    for token in _parser(MAX_DEPTH + 2).parse(_without_extensions(text), references):
        line = token.map[0] + 1 if token.map else line
        if token.level > MAX_DEPTH:  # the parser would drop the rest in silence
            raise InputError(f"{source}:{line}: {TOO_DEEP}")
        match token.type:
            case "heading_open" | "heading_close":
                level = int(token.tag[1]) if token.nesting > 0 else 0
            case "list_item_open":
                marker = "1. " if token.info else "- "
            case "list_item_close":
                marker = ""
            case "tr_open":
                cells = []
            case "tr_close":
                if cells:
                    yield Block(line, " ".join(cells))
                cells = None
            case "th_open" | "td_open":
                is_column_name = token.tag == "th"
            case "html_block":
                from pyrecipe.text.layout.html_text import blocks, parse_html

                root = parse_html(token.content, f"{source}:{line}")
                yield from (block._replace(line=line) for block in blocks(root))
            case "inline":
                spans = _spans(token.content, references, f"{source}:{line}")
                if cells is not None:
                    cells += [] if is_column_name else _lines(spans)
                    continue
                lines = _lines(spans)
                if level or (not marker and len(lines) == 1 and _is_bold_heading(spans)):
                    yield Block(line, " ".join(lines), level or _BOLD_LEVEL)
                    continue
                for offset, words in enumerate(lines):
                    yield Block(line + offset, marker + _CHECKBOX.sub("", words), gap=not offset)
                    marker = ""


def _without_extensions(text: str) -> str:
    """The text without the common syntax that CommonMark would show as it is typed."""
    text = _FOOTNOTE.sub("", _SHORTCODE.sub("", text))
    return _WIKI_LINK.sub(lambda link: "" if link[1] else link[2], text)


def _spans(content: str, references: dict[str, object], place: str) -> list[Token]:
    """A paragraph's inline tokens. Parsing them one paragraph at a time bounds the cost."""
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

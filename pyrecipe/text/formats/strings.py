"""Reads a JSON string or a table's cell as it would be shown, without its HTML or Markdown."""

import html
import re

from pyrecipe.text.io.fields import MAX_TEXT
from pyrecipe.text.layout.blocks import Block

_NAMES = (
    "a abbr article b big blockquote br button center code dd del div dl dt em figcaption figure "
    "font h[1-6] hr i iframe img ins label li mark noscript ol p pre s script section small span "
    r"strike strong style sub sup table tbody td th thead tr u ul \w++[-:][\w-]++"
)
# Its attributes must have values, or else "if a<b and c>d" would have a tag.
_TAG = re.compile(
    rf"(</?(?:{_NAMES.replace(' ', '|')})(?:\s(?=[^<>]*?=|hidden|\s*+/?>)[^<>]*+)?/?>"
    r"|</[a-z]\w*+>|<[a-z]\w*+>(?=[^<>]*+</)|<[a-z]\w*+\s++[\w-]++=[^<>]*+>|<!--[^<>]*+>)",
    re.IGNORECASE,
)
_MARKDOWN = re.compile(
    r"\]\(|^#{1,6} |(?<![\w*])(\*{1,3}|_{1,2}|`|~~)[^\s*_`~][^*_`~\n]*+(?<!\s)\1", re.MULTILINE
)
_MAY_HAVE_MARKUP = re.compile(r"[<&\\*_`~#\]]|[.!],")
_ESCAPED_BREAK = re.compile(r"(?:\\r)?\\n(?![a-z])")  # in JSON that was encoded twice
_JOINED_BY_COMMA = re.compile(r"(?<=[a-z)]{2}[.!]),(?=[A-Z])")  # a list, as JavaScript prints it


def shown_lines(text: str, place: str) -> list[Block]:
    """Returns the lines of a string. One that has no markup stays whole."""
    if not _MAY_HAVE_MARKUP.search(text):
        return [Block(0, text)]
    text = _ESCAPED_BREAK.sub("\n", _unescaped(_unescaped(text)))  # sites escape once or twice
    if len(pieces := _TAG.split(text)) > 1:
        from pyrecipe.text.layout.html_text import blocks, parse_html

        pieces[::2] = [piece.replace("<", "&lt;") for piece in pieces[::2]]
        return list(blocks(parse_html(f"<pre>{''.join(pieces)}", place)))
    if len(text) <= MAX_TEXT and _MARKDOWN.search(text):
        from pyrecipe.text.formats.markdown import markdown_blocks

        return list(markdown_blocks(text.replace("<", r"\<"), place))
    return [Block(0, line) for line in _JOINED_BY_COMMA.split(text)]


def shown_texts(texts: list[str], place: str) -> list[str]:
    """Returns the lines of several strings."""
    if not _MAY_HAVE_MARKUP.search(" ".join(texts)):
        return texts
    return [block.text for text in texts for block in shown_lines(text, place)]


def _unescaped(text: str) -> str:
    # Only entities with their semicolon: `html.unescape` alone finds one in "salt&notes".
    return re.sub(r"&#?\w{1,32};", lambda entity: html.unescape(entity[0]), text)

"""Splits off front matter: the block of settings that opens a Markdown or Cooklang file."""

import re
from typing import NamedTuple

_BLOCK = re.compile(
    r"\s*+(---|\+\+\+)[ \t]*+\n(.*?)^(?:\1|\.\.\.)[ \t]*+$", re.DOTALL | re.MULTILINE
)
_SETTING = re.compile(r"^[\w\"' -]++[:=]", re.MULTILINE)
_TITLE = re.compile(r"^title[ \t]*+[:=](.*)", re.IGNORECASE | re.MULTILINE)


class FrontMatter(NamedTuple):
    """Both texts start with as many blank lines as they have lines above them in the file."""

    text: str
    is_toml: bool
    body: str


def find_front_matter(text: str) -> FrontMatter | None:
    block = _BLOCK.match(text)
    if not block or not _SETTING.search(block[2]):  # only text between two rules
        return None
    above, body = (("\n" * text.count("\n", 0, at)) for at in (block.start(2), block.end()))
    return FrontMatter(above + block[2], block[1] == "+++", body + text[block.end() :])


def split_front_matter(text: str) -> tuple[str, str]:
    """Returns the front matter's title, and the text with blank lines in its place."""
    if not (front := find_front_matter(text)):
        return "", text
    setting = _TITLE.search(front.text)
    title = setting[1].strip() if setting else ""
    if title[:1] in "\"'" and title[:1] == title[-1:]:
        title = title[1:-1].replace('\\"', '"').replace("''", "'").strip()
    return title, front.body

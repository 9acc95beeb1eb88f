"""Splits off front matter: the block of settings that opens a Markdown or Cooklang file."""

import re

_BLOCK = re.compile(r"\s*+(---|\+\+\+)[ \t]*+\n(.*?)^\1[ \t]*+$", re.DOTALL | re.MULTILINE)
_SETTING = re.compile(r"^[\w\"' -]++[:=]", re.MULTILINE)
_TITLE = re.compile(r"^title[ \t]*+[:=](.*)", re.IGNORECASE | re.MULTILINE)


def split_front_matter(text: str) -> tuple[str, str]:
    """Returns the front matter's title, and the text with blank lines in its place."""
    block = _BLOCK.match(text)
    if not block or not _SETTING.search(block[2]):  # only text between two rules
        return "", text
    setting = _TITLE.search(block[2])
    title = setting[1].strip() if setting else ""
    if title[:1] in "\"'" and title[:1] == title[-1:]:
        title = title[1:-1].replace('\\"', '"').replace("''", "'").strip()
    return title, "\n" * block[0].count("\n") + text[block.end() :]

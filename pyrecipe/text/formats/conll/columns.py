"""Finds a CoNLL file's separator and columns, from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from pyrecipe.text.formats.conll.tags import OUTSIDE, Tag, parse_tag

DOCUMENT_START = re.compile(r'\s*+"?-DOCSTART-|# newdoc\b', re.IGNORECASE)
COMMENT = re.compile(r"#")

_SEPARATORS = "\t ,;|"
_SPACES = re.compile(r"[ \t]+")  # Not a no-break space, which can be a token.
_QUOTED = re.compile(r'"(?:[^"]|"")++"')  # as a spreadsheet saves a cell
_TOKEN_NAME = re.compile(r"(?:token|word|form)s?|text", re.IGNORECASE)
_SENTENCE_NAME = re.compile(r"sent(?:ence)?[ _-]?(?:id|idx|index|no|num|number|#)?", re.IGNORECASE)
_MOST_FAULTS = 0.2  # Of the rows. They are reported when the file is read.
_FEWEST_OUTSIDE = 0.2  # Of tags with no prefix, which only their O's tell from other words.
_FEWEST_PLAIN_ROWS = 5  # That show a file to be CoNLL, if no tag has a prefix.
_CHUNK = "NP"  # CoNLL-2003 has syntactic chunks before its entities.


class Columns(NamedTuple):
    """How a file's rows are divided, and the positions of their cells."""

    separator: str
    width: int
    token: int
    tag: int
    has_prefixes: bool
    sentence: int | None  # that names each token's sentence, in place of blank lines
    other_tags: tuple[int, ...]  # that are not read

    def cells(self, line: str) -> list[str]:
        """Splits a row. A token may hold the separator, and cells at the end may be missing."""
        cells = _split(line, self.separator)
        if len(cells) > self.width == 2 and not COMMENT.match(line):
            tag = cells.pop(-self.tag)
            token = self.separator.join(cells).strip()
            return [token, tag] if self.tag else [tag, token]
        return cells + [""] * (self.width - len(cells))

    def tag_in(self, cells: Sequence[str]) -> Tag | None:
        is_last = self.tag == self.width - 1 and not COMMENT.match(cells[0])
        return parse_tag(cells[-1 if is_last else self.tag], self.has_prefixes)

    def is_header(self, cells: Sequence[str]) -> bool:
        tag = self.tag_in(cells)
        is_named = tag is None or (not self.has_prefixes and tag != OUTSIDE)
        return is_named and _TOKEN_NAME.fullmatch(cells[self.token]) is not None


def find_columns(lines: Sequence[str], *, is_certain: bool) -> Columns | None:
    """Returns the columns of `lines`, if they hold tokens and tags.

    `is_certain` says that the file's name or its -DOCSTART- shows it to be CoNLL.
    """
    body = [line for line in lines if not (DOCUMENT_START.match(line) or COMMENT.match(line))]
    for separator in _SEPARATORS:
        rows = [row for line in body if any(row := _split(line, separator))]
        if rows and (columns := _columns(rows, separator, is_certain)):
            return columns
    return None


def _columns(rows: list[list[str]], separator: str, is_certain: bool) -> Columns | None:
    width = Counter(map(len, rows)).most_common(1)[0][0]
    first = rows[0]
    if len(first) != width or (len(rows) > 1 and any(map(_TOKEN_NAME.fullmatch, first))):
        rows = rows[1:]  # It is a title or a header.
    table = list(zip(*(row for row in rows if len(row) == width), strict=True))
    if len(table) < 2:
        return None
    needed = (0.5 if is_certain else 1 - _MOST_FAULTS) * len(rows)
    tags = [at for at, cells in enumerate(table) if _holds_tags(cells, needed, is_certain)]
    has_prefixes = bool(tags)
    if not tags and _holds_types(table[-1], needed, is_certain):
        tags = [width - 1]
    others = [at for at in range(width) if at not in tags]
    if not (tags and others):
        return None
    wanted = [at for at in tags if _CHUNK not in _types(table[at])] or tags
    tag, *unread = [at for at in wanted if _types(table[at])] or wanted[-1:]
    named = [at for at in others if len(first) == width and _TOKEN_NAME.fullmatch(first[at])]
    ids = [at for at in others if _is_names(table[at])]
    words = [at for at in others if at not in ids and not _is_numbers(table[at])]
    token = (named or words or others)[0]
    headed = [at for at in ids if len(first) == width and _SENTENCE_NAME.fullmatch(first[at])]
    sentence = max(headed or [at for at in ids if at < token], default=None)
    return Columns(separator, width, token, tag, has_prefixes, sentence, tuple(unread))


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        return _SPACES.split(line.strip(" \t"))
    if separator == "\t":  # Here a lone quotation mark is a token.
        cells = [cell.strip(" ") for cell in line.split("\t")]
        cells = [c[1:-1].replace('""', '"') if _QUOTED.fullmatch(c) else c for c in cells]
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, strict=True), [""])
        except csv.Error:
            cells = line.split(separator)
        cells = [cell.strip(" ") for cell in cells]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _holds_tags(cells: Sequence[str], needed: float, is_certain: bool) -> bool:
    tags = [cell for cell in cells if parse_tag(cell)]
    if len(tags) < needed or (len(tags) < len(cells) and not _types(tags)):
        return False  # Among nothing but O's, the others are types with no prefix.
    has_typed = any(len(tag) > 2 for tag in tags)
    if is_certain:
        return has_typed or "O" in tags
    return (has_typed and len(tags) > 1) or ("O" in tags and len(tags) >= _FEWEST_PLAIN_ROWS)


def _holds_types(cells: Sequence[str], needed: float, is_certain: bool) -> bool:
    is_enough = cells.count("O") >= (1 if is_certain else _FEWEST_PLAIN_ROWS)
    valid = sum(parse_tag(cell, has_prefixes=False) is not None for cell in cells)
    return is_enough and valid >= needed and cells.count("O") >= _FEWEST_OUTSIDE * len(cells)


def _types(cells: Sequence[str]) -> set[str]:
    return {tag.type for cell in cells if (tag := parse_tag(cell)) and tag.type}


def _is_numbers(cells: Sequence[str]) -> bool:
    return all(cell.replace("-", "").isdecimal() for cell in cells)


def _is_names(cells: Sequence[str]) -> bool:
    """Whether a column names sentences or documents: most cells are blank, or repeat the last."""
    return 2 * sum(cell in ("", before) for before, cell in pairwise(cells)) >= len(cells)

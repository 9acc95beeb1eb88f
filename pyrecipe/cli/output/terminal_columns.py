"""Wraps and styles text in columns of a fixed width. Rich's tables take many times as long."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from pyrecipe.cli.output.display_text import one_line

# Text, and the parameters of its ANSI style: "1" for bold, "" for none.
Span = tuple[str, str]


def styled(text: str, style: str) -> str:
    return f"\x1b[{style}m{text}\x1b[0m" if style and text else text


def column(spans: Iterable[Span], width: int) -> list[str]:
    """Returns the text, made safe to print, in lines that are each `width` terminal cells wide."""
    text, ranges = "", []
    for words, style in spans:
        start = len(text)
        text += one_line(words)
        if style:
            ranges.append((start, len(text), style))
    lines = []
    for start, end in _wrap(text, width):
        padding = " " * (width - _cells(text[start:end]))
        line = ""
        for left, right, style in ranges:
            if left < end and right > start:
                left, right = max(left, start), min(right, end)
                line += text[start:left] + styled(text[left:right], style)
                start = right
        lines.append(line + text[start:end] + padding)
    return lines


def side_by_side(columns: Sequence[list[str]], widths: Sequence[int], gap: str) -> list[str]:
    return [
        gap.join([line or " " * width for line, width in zip(lines, widths, strict=True)])
        for lines in zip_longest(*columns)
    ]


def _cells(text: str) -> int:
    return len(text) if text.isascii() else cell_len(text)


def _wrap(text: str, width: int) -> Iterator[tuple[int, int]]:
    start = 0
    while start < len(text):
        ahead = text[start : start + width]
        if _cells(ahead) > width:
            ahead = chop_cells(ahead, width)[0]
        end = start + max(len(ahead), 1)
        if end < len(text) and (space := text.rfind(" ", start, end + 1)) > start:
            end = space
        yield start, end
        start = end + text.startswith(" ", end)

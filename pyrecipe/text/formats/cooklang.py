"""Reads Cooklang, in which a recipe's steps mark their ingredients, cookware and timers."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import partial
from heapq import merge
from itertools import groupby, pairwise, takewhile
from pathlib import Path

from pyrecipe.text.io.lines import MAX_LINE, Stream
from pyrecipe.text.layout.cleanup import declared, make_recipe
from pyrecipe.text.layout.front_matter import split_front_matter
from pyrecipe.text.layout.line_patterns import has_stop, is_instruction, strip_numbering
from pyrecipe.text.layout.remarks import remark_kind
from pyrecipe.text.schema import Kind, Recipe, SourceLine
from pyrecipe.text.sentences import is_dangling

_COMMENT = re.compile(r"\[-.*?(?:-\]|\Z)|(?<![-\\])--(?!-)[^\n]*+", re.DOTALL)
_COMPONENT = re.compile(
    r"""
    \\(?P<escaped>[@#~{}\\-])
    | (?P<kind>[@#~]) (?P<modifiers>(?:[@?+-]|&(?:\([=~\d]{1,5}\))?){0,4}+) (?!\s)
      (?: (?P<name>[^@#~{}\n]{0,200}+) \{(?P<amount>[^{}\n]*+)\}
          (?:\((?P<note>[^()\n]*+)\))?
        | (?P<word>[^\s@#~{}]++) )
    """,
    re.VERBOSE,
)


def read(stream: Stream) -> Iterator[Recipe]:
    title, text = split_front_matter(stream.whole(MAX_LINE))
    lines = [SourceLine(Kind.TITLE, title, 1, "the metadata gives it")] if title else []
    for block in _blocks(text):
        ingredients: list[str] = []
        if block.kind is Kind.STEP:
            step = _COMPONENT.sub(partial(_component_text, ingredients=ingredients), block.text)
            block = block._replace(text=step)
        lines += [block, *declared(Kind.INGREDIENT, ingredients, block.line, "a step marks it")]
    if stream.source.lower().endswith(".cook") and all(each.kind != Kind.TITLE for each in lines):
        lines.insert(
            0, SourceLine(Kind.TITLE, Path(stream.source).stem, 0, "it is the file's name")
        )
    recipe = make_recipe(lines, f"{stream.source}:1", stream.source)
    if recipe.steps:
        yield recipe


def _blocks(text: str) -> Iterator[SourceLine]:
    """Yields the comments, settings, section names, notes and steps, in order."""
    comments, line, end = [], 1, 0
    for comment in _COMMENT.finditer(text):
        line, end = line + text.count("\n", end, comment.start()), comment.start()
        comments.append(SourceLine(Kind.FURNITURE, comment[0], line, "it is a comment"))
    # A comment leaves nulls behind, so that its lines do not divide a step.
    text = _COMMENT.sub(lambda found: "\0" + "\n\0" * found[0].count("\n"), text)
    return merge(_paragraphs(text), comments, key=lambda block: block.line)


def _paragraphs(text: str) -> Iterator[SourceLine]:
    numbered = enumerate(map(str.strip, text.split("\n")), 1)
    for opening, group in groupby(numbered, lambda line: _opening(line[1])):
        lines = [(at, shown) for at, line in group if (shown := line.replace("\0", "").strip())]
        if opening == ">>":
            yield from (_setting(line, at) for at, line in lines)
        elif opening == "=":
            for at, line in lines:
                yield SourceLine(Kind.SECTION, line.strip("= "), at, "it opens with '='")
        elif lines and lines[0][1].startswith(">"):
            note = " ".join(line.lstrip("> ") for _, line in lines)
            yield SourceLine(Kind.NOTE, note, lines[0][0], "it opens with '>'")
        elif lines:
            yield from _steps(lines)


def _opening(line: str) -> str:
    """Returns what a line opens with, if that sets it apart from a paragraph."""
    return next((mark for mark in (">>", "=") if line.startswith(mark)), "text" if line else "")


def _setting(line: str, at: int) -> SourceLine:
    """Reads metadata in the old style: ">> servings: 2"."""
    text = line.lstrip("> ")
    key, _, value = text.partition(":")
    if key.strip().lower() == "title":
        return SourceLine(Kind.TITLE, value, at, "the metadata gives it")
    return SourceLine(remark_kind(text) or Kind.FURNITURE, text, at, "it is metadata")


def _steps(lines: Sequence[tuple[int, str]]) -> Iterator[SourceLine]:
    """Yields a paragraph as one step, unless its writer gave each step a line and no stop."""
    starts = [0] + [
        at for at in range(1, len(lines)) if _starts_anew(lines[at - 1][1], lines[at][1])
    ]
    for start, end in pairwise([*starts, len(lines)]):
        step = " ".join(line for _, line in lines[start:end]).removesuffix("\\")
        yield SourceLine(Kind.STEP, step, lines[start][0], "it is a paragraph")


def _starts_anew(previous: str, line: str) -> bool:
    if previous.endswith("\\"):  # a backslash ends a line within a step
        return True
    if line.startswith(">") or strip_numbering(line) != line:
        return not is_dangling(previous)
    is_open = has_stop(previous) or is_dangling(previous)
    is_cased_alike = line[0].isupper() == previous[0].isupper()
    return not is_open and is_cased_alike and is_instruction(_COMPONENT.sub("it", line) + ".")


def _component_text(found: re.Match[str], ingredients: list[str]) -> str:
    """Returns the plain text of a component. An ingredient is also added to `ingredients`."""
    if found["escaped"]:
        return found["escaped"]
    rest = ""
    if word := found["word"]:
        name = "".join(takewhile(lambda letter: unicodedata.category(letter)[0] != "P", word))
        rest = word[len(name) :]
        if not name or (found["kind"] == "~" and name[0].isdigit()):  # "~5 minutes" is prose
            return found[0]
    else:
        name = found["name"].strip()
        if name.startswith(("./", "../")):  # another recipe
            name = name.rpartition("/")[2]
    amount = " ".join((found["amount"] or "").replace("%", " ").strip("=* ").split())
    name, _, alias = name.partition("|")
    note = found["note"]
    if found["kind"] != "@":
        words = amount or name if found["kind"] == "~" else alias or name
        return words + (f" ({note})" if note else rest)
    if "&" not in found["modifiers"]:  # that refers back to an earlier one
        ingredients.append(f"{amount} {name}, {note}" if note else f"{amount} {name}")
    return (alias or name) + rest

"""Plain text: each paragraph is a recipe, and each of its unwrapped lines a step."""

from collections.abc import Iterable, Iterator
from itertools import chain, groupby, islice

from pyrecipe.errors import InputError
from pyrecipe.text.lines import MAX_LINE, Line
from pyrecipe.text.schema import Record, as_record
from pyrecipe.text.sentences import unwrap

# A file of one sentence a line has no paragraphs. Cutting it keeps memory flat, and gives
# training some groups to hold out.
MAX_STEPS = 50


def read_plain(lines: Iterable[Line], source: str) -> Iterator[Record]:
    for has_text, paragraph in groupby(lines, key=lambda line: bool(line[1])):
        if has_text:
            yield from _recipes(paragraph, source)


def _recipes(paragraph: Iterator[Line], source: str) -> Iterator[Record]:
    first = next(paragraph)
    place = f"{source}:{first[0]}"
    size = 0

    def texts() -> Iterator[str]:
        nonlocal size
        for number, text in chain([first], paragraph):
            size += len(text)
            if size > MAX_LINE:
                raise InputError(
                    f"{source}:{number}: the paragraph is longer than {MAX_LINE:,} characters"
                )
            yield text

    steps = unwrap(texts())
    while batch := list(islice(steps, MAX_STEPS)):
        yield as_record({"steps": batch}, place, source)
        size = 0

"""Writes records as one web page that needs no other file, no network and no script."""

import base64
import hashlib
import re
import shutil
import zlib
from collections.abc import Iterator, Sequence
from importlib.resources import files
from itertools import chain, groupby
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple, TextIO

import jinja2

from pyrecipe.cli.output import Record, display_text, graph
from pyrecipe.cli.output.grouping import group_by_recipe, is_recipe
from pyrecipe.cli.output.timeline import COLOURS, Row, Stroke, Timeline

_PACKAGE = files("pyrecipe.cli.output")
_PLACE = re.compile(r"(.*?)(?::(\d+)(?:: .*)?)?", re.S)  # a file, and a line in it
_CONTENTS_IN_MEMORY = 1 << 20  # characters; the rest waits in a temporary file
_MOST_UNFOLDED = 100  # entries of the contents

# The icon of a state, or else of its dimension.
_ICONS = {
    "shape:separated": "cut",
    "shape": "shaped",
    "cleanliness": "cleaned",
    "composition": "combined",
    "cookedness": "cooked",
    "temperature:hot": "hot",
    "temperature:cold": "cold",
    "temperature": "room",
    "location": "moved",
}


class Part(NamedTuple):
    """A rendered recipe, or a sentence that is in none."""

    title: str  # for such a sentence, its file
    is_recipe: bool
    markup: str


class _Event(NamedTuple):
    record: Record
    row: Row
    link: str | None  # what it follows, in words
    bar: tuple[float, float] | None  # its start and length, in percent of the recipe's time


class _Sentence(NamedTuple):
    record: Record
    lines: list[Stroke]  # that run past its text
    events: list[_Event]


def render(records: list[Record]) -> list[Part]:
    return list(map(_part, group_by_recipe(records)))


class Writer:
    """Writes the page around the parts, as they come.

    A section is a recipe, or a run of sentences from one file. The contents can only be written
    after the last, and the stylesheet moves them to the top. The first part is held back until it
    is known whether the tab's title is its alone.
    """

    def __init__(self, stream: TextIO, entities_only: bool = False) -> None:
        self._stream, self._entities_only = stream, entities_only
        self._held: Part | None = None
        self._last: Part | None = None
        self._sections = self._recipes = 0
        self._has_result = False  # A refusal leaves no page.
        self._contents = SpooledTemporaryFile(_CONTENTS_IN_MEMORY, "w+", encoding="ascii")  # noqa: SIM115

    def write(self, rendered: Sequence[list[Part]]) -> None:
        self._has_result = True
        for part in chain.from_iterable(rendered):
            if self._held:
                self._begin(self._held, part)
            if self._last:
                self._add(part)
            else:
                self._held = part

    def close(self) -> None:
        """Ends the page, and leaves the stream open."""
        with self._contents:
            if not self._has_result:
                return
            if not self._last:
                self._begin(self._held or Part("No sentences", False, ""), None)
            self._put(_page.section_end() + _page.main_end())
            if (count := self._sections) > 1:
                are_recipes = count == self._recipes and not self._entities_only
                self._put(_page.contents(count, are_recipes, count <= _MOST_UNFOLDED))
                self._contents.seek(0)
                shutil.copyfileobj(self._contents, self._stream)
                self._put(_page.contents_end())
            self._put(_page.foot(self._entities_only))

    def _begin(self, first: Part, second: Part | None) -> None:
        has_more = second and _starts_section(first, second)
        style = (_PACKAGE / "page.css").read_text("ascii")
        digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
        self._held = None
        self._put(_page.head(f"{first.title} and more" if has_more else first.title, style, digest))
        self._add(first)

    def _add(self, part: Part) -> None:
        if not self._last or _starts_section(self._last, part):
            self._sections += 1
            self._recipes += part.is_recipe
            if self._last:
                self._put(_page.section_end())
            self._put(_page.section(self._sections, part))
            self._contents.write(_ascii(_page.entry(self._sections, part)))
        self._stream.write(part.markup)
        self._last = part

    def _put(self, markup: str) -> None:
        self._stream.write(_ascii(markup))


def _starts_section(previous: Part, part: Part) -> bool:
    return previous.is_recipe or part.is_recipe or previous.title != part.title


def _part(records: list[Record]) -> Part:
    first, events = records[0], graph.events_of(records)
    timeline, times = Timeline(events), graph.schedule(events)
    total = max([each.end for each in times.values()], default=0)
    bars = {
        row: (round(100 * start / total, 1), round(100 * (end - start) / total, 1))
        for row, (start, end) in times.items()
        if len(times) > 1 and is_recipe(records)  # One bar alone would compare with nothing.
    }
    sentences = list(_sentences(records, timeline, bars))
    place = _PLACE.fullmatch(first.get("source", ""))
    assert place
    if not is_recipe(records):
        markup = _page.lone(sentences[0], place[2], timeline.lanes)
        return Part(place[1] or "Sentences", False, _ascii(markup))
    title = first.get("title") or place[1] or "Untitled recipe"
    time = display_text.time_text(total) if total else ""
    steps = [(n, list(own)) for n, own in groupby(sentences, lambda each: each.record["step"])]
    markup = _page.recipe(records, title, steps, time, timeline.lanes)
    return Part(title, True, _ascii(markup))


def _sentences(
    records: list[Record], timeline: Timeline, bars: dict[int, tuple[float, float]]
) -> Iterator[_Sentence]:
    unusual, links = graph.links(records), graph.links(records, every=True)
    number = 0
    for record in records:
        sentence = _Sentence(record, timeline.above(number), [])
        for event in record.get("events", ()):
            row = timeline.row(number)
            link = (unusual if row.is_complete else links).get(event.get("id"))
            sentence.events.append(_Event(event, row, link, bars.get(number)))
            number += 1
        yield sentence


def _icon_of(state: str) -> str:
    return _ICONS.get(state) or _ICONS.get(state.partition(":")[0], "changed")


def _colour_of(entity_type: str) -> int:
    """Returns a colour that is the same for a type in every process, which `hash` is not."""
    return zlib.crc32(entity_type.encode(errors="replace")) % COLOURS


def _printable(value: object) -> object:
    # Not isinstance: the template's own markup is a subclass of str.
    return display_text.one_line(value) if type(value) is str else value


def _ascii(markup: str) -> str:
    """Escapes all but ASCII, so that the page is right whatever encoding the shell saves it in."""
    return markup.encode("ascii", "xmlcharrefreplace").decode()


_environment = jinja2.Environment(
    autoescape=True, finalize=_printable, trim_blocks=True, lstrip_blocks=True
)
_page: Any = _environment.from_string(
    (_PACKAGE / "page.jinja").read_text("utf-8"),
    globals={"display_text": display_text, "icon_of": _icon_of, "colour_of": _colour_of},
).module

"""Finds the lines of an ingredient list that a recipe's steps use, and those that they do not."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple, TypedDict

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.flow_model import Entry
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS, IngredientIndex
from pyrecipe.actions.tracking.mentions import (
    Mention,
    read_heading,
    read_line,
    read_phrase,
    word_key,
)
from pyrecipe.text.english.numbers import NUMBER, value_of

_EXCEPT = re.compile(
    r"\b(?:except(?:ing)?|excluding|apart from|other than|(?:but|save)(?= (?:not |for )?the ))"
    r"(?: not| for)? (.*?)(?=[.;:()]| (?:in|into|to|with|until|then|together) |$)",
    re.I,
)
_WORD = re.compile(r"[^\W\d_]+")
_FIRST_FEW = re.compile(rf"\b(?:first|next) ({NUMBER}) ingredients")
_UNLISTED_LOGIT = 1.0  # A food that the list lacks takes more evidence.
_MOST_LINES = 10  # of one food, among which the nearest is looked for
_LONGEST_NAME = 40  # characters
_REACH_BEFORE, _REACH_AFTER = 25, 200  # characters that can narrow a group


class Ingredient(TypedDict):
    name: str
    line: int | None  # None for a food that the list lacks


class _Group(NamedTuple):
    """A phrase such as "the dry ingredients", and the event's list that it is to fill."""

    mention: Mention
    context: str  # its words, with those just before them
    exceptions: str
    is_sure: bool
    added: list[Ingredient]


class IngredientList:
    """A recipe's listed foods. Each line is used by the first step that asks for its food."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._unused: dict[str, list[int]] = {}  # each name's lines
        self._last_used: dict[str, int] = {}
        self._excepted: set[str] = set()
        self._line = 0  # that was taken last
        self._headings: dict[int, tuple[str, ...]] = {}  # that each line stands under
        self.index = IngredientIndex(self._unused)
        self.keys: list[str] = []  # of the words by which the steps may call its foods
        heading: tuple[str, ...] = ()
        for number, line in enumerate(lines):
            if (title := read_heading(line)) is not None and number + 1 < len(lines):
                heading = title
                continue
            if heading:
                self._headings[number] = heading
            for food in read_line(line):
                self._unused.setdefault(self.index.add(food), []).append(number)
                self.keys += food.keys + food.aliases + words.CATEGORIES_OF.get(food.kind, ())

    def resolve(self, entries: Sequence[Sequence[Entry]]) -> list[list[Ingredient]]:
        """Returns the ingredients that enter with each event, given the names that it has for them.

        Groups are filled last, since "all the ingredients" are not those that a later step names.
        """
        result: list[list[Ingredient]] = [[] for _ in entries]
        groups: list[_Group] = []
        for own, added in zip(entries, result, strict=True):
            excepted = range(0)
            for entry in own:
                if entry.start not in excepted:
                    excepted = self._add(entry, added, groups) or excepted
        for group in groups:
            self._fill(group)
        for added in result:
            if len(added) > 1:  # "the zest and juice of a lemon"
                added[:] = {(food["name"], food["line"]): food for food in added}.values()
        return result

    def unused(self, steps: Sequence[str]) -> list[Ingredient]:
        """Returns the listed foods that no step has used, in the list's order.

        A food that the steps name and do not except was more likely missed, or is a tool.
        """
        foods = list(self._listed())
        said = set(map(word_key, _WORD.findall(" ".join(steps).lower()))) if foods else set()
        return [
            food
            for food in foods
            if (name := food["name"]) in self._last_used
            or name in self._excepted
            or self.index.foods[name].keys[-1] not in said
        ]

    def _add(self, entry: Entry, added: list[Ingredient], groups: list[_Group]) -> range | None:
        """Adds a name's foods, or puts off a group. Returns the offsets of what that excepts."""
        index, (sentence, start, end, logit) = self.index, entry
        mentions = read_phrase(text := sentence[start:end].lower())
        for mention in mentions:
            if mention.is_group and index.foods and not index.is_listed(mention):
                exception = _EXCEPT.search(sentence, end, end + _REACH_AFTER)
                context = sentence[max(start - _REACH_BEFORE, 0) : end].lower()
                exceptions = exception[1] if exception else ""
                groups.append(_Group(mention, context, exceptions, logit > 0, added))
                return exception and range(*exception.span(1))
            if names := index.find(mention):
                is_awaited = names[0] in self._unused and not mention.is_product
                added += map(self._use, names if logit > 0 or is_awaited else ())
            elif logit > (_UNLISTED_LOGIT if index.foods else 0):
                is_name = len(mentions) == 1 and len(text) < _LONGEST_NAME
                added.append({"name": text if is_name else mention.name, "line": None})
        return None

    def _listed(self, most: int | None = None) -> Iterator[Ingredient]:
        names = islice(self._unused.items(), most)
        rows = [(line, name) for name, lines in names for line in lines[:most]]
        return ({"name": name, "line": line} for line, name in sorted(rows, key=lambda row: row[0]))

    def _use(self, name: str, line: int | None = None) -> Ingredient:
        """Takes a line of this food, or more of the last one if none is left.

        Foods that are used together are listed together, so by default it takes the nearest line.
        """
        if lines := self._unused.get(name):
            if line is None:
                near = lines[:_MOST_LINES]
                line = near[0] if len(near) == 1 else min(near, key=lambda n: abs(n - self._line))
            lines.remove(line)
            self._last_used[name] = self._line = line
            if not lines:
                del self._unused[name]
        return {"name": name, "line": self._last_used[name]}

    def _fill(self, group: _Group) -> None:
        """Gives a group those unused foods that are of its kind, and that it does not except."""
        index, keys = self.index, group.mention.keys
        phrases = group.exceptions.split(",")
        left_out = {name for text in phrases for m in read_phrase(text) for name in index.find(m)}
        self._excepted |= left_out
        foods = [food for food in self._listed(MAX_INGREDIENTS) if food["name"] not in left_out]
        if kind := words.CATEGORIES.get(keys[-1]) or words.CONSISTENCIES.get(keys[0]):
            foods = [food for food in foods if index.is_in(kind, food["name"])]
        headings = [self._headings.get(food["line"] or 0, ()) for food in foods]
        named = {key for heading in headings for key in heading}.intersection(keys[:-1])
        if named:  # "the sauce ingredients"
            foods = [food for food, own in zip(foods, headings, strict=True) if named & {*own}]
        if few := _FIRST_FEW.search(group.context):
            foods = foods[: int(value_of(few[1]))]
        group.added.extend(self._use(food["name"], food["line"]) for food in foods)
        if not foods and group.is_sure and keys[-1] not in words.EVERYTHING:
            found = [self._use(name) for name in index.find(group.mention)]
            group.added.extend(found or [{"name": group.mention.name, "line": None}])

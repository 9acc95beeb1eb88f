"""Encodes a text and a room as the arrays that the goal network reads."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pyrecipe.ground.goals.labels import object_label
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.world.kinds import Words, name_words
from pyrecipe.ground.world.room import Room
from pyrecipe.ground.world.terms import State
from pyrecipe.text.english.morphology import singular

Array = NDArray[Any]

PAD, UNKNOWN = 0, 1  # word ids
NAME_LENGTH = 3  # the last words of a name that are embedded
# All that the network knows of an object whose name is new to it.
TRAITS = ("graspable", "surface", "container", "openable", "pressable", "sliceable")
# How a word may fit an object. The first two are by its own name.
MATCHES = ("head", "modifier", "kind", "hint", "joined")


class Sort(NamedTuple):
    """Objects that differ only in their numbers, such as `Mug_1` and `Mug_2`."""

    words: Words
    names: tuple[str, ...]
    label: str  # what stands for it in a goal model's table of meanings


NOTHING = Sort((), (), "")  # fills a slot that the goal leaves empty


class Encoded(NamedTuple):
    """A text in a room. With a batch dimension in front, several."""

    words: Array  # [tokens] ids
    plural: Array  # [tokens]
    matches: Array  # [tokens, sorts, MATCHES]
    names: Array  # [sorts, NAME_LENGTH] ids
    traits: Array  # [sorts, TRAITS and then: is NOTHING, is several]
    located: Array  # [sorts, sorts]: the share of the first that is in or on the second


class _RoomIndex:
    """A room's sorts, and which of them each word fits."""

    def __init__(self, room: Room) -> None:
        groups: dict[tuple[Words, frozenset[str]], list[str]] = {}
        for name in room.names:
            groups.setdefault((name_words(name), room.traits[name]), []).append(name)
        found = (Sort(key[0], (*own,), object_label(own[0], room)) for key, own in groups.items())
        self.sorts = (NOTHING, *found)
        self.number = {name: n for n, sort in enumerate(self.sorts) for name in sort.names}
        self.traits = np.zeros((len(self.sorts), len(TRAITS) + 2), np.float32)
        self.traits[0, -2] = 1
        self.fits: dict[str, set[tuple[int, int]]] = {}
        for number, ((words, traits), names) in enumerate(groups.items(), 1):
            self.traits[number] = [*(trait in traits for trait in TRAITS), 0, len(names) > 1]
            for position, word in enumerate(reversed(words)):
                self._add(word, number, "modifier" if position else "head")
            self._add(singular("".join(words)), number, "joined")
        known = vocabulary(room)
        for match, table in (("kind", known.exact), ("hint", known.hints)):
            for phrase, names in table.items():
                for name in filter(self.number.__contains__, names if phrase else ()):
                    self._add(phrase[-1], self.number[name], match)

    def _add(self, word: str, sort: int, match: str) -> None:
        self.fits.setdefault(word, set()).add((sort, MATCHES.index(match)))


_index = lru_cache(maxsize=32)(_RoomIndex)


def sorts_of(room: Room) -> tuple[Sort, ...]:
    """Returns what a slot may hold in a room, `NOTHING` first."""
    return _index(room).sorts


def encode(tokens: Sequence[str], room: Room, state: State, ids: Mapping[str, int]) -> Encoded:
    """Encodes tokens in a room. `ids` numbers the words that the network knows."""
    index, words = _index(room), [singular(token) for token in tokens]
    count = len(index.sorts)
    matches = np.zeros((len(words), count, len(MATCHES)), bool)
    for position, word in enumerate(words):
        for number, match in index.fits.get(word, ()):
            matches[position, number, match] = True
    names = np.full((count, NAME_LENGTH), PAD)
    for row, sort in zip(names, index.sorts, strict=True):
        own = [ids.get(word, UNKNOWN) for word in reversed(sort.words[-NAME_LENGTH:])]
        row[: len(own)] = own
    located = np.zeros((count, count), np.float16)
    for predicate, *terms in state:
        if predicate in ("on", "in") and terms[1] in index.number:
            thing, place = map(index.number.__getitem__, terms)
            located[thing, place] += 1 / len(index.sorts[thing].names)
    return Encoded(
        np.array([ids.get(word, UNKNOWN) for word in words]),
        np.array([word != token for word, token in zip(words, tokens, strict=True)]),
        matches,
        names,
        index.traits,
        located,
    )


def batched(texts: Sequence[Encoded]) -> Encoded:
    """Pads texts with zeros to one size, and stacks them. All but the ids become float32."""
    stacks = []
    for field, arrays in zip(Encoded._fields, zip(*texts, strict=True), strict=True):
        shape = map(max, zip(*(array.shape for array in arrays), strict=True))
        stack = np.zeros((len(arrays), *shape), int if field in ("words", "names") else np.float32)
        for row, array in zip(stack, arrays, strict=True):
            row[tuple(map(slice, array.shape))] = array
        stacks.append(stack)
    return Encoded(*stacks)

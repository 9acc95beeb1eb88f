"""The phrases that a room's objects answer to."""

import re
from collections.abc import Collection
from functools import lru_cache

from pyrecipe.ground.parsing.words import kinds_called
from pyrecipe.ground.world.kinds import Words, name_words
from pyrecipe.ground.world.room import Room
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.tokens import fold

_BROAD = frozenset(["item", "toiletry"])


class Vocabulary:
    """An object's own name and its kinds' words are exact; a hint only suggests it."""

    def __init__(self, room: Room) -> None:
        self.exact: dict[Words, list[str]] = {}
        self.hints: dict[Words, list[str]] = {}
        self.plurals: dict[str, list[str]] = {}  # the objects whose names end in a plural, by that
        self._room = room
        for name in room.names:
            if "portion" in room.traits[name]:
                continue
            above = [
                room.domain.kinds[trait]
                for trait in room.traits[name]
                if trait in room.domain.kinds
            ]
            above = [kind for kind in above if kind.name != "vessel" or "dish" in room.traits[name]]
            own = name_words(name)
            if own and not (last := _last_word(name)).endswith(own[-1]):
                self.plurals.setdefault(last, []).append(name)
            joined = (singular("".join(own)),)  # as in "take LongCup_2"
            for phrase in {
                own,
                joined,
                *room.kind[name].words,
                *(p for k in above for p in k.words),
            }:
                self.exact.setdefault(phrase, []).append(name)
            # The end of a name, such as the "jar" of CookieJar, says what the thing is.
            for phrase in {own[-1:], *(p for kind in above for p in kind.hints)}:
                self.hints.setdefault(phrase, []).append(name)
        for name in room.traits.keys() - room.names:  # what every room has, such as the floor
            self.exact.setdefault(name_words(name), []).append(name)
        if (burners := room.having("burner")) and not room.having("stove"):
            for phrase in room.domain.kinds["stove"].words:
                self.exact.setdefault(phrase, list(burners))
        self.exact.pop((), None)  # a name with no letters
        self.exact.pop(("",), None)
        self.words = frozenset(word for phrase in (*self.exact, *self.hints) for word in phrase)

    def lacks_compound(self, words: Words) -> bool:
        """Whether the words name a kind that the room lacks, and that their head is not.

        A tissue box is no box, but a spray bottle is a bottle. Nor is it what "bottle" suggests.
        """
        phrase = words[-2:]
        own, head = kinds_called(phrase), kinds_called(words[-1:])
        is_known = phrase in self.exact or phrase in self.hints or words[-3:] in self.exact
        names = self.exact.get(words[-1:], ())
        is_other = len(phrase) > 1 and "item" in own
        is_other &= not names or (bool(head) and own & head <= _BROAD)
        return is_other and not is_known and all(words[-2] not in name_words(x) for x in names)

    def best_named(self, phrase: Words, spelt: Collection[str]) -> tuple[str, ...]:
        """Returns the objects that a phrase names exactly, without those it names only loosely.

        "Novel" is a word for any book, but means `Novel` where there is one; "book" means both.
        Of `Glass` and `Glasses`, the second is meant just if it is among those `spelt` out.
        """
        names = self.exact.get(phrase, [])
        plurals = {name for own in self.plurals.values() for name in own}
        if any(name_words(name) == phrase for name in names if name in plurals):
            names = [n for n in names if (n in spelt if spelt else n not in plurals)] or names
        own = [name for name in names if name_words(name)[-len(phrase) :] == phrase]
        kind = "_".join(phrase)
        traits = self._room.traits
        return tuple(name for name in names if not own or name in own or kind in traits[name])


def _last_word(name: str) -> str:
    return fold(re.findall(r"[A-Z]?[^\W\dA-Z_]+|[A-Z]+", name)[-1])


vocabulary = lru_cache(maxsize=32)(Vocabulary)

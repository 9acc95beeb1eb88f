"""The phrases that a room's objects answer to."""

from functools import lru_cache

from pyrecipe.ground.world.kinds import Words, kinds, name_words
from pyrecipe.ground.world.room import Room
from pyrecipe.text.english.morphology import singular


class Vocabulary:
    """An object's own name and its kinds' words are exact; a hint only suggests it."""

    def __init__(self, room: Room) -> None:
        self.exact: dict[Words, list[str]] = {}
        self.hints: dict[Words, list[str]] = {}
        for name in room.names:
            if "portion" in room.traits[name]:
                continue
            above = [kinds()[trait] for trait in room.traits[name] if trait in kinds()]
            above = [kind for kind in above if kind.name != "vessel" or "dish" in room.traits[name]]
            own = name_words(name)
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
        self.exact.pop((), None)  # a name with no letters
        self.exact.pop(("",), None)
        self.words = frozenset(word for phrase in (*self.exact, *self.hints) for word in phrase)


vocabulary = lru_cache(maxsize=32)(Vocabulary)

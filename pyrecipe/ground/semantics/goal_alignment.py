"""Aligns a passage's words with a goal that the network has guessed.

The network always has a guess, so none is taken on trust. Each object and state of the goal must
have words in the passage, and each verb and noun phrase of the passage must have a use in the goal.
"""

from collections.abc import Iterator
from itertools import product
from typing import TYPE_CHECKING, NamedTuple

from pyrecipe.ground.goals import mentions as m
from pyrecipe.ground.goals.labels import object_label
from pyrecipe.ground.goals.mentions import Mention
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.semantics.passage import PLACING, STATES, Passage, is_fetching
from pyrecipe.ground.semantics.slot_fillers import LANDMARKS, Filler, FillerFinder

if TYPE_CHECKING:
    from pyrecipe.ground.goals.inference import Guess

# The uses of a noun phrase that fills no slot.
AGAIN, COMPANION, MEANS, ORIGIN, ASIDE = "again", "companion", "means", "origin", "aside"


class Alignment(NamedTuple):
    """The words for each slot of a guess, and the use of every other noun phrase."""

    guess: "Guess"
    thing: Filler
    carrier: Filler
    target: Filler
    others: tuple[tuple[Mention, str], ...]

    @property
    def is_pair(self) -> bool:
        """Whether only "and" says that the thing is in its carrier: "a cup and spoon"."""
        thing = self.thing.mention
        return thing is not None and _are_listed(thing, self.carrier.mention)


class Aligner:
    """Finds the alignments of one passage."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._finder = passage, FillerFinder(passage)

    def may_align(self) -> bool:
        """Whether any guess could align. If none can, the network need not run."""
        passage, scene = self._passage, self._passage.scene
        if not (passage.mentions and passage.verbs_serve(PLACING | STATES | {"running"})):
            return False
        return any(
            each.link != m.OBJECT or any(map(passage.is_lamp, scene.named(each.description)))
            for each in passage.mentions
        ) or any(passage.verb_share(object_label(name, scene.room)) for name in scene.room.names)

    def alignments(self, guess: "Guess") -> Iterator[Alignment]:
        """Yields each way to give the guess its words, and all other words a use."""
        passage, finder = self._passage, self._finder
        if not (guess.thing.names and guess.target.names):
            return
        is_lamp = passage.is_lamp(guess.target.names[0])
        predicates = {*({"running"} if is_lamp else PLACING), *map(str.lower, guess.states)}
        if not passage.verbs_serve(frozenset(predicates)):
            return
        if not is_lamp and passage.has_relation_to_pronoun():
            return
        if not all(finder.fit(each, guess.target) for each in passage.switched()):
            return
        things = self._things(guess, is_lamp=is_lamp)
        carriers = finder.fillers(guess.carrier, (m.OBJECT, m.PLACE, "where"))
        carriers = [each for each in carriers if passage.says_states(guess.states, each.mention)]
        for slots in product(things, carriers, finder.targets(guess.target)):
            used = [each.mention for each in slots if each.mention]
            if len({*map(id, used)}) == len(used) and not _are_apart(*slots[:2]):
                rest = (each for each in passage.mentions if not any(each is x for x in used))
                others = tuple((each, self._use(each, guess, *slots)) for each in rest)
                if all(use for _, use in others):
                    yield Alignment(guess, *slots, others)

    def _things(self, guess: "Guess", *, is_lamp: bool) -> list[Filler]:
        """Returns the fillers for the thing: "a cup with a pen in it", "look at the pen"."""
        links = (m.WITH, m.PLACE, *LANDMARKS) if is_lamp else (m.WITH,) * bool(guess.carrier.names)
        found = self._finder.fillers(guess.thing, (m.OBJECT, *links))
        return [each for each in found if each.mention and not _only_locates(each.mention)]

    def _use(
        self, mention: Mention, guess: "Guess", thing: Filler, carrier: Filler, target: Filler
    ) -> str:
        """Returns the use of a noun phrase that fills no slot, or nothing if it has none."""
        passage = self._passage
        if _are_listed(mention, thing.mention) or _is_also_held(mention, thing, carrier):
            return COMPANION if len(passage.frames) == 1 else ""
        is_further_place = _are_listed(mention, target.mention) and mention.link == m.PLACE
        is_another = mention.description.other and mention.link == m.OBJECT
        if is_further_place or is_another or _are_listed(mention, carrier.mention):
            return ""
        if passage.is_origin(mention):
            return ORIGIN
        is_piece = w.STATE_OF_WORD.get(m.head_of(mention.parts[-1]), "").title() in guess.states
        # What an earlier clause puts at the target is not in the carrier.
        is_placed = carrier.names and target.mention and mention.frame is not target.mention.frame
        sorts = (guess.thing, guess.carrier, *[guess.target] * (not is_placed))
        if is_piece or any(self._finder.fit(mention, sort) for sort in sorts):
            return AGAIN
        if self._is_wanted(mention):
            return ""
        if passage.state_share(mention.terms, guess.states):
            return MEANS
        # With no target named, "by candlelight" is more than an aside.
        is_landmark = mention.link in LANDMARKS and target.mention
        return ASIDE if is_landmark or self._describes(mention, target) else ""

    def _is_wanted(self, mention: Mention) -> bool:
        """Whether a phrase is more than a means: a knife to put away, a kettle's water."""
        frame = mention.frame
        if not self._passage.can_place(frame.verb):
            return False
        if mention.link == m.WITH:
            return bool(self._passage.scene.substances(mention.description))
        has_place = any(relation.preposition in w.DESTINATIONS for relation in frame.relations)
        return mention.link == m.OBJECT and has_place and not is_fetching(frame)

    def _describes(self, mention: Mention, target: Filler) -> bool:
        """Whether a phrase after the target says which, and names no further thing or place."""
        passage, relation, said = self._passage, mention.relation, target.mention
        if not (relation and said and mention.frame is said.frame):
            return False
        if passage.mentions.index(mention) < passage.mentions.index(said):
            return False
        named = passage.scene.named(mention.description)
        if passage.is_loose(mention):
            return mention.link == m.WITH and target.names[0] in map(passage.scene.place.get, named)
        return not (relation.preposition in ("into", "onto") and named)


def _only_locates(mention: Mention) -> bool:
    """Whether it is the book of "turn on the lamp next to the book": no clause's first thing."""
    return mention.link in LANDMARKS and mention != next(m.mentions_in([mention.frame]))


def _are_listed(mention: Mention, other: Mention | None) -> bool:
    """Whether two noun phrases are joined by "and"."""
    return other is not None and mention.frame is other.frame and mention.relation is other.relation


def _is_also_held(mention: Mention, thing: Filler, carrier: Filler) -> bool:
    """Whether it is the spoon of "a box with a book and a spoon", which is parsed as an object."""
    if not (thing.mention and thing.mention.link == m.WITH and carrier.mention):
        return False
    pair = (carrier.mention.description, mention.description)
    return mention.frame.objects == pair and not mention.description.text.startswith("the ")


def _are_apart(thing: Filler, carrier: Filler) -> bool:
    """Whether each has its own order: "a fork and a cup", unlike "a cup and saucer"."""
    if not (thing.mention and carrier.mention and _are_listed(thing.mention, carrier.mention)):
        return False
    starts = {x.description.text.split()[0] for x in (thing.mention, carrier.mention)}
    return len(thing.mention.frame.objects) > 2 or "the" in starts or starts <= w.DETERMINERS

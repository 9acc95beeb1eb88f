"""Finds the words of a passage that may name each object of a guessed goal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from pyrecipe.ground.goals import mentions as m
from pyrecipe.ground.goals.mentions import Mention
from pyrecipe.ground.parsing.frames import Description, Names
from pyrecipe.ground.parsing.object_names import vocabulary
from pyrecipe.ground.semantics.passage import MOSTLY, OFTEN, PLACING, Passage, is_fetching
from pyrecipe.ground.world.kinds import name_words

if TYPE_CHECKING:
    from pyrecipe.ground.goals.encoding import Sort

# How words lead to an object, beyond the rules of `Scene`: by what they stood for in training, or
# as a landmark whose place the room shows or training suggests, or by the verb alone.
LEARNED_WORD, SHOWN_LANDMARK, USUAL_LANDMARK, VERB = "word", "landmark", "usual landmark", "verb"
LANDMARKS = ("near", "under")

_PER_SLOT = 3  # noun phrases that are tried


class Filler(NamedTuple):
    """The words for a slot, and the objects that they may mean, the best first."""

    mention: Mention | None
    names: Names
    rule: str = ""  # by which the words lead to the objects
    share: float = 0.0  # of the words' uses in training that stood for these objects

    @property
    def is_named(self) -> bool:
        """Whether the words name the objects, as against suggesting them."""
        return self.rule in ("category", "door", SHOWN_LANDMARK, VERB)


class FillerFinder:
    """Matches one passage's noun phrases with sorts of objects."""

    def __init__(self, passage: Passage) -> None:
        self._passage, self._scene = passage, passage.scene
        self._fits: dict[tuple[int, Sort], Filler | None] = {}

    def fillers(self, sort: "Sort", links: Sequence[str] | None = None) -> list[Filler]:
        """Returns the fillers for a slot, from the noun phrases that have one of the links."""
        if not sort.names:
            return [Filler(None, ())]
        own = (each for each in self._passage.mentions if links is None or each.link in links)
        return [*filter(None, (self.fit(each, sort) for each in own))][:_PER_SLOT]

    def targets(self, sort: "Sort") -> list[Filler]:
        """Returns the fillers for the place or the lamp. A verb may imply it: "throw it away"."""
        found = self._lamps(sort) if self._passage.is_lamp(sort.names[0]) else self._places(sort)
        share = self._passage.verb_share(sort.label)
        return found or [Filler(None, sort.names, VERB, share)] * bool(share)

    def fit(self, mention: Mention, sort: "Sort") -> Filler | None:
        """Returns the objects of the sort that a mention names, or stood for in training."""
        if sort.names and (id(mention), sort) not in self._fits:
            self._fits[id(mention), sort] = self._named(mention, sort)
        return self._fits.get((id(mention), sort))

    def _lamps(self, sort: "Sort") -> list[Filler]:
        """Returns the fillers that may ask for a lamp's light. What is fetched is only near it."""
        is_asked = self._passage.verb_share(sort.label)
        return [
            each
            for each in self.fillers(sort)
            if each.mention and not self._passage.is_origin(each.mention)
            if is_asked or each.mention.link != "near"
        ]

    def _places(self, sort: "Sort") -> list[Filler]:
        """Returns the fillers that may say where the thing ends up: in the last clause to place."""
        passage = self._passage
        last = next((x for x in passage.frames[::-1] if passage.serves(x.verb, PLACING)), None)
        own = [x for x in passage.mentions if x.frame is last and not passage.is_origin(x)]
        found = [self.fit(x, sort) for x in own if x.link == m.PLACE and not self._is_several(x)]
        if last and not is_fetching(last):  # "Take the pen by the lamp" says which pen.
            found += [self._landmark(each, sort) for each in own if each.link in LANDMARKS]
        return [*filter(None, found)][:_PER_SLOT]

    def _is_several(self, mention: Mention) -> bool:
        return mention.description.plural and len(self._scene.named(mention.description)) > 1

    def _named(self, mention: Mention, sort: "Sort") -> Filler | None:
        scene = self._scene
        for part in mention.parts:
            named = scene.named(self._passage.qualified(part, mention))
            # What "card" stood for says nothing of a business card.
            is_compound = len(part.words) > 1 and vocabulary(scene.room).lacks_compound(part.words)
            share = self._share(mention.terms_of(part)[: 1 if is_compound else None], sort)
            if named and scene.rule_for(part, named[0]) == "containment":
                return None  # "The coffee" may not mean its mug.
            own = tuple(name for name in named if name in sort.names)
            rule = scene.rule_for(part, (own or sort.names)[0])
            # A pear is no apple, though some have called one so.
            is_other = "graspable" in scene.room.traits[sort.names[0]] and self._passage.is_kind(
                part
            )
            is_learned = share >= MOSTLY if is_other else share > 0
            if (rule or is_learned) and not self._names_another(part, named, sort):
                return Filler(mention, own or sort.names, rule or LEARNED_WORD, share)
            if any(scene.room.traits[name] & {"dish", "drawer"} for name in named):
                break  # "The cup of milk" is a cup, though "a box of tissues" is no box.
        return None

    def _share(self, terms: Sequence[str], sort: "Sort") -> float:
        """Returns the greatest share of a term's uses for the sort. Any table stands for all."""
        is_furniture = "furniture" in self._scene.room.traits[sort.names[0]]
        shares = (
            share
            for term in terms
            for label, share in self._passage.model.meanings.get(term, {}).items()
            if label == sort.label or (is_furniture and label.split()[-1:] == [*sort.words[-1:]])
        )
        return max(shares, default=0.0)

    def _names_another(self, part: Description, named: Names, sort: "Sort") -> bool:
        """Whether an exact name beats the sort. "The green cup" is no cup of another colour."""
        scene, head = self._scene, m.head_of(part)
        if not named:
            return any(t.rule == "category" for t in scene.tiers(Description(head, (head,))))
        if scene.rule_for(part, named[0]) != "category":
            return False
        shared = {*part.words}.intersection(sort.words)
        if not {*named}.isdisjoint(sort.names):  # A mug is a cup, but "the cup" is `Cup`.
            return not shared and (head,) in map(name_words, named)
        return scene.knows(head) and any(shared <= {*name_words(name)} for name in named)

    def _landmark(self, mention: Mention, sort: "Sort") -> Filler | None:
        """Reads "by the toaster" as the counter, unless the room shows where that is."""
        scene = self._scene
        named = [name for part in mention.parts for name in scene.named(part)]
        share = max(self._passage.model.share(term, sort.label) for term in mention.terms)
        if places := {scene.place[name] for name in named if name in scene.place}:
            own = tuple(name for name in sort.names if name in places and mention.link == "near")
            return Filler(mention, own, SHOWN_LANDMARK, share) if own else None
        has_spout = mention.link == "under" and "appliance" in scene.room.traits[sort.names[0]]
        # What is by the sofa may well be the floor.
        is_beside = {*named}.isdisjoint((*sort.names, *scene.room.having("furniture")))
        is_usual = share >= OFTEN and (has_spout or is_beside)
        return Filler(mention, sort.names, USUAL_LANDMARK, share) if is_usual else None

"""Lists what a passage mentions, keyed as the goal model's table of meanings is."""

from collections.abc import Iterator, Sequence
from itertools import dropwhile
from typing import NamedTuple

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Frame, Relation
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.tokens import tokenize

OBJECT, PLACE, WITH = "object", "place", "with"
NOUN = "noun"  # starts the term for a noun in any of those links
_LINKS = dict.fromkeys(w.DESTINATIONS, PLACE) | {"holding": WITH}


class Mention(NamedTuple):
    """A noun phrase, with how it hangs in its clause: "in the sink" is not "under the sink"."""

    link: str  # OBJECT, PLACE, WITH, or another preposition
    description: Description
    frame: Frame
    relation: Relation | None = None

    @property
    def parts(self) -> list[Description]:
        """The description, and those after its "of": a head of lettuce is a lettuce."""
        found = [self.description]
        for each in found:
            found += [d for r in each.qualifiers if r.preposition == "of" for d in r.group]
        return [each for each in found if each.words]

    @property
    def later_relations(self) -> list[Relation]:
        """The clause's relations that come after this one."""
        return [*dropwhile(lambda each: each != self.relation, self.frame.relations)][1:]

    @property
    def terms(self) -> list[str]:
        """The terms of all its parts."""
        return [term for part in self.parts for term in self.terms_of(part)]

    def terms_of(self, part: Description) -> list[str]:
        """Returns a part's terms: its last two words and its head in this link, and its head."""
        *modifiers, head = _nouns(part)
        terms = [f"{self.link} {modifier} {head}" for modifier in modifiers[-1:]]
        # What is near the toaster is not the toaster.
        is_object = self.link in (OBJECT, PLACE, WITH)
        return [*terms, f"{self.link} {head}", *[f"{NOUN} {head}"] * is_object]


def head_of(description: Description) -> str:
    """Returns the last word that is not of a state: the "potato" of "a potato slice"."""
    return _nouns(description)[-1]


def _nouns(description: Description) -> Sequence[str]:
    return [word for word in description.words if word not in w.STATE_OF_WORD] or description.words


def mentions_in(frames: Sequence[Frame]) -> Iterator[Mention]:
    """Yields the frames' noun phrases, in the order of the text."""
    for frame in frames:
        for description in frame.objects:
            yield from _with_qualifiers(Mention(OBJECT, description, frame))
        for relation in frame.relations:
            link = _LINKS.get(relation.preposition, relation.preposition)
            link = PLACE if relation.is_at else link
            for description in relation.group:
                yield from _with_qualifiers(Mention(link, description, frame, relation))


def terms_in(frames: Sequence[Frame]) -> list[str]:
    """Returns a term for each verb, head noun and other content word: "place sink", "word hot"."""
    terms = [f"verb {frame.verb}" for frame in frames]
    others = [singular(x) for frame in frames for text in frame.ignored for x in tokenize(text)]
    for mention in mentions_in(frames):
        for part in mention.parts:
            # A trash basket teaches nothing of a basket.
            is_compound = any(map(w.is_noun, _nouns(part)[-2:-1])) and w.is_noun(head_of(part))
            terms += mention.terms_of(part)[: 1 if is_compound else None]
            others += [word for word in part.words if word != head_of(part)]
        others += mention.description.aside.split()
    return terms + [f"word {word}" for word in others]


def tokens_in(frames: Sequence[Frame]) -> list[str]:
    """Returns the words of the frames' text, as the network reads them."""
    text = " and ".join(dict.fromkeys(frame.text for frame in frames))
    return list(filter(str.isalnum, tokenize(text)))


def _with_qualifiers(mention: Mention) -> Iterator[Mention]:
    yield mention
    for relation in mention.description.qualifiers:
        link = _LINKS.get(relation.preposition, relation.preposition)
        for description in relation.group if link != "of" else ():
            yield from _with_qualifiers(Mention(link, description, mention.frame, relation))

"""A run of plain clauses, with what its verbs and modifiers ask for according to a goal model."""

from collections.abc import Sequence

from pyrecipe.ground.goals import mentions as m
from pyrecipe.ground.goals.labels import state_label
from pyrecipe.ground.goals.mentions import Mention
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Description, Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import OBJECT, TO, Roles, assign_roles, with_places_as_qualifiers
from pyrecipe.ground.semantics.lexicon import given_lexicon
from pyrecipe.ground.semantics.logical_forms import required_roles
from pyrecipe.text.english.word_classes import PRONOUNS, SUBJECT_PRONOUNS

PLACING = frozenset(["on", "in"])
STATES = frozenset(w.STATE_OF_WORD.values())
# Whatever the weights say, a word must have had the first share of its uses in training to allow a
# state or imply a place, and the second to demand a state or to stand for another kind of thing.
OFTEN, MOSTLY = 0.3, 0.8

_MEANS = frozenset(["grasping", "near"])  # what a verb may ask for on the way to any goal
# In training these come with states, and those verbs with lamps, but they ask for none.
_PASSIVE = PRONOUNS | SUBJECT_PRONOUNS | {"in", "so", "to", "can", "dirty"}
_HANDLING = w.FETCHING_VERBS | {"carry"}


class Passage:
    """Consecutive plain frames in one scene."""

    def __init__(self, frames: Sequence[Frame], scene: Scene, model: GoalModel) -> None:
        self.frames, self.scene, self.model = frames, scene, model
        self.lexicon = given_lexicon(scene.room.domain)
        self.mentions = [each for each in m.mentions_in(frames) if each.parts]
        self.terms = self._asking_terms()

    def verbs_serve(self, predicates: frozenset[str]) -> bool:
        """Whether each verb can ask for one of the predicates, or only fetches or walks."""
        is_idle = any(map(self._is_idle, self.frames[:-1]))
        return not is_idle and all(self.serves(x.verb, predicates | _MEANS) for x in self.frames)

    def serves(self, verb: str, predicates: frozenset[str]) -> bool:
        """Whether a verb can ask for one of the predicates, or was learned with the goals."""
        if verb not in self.lexicon:
            return f"verb {verb}" in self.model.meanings
        # "Start" places only a disc, and "stir" only comes near with a spoon.
        entries = (entry for entry in self.lexicon[verb] if ":disc" not in entry.text)
        return any(
            point.positive and point.predicate in predicates - (_MEANS if others else frozenset())
            for *others, point in (entry.patterns for entry in entries)
        )

    def can_place(self, verb: str) -> bool:
        return verb in self.lexicon and self.serves(verb, PLACING)

    def switched(self) -> list[Mention]:
        """Returns the objects of the verbs that can only start a device: "turn on the kettle"."""
        return [
            each
            for each in self.mentions
            if each.link == m.OBJECT and (verb := each.frame.verb) in self.lexicon
            if not self.serves(verb, PLACING | STATES | _MEANS)
        ]

    def verb_share(self, label: str) -> float:
        """Returns how often one of the verbs stood for a label, or 0 if that was seldom."""
        verbs = (x.verb for x in self.frames if x.verb.partition(" ")[0] not in _HANDLING)
        share = max((self.model.share(f"verb {verb}", label) for verb in verbs), default=0.0)
        return share if share >= OFTEN else 0.0

    def state_share(self, terms: Sequence[str], states: Sequence[str]) -> float:
        """Returns the greatest share of a term's uses in training that asked for a state."""
        shares = (self.model.share(term, state_label(state)) for term in terms for state in states)
        return max(shares, default=0.0)

    def says_states(self, states: Sequence[str], carrier: Mention | None) -> bool:
        """Whether a word allows each of the thing's states, and no word demands another."""
        terms = list(self.terms)
        for word in carrier.description.words if carrier else ():  # "a chilled cup with a spoon"
            if word in w.STATE_OF_WORD and f"word {word}" in terms:
                terms.remove(f"word {word}")
        shares = {state: self.state_share(terms, [state]) for state in self.model.states}
        return all(x >= OFTEN if state in states else x < MOSTLY for state, x in shares.items())

    def qualified(self, part: Description, mention: Mention) -> Description:
        """Returns a clause's object with the phrases that say which: "the mug from the desk"."""
        objects = mention.frame.objects
        if part not in objects:
            return part
        qualified = self._roles(mention.frame)[OBJECT].group[objects.index(part)]
        return qualified if self.scene.named(qualified) else part

    def is_origin(self, mention: Mention) -> bool:
        """Whether a place says where the thing is now: "take the mug on the table"."""
        frame, relation, scene = mention.frame, mention.relation, self.scene
        if not relation or relation.preposition not in PLACING:
            return mention.link in ("from", "where")
        if is_fetching(frame):
            return True
        later = mention.later_relations
        if any(r.preposition == "to" for r in later) and not self.is_loose(mention):
            return True
        destination = self._roles(frame).get(TO)
        if destination and all(r.group[0].text != destination.group[0].text for r in later):
            return False
        things = (name for each in frame.objects for name in scene.named(each))
        return any(scene.stands_in(name, relation) for name in things)

    def has_relation_to_pronoun(self) -> bool:
        """Whether something is "next to it" or "out of it", which no goal can say."""
        pronouns = (each for each in m.mentions_in(self.frames) if not each.parts)
        return any(each.link not in (m.OBJECT, m.PLACE, m.WITH) for each in pronouns)

    def is_loose(self, mention: Mention) -> bool:
        """Whether a phrase names something that can be carried."""
        named = self.scene.named(mention.description)
        return any("graspable" in self.scene.room.traits[name] for name in named)

    def is_kind(self, description: Description) -> bool:
        """Whether the head noun is a word for a known kind of thing."""
        domain = self.scene.room.domain
        return domain.taxonomy.kind_named(m.head_of(description)).name in domain.kinds

    def is_lamp(self, name: str) -> bool:
        return "lamp" in self.scene.room.traits[name]

    def _roles(self, frame: Frame) -> Roles:
        roles = assign_roles(frame, self.scene)
        if frame.verb not in self.lexicon:
            return roles
        required = required_roles(self.lexicon[frame.verb], roles)
        return with_places_as_qualifiers(roles, required, self.scene)

    def _is_idle(self, frame: Frame) -> bool:
        """Whether a clause could only place a thing, and says nowhere: "set the clock"."""
        is_placing = self.can_place(frame.verb) and not frame.relations
        return is_placing and not self.serves(frame.verb, _MEANS | STATES)

    def _asking_terms(self) -> list[str]:
        """Returns the terms of the verbs and the modifiers that may ask for a state."""
        passive = {f"word {x}" for x in _PASSIVE}
        for each in self.mentions:
            # "The wet towel" says which. So does "the clean shirt", if no goal was about a shirt
            # or the room shows what is dirty.
            if each.description.text.startswith("the "):
                is_known = any(map(self.model.meanings.get, each.terms))
                is_known &= not any(atom[0] == "dirty" for atom in self.scene.start)
                picking = w.ADJECTIVES if is_known else w.ADJECTIVES | {*w.STATE_OF_WORD}
                passive.update(f"word {x}" for x in picking.intersection(each.description.words))
        verbs = (frame.verb for frame in self.frames)
        terms = [f"verb {x}" for x in verbs if x not in self.lexicon or self.serves(x, STATES)]
        terms += (term for term in m.terms_in(self.frames) if term.startswith("word "))
        heads = (m.head_of(part) for each in self.mentions for part in each.parts)
        terms += (f"word {head}" for head in heads if head in w.STATE_OF_WORD)
        return [term for term in terms if term not in passive]


def is_fetching(frame: Frame) -> bool:
    return frame.verb.partition(" ")[0] in w.FETCHING_VERBS

"""Logical forms from the goal model, for a passage that describes one goal.

The network always has a guess, so none is taken on trust. Each part of a goal must be said in the
passage, and each verb and noun phrase of the passage must have a use in the goal.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import dropwhile
from typing import TYPE_CHECKING, NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.ground.goals import mentions as m
from pyrecipe.ground.goals.mentions import Mention
from pyrecipe.ground.goals.model import GoalModel, bundled, state_label
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clauses import WAIT
from pyrecipe.ground.parsing.frames import Description, Frame
from pyrecipe.ground.parsing.references import FLOORS, Names, Scene
from pyrecipe.ground.parsing.roles import AT, OBJECT, TO, assign_roles
from pyrecipe.ground.semantics import coverage
from pyrecipe.ground.semantics.binding import Choice
from pyrecipe.ground.semantics.lexicon import LEARNED, Entry, given_lexicon
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.ground.world.pddl import Atom
from pyrecipe.ground.world.planner import Objective
from pyrecipe.text.english.word_classes import PRONOUNS, SUBJECT_PRONOUNS

if TYPE_CHECKING:
    from pyrecipe.ground.goals.encoding import Sort
    from pyrecipe.ground.goals.inference import Guess

# The least share of a word's uses in training for it to...
_NAMES = 0.02  # name an object,
_RENAMES = 0.15  # name one, though it is the word for another kind,
_SUGGESTS = 0.15  # be a means to a state,
_ALLOWS = 0.35  # allow a state,
_LOCATES = 0.4  # say by a landmark where a thing goes,
_DEMANDS = 0.75  # and demand a state.
# The least odds of a guess against the best, and of one with an object that the words only suggest.
# Most of those below are wrong.
_LIKELY, _LIKELY_IF_SUGGESTED = 0.1, 0.4
_PLACING = frozenset(["on", "in"])
_MEANS = frozenset(["grasping", "near"])  # what a verb may ask for on the way to any goal
_EMPTY_TERMS = frozenset(f"word {x}" for x in PRONOUNS | SUBJECT_PRONOUNS | {"in", "so", "to"})
_LANDMARKS = ("near", "under")


class Reading(NamedTuple):
    """A form for a whole passage, with what its note should say."""

    form: LogicalForm
    stand_ins: tuple[str, ...]  # the objects that the words only suggest
    ignored: tuple[str, ...]


class _Filler(NamedTuple):
    """The words for a slot, and the objects that they may mean, the best first."""

    mention: Mention | None
    names: Names
    is_named: bool = True  # as against suggested


def is_plain(frame: Frame) -> bool:
    """Whether a frame is a bare order, which may be part of a goal's description."""
    is_marked = any((frame.negated, frame.until, frame.timed, frame.problem, frame.doubts))
    is_marked |= frame.is_fallback or frame.either or any(r.either for r in frame.relations)
    descriptions = [each.description for each in m.mentions_in([frame])]
    has_exception = any(each.exceptions for each in descriptions)
    is_marked |= any(not x.aside.startswith(("that ", "which ")) for x in descriptions if x.aside)
    is_order = frame.verb not in ("", WAIT) and not frame.verb.endswith("ed")
    return is_order and not (is_marked or has_exception)


class PassageReader:
    """Reads consecutive plain frames as one goal."""

    def __init__(self, frames: Sequence[Frame], scene: Scene, model: GoalModel) -> None:
        self._frames, self._scene, self._model = frames, scene, model
        self._lexicon = given_lexicon(scene.room.domain)
        self._mentions = [each for each in m.mentions_in(frames) if each.parts]
        # "The wet towel" says which towel, though "a wet towel" in training was one to rinse.
        definite = [x.description for x in self._mentions if x.description.text.startswith("the ")]
        picking = {f"word {x}" for each in definite for x in w.ADJECTIVES.intersection(each.words)}
        # Nor does the fridge ask for cold by being the last place.
        picking.update(
            *(x.terms for x in self._mentions if x.frame is frames[-1] and x.link == m.PLACE)
        )
        self._terms = [x for x in m.terms_in(frames) if x not in picking and x not in _EMPTY_TERMS]

    def readings(self) -> Iterator[Reading]:
        """Yields a reading for each of the network's guesses that the words bear out."""
        scene, verbs = self._scene, [frame.verb for frame in self._frames]
        possible = _PLACING | _MEANS | {"running", *w.STATE_OF_WORD.values()}
        if not self._may_have_target() or not all(self._serves(verb, possible) for verb in verbs):
            return
        guesses = self._model.guesses(m.tokens_in(self._frames), scene.room, scene.state)
        is_calibrated = self._model is bundled()  # A user's may have learned from a few texts.
        for guess in guesses:
            odds = guess.probability / guesses[0].probability if is_calibrated else 1
            reading = self._reading(guess) if odds >= _LIKELY else None
            if reading and (odds >= _LIKELY_IF_SUGGESTED or not reading.stand_ins):
                yield reading

    def _may_have_target(self) -> bool:
        """Whether any words could name a place or a lamp. If not, the network need not run."""
        meanings = self._model.meanings.get(f"verb {self._frames[-1].verb}", {})
        implied = (" ".join(name_words(name)) for name in self._scene.room.names)
        return any(
            each.link != m.OBJECT or any(map(self._is_lamp, self._scene.named(each.description)))
            for each in self._mentions
        ) or any(meanings.get(label, 0) >= _LOCATES for label in implied)

    def _reading(self, guess: "Guess") -> Reading | None:
        if not (guess.thing.names and guess.target.names and self._says_states(guess.states)):
            return None
        target = self._target(guess.target)
        carrier = self._carrier(guess.carrier, target) if target else None
        thing = self._thing(guess.thing, target, carrier) if target and carrier else None
        if not (target and carrier and thing and self._covers(guess, thing, carrier, target)):
            return None
        carrier = carrier._replace(names=self._by_contents(carrier.names, thing.names)[:1])
        target = target._replace(names=target.names[:1])
        thing = thing._replace(names=self._things(guess, thing, carrier.names + target.names))
        atoms = self._atoms(guess, thing.names, carrier.names, target.names[0])
        predicates = _MEANS | {atom[0] for atom in atoms}
        if not atoms or not all(self._serves(f.verb, predicates) for f in self._frames):
            return None
        return self._explained(guess, atoms, {OBJECT: thing, AT: carrier, TO: target})

    def _serves(self, verb: str, predicates: frozenset[str]) -> bool:
        """Whether a verb can ask for one of the predicates, or was learned with the goals."""
        if verb not in self._lexicon:
            return f"verb {verb}" in self._model.meanings
        # "Start" places only a disc, and "stir" only comes near with a spoon.
        entries = (entry for entry in self._lexicon[verb] if ":disc" not in entry.text)
        return any(
            point.positive and point.predicate in predicates - (_MEANS if others else frozenset())
            for *others, point in (entry.patterns for entry in entries)
        )

    def _can_place(self, verb: str) -> bool:
        return verb in self._lexicon and self._serves(verb, _PLACING)

    def _says_states(self, states: Sequence[str]) -> bool:
        """Whether a word allows each of the states, and no word demands another."""
        for state in self._model.states:
            share = max(self._model.share(term, state_label(state)) for term in self._terms)
            if share < _ALLOWS if state in states else share >= _DEMANDS:
                return False
        return True

    def _fit(self, mention: Mention, sort: "Sort") -> _Filler | None:
        """Returns the objects of the sort that a mention names, or stood for in training."""
        scene, label = self._scene, " ".join(sort.words)
        for part, term in zip(mention.parts, mention.terms, strict=True):
            named = scene.named(self._qualified(part, mention))
            if named and scene.rule_for(part, named[0]) == "containment":
                return None  # "The coffee" may not mean its mug.
            if own := tuple(name for name in named if name in sort.names):
                return _Filler(mention, own, scene.tiers(part)[0].rule == "category")
            is_kind = m.head_of(part) in scene.room.domain.kinds
            is_learned = self._model.share(term, label) >= (_RENAMES if is_kind else _NAMES)
            if is_learned and not self._names_another(part, named, sort):
                return _Filler(mention, sort.names, is_named=False)
            if not {*named}.isdisjoint(scene.room.having("dish")):
                break  # "The cup of milk" is a cup, though "a box of tissues" is no box.
        return None

    def _names_another(self, part: Description, named: Names, sort: "Sort") -> bool:
        """Whether an exact name beats the sort. "The green cup" is no cup of another colour."""
        scene, head = self._scene, m.head_of(part)
        if not named:
            return bool(scene.named(Description(head, (head,))))
        shared = [word for word in part.words if word == head or word in sort.words]
        if scene.rule_for(part, named[0]) != "category":
            return False
        is_unrelated = head in scene.room.domain.kinds and not scene.rule_for(part, sort.names[0])
        return is_unrelated or any(all(scene.is_called(n, word) for word in shared) for n in named)

    def _qualified(self, part: Description, mention: Mention) -> Description:
        """Returns a clause's object with the phrases that say which: "the mug from the desk"."""
        objects = mention.frame.objects
        if part not in objects:
            return part
        qualified = assign_roles(mention.frame, self._scene)[OBJECT].group[objects.index(part)]
        return qualified if self._scene.named(qualified) else part

    def _target(self, sort: "Sort") -> _Filler | None:
        """Finds the words that name where the thing ends up, or the lamp to hold it by."""
        if self._is_lamp(sort.names[0]):
            return next(filter(None, (self._fit(each, sort) for each in self._mentions)), None)
        last = next((f for f in self._frames[::-1] if self._serves(f.verb, _PLACING)), None)
        if last is None:
            return None
        own = [each for each in self._mentions if each.frame is last and not self._is_origin(each)]
        found = [self._fit(each, sort) for each in own if each.link == m.PLACE]
        found += [self._landmark(each, sort) for each in own if each.link in _LANDMARKS]
        if self._model.share(f"verb {last.verb}", " ".join(sort.words)) >= _LOCATES:
            found.append(_Filler(None, sort.names))  # "Throw it away."
        return next(filter(None, found), None)

    def _is_origin(self, mention: Mention) -> bool:
        """Whether a place says where the thing is now: "take the mug on the table"."""
        frame, relation, scene = mention.frame, mention.relation, self._scene
        if not relation or relation.preposition not in _PLACING:
            return False
        if frame.verb.partition(" ")[0] in w.FETCHING_VERBS:
            return True
        later = [*dropwhile(relation.__ne__, frame.relations)][1:]
        goes_on = any(r.preposition in w.DESTINATIONS and scene.named(r.group[0]) for r in later)
        things = (name for each in frame.objects for name in scene.named(each))
        return goes_on and any(scene.stands_in(name, relation) for name in things)

    def _landmark(self, mention: Mention, sort: "Sort") -> _Filler | None:
        """Reads "by the toaster" as the counter, unless the room shows where that is."""
        scene = self._scene
        named = [name for part in mention.parts for name in scene.named(part)]
        if places := {scene.place[name] for name in named if name in scene.place}:
            own = tuple(name for name in sort.names if name in places and mention.link == "near")
            return _Filler(mention, own) if own else None
        shares = (self._model.share(term, " ".join(sort.words)) for term in mention.terms)
        has_spout = mention.link == "under" and "appliance" in scene.room.traits[sort.names[0]]
        # What is by the sofa may well be the floor.
        is_beside = {*named}.isdisjoint((*sort.names, *scene.room.having("furniture")))
        is_usual = max(shares) >= _LOCATES and (has_spout or is_beside)
        return _Filler(mention, sort.names, is_named=False) if is_usual else None

    def _carrier(self, sort: "Sort", target: _Filler) -> _Filler | None:
        if not sort.names:
            return _Filler(None, ())
        links = (m.OBJECT, m.PLACE, m.WITH, "where")
        own = (each for each in self._mentions if each.link in links and each != target.mention)
        return next(filter(None, (self._fit(each, sort) for each in own)), None)

    def _thing(self, sort: "Sort", target: _Filler, carrier: _Filler) -> _Filler | None:
        for each in self._mentions:
            is_seen = each.link == m.PLACE and not self._can_place(each.frame.verb)  # "Look at it."
            is_held = each.link == m.WITH and (carrier.names or self._is_lamp(target.names[0]))
            may_be = each.link == m.OBJECT or is_held or is_seen
            is_free = each not in (target.mention, carrier.mention)
            if may_be and is_free and (found := self._fit(each, sort)):
                return found
        return None

    def _covers(self, guess: "Guess", thing: _Filler, carrier: _Filler, target: _Filler) -> bool:
        """Whether every noun phrase fills a slot, is a means, or describes one that does."""
        used = (thing.mention, carrier.mention, target.mention)
        if carrier.mention and thing.mention and self._are_apart(thing.mention, carrier.mention):
            return False
        if target.mention and not self._is_final(target.mention, guess):
            return False
        described = None  # the frame whose place the following phrases describe
        for each in self._mentions:
            described = each.frame if each == target.mention else described
            is_aside = each.frame is described and self._describes_place(each, target.names[0])
            is_aside |= each.link in ("from", "where", *_LANDMARKS) or self._is_origin(each)
            is_further = (
                each.link == m.OBJECT and thing.mention and each.frame is thing.mention.frame
            )
            is_again = any(self._fit(each, sort) for sort in (guess.thing, guess.carrier))
            if each in used or is_aside:
                continue
            is_listed = each.relation is not None and each.description in each.relation.group[1:]
            if ((is_further or is_listed) and is_again) or not self._is_accounted_for(each, guess):
                return False  # "The can and the bottle" are two, whatever each may be called.
        return True

    def _are_apart(self, thing: Mention, carrier: Mention) -> bool:
        """Whether each has its own order: "the fork and the cup", unlike "a cup and saucer"."""
        objects = thing.frame.objects
        is_pair = thing.description in objects and carrier.description in objects
        has_state = not w.STATE_OF_WORD.keys().isdisjoint(carrier.description.words)
        return has_state or (is_pair and objects[-1].text.startswith("the "))

    def _is_final(self, place: Mention, guess: "Guess") -> bool:
        """Whether it is one place, and any later or unknown verb asks only for a goal's state."""
        at = self._frames.index(place.frame)
        unknown = [frame for frame in self._frames[:at] if frame.verb not in self._lexicon]
        is_done = self._is_lamp(guess.target.names[0]) or all(
            self._stands_for_state(f"verb {frame.verb}", guess)
            for frame in (*unknown, *self._frames[at + 1 :])
        )
        return is_done and not place.description.plural

    def _describes_place(self, mention: Mention, place: str) -> bool:
        """Whether a phrase after the place says which, and names no further thing or place."""
        scene, relation = self._scene, mention.relation
        named = scene.named(mention.description)
        if relation is None or (
            mention.link == m.PLACE and mention.description in relation.group[1:]
        ):
            return False
        if mention.link == m.WITH and not self._is_lamp(place):
            loose = [name for name in named if "graspable" in scene.room.traits[name]]
            return not loose or place in map(scene.place.get, loose)
        return not (relation.preposition in ("into", "onto") and named)

    def _is_accounted_for(self, mention: Mention, guess: "Guess") -> bool:
        """Whether a phrase names a slot's object again, a means to a state, or no object."""
        if any(self._fit(mention, sort) for sort in (guess.thing, guess.carrier, guess.target)):
            return True
        labels = [*map(state_label, guess.states)]
        is_means = mention.link in (m.PLACE, m.WITH) and not self._can_place(mention.frame.verb)
        for label in labels:  # "Wash it in the sink": the verb vouches for a means that is usual.
            is_vouched = (
                is_means and self._model.share(f"verb {mention.frame.verb}", label) >= _SUGGESTS
            )
            least = _NAMES / 2 if is_vouched else _SUGGESTS
            if any(self._model.share(term, label) >= least for term in mention.terms):
                return True
        return mention.link != m.OBJECT and mention.description.words[-1:] in FLOORS

    def _by_contents(self, carriers: Names, things: Names) -> Names:
        """Puts first the carriers that hold one of the things already."""
        holders = set(map(self._scene.place.get, things))
        return tuple(sorted(carriers, key=lambda name: name not in holders))

    def _things(self, guess: "Guess", thing: _Filler, places: Names) -> Names:
        """Chooses as many of the things as the words ask for, or none if there are too few."""
        assert thing.mention is not None
        scene, said = self._scene, self._qualified(thing.mention.description, thing.mention)
        is_choice = not {*scene.named(said)} <= {*guess.thing.names}
        if is_choice or (said.plural and not said.count):
            origins = tuple(r for r in said.qualifiers if r.preposition in ("from", "in", "on"))
            if thing.is_named and any(
                coverage.doubts(replace(said, qualifiers=origins), thing.names, scene)
            ):
                return ()
        if said.plural and not (said.count or thing.is_named) and scene.named(said):
            return ()  # "The dishes" are those that the room has.
        is_pair = not {"pair", "couple"}.isdisjoint(said.text.split()) or (
            said.plural and not thing.is_named
        )
        count = said.count or (guess.number if is_pair else 0)
        if not count and (said.every or (said.plural and guess.number > 1)):
            return scene.named(said) if thing.is_named else thing.names
        if not count and said.plural and is_choice:
            return ()

        def effort(name: str) -> tuple[bool, ...]:
            is_there = scene.place.get(name) == places[0]
            lacking = [self._state(name, state) not in scene.state for state in guess.states]
            return name not in thing.names, *lacking, is_there != (len(places) > 1)

        names = sorted(guess.thing.names if count > 1 else thing.names, key=effort)
        return tuple(names[: count or 1]) if len(names) >= count else ()

    def _atoms(self, guess: "Guess", things: Names, carriers: Names, target: str) -> list[Atom]:
        """Returns the goal's atoms, or none if the room does not afford them."""
        atoms = [self._state(name, state) for name in things for state in guess.states]
        atoms += [self._placed(name, carrier) for name in things for carrier in carriers]
        if self._is_lamp(target):
            atoms += [*(("grasping", name) for name in carriers or things), ("running", target)]
        else:
            atoms += [self._placed(name, target) for name in carriers or things]
        is_distinct = len({*things, *carriers, target}) == len(things) + len(carriers) + 1
        return atoms if things and is_distinct and all(atoms) else []

    def _state(self, name: str, state: str) -> Atom:
        """Returns the atom for a state, or an empty one if this room's domain has no such."""
        world = self._scene.world
        try:
            atom = world.notation.read_atom(f"state {name} {state}")
        except InputError:
            return ()
        return () if atom[0] == "has" and state not in world.substances else atom

    def _placed(self, name: str, place: str) -> Atom:
        traits = self._scene.room.traits[place]
        predicate = "in" if "container" in traits else "on" if "surface" in traits else ""
        return (predicate, name, place) if predicate else ()

    def _is_lamp(self, name: str) -> bool:
        return "lamp" in self._scene.room.traits[name]

    def _explained(
        self, guess: "Guess", atoms: list[Atom], fillers: dict[str, _Filler]
    ) -> Reading | None:
        """Builds the reading, unless a description is untrue of the objects chosen for it."""
        scene, binding = self._scene, dict[str, Choice]()
        stand_ins, ignored = list[str](), list[str]()
        for role, (mention, names, is_named) in fillers.items():
            said = mention.description if mention else None
            if names:
                binding[role] = Choice(0.0, names, referents=((said, names),) if said else ())
            if mention and said:
                if self._is_doubtful(mention, names, is_named) or self._lacks(
                    mention, names, guess
                ):
                    return None
                stand_ins += [f'takes "{said.text}" to mean {", ".join(names)}'] * (not is_named)
                words = coverage.ignored_words(replace(said, qualifiers=()), names, scene)
                ignored += [
                    word for word in words if not self._stands_for_state(f"word {word}", guess)
                ]
        used = [filler.mention for filler in fillers.values()]
        others = (each for each in self._mentions if each not in used)
        ignored += [x.description.text for x in others if not self._is_accounted_for(x, guess)]
        ignored += [text for frame in self._frames for text in frame.ignored]
        objective = Objective(tuple((True, atom) for atom in atoms))
        score = math.log(guess.probability)
        form = LogicalForm(Entry("", LEARNED), binding, objective, score, (), ())
        return Reading(form, tuple(stand_ins), tuple(ignored))

    def _is_doubtful(self, mention: Mention, names: Names, is_named: bool) -> bool:
        """Whether a description has words that neither the rules nor training account for."""
        said = replace(mention.description, qualifiers=())
        label = " ".join(name_words(names[0]))
        if self._model.share(mention.terms[0], label) >= _NAMES:  # "the toilet tank", "a lit lamp"
            shown = (x for x in said.words if x in w.STATES and not self._is_lamp(names[0]))
            said = replace(said, words=(*shown, "thing"))
        is_on = mention.relation is not None and mention.relation.preposition in ("on", "onto")
        is_furniture = is_named and "furniture" in self._scene.room.traits[names[0]]
        # People write "on the cabinet" for in it, but "on the fridge" is on top.
        is_on_top = is_on and names[0] in self._scene.room.doors and not is_furniture
        return is_on_top or any(coverage.doubts(said, names, self._scene))

    def _lacks(self, mention: Mention, names: Names, guess: "Guess") -> bool:
        """Whether the goal leaves out the milk of "a cup of milk"."""
        scene = self._scene
        return any(
            coverage.contents(relation, scene) and "vessel" in scene.room.traits[names[0]]
            for relation in mention.description.qualifiers
            if relation.preposition == "of" and not scene.stands_in(names[0], relation)
            if not any(self._stands_for_state(term, guess) for term in mention.terms[1:])
        )

    def _stands_for_state(self, term: str, guess: "Guess") -> bool:
        shares = (self._model.share(term, state_label(state)) for state in guess.states)
        return any(share >= _SUGGESTS for share in shares)

"""Builds logical forms from the goal model's guesses, for a passage that describes one goal."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

from pyrecipe.errors import InputError
from pyrecipe.ground.goals import mentions as m
from pyrecipe.ground.goals.model import GoalModel
from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.clauses import WAIT
from pyrecipe.ground.parsing.frames import Frame, Names
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import AT, OBJECT, TO, WITH
from pyrecipe.ground.semantics import coverage
from pyrecipe.ground.semantics.binding import Choice
from pyrecipe.ground.semantics.explanations import ignoring
from pyrecipe.ground.semantics.goal_alignment import ASIDE, COMPANION, ORIGIN, Aligner, Alignment
from pyrecipe.ground.semantics.goal_features import alignment_features
from pyrecipe.ground.semantics.lexicon import LEARNED, Entry
from pyrecipe.ground.semantics.logical_forms import LogicalForm
from pyrecipe.ground.semantics.paraphrases import with_dirty_things
from pyrecipe.ground.semantics.passage import Passage
from pyrecipe.ground.semantics.slot_fillers import USUAL_LANDMARK, Filler
from pyrecipe.ground.semantics.storage import PUTTING_AWAY, with_own_stores
from pyrecipe.ground.world.pddl import Atom
from pyrecipe.ground.world.planner import Objective

_HOLDING = {"container": "in", "surface": "on", "hollow": "in", "flat": "on"}  # the first that fits
_SERVED = frozenset(["pourable", "scoopable", "addable", "squeezable"])
_ALIGNMENTS = 10  # that are tried for one passage


class Reading(NamedTuple):
    """A form for a whole passage, not yet scored."""

    form: LogicalForm
    probability: float  # by the network
    is_familiar: bool  # whether training has seen its words stand for its objects
    note: str  # the objects that the words only suggest, and the words that have no effect


def is_plain(frame: Frame) -> bool:
    """Whether a frame is a bare order, which may be part of a goal's description."""
    is_marked = any(
        (frame.negated, frame.until, frame.timed, frame.problem, frame.doubts, frame.first)
    )
    is_marked |= frame.is_fallback or frame.either or any(r.either for r in frame.relations)
    descriptions = [each.description for each in m.mentions_in([frame])]
    has_exception = any(x.exceptions or (x.other and not x.words) for x in descriptions)
    is_marked |= any(not x.aside.startswith(("that ", "which ")) for x in descriptions if x.aside)
    is_order = frame.verb not in ("", WAIT) and not frame.verb.endswith("ed")
    return is_order and not (is_marked or has_exception)


def readings(frames: Sequence[Frame], scene: Scene, model: GoalModel) -> list[Reading]:
    """Returns a reading for each alignment of the network's likeliest guesses."""
    frames = [with_dirty_things(frame, scene) for frame in frames]
    passage = Passage(frames, scene, model)
    aligner = Aligner(passage)
    if not aligner.may_align():
        return []
    guesses = model.guesses(m.tokens_in(frames), scene.room, scene.state)
    alignments = [*islice(chain.from_iterable(map(aligner.alignments, guesses)), _ALIGNMENTS)]
    best = max((each.guess.probability for each in alignments), default=1.0)
    found = (_FormBuilder(each, passage).reading(best) for each in alignments)
    return [*filter(None, found)]


def _stand_in(mention: m.Mention, filler: Filler) -> str:
    link = "be at" if filler.rule == USUAL_LANDMARK else "mean"
    return f'takes "{mention.description.text}" to {link} {", ".join(filler.names)}'


def _choice(filler: Filler) -> Choice:
    referents = ((filler.mention.description, filler.names),) if filler.mention else ()
    return Choice(0.0, filler.names, referents=referents)


class _FormBuilder:
    """Chooses the objects for one alignment, and writes its postconditions."""

    def __init__(self, alignment: Alignment, passage: Passage) -> None:
        self._alignment, self._passage = alignment, passage
        self._guess, self._scene = alignment.guess, passage.scene

    def reading(self, best: float) -> Reading | None:
        """Builds the reading, unless the room does not afford it or contradicts a description.

        `best` is the probability of the likeliest guess that aligns.
        """
        fillers = self._chosen()
        atoms = self._atoms(fillers)
        if self._scene.state.issuperset(atoms):  # It asks for nothing, so a place was misread.
            return None
        said = [(each.mention, each) for each in fillers.values() if each.mention]
        if any(self._is_contradicted(*pair) for pair in said):
            return None
        probability = self._guess.probability
        features = alignment_features(self._alignment, self._passage) | {
            "probability": probability,
            "log odds": math.log(probability / best),
            "first guess": float(probability == best),
        }
        binding = {role: _choice(each) for role, each in fillers.items() if each.names}
        objective = Objective(tuple((True, atom) for atom in atoms))
        form = LogicalForm(Entry("", LEARNED), binding, objective, 0.0, (features,), ())
        is_put_away = self._passage.frames[-1].verb in PUTTING_AWAY
        if is_put_away and not (fillers[TO].mention or fillers[AT].names):
            form = with_own_stores(form, self._scene)
        notes = [_stand_in(mention, each) for mention, each in said if not each.is_named]
        if self._alignment.is_pair:
            notes.append(f"takes {fillers[AT].names[0]} to carry {fillers[OBJECT].names[0]}")
        note = "; ".join(filter(None, (*notes, ignoring(self._ignored(said)))))
        return Reading(form, probability, all(each.share for _, each in said), note)

    def _chosen(self) -> dict[str, Filler]:
        """Returns the thing, the carrier, the target and any companions, with their objects."""
        _, thing, carrier, target, others = self._alignment
        holders = set(map(self._scene.place.get, thing.names))
        carriers = sorted(carrier.names, key=lambda name: name not in holders)
        carrier = carrier._replace(names=tuple(carriers[:1]))
        target = target._replace(names=(self._target(target),))
        thing = thing._replace(names=self._things(thing, carrier.names + target.names))
        fillers = {OBJECT: thing, AT: carrier, TO: target}
        for number, (mention, use) in enumerate(others):
            if use == COMPANION:
                fillers[f"{WITH} {number}"] = self._companion(mention, fillers.values())
        return fillers

    def _target(self, target: Filler) -> str:
        """Chooses the place or lamp that best fits the phrases after it: "on the dresser"."""
        relations = target.mention.later_relations if target.mention else ()
        return max(target.names, key=lambda x: sum(self._scene.stands_in(x, r) for r in relations))

    def _things(self, thing: Filler, places: Names) -> Names:
        """Chooses as many of the things as the words ask for, or none if there are too few."""
        assert thing.mention is not None
        guess, scene = self._guess, self._scene
        said = self._passage.qualified(thing.mention.description, thing.mention)
        is_choice = not {*scene.named(said)} <= {*guess.thing.names}
        if is_choice or (said.plural and not said.count):
            carrier = self._alignment.carrier.mention
            stated = (r for r in said.qualifiers if not carrier or r != carrier.relation)
            origins = tuple(r for r in stated if r.preposition in ("from", "in", "on"))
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

    def _companion(self, mention: m.Mention, fillers: Iterable[Filler]) -> Filler:
        """Chooses the object for the knife of "a plate with an apple and a knife"."""
        said, taken = mention.description, {name for each in fillers for name in each.names}
        free = [name for name in self._scene.named(said) if name not in taken and not said.plural]
        return Filler(mention, (*free[:1],), self._scene.rule_for(said, free[0]) if free else "")

    def _atoms(self, fillers: dict[str, Filler]) -> list[Atom]:
        """Returns the goal's atoms, or none if the room does not afford them."""
        thing, carrier, target, *companions = fillers.values()
        atoms = [self._state(name, state) for name in thing.names for state in self._guess.states]
        for said, names in (x for each in (carrier, *companions) for x in _choice(each).referents):
            bare = replace(said, qualifiers=(), text=said.text.removeprefix("the "))
            atoms += [atom for _, atom in coverage.wanted_literals(bare, names, self._scene)]
        things = [name for each in (thing, *companions) for name in each.names]
        atoms += [self._placed(name, holder) for name in things for holder in carrier.names]
        moved, [place] = carrier.names or things, target.names
        if self._passage.is_lamp(place):
            atoms += [*(("grasping", name) for name in moved), ("running", place)]
        else:
            atoms += [self._placed(name, place) for name in moved]
        chosen = [*things, *carrier.names, place]
        is_whole = all(each.names for each in (thing, *companions)) and all(atoms)
        return atoms if is_whole and len({*chosen}) == len(chosen) else []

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
        return next(((x, name, place) for trait, x in _HOLDING.items() if trait in traits), ())

    def _is_contradicted(self, mention: m.Mention, filler: Filler) -> bool:
        """Whether the goal goes against the words for an object, or leaves out its contents."""
        scene, name = self._scene, filler.names[0]
        is_on = mention.relation is not None and mention.relation.preposition in ("on", "onto")
        is_furniture = filler.is_named and "furniture" in scene.room.traits[name]
        # People write "on the cabinet" for in it, but "on the fridge" is on top.
        if is_on and name in scene.room.doors and not is_furniture:
            return True
        said = mention.description
        if mention.link == m.WITH and self._is_served(name):
            return True
        bare = replace(said, qualifiers=tuple(r for r in said.qualifiers if r.preposition == "of"))
        if filler.share:  # Training accounts for "the toilet tank", but not for "the empty mug".
            shown = (x for x in said.words if x in w.STATES and not self._passage.is_lamp(name))
            bare = replace(said, words=(*shown, "thing"), qualifiers=())
        return any(coverage.doubts(bare, filler.names, scene)) or any(
            coverage.contents(relation, scene) and "vessel" in scene.room.traits[name]
            for relation in said.qualifiers  # "a cup of milk"
            if relation.preposition == "of" and not scene.stands_in(name, relation)
        )

    def _is_served(self, name: str) -> bool:
        """Whether it is the milk of "the cup with the milk", whose carton does not go in."""
        traits, carriers = self._scene.room.traits, self._alignment.carrier.names
        is_stuff = "vessel" not in traits[name] and not _SERVED.isdisjoint(traits[name])
        return is_stuff and any("pourable" in traits[each] for each in carriers)

    def _ignored(self, fillers: list[tuple[m.Mention, Filler]]) -> Iterator[str]:
        """Yields the words that have no effect on the goal."""
        for mention, filler in fillers:
            said = replace(mention.description, qualifiers=())
            for word in coverage.ignored_words(said, filler.names, self._scene):
                if not self._passage.state_share([f"word {word}"], self._guess.states):
                    yield word
        chosen = [name for _, filler in fillers for name in filler.names]
        for mention, use in self._alignment.others:
            relation = mention.relation
            is_so = relation and any(self._scene.stands_in(name, relation) for name in chosen)
            if use in (ASIDE, ORIGIN) and not is_so:
                yield mention.description.text
        yield from (text for frame in self._passage.frames for text in frame.ignored)

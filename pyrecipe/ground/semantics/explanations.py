"""Explains why a clause is not wholly grounded, and which of its words had no effect."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pyrecipe.ground.parsing.frames import Description, Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import NEAR, OBJECT, TO, WITH, Roles
from pyrecipe.ground.parsing.words import DETERMINERS
from pyrecipe.ground.semantics import coverage
from pyrecipe.ground.semantics.coercions import coerce_abstract
from pyrecipe.ground.semantics.lexicon import SEARCH, STARTER, Entry
from pyrecipe.ground.semantics.logical_forms import LogicalForm, required_roles
from pyrecipe.ground.semantics.storage import PUTTING_AWAY, is_stored
from pyrecipe.ground.world.planner import Planner
from pyrecipe.text.english.word_lists import word_set

_NEEDING_PLACE = ("put", "place", "set", "arrange", "stack", "organize")
_ADDING = ("put", "place", "add")
_CLASSES = word_set("toy tool food fruit vegetable drink dish utensil clothe clothes laundry")
_MEALS = ("breakfast", "lunch", "dinner", "meal")
_LETTING_GO = ("drop", "release", "let go", "put down", "set down")


def ignoring(phrases: Iterable[str]) -> str:
    """Returns the note that the phrases had no effect, or nothing if there are none."""
    quoted = ", ".join(f'"{phrase}"' for phrase in dict.fromkeys(phrases))
    return quoted and f"takes no account of {quoted}"


def _has_stray_words(description: Description) -> bool:
    """Whether words that start no relative clause follow it, as in "but drink the coffee"."""
    return bool(description.aside) and description.aside.split()[0] in DETERMINERS


class Explainer:
    """Writes the reasons and notes for one clause."""

    def __init__(
        self, frame: Frame, roles: Roles, entries: list[Entry], scene: Scene, knows_verbs: bool
    ) -> None:
        """`knows_verbs` says that the common verbs are known, so a guess at another is unsafe."""
        self._frame, self._verb, self._roles, self._scene = frame, frame.verb, roles, scene
        self._knows_verbs = knows_verbs
        self._required = required_roles(entries, roles)
        self._is_known = any(entry.source == STARTER for entry in entries)

    def unclear_exceptions(self) -> Iterator[str]:
        """Yields a reason for each "except" whose objects cannot be told."""
        for exception in (e for r in self._roles.values() for d in r.group for e in d.exceptions):
            names = self._scene.named(exception) if exception.words else ()
            fits = all(self._scene.stands_in(n, r) for n in names for r in exception.qualifiers)
            is_vague = not fits or self._scene.unknown_words(exception)
            if not names or (len(names) > 1 and is_vague) or _has_stray_words(exception):
                yield f'it is not clear what "{exception.text}" excepts'

    def absences(self, roles: frozenset[str] = frozenset([OBJECT])) -> list[str]:
        """Returns a reason for each description in `roles` that matches nothing."""
        groups = (relation.group for role, relation in self._roles.items() if role in roles)
        return list(filter(None, (self._absence(each) for group in groups for each in group)))

    def failure(self, forms: list[LogicalForm], planner: Planner) -> str:
        """Returns why none of the candidate `forms`, if there are any, has a plan."""
        if absent := self.absences(self._required):
            return ", and ".join(absent)
        world, state = self._scene.world, self._scene.state
        if forms and planner.is_out_of_budget:
            return "the search has reached its limit for one text; give it in smaller parts"
        if forms:
            if any(planner.constraints) and Planner(world, planner.preferences).plan(
                state, forms[0].objective
            ):
                return "it cannot be done without doing what the text forbids"
            if forms[0].entry.source != SEARCH:
                wanted = ", ".join(map(world.notation.literal, forms[0].objective.goal[:3]))
                return f"no plan in this room reaches {wanted}"
        if not self._is_known:
            return f'the verb "{self._verb}" is not known'
        roles = sorted(self._roles, key=lambda role: role != OBJECT)
        things = " and ".join(f'"{d.text}"' for role in roles for d in self._roles[role].group)
        return self._unfit(things) if things else f"it does not say what to {self._verb}"

    def shortfalls(self, form: LogicalForm) -> Iterator[str]:
        """Yields a reason for each thing that the clause asks for and `form` leaves undone."""
        for role, description in form.unused:
            if self._is_needed(role):
                yield self._absence(description) or self._unfit(f'"{description.text}"')
        for choice in form.binding.values():
            for description, names in choice.referents:
                is_countable = names and names[0] in self._scene.room.having("item")
                is_portion = choice.stuff and (
                    " of " in description.text
                    or not (description.words and self._scene.room.domain.tidy)
                )
                if is_countable and not is_portion and len(names) < (description.count or 0):
                    yield f'the room has only {len(names)} of "{description.text}"'

    def doubts(self, form: LogicalForm) -> Iterator[str]:
        """Yields a reason for each way in which `form` may not be what the clause means."""
        yield from self._frame.doubts
        if form.entry.source == SEARCH and self._knows_verbs:
            yield f'the verb "{self._verb}" is not known'
        for role, description in form.unused:
            if role == WITH and not self._is_needed(role) and not self._only_describes(form):
                yield self._absence(description) or self._unfit(f'"{description.text}"')
        for choice in form.binding.values():
            for description, names in choice.referents:
                # The "with" of "slice it with the knife" does not describe it.
                own = (
                    r
                    for r in description.qualifiers
                    if r.preposition not in form.binding.keys() & {WITH}
                )
                said = replace(description, qualifiers=tuple(own))
                yield from coverage.doubts(said, names, self._scene)
        yield from self.guesses(form)

    def _is_needed(self, role: str) -> bool:
        is_directed = role == TO and self._roles[TO].preposition not in ("in", "on")
        return role in self._required or is_directed

    def guesses(self, form: LogicalForm) -> Iterator[str]:
        """Yields a reason for each thing that the form decides, and the clause should have."""
        if any(self.shortfalls(form)):
            return
        if self._asks_for_nothing(form):
            yield "it does not say what is to change"
        elif self._picks_any_place(form):
            yield "it does not say where to"
        elif self._lacks_store(form):
            yield "the room does not show where it is kept"
        meals = (each for each in self._frame.objects if each.words and each.words[-1] in _MEALS)
        if any(meals) and self._verb in ("make", "prepare", "cook"):
            yield "it does not say what the meal is"
        if self._guesses_rubbish(form):
            yield "the room does not show what is rubbish"
        if self._is_beside_fixture(form):
            yield f'the room does not show what is next to "{self._roles[NEAR].group[0].text}"'

    def _only_describes(self, form: LogicalForm) -> bool:
        """Whether a "with" that the form has no use for says which object, or what it holds."""
        relation, scene = self._roles[WITH], self._scene
        things = [name for choice in form.binding.values() for name in choice.objects]
        named = {name for each in relation.group for name in scene.named(each)}
        substances = {atom[2] for _, atom in form.objective.goal if atom[0] == "has"}
        is_used = named.intersection(things) or substances & {*coverage.contents(relation, scene)}
        return bool(is_used) or any(scene.stands_in(name, relation) for name in things)

    def _asks_for_nothing(self, form: LogicalForm) -> bool:
        """Whether the form at most lifts things and lets go: "set up the game", "put the mug"."""
        goal = form.objective.goal
        only_lets_go = all(not true and atom[0] == "grasping" for true, atom in goal)
        if all(not true and atom[0] == "has" for true, atom in goal):  # A carton never runs out.
            return any(self._scene.room.substance(atom[1]) == atom[2] for _, atom in goal)
        was_held = any(atom in self._scene.state for _, atom in goal)
        return bool(goal) and only_lets_go and not was_held and self._verb not in _LETTING_GO

    def _picks_any_place(self, form: LogicalForm) -> bool:
        """Whether the form chooses a place for a verb that needs to be told one: "put the mug"."""
        needs_place = self._frame.goes_back or self._verb in _NEEDING_PLACE
        is_placed = any(atom[0] in ("on", "in") for _, atom in form.objective.goal)
        if TO in form.binding and TO not in self._roles and self._verb in _ADDING:  # "Add salt."
            is_known = not self._scene.salience.keys().isdisjoint(form.binding[TO].objects)
            return self._frame.goes_back or not is_known
        return needs_place and is_placed and "_" in form.binding and OBJECT in form.binding

    def _lacks_store(self, form: LogicalForm) -> bool:
        """Whether "put it away" only moves a thing to other furniture."""
        is_free = self._verb in PUTTING_AWAY and TO not in self._roles
        places = (atom for _, atom in form.objective.goal if atom[0] == "on")
        return is_free and not all(is_stored(atom, self._scene) for atom in places)

    def _guesses_rubbish(self, form: LogicalForm) -> bool:
        """Whether things are taken for litter just by their kinds, as for "tidy the room"."""
        return any(
            "litter" in self._scene.room.traits.get(name, ())
            and self._scene.rule_for(description, name) in ("", "hint")
            and description.words[-1:] not in (("can",), ("bottle",), ("bag",))
            for variable in form.entry.variables
            if variable.trait not in ("clutter", "stored") and variable.name in form.binding
            for description, names in form.binding[variable.name].referents
            for name in names
            if description.words
        )

    def _is_beside_fixture(self, form: LogicalForm) -> bool:
        """Whether it puts a thing "behind the stove" on the stove, or on just any furniture."""
        if NEAR not in form.binding or self._roles[NEAR].is_at:
            return False
        scene = self._scene
        named = {name for each in self._roles[NEAR].group for name in scene.named(each)}
        places = {atom[2] for _, atom in form.objective.goal if atom[0] == "on"}
        known = {*map(scene.place.get, named)}
        if not named.isdisjoint(scene.room.having("sink")):
            known.update(scene.room.having("counter"))
        return not places <= known

    def note(self, form: LogicalForm) -> str:
        """Returns a note of the objects that `form` substitutes and the words that it ignores."""
        notes = (*self._substitutions(form), *self._omissions(form), self._ignored_words(form))
        return "; ".join(filter(None, notes))

    def _omissions(self, form: LogicalForm) -> Iterator[str]:
        """Notes the things of unknown kinds that a class such as "the toys" may include."""
        scene, room = self._scene, self._scene.room
        for description, names in form.object_referents:
            head = description.words[-1] if description.words else ""
            if head not in _CLASSES or not (description.plural or description.every):
                continue
            settled = {*names, *scene.excepted(description)}
            unknown = [
                name
                for name in room.having("graspable")
                if room.kind[name].name not in room.domain.kinds
                if name not in settled
                if all(scene.stands_in(name, relation) for relation in description.qualifiers)
            ]
            if unknown:
                yield f'does not know whether "{description.text}" includes {", ".join(unknown)}'

    def _substitutions(self, form: LogicalForm) -> Iterator[str]:
        """Notes the objects that the words only suggest: a microwave for "the oven"."""
        for description, names in (pair for c in form.binding.values() for pair in c.referents):
            if not {*map(self._scene.room.whole.get, self._scene.named(description))}.isdisjoint(
                names
            ):
                continue  # The tap runs the sink.
            wholes = {self._scene.room.whole.get(name) for name in names}
            for tier in self._scene.tiers(description):
                if taken := [name for name in tier.names if name in names or name in wholes]:
                    if tier.rule in ("synonym", "hint", "similarity", "translation"):
                        yield f'takes "{description.text}" to mean {", ".join(taken)}'
                    break

    def _ignored_words(self, form: LogicalForm) -> str:
        """Notes the words that narrowed nothing down, such as "dirty", which no state shows."""
        scene = self._scene
        # "Next to the red cup" is bound to the counter, which need not be red.
        indirect = {
            v.name for v in form.entry.variables if v.trait in ("beside", "clutter", "stored")
        }
        referents = [
            (each, scene.named(each) if role in indirect else names)
            for role, choice in form.binding.items()
            for each, names in choice.referents
        ]
        words = [x for pair in referents for x in coverage.ignored_words(*pair, self._scene)]
        words += [
            each.text
            for role, each in form.unused
            if role not in self._required and (role in (TO, NEAR) or not scene.named(each))
        ]
        return ignoring([*words, *self._frame.ignored])

    def _unfit(self, things: str) -> str:
        return f'"{self._verb}" cannot be done with {things}'

    def _absence(self, description: Description) -> str:
        if self._scene.tiers(description) or self._scene.substances(description):
            return ""
        if any(
            coerce_abstract(self._scene, description, trait) for trait in ("programme", "sound")
        ):
            return ""
        if not description.words:
            return f'it is not clear what "{description.text}" refers to'
        return f'nothing in the room matches "{description.text}"'

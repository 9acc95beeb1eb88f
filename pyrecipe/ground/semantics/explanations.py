"""Explains why a clause is not wholly grounded, and which of its words had no effect."""

from collections.abc import Iterator

from pyrecipe.ground.parsing.frames import Description, Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import OBJECT, TO, Roles
from pyrecipe.ground.semantics.coercions import coerce_abstract
from pyrecipe.ground.semantics.lexicon import SEARCH, STARTER, Entry
from pyrecipe.ground.semantics.logical_forms import LogicalForm, required_roles
from pyrecipe.ground.world.planner import Planner


class Explainer:
    """Writes the reasons and notes for one clause."""

    def __init__(self, frame: Frame, roles: Roles, entries: list[Entry], scene: Scene) -> None:
        self._verb, self._roles, self._scene = frame.verb, roles, scene
        self._required = required_roles(entries, roles)
        self._is_known = any(entry.source == STARTER for entry in entries)

    def unclear_exceptions(self) -> Iterator[str]:
        """Yields a reason for each "except" whose objects cannot be told."""
        for exception in (e for r in self._roles.values() for d in r.group for e in d.exceptions):
            names = self._scene.named(exception) if exception.words else ()
            fits = all(self._scene.stands_in(n, r) for n in names for r in exception.qualifiers)
            is_vague = not fits or self._scene.unknown_words(exception)
            if not names or (len(names) > 1 and is_vague):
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
            if role in self._required:
                yield self._absence(description) or self._unfit(f'"{description.text}"')
            elif role == TO and self._roles[TO].preposition not in ("in", "on"):
                yield self._unfit(f'"{description.text}"')
        for choice in form.binding.values():
            for description, names in choice.referents:
                is_countable = names and names[0] in self._scene.room.having("item")
                if is_countable and not choice.stuff and len(names) < (description.count or 0):
                    yield f'the room has only {len(names)} of "{description.text}"'

    def note(self, form: LogicalForm) -> str:
        """Returns a note of the objects that `form` substitutes and the words that it ignores."""
        return "; ".join(filter(None, (*self._substitutions(form), self._ignored_words(form))))

    def _substitutions(self, form: LogicalForm) -> Iterator[str]:
        """Notes the objects that the words only suggest: a microwave for "the oven"."""
        for description, names in (pair for c in form.binding.values() for pair in c.referents):
            wholes = {self._scene.room.whole.get(name) for name in names}
            for tier in self._scene.tiers(description):
                if taken := [name for name in tier.names if name in names or name in wholes]:
                    if tier.rule in ("hint", "similarity", "translation"):
                        yield f'takes "{description.text}" to mean {", ".join(taken)}'
                    break

    def _ignored_words(self, form: LogicalForm) -> str:
        """Notes the words that narrowed nothing down, such as "dirty", which no state shows."""
        referents = [each for choice in form.binding.values() for each, _ in choice.referents]
        words = [word for each in referents for word in self._scene.unknown_words(each)]
        words += [each.aside for each in referents if each.aside]
        words += [
            each.text
            for role, each in form.unused
            if role not in self._required and not self._scene.named(each)
        ]
        quoted = ", ".join(f'"{word}"' for word in dict.fromkeys(words))
        return quoted and f"takes no account of {quoted}"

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

"""Follows a recipe's ingredients through its events. docs/tracking.md gives the rules."""

import re
from collections.abc import Collection, Sequence

from pyrecipe.actions.decoding.events import Event
from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.arguments import Clause, Operands, read_clauses
from pyrecipe.actions.tracking.mentions import Vessel
from pyrecipe.actions.tracking.state import NO_LOCATION, Mixture, States, Worktop

_NEW_THREAD = re.compile(r"meanwhile|in the meantime|separately|while |for (?:the )?\w+[,:]", re.I)
_PARTICLE = re.compile(r"\w+ in\b", re.I)
_BLENDING = words.MIXING | words.COOKING
_COMBINING = words.ADDING | words.MOVING | _BLENDING


class Tracker:
    """Give it one recipe's sentences in order."""

    def __init__(self, ingredients: Sequence[str]) -> None:
        self._worktop = Worktop(ingredients)
        self._focus: list[Mixture] = []  # what "it" means
        self._current: Mixture | None = None  # what "add the eggs" adds to
        self._hot_pan: Mixture | None = None  # empty, and waiting for the next food
        self._text = ""
        self._touched: dict[str, list[str]] = {}  # by this sentence

    def follow(self, events: Sequence[Event], text: str = "") -> dict[str, list[str]]:
        """Complete a sentence's events, and return the states of the ingredients that it touches.

        With the sentence's `text`, prepositions and words such as "meanwhile" count too.
        """
        self._text, self._touched = text, {}
        for event, clause in zip(events, read_clauses(events, text), strict=True):
            if event.negated:
                mentions = [mention for _, mention in clause.foods]
                event.ingredients = self._worktop.peek(mentions, self._focus)
            elif names := self._apply(event, clause):
                event.ingredients, self._hot_pan = names, None
                for state, bearers in event.changes.items():
                    if not bearers or (len(bearers) == 1 and bearers[0].lower() in words.PRONOUNS):
                        event.changes[state] = names.copy()
            else:
                event.ingredients = []
        return self._touched

    def _apply(self, event: Event, clause: Clause) -> list[str]:
        """Move the food, change its states, and return its names."""
        verb, tool = event.action, clause.tool
        if (tool and self._is_about_tool(verb, tool, clause)) or verb == "preheat":
            return []
        changes = tuple(event.changes)
        if not (clause.foods or tool or clause.place or verb == "add" or verb in words.PARTING):
            return self._record(self._in_hand(verb), changes)  # "Bake 20 minutes."
        foods = Operands(clause, verb, self._worktop, self._focus)
        if not foods.patients:
            self._supply_patients(verb, clause, foods)
            if not foods.patients:
                return []
        if verb in words.PARTING:
            changes = changes if verb == "drain" else (NO_LOCATION, *changes)
            return self._record(self._part(verb, clause, foods), changes)
        if foods.goals or foods.supplies or clause.place or verb in _COMBINING:
            if verb not in _BLENDING:
                # Grating cheese over the pasta does not grate the pasta.
                changes = _change_locally(foods.supplies or foods.patients, changes)
            return self._record(self._combine(event, clause, foods), changes)
        self._focus = foods.patients
        return self._record(foods.patients, changes, foods.named if verb in words.CUTTING else ())

    def _record(
        self, mixtures: list[Mixture], changes: States, only: Collection[str] = ()
    ) -> list[str]:
        found: list[str] = []
        touched = self._touched
        for mixture in mixtures:
            self._worktop.touch(mixture)
            members = mixture.members
            names = [name for name in members if name in only] if only else [*members]
            if changes:
                mixture.change(names, changes)
            for name in names:
                touched[name] = [*members[name]]
            found += names
        return found if len(mixtures) == 1 else [*dict.fromkeys(found)]

    def _is_about_tool(self, verb: str, tool: Vessel, clause: Clause) -> bool:
        """Greasing a pan and lowering the heat touch no food, but covering the pan does."""
        if verb not in words.READYING and (clause.foods or self._worktop.contents(tool)):
            return False
        if tool.family == "pan" and verb in words.WARMING:
            self._hot_pan = Mixture({})
            self._hot_pan.is_heated = True
            self._worktop.put(self._hot_pan, tool.family)
            return True
        return verb in words.READYING or not (tool.family and (tool.is_known or verb == "cover"))

    def _in_hand(self, verb: str) -> list[Mixture]:
        """What an event works on that names no food."""
        focus = self._focus
        if verb in words.COOKING and focus:
            if focus[0].is_lifted and self._current and not self._touched:
                self._focus = focus = [self._current.now()]  # The pan goes on without it.
            focus[0].absorb(focus[1:])
            del focus[1:]
            focus[0].is_heated = True
            self._current = focus[0]
        return focus

    def _supply_patients(self, verb: str, clause: Clause, foods: Operands) -> None:
        tool = clause.tool
        if tool and (contents := self._worktop.contents(tool)):
            foods.patients = [contents]
        elif tool and tool.family and foods.supplies:  # "Fill a pot with water."
            foods.patients, foods.supplies, clause.place = foods.supplies, [], tool
        elif in_hand := self._in_hand(verb):
            foods.patients = in_hand.copy()
        else:
            foods.patients, foods.supplies, foods.goals = foods.goals + foods.supplies, [], []

    def _combine(self, event: Event, clause: Clause, foods: Operands) -> list[Mixture]:
        place, worktop = clause.place, self._worktop
        parts = foods.goals + foods.patients + foods.supplies
        if place:
            base = worktop.contents(place)
        else:
            base = None if foods.goals else self._unnamed_goal(event, foods)
        mixture = (base or parts[0]).now()
        is_entered = mixture.is_heated and mixture is not foods.patients[0]
        if is_entered and worktop.is_medium(mixture):
            mixture.medium = [*mixture.members]
            mixture.coated = [*foods.patients[0].members]
        mixture.absorb(parts)
        mixture.is_lifted = False
        if place:
            worktop.put(mixture, place.family)
        if event.action in words.COOKING:
            mixture.is_heated = True
        self._focus, self._current = [mixture], mixture
        return self._focus

    def _unnamed_goal(self, event: Event, foods: Operands) -> Mixture | None:
        """What the foods join where the text does not say; None if they start a mixture."""
        verb = event.action
        is_added = verb == "add" or (
            foods.is_named and bool(event.span and _PARTICLE.match(self._text, event.span[0]))
        )
        is_strewn = foods.is_named and verb in words.ADDING and verb not in words.HANDLING
        if self._hot_pan and (is_added or is_strewn or verb in words.COOKING):
            return self._hot_pan
        if foods.supplies and not is_added:
            return None
        current = self._adding_to(foods)
        if current is None or (not self._touched and _NEW_THREAD.match(self._text)):
            return None
        if current in foods.patients:
            # "Melt the butter and add it" needs something else to add it to.
            is_alone = is_added and len(foods.patients) == 1 and not foods.named
            return next(iter(self._worktop.others(foods.patients)), None) if is_alone else None
        if is_added or is_strewn or verb == "return":
            return current
        if verb in words.COOKING and current.is_heated and verb not in words.WARMING:
            has_fat = verb in words.FRYING and self._worktop.pantry.among(
                words.FATS, current.members
            )
            return current if has_fat or self._worktop.is_medium(current) else None
        is_single = len(foods.patients) == len(foods.named) == len(foods.patients[0].members) == 1
        return current if is_single and verb in words.STIRRING_IN else None

    def _adding_to(self, foods: Operands) -> Mixture | None:
        """The mixture under way, unless this sentence has turned to something else."""
        focus = self._focus
        if not focus:
            return None
        is_new = self._touched and not focus[0].is_lifted and focus[0] not in foods.patients
        if self._current and not is_new:
            return self._current.now()
        if focus[0] not in foods.patients:
            focus[0].absorb([each for each in focus[1:] if each not in foods.patients])
        return focus[0]

    def _part(self, verb: str, clause: Clause, foods: Operands) -> list[Mixture]:
        pantry = self._worktop.pantry
        self._focus = parts = [*dict.fromkeys(foods.patients)]
        mixture = parts[-1]
        members = mixture.members
        names = [name for name in members if name in foods.named]
        if verb == "drain":
            poured = pantry.among(words.MEDIA, names) or mixture.medium
            poured = [
                name for name in poured or pantry.among(words.WATERS, members) if name in members
            ]
            if len(poured) < len(members):
                mixture.split(poured)
                mixture.medium = ()
        elif not (clause.source and clause.source.is_appliance):
            is_waste = verb == "discard" or 0 < len(names) == len(
                pantry.among(words.FLAVORINGS, names)
            )
            if not is_waste and not foods.named.isdisjoint(mixture.coated):
                names = [name for name in members if name in names or name in mixture.coated]
            elif not clause.foods and mixture.medium and mixture.vessel == "pan":
                names = [name for name in members if name not in mixture.medium]
            if 0 < len(names) < len(members):
                self._current, parts[-1] = mixture, self._worktop.take_out(mixture, names)
                if is_waste:
                    self._focus = [mixture]
        return parts


def _change_locally(mixtures: list[Mixture], changes: States) -> States:
    """Apply the changes that do not spread through a mixture, and return the others."""
    local = tuple([state for state in changes if state.startswith(words.LOCAL_STATES)])
    if not local:
        return changes
    for mixture in mixtures:
        mixture.change(mixture.members, local)
    return tuple([state for state in changes if state not in local])

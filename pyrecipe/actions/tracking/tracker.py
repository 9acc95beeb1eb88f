"""Follows a recipe's ingredients through its events. docs/predictions.md gives the rules."""

import re
from collections.abc import Collection, Sequence

from pyrecipe.actions.decoding.events import Event
from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.event_arguments import (
    EventArguments,
    ResolvedArguments,
    read_arguments,
)
from pyrecipe.actions.tracking.mentions import Vessel
from pyrecipe.actions.tracking.state import NO_LOCATION, Mixture, RecipeState, States

_PARALLEL_TASK = re.compile(
    r"meanwhile|in the meantime|separately|while |for (?:the )?\w+[,:]", re.I
)
_PARTICLE = re.compile(r"\w+ in\b", re.I)
_BLENDING = words.MIXING | words.COOKING
_COMBINING = words.ADDING | words.MOVING | _BLENDING
# The states that belong to what is added, and not to what it joins.
_LOCAL_STATES = ("shape:", "cleanliness:", "temperature:cold")


class Tracker:
    """Tracks the ingredients of one recipe, whose sentences it must be given in order."""

    def __init__(self, ingredients: Sequence[str]) -> None:
        self._recipe = RecipeState(ingredients)
        self._focus: list[Mixture] = []  # what "it" means
        self._current: Mixture | None = None  # what "add the eggs" adds to
        self._hot_pan: Mixture | None = None  # empty, and waiting for the next food
        self._text = ""
        self._touched: dict[str, States] = {}  # by this sentence

    def follow(self, events: Sequence[Event], text: str = "") -> dict[str, list[str]]:
        """Completes a sentence's events, and returns the states of the ingredients that it touches.

        With the sentence's `text`, prepositions and words such as "meanwhile" count too.
        """
        if not events:
            return {}
        self._text, self._touched = text, {}
        lacks_food = False
        for arguments in read_arguments(events, text):
            event = arguments.event
            # An alternative is not done as well. But "grill or fry the fish" names its food once.
            is_skipped = event.negated or (event.alternative and not lacks_food)
            lacks_food = not (event.foods or event.alternative)
            if is_skipped:
                mentions = [mention for _, mention in arguments.foods]
                event.ingredients = self._recipe.peek(mentions, self._focus)
            elif names := self._apply(event, arguments):
                event.ingredients, self._hot_pan = names, None
                for state, bearers in event.changes.items():
                    if not bearers or (len(bearers) == 1 and bearers[0].lower() in words.PRONOUNS):
                        event.changes[state] = names.copy()
            else:
                event.ingredients = []
        return {name: [*states] for name, states in self._touched.items()}

    def _apply(self, event: Event, arguments: EventArguments) -> list[str]:
        """Moves the food, changes its states, and returns its names."""
        verb, tool = event.action, arguments.tool
        if (tool and self._is_about_tool(verb, tool, arguments)) or verb == "preheat":
            return []
        changes = tuple(event.changes)
        if not (
            arguments.foods or tool or arguments.place or verb == "add" or verb in words.REMOVING
        ):
            return self._record(self._implicit_patients(verb), changes)  # "Bake 20 minutes."
        foods = ResolvedArguments(arguments, verb, self._recipe, self._focus)
        if not foods.patients:
            self._infer_patients(verb, arguments, foods)
            if not foods.patients:
                return []
        if verb in words.REMOVING:
            changes = changes if verb == "drain" else (NO_LOCATION, *changes)
            return self._record(self._remove(verb, arguments, foods), changes)
        if foods.goals or foods.supplies or arguments.place or verb in _COMBINING:
            if verb not in _BLENDING:
                # Grating cheese over the pasta does not grate the pasta.
                changes = _change_locally(foods.supplies or foods.patients, changes)
            return self._record(self._combine(event, arguments, foods), changes)
        self._focus = foods.patients
        return self._record(foods.patients, changes, foods.named if verb in words.CUTTING else ())

    def _record(
        self, mixtures: list[Mixture], changes: States, only: Collection[str] = ()
    ) -> list[str]:
        """Applies the changes, notes the new states, and returns the ingredients' names."""
        found: list[str] = []
        touched = self._touched
        for mixture in mixtures:
            self._recipe.touch(mixture)
            members = mixture.members
            names = [name for name in members if name in only] if only else members
            if changes:
                mixture.change(names, changes)
            touched |= {name: members[name] for name in names} if only else members
            found += names
        return found if len(mixtures) == 1 else [*dict.fromkeys(found)]

    def _is_about_tool(self, verb: str, tool: Vessel, arguments: EventArguments) -> bool:
        """Whether the event touches no food, as in greasing a pan or lowering the heat."""
        if verb not in words.TOOL_PREPARING and (arguments.foods or self._recipe.contents(tool)):
            return False
        if tool.family == "pan" and verb in words.WARMING:
            self._hot_pan = Mixture({})
            self._hot_pan.is_heated = True
            self._recipe.put(self._hot_pan, tool.family)
            return True
        return verb in words.TOOL_PREPARING or not (
            tool.family and (tool.is_known or verb == "cover")
        )

    def _implicit_patients(self, verb: str) -> list[Mixture]:
        """Returns the mixtures that an event works on when it names no food."""
        focus = self._focus
        if verb in words.COOKING and focus:
            if focus[0].is_removed and self._current and not self._touched:
                self._focus = focus = [self._current.resolve()]  # The pan goes on without it.
            focus[0].absorb(focus[1:])
            del focus[1:]
            focus[0].is_heated = True
            self._current = focus[0]
        return focus

    def _infer_patients(
        self, verb: str, arguments: EventArguments, foods: ResolvedArguments
    ) -> None:
        """Fills in the patients of an event whose text gives none."""
        tool = arguments.tool
        if tool and (contents := self._recipe.contents(tool)):
            foods.patients = [contents]
        elif tool and tool.family and foods.supplies:  # "Fill a pot with water."
            foods.patients, foods.supplies, arguments.place = foods.supplies, [], tool
        elif implicit := self._implicit_patients(verb):
            foods.patients = implicit.copy()
        else:
            foods.patients, foods.supplies, foods.goals = foods.goals + foods.supplies, [], []

    def _combine(
        self, event: Event, arguments: EventArguments, foods: ResolvedArguments
    ) -> list[Mixture]:
        """Merges the event's foods into one mixture, which becomes the focus."""
        place, recipe = arguments.place, self._recipe
        parts = foods.goals + foods.patients + foods.supplies
        if place:
            base = recipe.contents(place)
        else:
            base = None if foods.goals else self._implicit_goal(event, foods)
        mixture = (base or parts[0]).resolve()
        is_entered = mixture.is_heated and mixture is not foods.patients[0]
        if is_entered and recipe.is_medium(mixture):
            mixture.medium = [*mixture.members]
            mixture.coated = [*foods.patients[0].members]
        mixture.absorb(parts)
        mixture.is_removed = False
        if place:
            recipe.put(mixture, place.family)
        if event.action in words.COOKING:
            mixture.is_heated = True
        self._focus, self._current = [mixture], mixture
        return self._focus

    def _implicit_goal(self, event: Event, foods: ResolvedArguments) -> Mixture | None:
        """Finds the mixture that the foods join if the text does not say; None for a new one."""
        verb = event.action
        is_added = verb == "add" or (foods.is_named and self._has_particle(event))
        is_topping = foods.is_named and verb in words.ADDING and verb not in words.ADDING_TO_OBJECT
        if self._hot_pan and (is_added or is_topping or verb in words.COOKING):
            return self._hot_pan
        if foods.supplies and not is_added:
            return None
        current = self._adding_to(foods)
        if current is None or (not self._touched and _PARALLEL_TASK.match(self._text)):
            return None
        if current in foods.patients:
            return self._other_goal(foods) if is_added else None
        joins = is_added or is_topping or verb == "return" or self._joins(verb, foods, current)
        return current if joins else None

    def _has_particle(self, event: Event) -> bool:
        """Whether "in" follows the verb: "stir in"."""
        return bool(event.span and _PARTICLE.match(self._text, event.span[0]))

    def _other_goal(self, foods: ResolvedArguments) -> Mixture | None:
        """Finds the mixture that "melt the butter and add it" adds to, which is not the butter."""
        if len(foods.patients) != 1 or foods.named:
            return None
        return next(iter(self._recipe.others(foods.patients)), None)

    def _joins(self, verb: str, foods: ResolvedArguments, current: Mixture) -> bool:
        """Whether cooking or stirring the foods puts them into the current mixture."""
        if verb in words.COOKING and current.is_heated and verb not in words.WARMING:
            if verb in words.FRYING and self._recipe.index.filter(words.FATS, current.members):
                return True
            return self._recipe.is_medium(current)
        is_single = len(foods.patients) == len(foods.named) == len(foods.patients[0].members) == 1
        return is_single and verb in words.STIRRING_IN

    def _adding_to(self, foods: ResolvedArguments) -> Mixture | None:
        """Returns the mixture under way, unless this sentence has turned to something else."""
        focus = self._focus
        if not focus:
            return None
        is_new = self._touched and not focus[0].is_removed and focus[0] not in foods.patients
        if self._current and not is_new:
            return self._current.resolve()
        if focus[0] not in foods.patients:
            focus[0].absorb([each for each in focus[1:] if each not in foods.patients])
        return focus[0]

    def _remove(
        self, verb: str, arguments: EventArguments, foods: ResolvedArguments
    ) -> list[Mixture]:
        """Drains a mixture or takes foods out of it, and returns what the event works on."""
        self._focus = parts = [*dict.fromkeys(foods.patients)]
        mixture = parts[-1]
        members = mixture.members
        names = [name for name in members if name in foods.named]
        if verb == "drain":
            self._drain(mixture, names)
        elif not (arguments.source and arguments.source.is_appliance):
            flavorings = self._recipe.index.filter(words.FLAVORINGS, names)
            is_waste = verb == "discard" or 0 < len(names) == len(flavorings)
            if not is_waste and not foods.named.isdisjoint(mixture.coated):
                names = [name for name in members if name in names or name in mixture.coated]
            elif not arguments.foods and mixture.medium and mixture.vessel == "pan":
                names = [name for name in members if name not in mixture.medium]
            if 0 < len(names) < len(members):
                self._current, parts[-1] = mixture, self._recipe.take_out(mixture, names)
                if is_waste:
                    self._focus = [mixture]
        return parts

    def _drain(self, mixture: Mixture, named: list[str]) -> None:
        """Pours off the named liquid, or else the cooking medium, or else any water."""
        index, members = self._recipe.index, mixture.members
        liquids = index.filter(words.COOKING_MEDIA, named) or mixture.medium
        poured = [
            name for name in liquids or index.filter(words.WATERS, members) if name in members
        ]
        if len(poured) < len(members):
            mixture.split(poured)
            mixture.medium = ()


def _change_locally(mixtures: list[Mixture], changes: States) -> States:
    """Applies the changes that do not spread through a mixture, and returns the others."""
    local = tuple([state for state in changes if state.startswith(_LOCAL_STATES)])
    if not local:
        return changes
    for mixture in mixtures:
        mixture.change(mixture.members, local)
    return tuple([state for state in changes if state not in local])

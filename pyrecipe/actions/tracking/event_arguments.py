"""Gives each of an event's phrases a semantic role, and resolves the foods to mixtures."""

import re
from collections.abc import Sequence
from functools import lru_cache

from pyrecipe.actions.data.span_tags import DETAIL, FOOD, TOOL
from pyrecipe.actions.decoding.events import Event
from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.ingredient_index import MAX_INGREDIENTS
from pyrecipe.actions.tracking.mentions import (
    GROUP,
    PRODUCT,
    PRONOUN,
    Mention,
    Vessel,
    read_phrase,
    read_vessel,
)
from pyrecipe.actions.tracking.state import Mixture, RecipeState
from pyrecipe.text.english.word_classes import GOAL_PREPOSITIONS
from pyrecipe.text.english.word_lists import word_set

# Semantic roles. In "brush the fish with oil", the fish is the PATIENT and the oil a SUPPLY.
PATIENT, SUPPLY, GOAL, SOURCE, EXCEPTION, ADJUNCT = range(6)

_ROLE_OF_PREPOSITION = {
    **dict.fromkeys(word_set("with using"), SUPPLY),
    **dict.fromkeys(GOAL_PREPOSITIONS, GOAL),
    **dict.fromkeys(word_set("over between around under through among atop"), GOAL),
    "from": SOURCE,
    **dict.fromkeys(word_set("except but excluding"), EXCEPTION),
    **dict.fromkeys(word_set("for until till without like if when while than"), ADJUNCT),
}
_CONJUNCTION = re.compile(r",? (?:and |or )?(?:\w+ly )?", re.I)
_HEAT_VERBS = words.ADJUSTING | words.REMOVING
(_WATER,) = read_phrase("some water")
_APPLIANCE = Vessel("", True, True)


class EventArguments:
    """An event's food mentions with their semantic roles, and its vessels."""

    __slots__ = ("event", "foods", "place", "source", "tool")

    def __init__(self, event: Event, text: str) -> None:
        self.event = event
        self.foods: list[tuple[int, Mention]] = []
        self.tool: Vessel | None = None  # that is acted on: "cover the pan"
        self.place: Vessel | None = None  # where it happens, or the food goes
        self.source: Vessel | None = None
        verb_end = event.span[1] if event.span else -1
        role, last_label = PATIENT, ""
        for argument in event.arguments[:MAX_INGREDIENTS]:
            kind, label = argument.kind, argument.role
            if kind == FOOD:
                # Prepositions are surer than labels, and RISeC's Arg2_PPT is both "to" and "with".
                start = argument.span[0]
                before = "" if start == verb_end + 1 else _word_before(text, start)
                if before in _ROLE_OF_PREPOSITION:
                    role = _ROLE_OF_PREPOSITION[before]
                    if role == GOAL and label == "Arg1_PPT" and before == "in" and not self.foods:
                        role = PATIENT  # "stir slowly in the milk"
                elif label != last_label:
                    role = _role_of(label, event.action)
                last_label = label
                for mention in read_phrase(argument.text):
                    self.foods.append((role, mention))
            elif kind == TOOL:
                self._add_tool(argument.text, label, _word_before(text, argument.span[0]))
            elif kind == DETAIL and event.action in _HEAT_VERBS:
                self._add_appliance(argument.text, event.action)

    def patients(self) -> list[tuple[int, Mention]]:
        return [food for food in self.foods if food[0] == PATIENT]

    def _add_tool(self, phrase: str, label: str, before: str) -> None:
        vessel, has_preposition = read_vessel(phrase), before in _ROLE_OF_PREPOSITION
        if label.endswith("_DIR") or before == "from":
            self.source = vessel
        elif vessel.family and phrase.endswith(" water"):  # "a pot of salted water"
            self.place = vessel
            self.foods.append((GOAL if has_preposition else PATIENT, _WATER))
        elif not has_preposition and (not label or label.startswith("Arg1")):
            self.tool = self.tool or vessel
        elif vessel.family and not self.place:
            self.place = vessel

    def _add_appliance(self, phrase: str, verb: str) -> None:
        if not read_vessel(phrase).is_appliance:
            return
        if verb in words.REMOVING:
            self.source = _APPLIANCE  # "remove from the heat"
        else:
            self.tool = _APPLIANCE  # "reduce the heat"


def read_arguments(events: Sequence[Event], text: str) -> list[EventArguments]:
    """Returns the arguments of each event.

    In "peel and slice the pears", both verbs take the pears.
    """
    if len(events) == 1:
        return [EventArguments(events[0], text)]
    all_arguments = [EventArguments(event, text) for event in events]
    for index in range(len(events) - 1, 0, -1):
        if events[index].action in words.CUTTING and not all_arguments[index - 1].foods:
            left, right = events[index - 1].span, events[index].span
            if left and right and _CONJUNCTION.fullmatch(text, left[1], right[0]):
                all_arguments[index - 1].foods = all_arguments[index].patients()
    return all_arguments


def _word_before(text: str, start: int) -> str:
    return text[text.rfind(" ", 0, start - 1) + 1 : start - 1].lower().lstrip("(") if start else ""


@lru_cache(1 << 12)
def _role_of(label: str, action: str) -> int:
    """Returns the semantic role that one of RISeC's link labels stands for."""
    if label.endswith("_DIR"):
        return SOURCE
    if label == "Arg2_PPT":
        return GOAL if action == "add" else SUPPLY
    if label == "ArgM_MEANS":
        return SUPPLY
    return GOAL if label != "Arg1_GOL" and label.endswith(("_GOL", "_LOC", "_PRD")) else PATIENT


# Their patients may be a new portion: "add salt" takes none out of the dough.
_SUPPLYING = (words.ADDING - words.ADDING_TO_OBJECT) | words.MIXING | words.MOVING | words.WARMING


class ResolvedArguments:
    """The mixtures that an event's food mentions refer to, by semantic role."""

    __slots__ = ("goals", "is_named", "named", "patients", "supplies")

    def __init__(
        self, arguments: EventArguments, verb: str, recipe: RecipeState, focus: list[Mixture]
    ) -> None:
        self.patients: list[Mixture] = []
        self.supplies: list[Mixture] = []
        self.goals: list[Mixture] = []
        self.named: set[str] = set()  # the patients that are called by their own names
        # Names go first: what they take is not what a vague phrase means.
        vague: list[tuple[int, Mention]] = []
        for role, mention in arguments.patients() if verb in words.WASHING else arguments.foods:
            if role == PATIENT:
                into, is_supplied = self.patients, verb in _SUPPLYING
            elif role == SUPPLY:
                into, is_supplied = self.supplies, True
            elif role == GOAL and (mention.is_staple or verb not in words.SHAPING):
                into, is_supplied = self.goals, False
            elif role == SOURCE and not self.patients and arguments.foods[0][1].is_part:
                into, is_supplied, vague = self.patients, False, []  # "the skin from the fish"
            else:
                continue
            if names := recipe.names(mention, is_supplied and verb not in words.MOVING):
                for name in names:
                    if role == GOAL and not mention.is_definite:
                        # "Fry in oil" takes new oil, unless some is in focus.
                        is_supplied = not any(name in mixture.members for mixture in focus)
                    into.append(recipe.portion(name, mention, is_supplied))
                self.named.update(names if role == PATIENT else ())
            else:
                vague.append((role, mention))
        if vague:
            self._add_vague(vague, arguments, recipe, focus)
        self.is_named = bool(self.patients)  # whether the text gives a patient at all

    def _add_vague(
        self,
        vague: list[tuple[int, Mention]],
        arguments: EventArguments,
        recipe: RecipeState,
        focus: list[Mixture],
    ) -> None:
        """Resolves the mentions that name no ingredient: "it", "the dough", "the rest"."""
        has_patient = self.patients or any(role == PATIENT for role, _ in vague)
        for role, mention in vague:
            into = (
                self.goals if role == GOAL else self.supplies if role == SUPPLY else self.patients
            )
            if mention.kind == PRONOUN or mention.is_part:
                if role == (GOAL if self.named else PATIENT):
                    into += focus
                continue
            # In "pour over the crust", what is poured is in focus, and the crust is not.
            taken = self.patients + self.supplies + self.goals + ([] if has_patient else focus)
            if mention.kind == GROUP or mention.keys[0] in ("dry", "wet"):
                excepted = [each for its_role, each in arguments.foods if its_role == EXCEPTION]
                into += recipe.group(mention, taken, excepted)
            elif mention.kind == PRODUCT or (role == PATIENT and not self.patients):
                into += recipe.refer(mention, taken)

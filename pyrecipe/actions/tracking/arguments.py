"""An event's arguments: the role of each phrase, and the mixtures that it refers to."""

import re
from collections.abc import Sequence

from pyrecipe.actions.data.span_tags import DETAIL, FOOD, TOOL
from pyrecipe.actions.decoding.events import Event
from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.actions.tracking.ingredient_index import MOST_INGREDIENTS
from pyrecipe.actions.tracking.mentions import (
    GROUP,
    PRODUCT,
    PRONOUN,
    Mention,
    Vessel,
    read_phrase,
    read_vessel,
)
from pyrecipe.actions.tracking.state import Mixture, Worktop

# In "brush the fish with oil", the fish is the PATIENT and the oil a SUPPLY.
PATIENT, SUPPLY, GOAL, SOURCE, EXCEPTION, ASIDE = range(6)

_PREPOSITIONS = {
    word: side
    for side, prepositions in {
        SUPPLY: "with using",
        GOAL: "to into in on onto over between around under through among inside atop",
        SOURCE: "from",
        EXCEPTION: "except but excluding",
        ASIDE: "for until till without like if when while than",
    }.items()
    for word in prepositions.split()
}
_CONJUNCTION = re.compile(r",? (?:and |or )?(?:\w+ly )?", re.I)
_HEAT_VERBS = words.ADJUSTING | words.PARTING
(_WATER,) = read_phrase("some water")
_APPLIANCE = Vessel("", True, True)


class Clause:
    __slots__ = ("foods", "place", "source", "tool")

    def __init__(self, event: Event, text: str) -> None:
        self.foods: list[tuple[int, Mention]] = []
        self.tool: Vessel | None = None  # that is acted on: "cover the pan"
        self.place: Vessel | None = None  # where it happens, or the food goes
        self.source: Vessel | None = None
        verb_end = event.span[1] if event.span else -1
        side, last_role = PATIENT, ""
        for kind, role, (start, _), phrase, _ in event.arguments[:MOST_INGREDIENTS]:
            if kind == FOOD:
                # Prepositions are surer than roles, and RISeC's Arg2_PPT is both "to" and "with".
                before = "" if start == verb_end + 1 else _word_before(text, start)
                if before in _PREPOSITIONS:
                    side = _PREPOSITIONS[before]
                    if side == GOAL and role == "Arg1_PPT" and before == "in" and not self.foods:
                        side = PATIENT  # "stir slowly in the milk"
                elif role != last_role:
                    side = _side(role, event.action)
                last_role = role
                for mention in read_phrase(phrase):
                    self.foods.append((side, mention))
            elif kind == TOOL:
                vessel = read_vessel(phrase)
                before = _word_before(text, start)
                if role.endswith("_DIR") or before == "from":
                    self.source = vessel
                elif vessel.family and phrase.endswith(" water"):  # "a pot of salted water"
                    self.place = vessel
                    self.foods.append((GOAL if before in _PREPOSITIONS else PATIENT, _WATER))
                elif before not in _PREPOSITIONS and (not role or role.startswith("Arg1")):
                    self.tool = self.tool or vessel
                elif vessel.family and not self.place:
                    self.place = vessel
            elif (
                kind == DETAIL and event.action in _HEAT_VERBS and read_vessel(phrase).is_appliance
            ):
                if event.action in words.PARTING:
                    self.source = _APPLIANCE  # "remove from the heat"
                else:
                    self.tool = _APPLIANCE  # "reduce the heat"


def read_clauses(events: Sequence[Event], text: str) -> list[Clause]:
    """Each event's clause. In "peel and slice the pears", both verbs take the pears."""
    clauses = [Clause(event, text) for event in events]
    for index in range(len(events) - 1, 0, -1):
        if events[index].action in words.CUTTING and not clauses[index - 1].foods:
            left, right = events[index - 1].span, events[index].span
            if left and right and _CONJUNCTION.fullmatch(text, left[1], right[0]):
                clauses[index - 1].foods = [f for f in clauses[index].foods if f[0] == PATIENT]
    return clauses


def _word_before(text: str, start: int) -> str:
    return text[text.rfind(" ", 0, start - 1) + 1 : start - 1].lower().lstrip("(") if start else ""


def _side(role: str, action: str) -> int:
    if role.endswith("_DIR"):
        return SOURCE
    if role == "Arg2_PPT":
        return GOAL if action == "add" else SUPPLY
    if role == "ArgM_MEANS":
        return SUPPLY
    return GOAL if role != "Arg1_GOL" and role.endswith(("_GOL", "_LOC", "_PRD")) else PATIENT


# Their patients may come from the cupboard: "add salt" takes none out of the dough.
_SUPPLYING = (words.ADDING - words.HANDLING) | words.MIXING | words.MOVING | words.WARMING


class Operands:
    __slots__ = ("goals", "is_named", "named", "patients", "supplies")

    def __init__(self, clause: Clause, verb: str, worktop: Worktop, focus: list[Mixture]) -> None:
        self.patients: list[Mixture] = []
        self.supplies: list[Mixture] = []
        self.goals: list[Mixture] = []
        self.named: set[str] = set()  # the patients that are called by their own names
        # Names go first: what they take is not what a vague phrase means.
        vague: list[tuple[int, Mention]] = []
        for side, mention in clause.foods:
            if side == PATIENT:
                into, is_supplied = self.patients, verb in _SUPPLYING
            elif verb in words.WASHING:
                continue
            elif side == SUPPLY:
                into, is_supplied = self.supplies, True
            elif side == GOAL and (mention.is_everyday or verb not in words.SHAPING):
                into, is_supplied = self.goals, False
            elif side == SOURCE and not self.patients and clause.foods[0][1].is_part:
                into, is_supplied, vague = self.patients, False, []  # "the skin from the fish"
            else:
                continue
            names = worktop.names(mention, is_supplied and verb not in words.MOVING)
            if not names:
                vague.append((side, mention))
            for name in names:
                if side == GOAL and not mention.is_definite:
                    # "Fry in oil" takes new oil, unless some is in hand.
                    is_supplied = not any(name in mixture.members for mixture in focus)
                into.append(worktop.portion(name, mention, is_supplied))
            if side == PATIENT:
                self.named.update(names)
        if vague:
            self._add_vague(vague, clause, worktop, focus)
        self.is_named = bool(self.patients)  # whether the text gives a patient at all

    def _add_vague(
        self,
        vague: list[tuple[int, Mention]],
        clause: Clause,
        worktop: Worktop,
        focus: list[Mixture],
    ) -> None:
        has_patient = self.patients or any(side == PATIENT for side, _ in vague)
        for side, mention in vague:
            into = (
                self.goals if side == GOAL else self.supplies if side == SUPPLY else self.patients
            )
            if mention.kind == PRONOUN or mention.is_part:
                if side == (GOAL if self.named else PATIENT):
                    into += focus
                continue
            # In "pour over the crust", what is poured is in hand, and the crust is not.
            taken = self.patients + self.supplies + self.goals + ([] if has_patient else focus)
            if mention.kind == GROUP or mention.keys[0] in ("dry", "wet"):
                excepted = [each for part, each in clause.foods if part == EXCEPTION]
                into += worktop.group(mention, taken, excepted)
            elif mention.kind == PRODUCT or (side == PATIENT and not self.patients):
                into += worktop.refer(mention, taken)

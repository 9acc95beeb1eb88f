"""The mixtures that a clause's phrases refer to."""

from pyrecipe.actions import kitchen_words as words
from pyrecipe.actions.clauses import EXCEPTION, GOAL, PATIENT, SOURCE, SUPPLY, Clause
from pyrecipe.actions.ingredients import GROUP, PRODUCT, PRONOUN, Mention
from pyrecipe.actions.mixtures import Mixture
from pyrecipe.actions.worktop import Worktop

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

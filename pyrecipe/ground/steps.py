"""One clause, grounded: its candidate readings with their plans, or the reason that it has none."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from pyrecipe.ground.forms import Form, entries_for, logical_forms, required_roles
from pyrecipe.ground.knowledge import Knowledge
from pyrecipe.ground.language.frames import Description, Frame
from pyrecipe.ground.language.parser import WAIT
from pyrecipe.ground.language.references import Focus, Scene
from pyrecipe.ground.language.roles import OBJECT, Roles, assign_roles
from pyrecipe.ground.lexicon import SEARCH, STARTER
from pyrecipe.ground.prohibitions import prohibition
from pyrecipe.ground.world.planner import HANDS, Aim, Limits, Plan, Planner

_PLANS_TRIED = 24  # for one clause, beyond those that are kept


class Step(NamedTuple):
    """A clause with what was made of it."""

    text: str
    plan: Plan
    focus: Focus
    aim: Aim = Aim()
    form: Form | None = None
    log_probability: float = 0.0
    problems: tuple[str, ...] = ()  # why it is not wholly grounded
    note: str = ""
    limits: Limits = Limits()
    waits: bool = False


def only_fetches(aim: Aim) -> bool:
    return bool(aim.goal) and all(yes and atom[0] == "grasping" for yes, atom in aim.goal)


class Clause:
    """A frame in a scene."""

    def __init__(
        self, frame: Frame, scene: Scene, planner: Planner, knowledge: Knowledge, leads_on: bool
    ) -> None:
        """`leads_on` says that the next clause acts on "them"."""
        self._frame, self._scene, self._planner = frame, scene, planner
        self._knowledge, self._leads_on = knowledge, leads_on
        self._roles: Roles = assign_roles(frame, scene)
        self._idle = Step(frame.text, Plan((), scene.state), scene.focus)

    def steps(self, count: int, margin: float, held_out: str = "") -> list[Step]:
        """The `count` likeliest readings that have a plan and score within `margin` of the best."""
        frame, roles = self._frame, self._roles
        if frame.problem:
            return [self._idle._replace(problems=(frame.problem,))]
        if not frame.verb:
            return [self._idle._replace(note="asks for nothing")]
        if frame.verb == WAIT:
            return [self._waited(self._idle) if not frame.negated else self._idle]
        for exception in (e for r in roles.values() for d in r.group for e in d.exceptions):
            if not exception.words or not self._scene.named(exception):
                return [self._refusal(f'it is not clear what "{exception.text}" excepts')]
        if frame.negated:
            limits = prohibition(frame, roles, self._scene, self._knowledge)
            unknown = tuple(self._unknown(frozenset([OBJECT])))
            return [self._idle._replace(limits=limits, note="forbids", problems=unknown)]
        entries = entries_for(frame, roles, self._knowledge, held_out)
        required = required_roles(entries, roles)
        forms = logical_forms(frame, roles, entries, self._scene, self._knowledge)
        planned = self._planned(forms, count, margin)
        if not planned:
            return [self._refusal(self._diagnosis(forms, required, bool(entries)))]
        top = planned[0][0].score
        normaliser = top + math.log(sum(math.exp(form.score - top) for form, _, _ in planned))
        return [
            self._waited(
                Step(
                    frame.text,
                    plan,
                    self._focus(form),
                    aim,
                    form,
                    form.score - normaliser,
                    tuple(self._shortfalls(form, required)),
                )
            )
            for form, aim, plan in planned
        ]

    def _planned(
        self, forms: list[Form], count: int, margin: float
    ) -> list[tuple[Form, Aim, Plan]]:
        found: dict[Aim, tuple[Form, Aim, Plan]] = {}
        first = None
        for form in forms[: count + _PLANS_TRIED]:
            if first and (
                len(form.unused) > len(first.unused) or form.score < first.score - margin
            ):
                break
            # Two hands cannot gather them all, so the next clause fetches each in turn.
            is_armful = len(form.aim.goal) > HANDS and only_fetches(form.aim)
            aim = Aim() if is_armful and self._leads_on else form.aim
            if form.aim not in found and (plan := self._planner.plan(self._scene.state, aim)):
                found[form.aim] = form, aim, plan
                first = first or form
                if len(found) == count:
                    break
        return list(found.values())

    def _waited(self, step: Step) -> Step:
        """Time, and conditions that no state shows, become `wait`."""
        frame, scene = self._frame, self._scene
        verdict = frame.until and scene.after(step.plan.state, step.focus).test(frame.until)
        if frame.until and verdict:
            unmet = (f'"{frame.until.text}" does not come true',) * (not verdict[0])
            return step._replace(problems=step.problems + unmet)
        if not (frame.until or frame.timed or frame.verb == WAIT):
            return step
        actions = (*step.plan.actions, scene.world.action(WAIT))
        return step._replace(plan=Plan(actions, step.plan.state), waits=True)

    def _focus(self, form: Form) -> Focus:
        # Once something has gone into a vessel, "it" is the vessel.
        filled = [p.terms[0].name for p in form.entry.patterns if p.predicate == "has"]
        order = sorted(form.binding, key=lambda name: (name not in filled, name != OBJECT))
        groups = [form.binding[name].objects for name in order]
        gathered = (*self._scene.focus.gathered, *groups[0]) if only_fetches(form.aim) else ()
        return self._scene.focus.after(*groups, gathered=tuple(dict.fromkeys(gathered)))

    def _refusal(self, reason: str) -> Step:
        """A later "it" still means this clause's object, and not the one before."""
        descriptions = self._roles[OBJECT].group if OBJECT in self._roles else ()
        names = [n for d in descriptions for n in self._scene.named(d)[: None if d.plural else 1]]
        is_lost = descriptions and not names
        focus = (
            self._scene.focus.after(tuple(names))
            if not is_lost
            else self._scene.focus._replace(is_lost=True)
        )
        return self._idle._replace(problems=(reason,), focus=focus)

    def _shortfalls(self, form: Form, required: frozenset[str]) -> Iterator[str]:
        for role, description in form.unused:
            if role in required:
                unfit = f'"{self._frame.verb}" cannot be done with "{description.text}"'
                yield self._absence(description) or unfit
        for choice in form.binding.values():
            for description, names in choice.meant:
                is_countable = names and names[0] in self._scene.room.having("item")
                if is_countable and not choice.stuff and len(names) < (description.count or 0):
                    yield f'the room has only {len(names)} of "{description.text}"'
        is_guess = form.entry.source == SEARCH and len(form.binding) < 2
        if is_guess and self._knowledge.method.starter:
            yield f'the verb "{self._frame.verb}" is not known, so the robot only picks the thing up'

    def _diagnosis(self, forms: list[Form], required: frozenset[str], has_entries: bool) -> str:
        frame = self._frame
        if unknown := list(self._unknown(required)):
            return ", and ".join(unknown)
        if forms:
            spell = self._scene.world.spelling.literal
            wanted = ", ".join(map(spell, forms[0].aim.goal[:3]))
            free = Planner(self._scene.world, self._planner.habits)
            if any(self._planner.limits) and free.plan(self._scene.state, forms[0].aim):
                return "it cannot be done without doing what the text forbids"
            return f"no plan in this room reaches {wanted}"
        entries = entries_for(frame, self._roles, self._knowledge, "")
        if not has_entries or all(entry.source != STARTER for entry in entries):
            return f'the verb "{frame.verb}" is not known'
        things = " and ".join(f'"{d.text}"' for r in self._roles.values() for d in r.group)
        return f'"{frame.verb}" cannot be done with {things or "nothing named"}'

    def _unknown(self, roles: frozenset[str]) -> Iterator[str]:
        groups = (relation.group for role, relation in self._roles.items() if role in roles)
        return filter(None, (self._absence(each) for group in groups for each in group))

    def _absence(self, description: Description) -> str:
        if self._scene.tiers(description) or self._scene.substances(description):
            return ""
        if not description.words:
            return f'it is not clear what "{description.text}" refers to'
        return f'nothing in the room matches "{description.text}"'

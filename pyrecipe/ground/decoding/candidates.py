"""One clause, grounded: its candidate readings with their plans, or the reason that it has none."""

import math
from typing import NamedTuple

from pyrecipe.ground.parsing.clauses import WAIT
from pyrecipe.ground.parsing.conditions import verdict
from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.references import Focus, Scene
from pyrecipe.ground.parsing.roles import FROM, OBJECT, TO, Roles, assign_roles, without_exceptions
from pyrecipe.ground.semantics.coercions import is_electric
from pyrecipe.ground.semantics.explanations import Explainer
from pyrecipe.ground.semantics.lexicon import SEARCH
from pyrecipe.ground.semantics.logical_forms import LogicalForm, entries_for, logical_forms
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.semantics.prohibitions import prohibition
from pyrecipe.ground.world.means_ends import HANDS, Constraints, Plan
from pyrecipe.ground.world.planner import Objective, Planner

_NAMED = 4  # things in one clause that habits may see to
_PLANS_TRIED = 24  # for one clause, beyond those that are kept


class Step(NamedTuple):
    """A clause with what was made of it."""

    text: str
    plan: Plan
    focus: Focus
    objective: Objective = Objective()
    form: LogicalForm | None = None
    log_probability: float = 0.0
    problems: tuple[str, ...] = ()  # why it is not wholly grounded
    note: str = ""
    constraints: Constraints = Constraints()
    waits: bool = False


def only_fetches(objective: Objective) -> bool:
    return bool(objective.goal) and all(
        yes and atom[0] == "grasping" for yes, atom in objective.goal
    )


class ClauseGrounder:
    """A frame in a scene."""

    def __init__(
        self, frame: Frame, scene: Scene, planner: Planner, parameters: Parameters, leads_on: bool
    ) -> None:
        """`leads_on` says that the next clause acts on "them"."""
        self._frame, self._scene, self._planner = frame, scene, planner
        self._parameters, self._leads_on = parameters, leads_on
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
        entries = entries_for(frame, roles, self._parameters, held_out)
        reasons = Explainer(frame, roles, entries, self._scene)
        unclear = tuple(reasons.unclear_exceptions())
        if frame.negated:
            constraints = prohibition(
                frame,
                without_exceptions(roles) if unclear else roles,
                self._scene,
                self._parameters,
            )
            doubts, note = (*unclear, *reasons.absences()), "holds for the whole text"
            return [self._refusal(*doubts)._replace(constraints=constraints, note=note)]
        if unclear:
            return [self._refusal(unclear[0])]
        forms = logical_forms(frame, roles, entries, self._scene, self._parameters)
        if self._parameters.method.starter:
            forms = [form for form in forms if not self._is_wild_guess(form)]
            forms = [f for f in forms if not self._misheats(f) and not self._puts_back(f)]
        planned = self._planned(forms, count, margin)
        if not planned:
            return [self._refusal(reasons.failure(forms, self._planner))]
        top = planned[0][0].score
        normaliser = top + math.log(sum(math.exp(form.score - top) for form, _, _ in planned))
        steps = []
        for form, objective, plan in planned:
            problems = reasons.shortfalls(form)
            chance = form.score - normaliser
            note = (
                reasons.note(form) if objective == form.objective else "fetched by the next clause"
            )
            step = Step(
                frame.text, plan, self._focus(form), objective, form, chance, (*problems,), note
            )
            steps.append(self._waited(self._attempted(step)))
        return steps

    def _is_wild_guess(self, form: LogicalForm) -> bool:
        """Neither one object, nor a change that is so already, says what a new verb means."""
        is_idle = all((atom in self._scene.state) == yes for yes, atom in form.objective.goal)
        return form.entry.source == SEARCH and (len(form.binding) < 2 or is_idle)

    def _misheats(self, form: LogicalForm) -> bool:
        """An electric kettle goes on no heater, and another into an oven only if the text says."""
        traits, goal = self._scene.room.traits, form.objective.goal
        is_told = TO in self._roles or self._frame.verb == "microwave"
        return any(
            is_electric(self._scene, atom[1]) or (atom[0] == "in" and not is_told)
            for _, atom in goal
            if atom[0] in ("in", "on") and "kettle" in traits[atom[1]]
            if "heater" in traits[atom[2]] and (True, ("running", atom[2])) in goal
        )

    def _puts_back(self, form: LogicalForm) -> bool:
        """What is cleared off the table has to go somewhere else."""
        for variable in form.entry.variables:
            if variable.trait == "clutter" or (variable.name, variable.trait) == (FROM, "surface"):
                referents = form.binding[variable.name].referents
                places = {name for each, _ in referents for name in self._scene.named(each)}
                return any(atom[0] == "on" and atom[2] in places for _, atom in form.objective.goal)
        return False

    def _planned(
        self, forms: list[LogicalForm], count: int, margin: float
    ) -> list[tuple[LogicalForm, Objective, Plan]]:
        found: dict[Objective, tuple[LogicalForm, Objective, Plan]] = {}
        first = None
        for form in forms[: count + _PLANS_TRIED]:
            if first and (
                len(form.unused) > len(first.unused) or form.score < first.score - margin
            ):
                break
            # Two hands cannot gather them all, so the next clause fetches each in turn.
            is_armful = len(form.objective.goal) > HANDS and only_fetches(form.objective)
            objective = Objective() if is_armful and self._leads_on else form.objective
            if form.objective not in found and (
                plan := self._planner.plan(self._scene.state, objective)
            ):
                found[form.objective] = form, objective, plan
                first = first or form
                if len(found) == count:
                    break
        return list(found.values())

    def _waited(self, step: Step) -> Step:
        """Time, and conditions that no state shows, become `wait`."""
        frame, scene = self._frame, self._scene
        shown = frame.until and verdict(frame.until, scene.after(step.plan.state, step.focus))
        if frame.until and shown:
            unmet = (f'"{frame.until.text}" does not come true',) * (not shown.holds)
            focus = step.focus.after(shown.names) if frame.verb == WAIT else step.focus
            return step._replace(problems=step.problems + unmet, focus=focus)
        if not (frame.until or frame.timed or frame.verb == WAIT):
            return step
        actions = (*step.plan.actions, scene.world.action(WAIT))
        return step._replace(plan=Plan(actions, step.plan.state), waits=True)

    def _focus(self, form: LogicalForm) -> Focus:
        # Once something has gone into a vessel, "it" is the vessel.
        filled = [p.terms[0].name for p in form.entry.patterns if p.predicate == "has"]
        order = sorted(form.binding, key=lambda name: (name not in filled, name != OBJECT))
        groups = [form.binding[name].objects for name in order]
        gathered = (*self._scene.focus.gathered, *groups[0]) if only_fetches(form.objective) else ()
        return self._scene.focus.after(*groups, gathered=tuple(dict.fromkeys(gathered)))

    def _refusal(self, *reasons: str) -> Step:
        """A later "it" still means this clause's object, and not the one before."""
        descriptions = self._roles[OBJECT].group if OBJECT in self._roles else ()
        names = [n for d in descriptions for n in self._scene.named(d)[: None if d.plural else 1]]
        focus = self._scene.focus.after(tuple(names))
        focus = focus._replace(is_lost=bool(descriptions and not names))
        return self._idle._replace(problems=reasons, focus=focus)

    def _attempted(self, step: Step) -> Step:
        """Lets the planner's habits see to what the clause names and its plan does not touch."""
        scene, usage = self._scene, self._parameters.usage
        touched = {name for action in step.plan.actions for name in action.arguments}
        choices = step.form.binding.values() if step.form else ()
        referents = dict(pair for choice in choices for pair in choice.referents)
        untouched: dict[str, bool] = {}
        for role, relation in self._roles.items():
            for each in relation.group:
                names = sorted(
                    referents.get(each) or scene.named(each), key=lambda n: -usage.get(n, 0)
                )
                for name in names[: HANDS if each.plural else 1]:
                    if name in scene.room.traits and name not in touched:
                        untouched.setdefault(name, role == OBJECT and each not in referents)
        if not untouched or (step.form and not step.objective.goal and step.form.objective.goal):
            return step
        objective = step.objective._replace(named=tuple(untouched.items())[:_NAMED])
        plan = self._planner.plan(scene.state, objective)
        return step._replace(plan=plan, objective=objective) if plan else step

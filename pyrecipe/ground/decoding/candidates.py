"""Grounds one clause: its candidate logical forms with their plans, or why it has none."""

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

_NAMED = 4  # things in one clause that the planner may visit without need
_PLANS_TRIED = 24  # for one clause, beyond those that are kept


class Step(NamedTuple):
    """A grounded clause: its logical form, its plan and what went wrong, if anything."""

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


class _Planned(NamedTuple):
    form: LogicalForm
    objective: Objective  # the form's, or an empty one if the next clause does the fetching
    plan: Plan


def only_fetches(objective: Objective) -> bool:
    """Whether the goal is only to hold things."""
    goal = objective.goal
    return bool(goal) and all(positive and atom[0] == "grasping" for positive, atom in goal)


class ClauseGrounder:
    """Gives the candidate steps for one clause in one scene."""

    def __init__(
        self,
        frame: Frame,
        scene: Scene,
        planner: Planner,
        parameters: Parameters,
        is_continued: bool,
    ) -> None:
        """Prepares one clause. `is_continued` says that the next clause acts on "them"."""
        self._frame, self._scene, self._planner = frame, scene, planner
        self._parameters, self._is_continued = parameters, is_continued
        self._roles: Roles = assign_roles(frame, scene)
        self._idle = Step(frame.text, Plan((), scene.state), scene.focus)

    def steps(self, count: int, margin: float, held_out: str = "") -> list[Step]:
        """Returns the `count` likeliest steps that have a plan, within `margin` of the best."""
        frame, roles = self._frame, self._roles
        if frame.problem:
            return [self._idle._replace(problems=(frame.problem,))]
        if not frame.verb:
            return [self._idle._replace(note="asks for nothing")]
        if frame.verb == WAIT:
            return [self._with_wait(self._idle) if not frame.negated else self._idle]
        entries = entries_for(frame, roles, self._parameters, held_out)
        explainer = Explainer(frame, roles, entries, self._scene)
        unclear = tuple(explainer.unclear_exceptions())
        if frame.negated:
            return [self._prohibition(unclear, explainer)]
        if unclear:
            return [self._refusal(unclear[0])]
        forms = logical_forms(frame, roles, entries, self._scene, self._parameters)
        if self._parameters.method.starter:
            forms = [form for form in forms if not self._is_implausible(form)]
        if planned := self._planned(forms, count, margin):
            return self._scored_steps(planned, explainer)
        return [self._refusal(explainer.failure(forms, self._planner))]

    def _prohibition(self, unclear: tuple[str, ...], explainer: Explainer) -> Step:
        """Returns the step for a negated clause: no actions, and constraints on every plan."""
        roles = without_exceptions(self._roles) if unclear else self._roles
        constraints = prohibition(self._frame, roles, self._scene, self._parameters)
        step = self._refusal(*unclear, *explainer.absences())
        return step._replace(constraints=constraints, note="holds for the whole text")

    def _scored_steps(self, planned: list[_Planned], explainer: Explainer) -> list[Step]:
        """Returns a step for each planned form, with its probability normalised over them all."""
        top = planned[0].form.score
        normaliser = top + math.log(sum(math.exp(each.form.score - top) for each in planned))
        steps = []
        for form, objective, plan in planned:
            is_deferred = objective != form.objective
            step = Step(
                self._frame.text,
                plan,
                self._focus(form),
                objective,
                form,
                log_probability=form.score - normaliser,
                problems=tuple(explainer.shortfalls(form)),
                note="fetched by the next clause" if is_deferred else explainer.note(form),
            )
            steps.append(self._with_wait(self._with_visits(step)))
        return steps

    def _is_implausible(self, form: LogicalForm) -> bool:
        return self._is_unfounded_guess(form) or self._misuses_kettle(form) or self._puts_back(form)

    def _is_unfounded_guess(self, form: LogicalForm) -> bool:
        """Whether a new verb's meaning rests on one object, or on a change that holds already."""
        is_idle = all((atom in self._scene.state) == yes for yes, atom in form.objective.goal)
        return form.entry.source == SEARCH and (len(form.binding) < 2 or is_idle)

    def _misuses_kettle(self, form: LogicalForm) -> bool:
        """Whether it puts an electric kettle on a heater, or any into an oven unasked."""
        traits, goal = self._scene.room.traits, form.objective.goal
        is_told = TO in self._roles or self._frame.verb == "microwave"
        return any(
            is_electric(self._scene, atom[1]) or (atom[0] == "in" and not is_told)
            for _, atom in goal
            if atom[0] in ("in", "on") and "kettle" in traits[atom[1]]
            if "heater" in traits[atom[2]] and (True, ("running", atom[2])) in goal
        )

    def _puts_back(self, form: LogicalForm) -> bool:
        """Whether it puts things back on the surface that they are to be cleared from."""
        for variable in form.entry.variables:
            if variable.trait == "clutter" or (variable.name, variable.trait) == (FROM, "surface"):
                referents = form.binding[variable.name].referents
                places = {name for each, _ in referents for name in self._scene.named(each)}
                return any(atom[0] == "on" and atom[2] in places for _, atom in form.objective.goal)
        return False

    def _planned(self, forms: list[LogicalForm], count: int, margin: float) -> list[_Planned]:
        """Plans the best forms in order, until `count` different objectives have a plan."""
        found: dict[Objective, _Planned] = {}
        first = None
        for form in forms[: count + _PLANS_TRIED]:
            if first and (
                len(form.unused) > len(first.unused) or form.score < first.score - margin
            ):
                break
            # Two hands cannot gather them all, so the next clause fetches each in turn.
            exceeds_hands = len(form.objective.goal) > HANDS and only_fetches(form.objective)
            objective = Objective() if exceeds_hands and self._is_continued else form.objective
            if form.objective not in found and (
                plan := self._planner.plan(self._scene.state, objective)
            ):
                found[form.objective] = _Planned(form, objective, plan)
                first = first or form
                if len(found) == count:
                    break
        return list(found.values())

    def _with_wait(self, step: Step) -> Step:
        """Checks the clause's "until". A time, or a condition that no state shows, adds `wait`."""
        frame, scene = self._frame, self._scene
        result = frame.until and verdict(frame.until, scene.after(step.plan.state, step.focus))
        if frame.until and result:
            unmet = (f'"{frame.until.text}" does not come true',) * (not result.holds)
            focus = step.focus.after(result.names) if frame.verb == WAIT else step.focus
            return step._replace(problems=step.problems + unmet, focus=focus)
        if not (frame.until or frame.timed or frame.verb == WAIT):
            return step
        return step._replace(plan=self._planner.wait(step.plan), waits=True)

    def _focus(self, form: LogicalForm) -> Focus:
        """Returns the focus after this form: what later pronouns may refer to."""
        # Once something has gone into a vessel, "it" is the vessel.
        filled = [p.terms[0].name for p in form.entry.patterns if p.predicate == "has"]
        order = sorted(form.binding, key=lambda name: (name not in filled, name != OBJECT))
        groups = [form.binding[name].objects for name in order]
        gathered = (*self._scene.focus.gathered, *groups[0]) if only_fetches(form.objective) else ()
        return self._scene.focus.after(*groups, gathered=tuple(dict.fromkeys(gathered)))

    def _refusal(self, *reasons: str) -> Step:
        """Returns a step with no actions. A later "it" still means this clause's object."""
        descriptions = self._roles[OBJECT].group if OBJECT in self._roles else ()
        names = [n for d in descriptions for n in self._scene.named(d)[: None if d.plural else 1]]
        focus = self._scene.focus.after(tuple(names))
        focus = focus._replace(is_lost=bool(descriptions and not names))
        return self._idle._replace(problems=reasons, focus=focus)

    def _untouched(self, step: Step) -> dict[str, bool]:
        """Lists the named objects that the plan ignores, and whether each may be picked up."""
        scene, usage = self._scene, self._parameters.usage
        touched = {name for action in step.plan.actions for name in action.arguments}
        choices = step.form.binding.values() if step.form else ()
        referents = dict(pair for choice in choices for pair in choice.referents)
        untouched: dict[str, bool] = {}
        for role, relation in self._roles.items():
            for each in relation.group:
                named = referents.get(each) or scene.named(each)
                names = sorted(named, key=lambda name: -usage.get(name, 0))
                for name in names[: HANDS if each.plural else 1]:
                    if name in scene.room.traits and name not in touched:
                        untouched.setdefault(name, role == OBJECT and each not in referents)
        return untouched

    def _with_visits(self, step: Step) -> Step:
        """Replans so that the preferences may add visits to the objects that the plan ignores."""
        untouched = self._untouched(step)
        if not untouched or (step.form and not step.objective.goal and step.form.objective.goal):
            return step
        objective = step.objective._replace(named=tuple(untouched.items())[:_NAMED])
        plan = self._planner.plan(self._scene.state, objective)
        return step._replace(plan=plan, objective=objective) if plan else step

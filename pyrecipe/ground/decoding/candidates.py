"""Grounds one clause: its candidate logical forms with their plans, or why it has none."""

import math
from dataclasses import replace
from typing import NamedTuple

from pyrecipe.ground.parsing.clauses import WAIT
from pyrecipe.ground.parsing.conditions import verdict, verdict_on_all
from pyrecipe.ground.parsing.focus import Focus
from pyrecipe.ground.parsing.frames import Condition, Description, Frame
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import (
    FROM,
    OBJECT,
    Roles,
    assign_roles,
    with_places_as_qualifiers,
    without_exceptions,
)
from pyrecipe.ground.parsing.words import NO_ORDER
from pyrecipe.ground.semantics.adjustments import adjusted, with_heat_off, with_place_kept
from pyrecipe.ground.semantics.explanations import Explainer, ignoring
from pyrecipe.ground.semantics.last_resorts import is_last_resort
from pyrecipe.ground.semantics.lexicon import LEARNED, Entry
from pyrecipe.ground.semantics.logical_forms import (
    LogicalForm,
    entries_for,
    logical_forms,
    required_roles,
)
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.semantics.paraphrases import with_dirty_things, with_plain_verb
from pyrecipe.ground.semantics.plausibility import (
    is_plausible,
)
from pyrecipe.ground.semantics.prohibitions import left_alone, prohibition
from pyrecipe.ground.world.means_ends import HANDS, Constraints, Goal, Plan
from pyrecipe.ground.world.planner import Objective, Planner

CLOSE = 0.5  # the difference in score below which two readings are close
_ALTERNATIVES = 3  # that are named
_NAMED = 4  # things in one clause that the planner may visit without need
_WHEREABOUTS = ("in", "inside", "there", "here", "out", "gone", "away")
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
    doubts: tuple[str, ...] = ()  # why it may not be what was meant; these do not steer the search
    note: str = ""
    constraints: Constraints = Constraints()
    waits: bool = False
    alternatives: tuple[Goal, ...] = ()  # the postconditions of readings that are nearly as likely

    @property
    def reasons(self) -> tuple[str, ...]:
        """Why the clause is refused, if it is."""
        return tuple(dict.fromkeys(self.problems + self.doubts))

    @property
    def holds(self) -> bool:
        """Whether the clause asks for things to be held, which are then not put down."""
        entry = self.form and self.form.entry
        if entry and entry.source != LEARNED:
            return all(pattern.predicate == "grasping" for pattern in entry.patterns)
        return entry is not None


class _Planned(NamedTuple):
    form: LogicalForm
    objective: Objective  # the form's, or an empty one if the next clause does the fetching
    plan: Plan


def only_fetches(objective: Objective) -> bool:
    """Whether the goal is only to hold things."""
    goal = objective.goal
    return bool(goal) and all(positive and atom[0] == "grasping" for positive, atom in goal)


def _heats_and_stops(form: LogicalForm) -> bool:
    return form.entry.patterns[-1].predicate == "hot"


def _close_readings(form: LogicalForm, forms: list[LogicalForm], scene: Scene) -> tuple[Goal, ...]:
    """Returns the goals of the forms that score nearly as well, but take "the cup" for another."""
    meant = _definite_referents(form, scene)
    close = (other for other in forms if other.score > form.score - CLOSE)
    goals = [
        other.objective.goal
        for other in close
        if any(
            meant.get(each, names) != names
            for each, names in _definite_referents(other, scene).items()
        )
    ]
    return tuple(goals[:_ALTERNATIVES])


def _definite_referents(form: LogicalForm, scene: Scene) -> dict[Description, frozenset[str]]:
    pairs = (pair for choice in form.binding.values() for pair in choice.referents)
    return {
        each: frozenset(name for name in names if scene.rule_for(each, name))
        for each, names in pairs
        if not each.indefinite and each.text and any(scene.rule_for(each, name) for name in names)
    }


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
        frame = with_dirty_things(with_plain_verb(frame, scene, is_continued=is_continued), scene)
        if frame.verb == "leave" and scene.spared and all(each.words for each in frame.objects):
            scene = scene.with_spared_in_focus()
        self._frame, self._scene, self._planner = frame, scene, planner
        self._parameters, self._is_continued = parameters, is_continued
        self._roles: Roles = assign_roles(frame, scene)
        self._idle = Step(frame.text, Plan((), scene.state), scene.focus)

    def steps(self, count: int, margin: float, held_out: str = "") -> list[Step]:
        """Returns the `count` likeliest steps that have a plan, within `margin` of the best."""
        frame, roles = self._frame, self._roles
        if frame.problem:
            step = frame.claim and self._statement(frame.claim)
            step = step or self._remark(frame.topic, frame.text)
            return [step or self._idle._replace(problems=(frame.problem,))]
        if not frame.verb:
            return [self._idle._replace(note="asks for nothing")]
        if frame.verb == WAIT:
            return [self._with_wait(self._idle) if not frame.negated else self._idle]
        entries = entries_for(frame, roles, self._scene, self._parameters, held_out)
        required = required_roles(entries, roles)
        roles = self._roles = with_places_as_qualifiers(roles, required, self._scene)
        explainer = Explainer(frame, roles, entries, self._scene, self._parameters.method.starter)
        unclear = tuple(explainer.unclear_exceptions())
        if frame.negated:
            return [self._prohibition(unclear, explainer)]
        if unclear:
            return [self._refusal(unclear[0])]
        forms = self._likely_forms(entries, explainer)
        if planned := self._planned(forms, count, margin):
            return self._scored_steps(planned, explainer)
        if frame.verb in ("take", "remove") and roles.keys() == {OBJECT, FROM}:
            # Two hands cannot hold "everything off the bed", so it goes to other furniture.
            clearing = replace(frame, verb="clear")
            setting = (self._scene, self._planner, self._parameters, self._is_continued)
            if forms and len(forms[0].objective.goal) > HANDS:
                return ClauseGrounder(clearing, *setting).steps(count, margin, held_out)
        return [self._refusal(explainer.failure(forms, self._planner))]

    def _statement(self, claim: Condition) -> Step | None:
        """Returns the step for "the keys are in the drawer". None if it cannot be checked."""
        scene = self._scene
        if shown := verdict(claim, scene):
            step = self._idle._replace(focus=scene.focus.after(shown.names))
            if shown.holds:
                return step._replace(note="the room bears this out")
            is_wish = self._frame.problem not in NO_ORDER
            return step._replace(
                problems=(self._frame.problem if is_wish else "the room shows otherwise",)
            )
        return None

    def _remark(self, topic: tuple[Description, ...], said: str) -> Step | None:
        """Returns a step that only says what "it" means next. None if the room lacks that."""
        scene = self._scene
        named = [scene.named(each)[: None if each.plural else 1] for each in topic]
        if not (named and all(named)):
            return None
        focus = scene.focus.after(tuple(name for names in named for name in names))
        return self._idle._replace(focus=focus, note=ignoring([said]))

    def _prohibition(self, unclear: tuple[str, ...], explainer: Explainer) -> Step:
        """Returns the step for a negated clause: no actions, and constraints on every plan."""
        roles = without_exceptions(self._roles) if unclear else self._roles
        constraints = prohibition(self._frame, roles, self._scene, self._parameters)
        reasons = (*unclear, *explainer.absences())
        if roles and OBJECT not in roles and not any(constraints):
            reasons += ("it is not clear what it forbids",)
        step = self._refusal(*reasons)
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
                doubts=tuple(explainer.doubts(form)),
                constraints=left_alone(self._frame, form, self._scene),
                note="fetched by the next clause" if is_deferred else explainer.note(form),
                alternatives=_close_readings(form, [each.form for each in planned], self._scene),
            )
            steps.append(self._with_wait(self._with_heaters_minded(self._with_visits(step))))
        return steps

    def _likely_forms(self, entries: list[Entry], explainer: Explainer) -> list[LogicalForm]:
        """Returns the clause's forms, without those that common sense puts behind another."""
        frame, roles, scene = self._frame, self._roles, self._scene
        forms = logical_forms(frame, roles, entries, scene, self._parameters)
        if not self._parameters.method.starter:
            return forms
        forms = [form for form in forms if is_plausible(form, frame, roles, scene)]
        forms = adjusted(forms, frame, roles, scene)
        if self._is_continued or frame.verb in ("make", "prepare", "brew"):
            # What is taken out of the microwave, or is ready, must leave nothing on.
            forms = list(filter(_heats_and_stops, forms)) or forms
        if forms and scene.room.domain.tidy:
            rivals = [form for form in forms if len(form.unused) == len(forms[0].unused)]
            if usual := [form for form in rivals if not is_last_resort(form, frame, roles, scene)]:
                forms = rivals = usual
            forms = [form for form in rivals if not any(explainer.guesses(form))] or forms
            forms = [with_place_kept(form, scene) for form in forms]
            forms = [with_heat_off(form) for form in forms] if self._is_continued else forms
        return forms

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

    def _with_heaters_minded(self, step: Step) -> Step:
        """Sees to what the text has started: an oven that is loaded late, or a burner left bare."""
        scene, goal = self._scene, step.objective.goal
        for name in scene.room.having("heater") if scene.room.domain.tidy else ():
            running = ("running", name)
            if running not in scene.state or running in scene.start or (True, running) in goal:
                continue
            is_loaded = any(atom[::2] == ("in", name) for _, atom in goal)
            is_bare = not any(atom[::2] == ("on", name) for atom in step.plan.state)
            if running not in step.plan.state and is_loaded and name not in scene.occupied:
                return step._replace(
                    doubts=(*step.doubts, f"{name} is started before it is loaded")
                )
            if is_bare and "burner" in scene.room.traits[name] and name in scene.occupied:
                off = self._planner.plan(step.plan.state, Objective(((False, running),)))
                plan = off and Plan(step.plan.actions + off.actions, off.state)
                step = step._replace(plan=plan or step.plan)
        return step

    def _with_wait(self, step: Step) -> Step:
        """Checks the clause's "until". A time, or a condition that no state shows, adds `wait`."""
        frame, scene = self._frame, self._scene
        later = scene.after(step.plan.state, step.focus) if frame.until else scene
        result = frame.until and verdict_on_all(frame.until, later)
        if frame.until and result:
            unmet = (f'"{frame.until.text}" does not come true',) * (not result.holds)
            focus = step.focus.after(result.names) if frame.verb == WAIT else step.focus
            return step._replace(problems=step.problems + unmet, focus=focus)
        if not (frame.until or frame.timed or frame.verb == WAIT):
            return step
        # Things do not move while the robot waits.
        if frame.until and (frame.until.relation or frame.until.state in _WHEREABOUTS):
            unknown = f'the room does not show "{frame.until.text}"'
            step = step._replace(doubts=(*step.doubts, unknown))
        return step._replace(plan=self._planner.wait(step.plan), waits=True)

    def _focus(self, form: LogicalForm) -> Focus:
        """Returns the focus after this form: what later pronouns may refer to."""
        # Once something has gone into a vessel, "it" is the vessel.
        filled = [p.terms[0].name for p in form.entry.patterns if p.predicate == "has"]
        order = sorted(form.binding, key=lambda name: (name not in filled, name != OBJECT))
        groups = [form.binding[name].objects for name in order]
        gathered = (*self._scene.focus.gathered, *groups[0]) if only_fetches(form.objective) else ()
        if FROM in self._roles and FROM not in form.binding and groups:  # "... and close it"
            places = (self._scene.place.get(name, "") for name in groups[0])
            groups.append(tuple(dict.fromkeys(x for x in places if x in self._scene.room.doors)))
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

"""What a negated clause forbids. It holds for the whole paragraph, on the widest reading."""

from pyrecipe.ground.parsing import words as w
from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.noun_phrases import qualify
from pyrecipe.ground.parsing.references import Scene
from pyrecipe.ground.parsing.roles import DIRECTED, FROM, NEAR, OBJECT, TO, WITH, Roles
from pyrecipe.ground.semantics.lexicon import given_lexicon
from pyrecipe.ground.semantics.logical_forms import LogicalForm, logical_forms
from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.ground.world.means_ends import Constraints
from pyrecipe.ground.world.pddl import Literal

LEAVING = ("leave", "keep")


def prohibition(frame: Frame, roles: Roles, scene: Scene, parameters: Parameters) -> Constraints:
    """Finds what the frame forbids, by the starter lexicon: learned entries are too loose."""
    if frame.verb not in w.PLACING_VERBS - {"move"}:
        roles = _with_true_relations_as_qualifiers(roles, scene)
    verb = "take" if frame.verb == "move" and roles.keys() <= {OBJECT, FROM} else frame.verb
    lexicon = given_lexicon(scene.room.domain)
    if verb not in lexicon or verb in ("use", "touch"):
        return _forbid_touching(roles, scene.widest(fixtures=False))
    scene = scene.widest(fixtures=True)
    entries = lexicon[verb]
    literals: set[Literal] = set()
    for form in logical_forms(frame, roles, entries, scene, parameters, exhaustive=True):
        # The last postcondition is the point of the verb. The others prepare for it.
        patterns = [p for p in form.entry.patterns if p.predicate != "grasping"]
        point = (patterns or form.entry.patterns)[-1]
        literals.update(x for x in form.objective.goal if (x[0], x[1][0]) == point[:2])
    if verb == "drop":  # Letting go is forbidden, and not putting down.
        return Constraints(actions=frozenset(f"release {a[1]}" for _, a in literals))
    return Constraints(frozenset(literals))


def _with_true_relations_as_qualifiers(roles: Roles, scene: Scene) -> Roles:
    """Has what is true of a thing already say which: "don't move the book on the desk"."""
    if OBJECT not in roles or not roles[OBJECT].group[-1].words:
        return roles
    roles = dict(roles)
    for role in (TO, NEAR, WITH):
        *others, last = roles[OBJECT].group
        relation = roles.get(role)
        if not relation or relation.preposition in DIRECTED:
            continue
        if any(scene.stands_in(name, relation) for name in scene.named(last)):
            roles[OBJECT] = roles[OBJECT]._replace(group=(*others, qualify(last, roles.pop(role))))
    return roles


def left_alone(frame: Frame, form: LogicalForm, scene: Scene) -> Constraints:
    """Spares what "leave the mug on the table" speaks of, if that is where it has been."""
    if frame.verb not in LEAVING or not scene.room.domain.tidy:
        return Constraints()
    places = [atom for _, atom in form.objective.goal if atom[0] in ("on", "in")]
    things = {atom[1] for atom in places}
    # "Put the cups in the sink" does not speak of the mug that is then to be left.
    is_untouched = all(
        things.isdisjoint(group) or things < {*group} for group in scene.focus.recent
    )
    return Constraints(
        objects=frozenset(atom[1] for atom in places if is_untouched and atom in scene.start)
    )


def _forbid_touching(roles: Roles, scene: Scene) -> Constraints:
    room = scene.room
    descriptions = [each for relation in roles.values() for each in relation.group]
    names = {name for each in descriptions for name in scene.named(each)}
    tiers = (tier for each in descriptions for tier in scene.tiers(each))
    served = {name for tier in tiers if tier.rule == "containment" for name in tier.names}
    names |= served & {*room.having("cup")}  # "Don't touch my tea" spares its mug.
    names |= {part for part, whole in room.whole.items() if whole in names}
    substances = [name for each in descriptions for name in scene.substances(each)]
    literals: set[Literal] = {(True, ("has", name, s)) for name in room.names for s in substances}
    literals |= {(on, ("running", name)) for name in names for on in (True, False)}
    return Constraints(frozenset(literals), frozenset(names))

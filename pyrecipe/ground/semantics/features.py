"""The CRF's features: of one object in one role, and of a whole logical form."""

import math
from collections.abc import Iterable

from pyrecipe.ground.parsing.frames import Frame
from pyrecipe.ground.parsing.references import Scene, Tier
from pyrecipe.ground.parsing.roles import TO, Roles
from pyrecipe.ground.semantics.lexicon import STARTER, Entry, Variable
from pyrecipe.ground.semantics.parameters import Features, Parameters
from pyrecipe.ground.world.kinds import Words, name_words
from pyrecipe.ground.world.means_ends import Goal
from pyrecipe.ground.world.pddl import Literal
from pyrecipe.ground.world.room import Room


def object_features(
    name: str, variable: Variable, words: Words, tier: Tier, scene: Scene, parameters: Parameters
) -> Features:
    """Features of how well the words describe an object, and of its ties to earlier clauses."""
    trait, kind = variable.trait, scene.room.kind.get(name)
    features = {
        "rho": tier.rho,
        f"+name {trait} {name}": 1.0,
        "+usage": parameters.usage.get(name, 0),
    }
    features[f"+kind {trait} {kind.name if kind else 'channel'}"] = 1.0
    for word in words:
        features[f"+word {word} {name}"] = 1.0
        probability = parameters.translations.get(word, {}).get(name, 0.0)
        features["translation"] = features.get("translation", 0.0) + probability / len(words)
    if words and (own := name_words(name))[-1:] == words[-1:]:
        features["+own name"] = 1.0
        features["+whole name"] = float(words[-len(own) :] == own)
    if name in scene.salience:
        features["salience"] = scene.salience[name]
    # In "put the plate on the table and the egg on it", the table is not "it".
    if name in scene.beneath_focus and (variable.name != TO or "pronoun" not in tier.rule):
        features["beneath focus"] = 1.0
    elif name in scene.occupied:
        features["+occupied"] = 1.0
    if scene.is_held(name):
        features["in hand"] = 1.0
    if scene.place.get(name) in scene.room.doors:
        features["shut in"] = 1.0
    if name in scene.place:
        features[f"+found at {scene.place[name]}"] = 1.0
    if name in scene.contents:
        features["+filled"] = 1.0
    return features


def entry_features(entry: Entry, rank: int, frame: Frame, roles: Roles) -> Features:
    """Features of a lexical entry that do not depend on its binding."""
    features = {f"source {entry.source}": 1.0, "anchors": math.log1p(len(entry.rooms))}
    features |= {f"+entry {entry.text}": 1.0, f"+verb {frame.verb} {entry.text}": 1.0}
    if entry.source == STARTER:
        features["+rank"] = math.log1p(rank)
    for pattern in entry.patterns:
        sign = "" if pattern.positive else "not "
        features[f"verb {frame.verb} {sign}{pattern.predicate}"] = 1.0
        if " " in frame.verb:
            features[f"particle {frame.verb.split()[1]} {sign}{pattern.predicate}"] = 1.0
        if TO in roles and pattern.terms[-1].name == TO:
            features["preposition agrees"] = float(roles[TO].preposition[:2] == pattern.predicate)
    return features


def goal_features(goal: Goal, scene: Scene, parameters: Parameters) -> Features:
    """Features of the postconditions: their number, their priors, and how many hold already."""
    if not goal:
        return {}
    priors = [parameters.priors.get(prior_key(literal, scene.room), 0.0) for literal in goal]
    true = [(atom in scene.state) == positive for positive, atom in goal]
    return {
        "atoms": math.log(len(goal)),
        "prior": sum(priors) / len(goal),
        "already true": sum(true) / len(goal),
    } | {f"+goal {positive} {' '.join(atom)}": 1 / len(goal) for positive, atom in goal}


def prior_key(literal: Literal, room: Room) -> str:
    """Returns a literal with its objects replaced by their kinds, as the priors are keyed."""
    positive, (predicate, *terms) = literal
    kinds = (room.kind[term].name if term in room.kind else term for term in terms)
    return " ".join([predicate if positive else f"not {predicate}", *kinds])


def total(parts: Iterable[Features], scale: float = 1.0) -> Features:
    """Returns the sum of feature vectors, times `scale`."""
    summed: Features = {}
    for features in parts:
        for name, value in features.items():
            summed[name] = summed.get(name, 0.0) + scale * value
    return summed

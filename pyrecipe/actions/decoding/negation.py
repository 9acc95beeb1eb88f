"""Applies the rules of negation to the verbs and labels that a network found."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from pyrecipe.actions.data.features import Encoding
from pyrecipe.text.english.negation import unnegated


class Verb(NamedTuple):
    position: int
    action: str
    confidence: float
    negated: bool


def apply_negation(
    tokens: list[str],
    names: Sequence[str],
    tagged: list[Verb],
    encoding: Encoding,
    actions: set[str],
    states: set[str],
) -> list[Verb]:
    """Returns a sentence's verbs in order, and updates `actions` and `states` to match them.

    `names` has the action that each token would name. Rules decide what is negated, since few
    labelled sentences say "do not", and to miss one reverses its meaning.
    """
    lexicon, known = encoding.lexicon, encoding.labels["actions"]
    by_position = {verb.position: verb for verb in tagged}

    def by_rule(positions: Iterable[int], *, negated: bool) -> dict[int, Verb]:
        allowed = (p for p in positions if encoding.open_actions or names[p] in known)
        return {p: Verb(p, names[p], 1.0, negated) for p in allowed}

    forbidden = by_rule(lexicon.find_forbidden(tokens, by_position), negated=True)
    verbs = by_rule(lexicon.find_affirmed(tokens), negated=False) | by_position | forbidden
    done = {p: verbs[p] for p in unnegated(tokens, verbs) if p not in forbidden}
    undone = [verb for position, verb in verbs.items() if position not in done]
    actions -= {verb.action for verb in undone}
    actions |= {verb.action for verb in done.values()}
    if undone and not actions:
        states.clear()
    caused, prevented = (
        {state for verb in each for state in lexicon.effects(tokens, verb.position, verbs)}
        for each in (done.values(), undone)
    )
    states -= prevented - caused
    return sorted((done | forbidden).values())

"""Applies the rules of negation to the verbs and labels that a network found."""

from collections.abc import Sequence
from typing import NamedTuple

from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.lexicon import Lexicon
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

    `names` has the action that each token would name.
    """
    known = encoding.labels["actions"]
    ruled = [
        verb
        for verb in _found_by_rule(tokens, names, encoding.lexicon)
        if encoding.open_actions or verb.action in known
    ]
    return _negate(tokens, tagged, ruled, encoding.lexicon, actions, states)


def _found_by_rule(tokens: list[str], names: Sequence[str], lexicon: Lexicon) -> list[Verb]:
    """The verbs of "do not stir" and of "do not forget to stir"."""
    reminded = [
        position
        for position in range(2, len(tokens))
        if tokens[position - 2 : position] == ["forget", "to"] and lexicon.lemma(tokens[position])
    ]
    forbidden = lexicon.find_forbidden(tokens)
    return [Verb(p, names[p], 1.0, negated=p in forbidden) for p in {*forbidden, *reminded}]


def _negate(
    tokens: Sequence[str],
    tagged: list[Verb],
    ruled: list[Verb],
    lexicon: Lexicon,
    actions: set[str],
    states: set[str],
) -> list[Verb]:
    """All the verbs. What the negated ones would do is taken out of `actions` and `states`.

    Rules decide this: few labelled sentences say "do not", and to miss one reverses its meaning.
    """
    forbidden = [verb for verb in ruled if verb.negated]
    by_position = {verb.position: verb for verb in (*ruled, *tagged)}
    done = [by_position[position] for position in unnegated(tokens, by_position)]
    undone = set(by_position.values()).difference(done)
    actions -= {verb.action for verb in undone}
    actions |= {verb.action for verb in done}
    if undone and not actions:
        states.clear()
    positions = {verb.position for verb in (*done, *undone)}
    caused, prevented = (
        {state for verb in each for state in lexicon.effects(tokens, verb.position, positions)}
        for each in (done, undone)
    )
    states -= prevented - caused
    return sorted(done + forbidden)

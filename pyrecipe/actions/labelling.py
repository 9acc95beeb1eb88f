"""Labels for the sentences of plain recipes. Sentence records are never touched."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from pyrecipe.actions.examples import KINDS, Example, Labels, action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model import RecipeModel, batched
from pyrecipe.errors import InputError
from pyrecipe.text.grammar import Context

# With fewer labelled sentences than this, a tagger is no better than look-up.
ENOUGH_FOR_A_TAGGER = 200

# Nor is it where look-up already has this F1 on them: look-up knows more verbs.
_GOOD_LOOK_UP = 0.95


def choose_labellers(train: list[Example], lexicon: Lexicon, labeller: str) -> dict[str, str]:
    """Where each kind of label comes from: "tagger" or "lexicon". One left out stays unknown."""
    given = {kind: [e for e in train if kind in e.labels] for kind in KINDS}
    foreign = {kind for kind in KINDS if given[kind] and not _suits(lexicon, given[kind], kind)}
    if labeller == "auto":
        enough = len(given["actions"]) >= ENOUGH_FOR_A_TAGGER
        better = enough and _look_up_f1(lexicon, given["actions"]) < _GOOD_LOOK_UP
        labeller = "tagger" if better or "actions" in foreign else "lexicon"
    if labeller == "tagger" and not given["actions"]:
        raise InputError("labeller 'tagger' needs sentences that give their actions")
    if "states" in foreign:
        return {"actions": labeller, "states": "tagger"}
    if "actions" in foreign and labeller == "tagger" and not given["states"]:
        return {"actions": labeller}
    return {"actions": labeller, "states": "lexicon"}


def label(
    examples: list[Example], labellers: dict[str, str], lexicon: Lexicon, tagger: RecipeModel | None
) -> list[Example]:
    """`examples`, with labels on those that come from plain recipes."""
    examples = examples.copy()
    for indices in batched(index for index, example in enumerate(examples) if not example.given):
        readings = tagger.read([examples[index].tokens for index in indices]) if tagger else None
        for row, index in enumerate(indices):
            tokens = examples[index].tokens
            if readings and labellers["actions"] == "tagger":
                # Few labelled sentences say "do not", so the tagger is unsure of those.
                tagged = readings.positions[row]
                positions = [p for p in tagged if not Context(tokens, p).is_negated()]
                unplaced = readings.labels["actions"][row] - _actions(lexicon, tokens, tagged)
            else:
                positions, unplaced = lexicon.find_actions(tokens), set()
            labels = {"actions": Labels(_actions(lexicon, tokens, positions) | unplaced)}
            if readings and labellers.get("states") == "tagger":
                labels["states"] = Labels(frozenset(readings.labels["states"][row]))
            elif "states" in labellers:
                labels["states"] = Labels(frozenset(lexicon.states(tokens, positions)))
            examples[index] = replace(examples[index], labels=labels, positions=tuple(positions))
    return examples


def _actions(lexicon: Lexicon, tokens: Sequence[str], positions: Sequence[int]) -> frozenset[str]:
    return frozenset(action_name(tokens[position], lexicon) for position in positions)


def _look_up(lexicon: Lexicon, example: Example, kind: str) -> set[str]:
    """The lexicon's labels for a labelled example, among those that were judged."""
    find = partial(_actions, lexicon) if kind == "actions" else lexicon.states
    names = find(example.tokens, lexicon.find_actions(example.tokens))
    return set(filter(example.labels[kind].judges, names))


def _look_up_f1(lexicon: Lexicon, examples: list[Example]) -> float:
    pairs = [(_look_up(lexicon, e, "actions"), e.labels["actions"].names) for e in examples]
    right = sum(len(found & given) for found, given in pairs)
    return 2 * right / max(sum(len(found) + len(given) for found, given in pairs), 1)


def _suits(lexicon: Lexicon, examples: list[Example], kind: str) -> bool:
    """Whether most of what the lexicon says of these sentences is in their own label set."""
    theirs = {name for example in examples for name in example.labels[kind].names}
    found = [name for example in examples for name in _look_up(lexicon, example, kind)]
    return not theirs or 2 * sum(name in theirs for name in found) > len(found)

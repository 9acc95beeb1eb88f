"""Labels for the sentences of plain recipes. Sentence records are never touched."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from pyrecipe.actions.examples import KINDS, Example, Labels, action_name, batched
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model import RecipeModel
from pyrecipe.actions.spool import Spool
from pyrecipe.errors import InputError
from pyrecipe.text.grammar import Context

# With fewer labelled sentences than this, a tagger is no better than look-up.
ENOUGH_FOR_A_TAGGER = 200

# Nor is it where look-up already has this F1 on them: look-up knows more verbs.
_GOOD_LOOK_UP = 0.95


def choose_labellers(train: Spool, lexicon: Lexicon, labeller: str) -> dict[str, str]:
    """Where each kind of label comes from: "tagger" or "lexicon". One left out stays unknown."""
    given = {kind: _giving(train, kind) for kind in KINDS}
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
    examples: Iterable[Example],
    labellers: dict[str, str],
    lexicon: Lexicon,
    tagger: RecipeModel | None,
) -> Iterator[Example]:
    """`examples`, with labels on those that come from plain recipes."""
    for batch in batched(examples):
        indices = [index for index, example in enumerate(batch) if not example.given]
        readings = tagger.read([batch[index].tokens for index in indices]) if tagger else None
        for row, index in enumerate(indices):
            tokens = batch[index].tokens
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
            batch[index] = replace(batch[index], labels=labels, positions=tuple(positions))
        yield from batch


def _giving(examples: Spool, kind: str) -> Spool:
    return examples.where(lambda example: kind in example.labels)


def _actions(lexicon: Lexicon, tokens: Sequence[str], positions: Sequence[int]) -> frozenset[str]:
    return frozenset(action_name(tokens[position], lexicon) for position in positions)


def _look_up(lexicon: Lexicon, example: Example, kind: str) -> set[str]:
    """The lexicon's labels for a labelled example, among those that were judged."""
    find = partial(_actions, lexicon) if kind == "actions" else lexicon.states
    names = find(example.tokens, lexicon.find_actions(example.tokens))
    return set(filter(example.labels[kind].judges, names))


def _look_up_f1(lexicon: Lexicon, examples: Spool) -> float:
    right = total = 0
    for example in examples:
        found, given = _look_up(lexicon, example, "actions"), example.labels["actions"].names
        right += len(found & given)
        total += len(found) + len(given)
    return 2 * right / max(total, 1)


def _suits(lexicon: Lexicon, examples: Spool, kind: str) -> bool:
    """Whether most of what the lexicon says of these sentences is in their own label set."""
    theirs = {name for example in examples for name in example.labels[kind].names}
    found = Counter(name in theirs for e in examples for name in _look_up(lexicon, e, kind))
    return not theirs or found[True] > found[False]

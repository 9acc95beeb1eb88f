"""Labels for the sentences of plain recipes. Sentence records are never touched."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.examples import KINDS, Example, Labels, action_name, batched
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model import RecipeModel
from pyrecipe.actions.progress import Note
from pyrecipe.actions.spool import Spool
from pyrecipe.errors import InputError
from pyrecipe.text.grammar import Context

# Fewer labelled sentences than this may be corrections, however new their labels are.
ENOUGH_TO_TELL = 30

# With fewer than this, a tagger is no better than look-up.
ENOUGH_FOR_A_TAGGER = 200

# Nor is it where look-up already has this F1 on them: look-up knows more verbs.
_GOOD_LOOK_UP = 0.95


def choose_labellers(given: Spool, lexicon: Lexicon, labeller: str, note: Note) -> dict[str, str]:
    """Where each kind of label comes from: "tagger" or "lexicon". One left out stays unknown."""
    chosen = dict.fromkeys(KINDS, "lexicon")
    if labeller == "lexicon":
        return chosen
    counts = {kind: given.count(kind, given=True) for kind in KINDS}
    if labeller == "tagger" and not counts["actions"]:
        raise InputError("labeller 'tagger' needs sentences that give their actions")
    enough = counts["actions"] >= ENOUGH_FOR_A_TAGGER
    if labeller == "tagger" or (enough and _look_up_f1(lexicon, given) < _GOOD_LOOK_UP):
        chosen["actions"] = "tagger"

    foreign = None  # Foreign actions rule out the lexicon's states too, which follow its verbs.
    for kind in KINDS:
        if not foreign and _is_foreign(lexicon, given, kind, note):
            foreign = kind
        if not foreign:
            continue
        if counts[kind] >= (1 if labeller == "tagger" else ENOUGH_FOR_A_TAGGER):
            chosen[kind] = "tagger"
        else:
            del chosen[kind]
            note(
                f"the {kind} of plain recipes stay unknown: most given {foreign} are not in the "
                f"lexicon, and a tagger needs {ENOUGH_FOR_A_TAGGER} sentences with {kind}, not "
                f"{counts[kind]} (setting: labeller)"
            )
    return chosen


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
            if readings and labellers.get("actions") == "tagger":
                # Few labelled sentences say "do not", so the tagger is unsure of those.
                tagged = readings.positions[row]
                positions = [p for p in tagged if not Context(tokens, p).is_negated()]
                unplaced = readings.labels["actions"][row] - _actions(lexicon, tokens, tagged)
            else:
                positions, unplaced = lexicon.find_actions(tokens), set()
            labels = {}
            if "actions" in labellers:
                labels["actions"] = Labels(_actions(lexicon, tokens, positions) | unplaced)
            if readings and labellers.get("states") == "tagger":
                labels["states"] = Labels(frozenset(readings.labels["states"][row]))
            elif "states" in labellers:
                labels["states"] = Labels(frozenset(lexicon.states(tokens, positions)))
            located = tuple(positions) if "actions" in labels else ()
            batch[index] = replace(batch[index], labels=labels, positions=located)
        yield from batch


def _actions(lexicon: Lexicon, tokens: Sequence[str], positions: Sequence[int]) -> frozenset[str]:
    return frozenset(action_name(tokens[position], lexicon) for position in positions)


def _look_up_f1(lexicon: Lexicon, examples: Spool) -> float:
    """Against the given actions, among those that were judged."""
    right = total = 0
    for example in examples:
        if given := example.labels.get("actions"):
            names = _actions(lexicon, example.tokens, lexicon.find_actions(example.tokens))
            found = set(filter(given.judges, names))
            right += len(found & given.names)
            total += len(found) + len(given.names)
    return 2 * right / max(total, 1)


def _is_foreign(lexicon: Lexicon, examples: Spool, kind: str, note: Note) -> bool:
    """Whether most given labels lie outside the lexicon, in enough sentences to tell."""
    is_known = lexicon.verbs.__contains__ if kind == "actions" else lexicon.has_state
    known, sentences = Counter[bool](), 0
    for example in examples:
        if kind in example.labels and (names := example.labels[kind].names):
            known.update(map(is_known, names))
            sentences += 1
    if known[False] <= known[True]:
        return False
    if sentences < ENOUGH_TO_TELL:
        note(
            f"most given {kind} are not in the lexicon, and are taken as additions to it: a label "
            f"set of your own needs {ENOUGH_TO_TELL} sentences to show, not {sentences}"
        )
    return sentences >= ENOUGH_TO_TELL

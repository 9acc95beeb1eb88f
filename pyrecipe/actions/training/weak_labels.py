"""Labels for the sentences of plain recipes. Sentence records are never touched."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.data.examples import KINDS, Example, Labels, action_name, batched
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.training.disk_cache import Spool
from pyrecipe.actions.training.reporting import Note
from pyrecipe.errors import InputError

# Fewer labelled sentences than this may be corrections, however new their labels are.
ENOUGH_TO_TELL = 30

# With fewer than this, a tagger is no better than look-up.
ENOUGH_FOR_A_TAGGER = 200

# Nor is it where look-up already has this F1 on them: look-up knows more verbs.
_GOOD_LOOK_UP = 0.95


def choose_labellers(
    given: Spool, lexicon: Lexicon, labeller: str, note: Note, origin: Encoding | None = None
) -> dict[str, str]:
    """Where each kind of label comes from: "tagger", "lexicon", or the "origin", which is the
    model that training starts from. A kind that is left out stays unknown."""
    chosen = dict.fromkeys(KINDS, "lexicon")
    if labeller == "lexicon":
        return chosen
    if origin and labeller == "auto" and not replaced_kinds(given, origin):
        return {kind: "origin" for kind in KINDS if origin.labels[kind].names}
    counts = {kind: given.count(kind, given=True) for kind in KINDS}
    if labeller == "tagger" and not counts["actions"]:
        raise InputError("labeller 'tagger' needs sentences that give their actions")
    enough = counts["actions"] >= ENOUGH_FOR_A_TAGGER
    if labeller == "tagger" or (enough and _look_up_f1(lexicon, given) < _GOOD_LOOK_UP):
        chosen["actions"] = "tagger"

    foreign = None  # Foreign actions rule out the lexicon's states too, which follow its verbs.
    for kind in KINDS:
        is_known = lexicon.verbs.__contains__ if kind == "actions" else lexicon.has_state
        if not foreign and _is_foreign(is_known, given, kind, lexicon, note):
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


def replaced_kinds(given: Spool, origin: Encoding) -> list[str]:
    """The kinds for which the user has a label set of their own, in place of the origin's."""
    return [
        kind
        for kind, labels in origin.labels.items()
        if _is_foreign(labels.__contains__, given, kind, origin.lexicon, note=lambda _: None)
    ]


def label(
    examples: Iterable[Example],
    labellers: dict[str, str],
    lexicon: Lexicon,
    tagger: RecipeModel | None,
) -> Iterator[Example]:
    """`examples`, with labels on those that come from plain recipes."""
    by_model = {kind for kind, labeller in labellers.items() if labeller != "lexicon"}
    roles = tagger.encoding.roles if tagger and "actions" in by_model else None
    for batch in batched(examples):
        indices = [index for index, example in enumerate(batch) if not example.given]
        readings = tagger.read([batch[index].tokens for index in indices]) if tagger else None
        markups = readings.markups(roles) if readings and roles is not None else None
        for row, index in enumerate(indices):
            tokens = batch[index].tokens
            if readings and "actions" in by_model:
                done = [verb for verb in readings.verbs[row] if not verb.negated]
                positions = [verb.position for verb in done]
                unplaced = readings.labels["actions"][row] - {verb.action for verb in done}
            else:
                positions, unplaced = lexicon.find_actions(tokens), set()
            labels = {}
            if "actions" in labellers:
                labels["actions"] = Labels(_actions(lexicon, tokens, positions) | unplaced)
            if readings and "states" in by_model:
                labels["states"] = Labels(frozenset(readings.labels["states"][row]))
            elif "states" in labellers:
                labels["states"] = Labels(frozenset(lexicon.states(tokens, positions)))
            located = tuple(positions) if "actions" in labels else ()
            markup = markups[row] if markups else None
            batch[index] = replace(batch[index], labels=labels, positions=located, markup=markup)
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


def _is_foreign(
    is_known: Callable[[str], bool], examples: Spool, kind: str, lexicon: Lexicon, note: Note
) -> bool:
    """Whether most given labels are not known, in enough sentences to tell.

    An action must also be in its sentence: `fasten` for "nail it down" is a class, not the verb.
    """
    known, sentences = Counter[bool](), 0
    for example in examples:
        if kind in example.labels and (names := example.labels[kind].names):
            named = names
            if kind == "actions":
                named = _actions(lexicon, example.tokens, range(len(example.tokens)))
            known.update(is_known(name) and name in named for name in names)
            sentences += 1
    if known[False] <= known[True]:
        return False
    if sentences < ENOUGH_TO_TELL:
        note(
            f"most given {kind} are not in the lexicon, and are taken as additions to it: a label "
            f"set of your own needs {ENOUGH_TO_TELL} sentences to show, not {sentences}"
        )
    return sentences >= ENOUGH_TO_TELL

"""Generates weak labels for the sentences of plain recipes. Sentence records keep their own."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.data.change_tags import Changes
from pyrecipe.actions.data.examples import Example, Labels, action_name, batched_by_tokens
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.decoding.labels import Decoded
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.model.recipe_model import RecipeModel
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.reporting import Note
from pyrecipe.errors import InputError
from pyrecipe.text.label_keys import KINDS

STARTING_MODEL = "starting model"

# Fewer labelled sentences than this may be corrections, however new their labels are.
ENOUGH_TO_TELL = 30

# With fewer than this, a tagger is no better than look-up.
ENOUGH_FOR_A_TAGGER = 200

# Nor is it where look-up already has this F1 on them: look-up knows more verbs.
_GOOD_LOOK_UP = 0.95


def choose_labellers(
    given: ExampleCache, lexicon: Lexicon, labeller: str, note: Note, start: Encoding | None = None
) -> dict[str, str]:
    """Chooses where each kind of label comes from. A kind that is left out stays unknown.

    The choices are "tagger", "lexicon" and `STARTING_MODEL`.
    """
    chosen = dict.fromkeys(KINDS, "lexicon")
    if labeller == "lexicon":
        return chosen
    if start and labeller == "auto" and not replaced_kinds(given, start):
        return {kind: STARTING_MODEL for kind in KINDS if start.labels[kind].names}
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


def replaced_kinds(given: ExampleCache, start: Encoding) -> list[str]:
    """Returns the kinds for which a label set of the user's replaces the start's."""
    return [
        kind
        for kind, labels in start.labels.items()
        if _is_foreign(labels.__contains__, given, kind, start.lexicon, note=lambda _: None)
    ]


def add_weak_labels(
    examples: Iterable[Example],
    labellers: dict[str, str],
    lexicon: Lexicon,
    tagger: RecipeModel | None,
) -> Iterator[Example]:
    """Labels the examples that come from plain recipes, and yields all that then have labels."""
    for batch in batched_by_tokens(examples):
        indices = [index for index, example in enumerate(batch) if not example.given]
        decoded = tagger.decode([batch[index].tokens for index in indices]) if tagger else None
        for row, index in enumerate(indices):
            batch[index] = _labelled(batch[index], labellers, lexicon, decoded, row)
        yield from (example for example in batch if example.kinds)


def _labelled(
    example: Example, labellers: dict[str, str], lexicon: Lexicon, decoded: Decoded | None, row: int
) -> Example:
    """Returns `example` with weak labels. The tagger's answers are those of `row` in `decoded`."""
    tokens, labels, spans = example.tokens, {}, None
    changes: Changes = ()
    if decoded and labellers.get("actions", "lexicon") != "lexicon":
        done = [verb for verb in decoded.verbs[row] if not verb.negated]
        positions = [verb.position for verb in done]
        unplaced = decoded.labels["actions"][row] - {verb.action for verb in done}
        spans = decoded.span_labels(row)
    else:
        positions, unplaced = lexicon.find_actions(tokens), set()
    if "actions" in labellers:
        labels["actions"] = Labels(_actions(lexicon, tokens, positions) | unplaced)
    if labellers.get("states") == "lexicon":
        labels["states"] = Labels(frozenset(lexicon.states(tokens, positions)))
    elif decoded and "states" in labellers:
        labels["states"] = Labels(frozenset(decoded.labels["states"][row]))
        changes = decoded.changes(row)
    located = tuple(positions) if "actions" in labels else ()
    return replace(example, labels=labels, positions=located, spans=spans, changes=changes)


def report_label_counts(
    parts: Sequence[ExampleCache], labellers: dict[str, str], start: Encoding | None, note: Note
) -> None:
    """Says how many sentences have given labels of each kind, and how many generated ones."""
    for kind in KINDS:
        given, made = (sum(part.count(kind, given=g) for part in parts) for g in (True, False))
        by = f" by the {labellers[kind]}" if kind in labellers else ""
        outlook = ""
        if not (given or made):
            is_inherited = start is not None and start.labels[kind].names
            outlook = (
                ", so the starting model's stay"
                if is_inherited
                else ", so the model will predict none"
            )
        note(f"sentences with {kind}: {given:,} given, {made:,} generated{by}{outlook}")


def _actions(lexicon: Lexicon, tokens: Sequence[str], positions: Sequence[int]) -> frozenset[str]:
    return frozenset(action_name(tokens[position], lexicon) for position in positions)


def _look_up_f1(lexicon: Lexicon, examples: ExampleCache) -> float:
    """Scores the lexicon's look-up against the given actions, among those that were judged."""
    right = total = 0
    for example in examples:
        if given := example.labels.get("actions"):
            names = _actions(lexicon, example.tokens, lexicon.find_actions(example.tokens))
            found = set(filter(given.judges, names))
            right += len(found & given.names)
            total += len(found) + len(given.names)
    return 2 * right / max(total, 1)


def _is_foreign(
    is_known: Callable[[str], bool], examples: ExampleCache, kind: str, lexicon: Lexicon, note: Note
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

"""Corpora differ on what counts as an action. These steps settle it, and say what they did."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection
from dataclasses import replace

from pyrecipe.actions.examples import Example, action_name
from pyrecipe.actions.lexicon import Lexicon

Note = Callable[[str], None]

# Two files dispute a word if each has it often enough to tell, and marks it at these rates.
_ENOUGH = 8
_HARDLY_EVER = 0.1
_AS_A_RULE = 0.5


def reconcile(examples: list[Example], note: Note) -> list[Example]:
    """Make unknown the actions of sentences that mark a word which earlier files do not.

    For "bring to a boil" one corpus marks `boil` and another `bring`. A model that learns from
    both wavers between the two.
    """
    files: dict[str, list[int]] = defaultdict(list)
    for index, example in enumerate(examples):
        labels = example.labels.get("actions")
        if labels is not None and labels.among is None:
            files[example.source].append(index)
    examples = examples.copy()
    seen_before, marked_before = Counter[str](), Counter[str]()
    for source, indices in files.items():
        seen = Counter(token for index in indices for token in examples[index].tokens)
        marked = Counter(word for index in indices for word in _marked(examples[index]))
        disputed = {
            word
            for word in marked
            if min(seen[word], seen_before[word]) >= _ENOUGH
            and marked[word] >= _AS_A_RULE * seen[word]
            and marked_before[word] <= _HARDLY_EVER * seen_before[word]
        }
        left_out = [index for index in indices if disputed.intersection(_marked(examples[index]))]
        for index in left_out:
            others = {k: v for k, v in examples[index].labels.items() if k != "actions"}
            examples[index] = replace(examples[index], labels=others, positions=())
        if left_out:
            note(
                f"{source or 'the records'} has {', '.join(sorted(disputed))} as actions and "
                f"earlier files do not: left out the actions of {len(left_out):,} of its "
                "sentences (setting: reconcile)"
            )
        seen_before.update(seen)
        marked_before.update({word: marked[word] for word in marked.keys() - disputed})
    return examples


def _marked(example: Example) -> list[str]:
    return [example.tokens[position] for position in example.positions]


def drop_actions(
    examples: list[Example], names: Collection[str], lexicon: Lexicon, note: Note
) -> list[Example]:
    """Remove the action labels in `names`."""
    examples = examples.copy()
    dropped = Counter[str]()
    for index, example in enumerate(examples):
        labels = example.labels.get("actions")
        if labels is not None and (unwanted := labels.names.intersection(names)):
            dropped.update(unwanted)
            kept = labels._replace(names=labels.names - unwanted)
            positions = tuple(
                p
                for p in example.positions
                if action_name(example.tokens[p], lexicon) in kept.names
            )
            examples[index] = replace(
                example, labels=example.labels | {"actions": kept}, positions=positions
            )
    for name, count in sorted(dropped.items()):
        note(f"left out the action {name!r}, {count:,} of the given labels (setting: not_actions)")
    return examples

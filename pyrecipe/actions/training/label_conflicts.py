"""Resolves conflicts between corpora about which words are actions."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from pyrecipe.actions.data.examples import Example, action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.actions.training.disk_cache import ExampleCache
from pyrecipe.actions.training.reporting import Note

# Two files dispute a word if each has it often enough to tell, and marks it at these rates.
_ENOUGH = 8
_HARDLY_EVER = 0.1
_AS_A_RULE = 0.5


def reconcile(examples: ExampleCache, note: Note) -> Iterator[Example]:
    """Makes unknown the actions of sentences that mark a word which earlier files do not.

    For "bring to a boil" one corpus marks `boil` and another `bring`. A model that learns from
    both wavers between the two.
    """
    seen_before, marked_before = Counter[str](), Counter[str]()
    # Each file is read twice: to count its words, and then to pass it on.
    for (source, file), (_, again) in zip(_files(examples), _files(examples), strict=True):
        seen, marked = Counter[str](), Counter[str]()
        for example in filter(_judges_all, file):
            seen.update(example.tokens)
            marked.update(_marked(example))
        disputed = {
            word
            for word in marked
            if min(seen[word], seen_before[word]) >= _ENOUGH
            and marked[word] >= _AS_A_RULE * seen[word]
            and marked_before[word] <= _HARDLY_EVER * seen_before[word]
        }
        left_out = 0
        for example in again:
            if _judges_all(example) and disputed.intersection(_marked(example)):
                others = {k: v for k, v in example.labels.items() if k != "actions"}
                example = replace(example, labels=others, positions=())
                left_out += 1
            yield example
        if left_out:
            note(
                f"{source or 'the records'} has {', '.join(sorted(disputed))} as actions and "
                f"earlier files do not: left out the actions of {left_out:,} of its "
                "sentences (setting: reconcile)"
            )
        seen_before.update(seen)
        marked_before.update({word: marked[word] for word in marked.keys() - disputed})


def _files(examples: ExampleCache) -> Iterator[tuple[str, Iterator[Example]]]:
    return groupby(examples, lambda example: example.source)


def _judges_all(example: Example) -> bool:
    return "actions" in example.labels and example.labels["actions"].among is None


def _marked(example: Example) -> list[str]:
    return [example.tokens[position] for position in example.positions]


def drop_actions(
    examples: Iterable[Example], names: Collection[str], lexicon: Lexicon, note: Note
) -> Iterator[Example]:
    """Removes the action labels in `names`."""
    dropped = Counter[str]()
    for example in examples:
        labels = example.labels.get("actions")
        if labels is not None and (unwanted := labels.names.intersection(names)):
            dropped.update(unwanted)
            kept = labels._replace(names=labels.names - unwanted)
            positions = tuple(
                p
                for p in example.positions
                if action_name(example.tokens[p], lexicon) not in unwanted
            )
            example = replace(
                example, labels=example.labels | {"actions": kept}, positions=positions
            )
        yield example
    for name, count in sorted(dropped.items()):
        note(f"left out the action {name!r}, {count:,} of the given labels (setting: not_actions)")

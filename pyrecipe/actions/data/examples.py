"""Turns records into examples: tokens, with whatever is known of their labels."""

import os
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple, TypeVar

from pyrecipe.actions.data.blank_labels import BlankLabels, check_choice
from pyrecipe.actions.data.change_tags import Changes, align_changes
from pyrecipe.actions.data.entity_tags import EntityLabels
from pyrecipe.actions.data.file_checks import FileChecks
from pyrecipe.actions.data.span_tags import SpanLabels, align_spans
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Data, Recipe, Sentence, records, token_spans, tokenize
from pyrecipe.text.english.compound_verbs import PREFIX_TOKENS, compound_name
from pyrecipe.text.files import warn_doubtful
from pyrecipe.text.label_keys import KINDS
from pyrecipe.text.schema import Span

T = TypeVar("T")

_BATCH_SIZE = 256
_BATCH_TOKENS = 20_000
_MOST_DOUBTS = 10  # That are shown. A large corpus would flood the terminal.


class Labels(NamedTuple):
    """A sentence's labels of one kind. `among` holds those that were judged, if not all were."""

    names: frozenset[str]
    among: frozenset[str] | None = None

    def judges(self, name: str) -> bool:
        return self.among is None or name in self.among


@dataclass(frozen=True, slots=True)
class Example:
    """One tokenized sentence, with its labels and its origin."""

    tokens: tuple[str, ...]
    labels: dict[str, Labels]  # by kind; a kind that is missing is unknown
    positions: tuple[int, ...]  # of the tokens that are known to name an action
    given: bool  # a sentence record; otherwise from a plain recipe, whose labels are generated
    recipe: str
    split: str | None
    source: str
    spans: SpanLabels | None = None
    sentence: Sentence | None = field(default=None, compare=False)  # Not kept on disk.
    changes: Changes = ()
    entities: EntityLabels | None = None

    @property
    def kinds(self) -> tuple[str, ...]:
        """The kinds of label that are known: actions, states and entities."""
        return (*self.labels, "entities") if self.entities else tuple(self.labels)


def read_examples(
    data: Data, lexicon: Lexicon, blank_labels: BlankLabels | None = None
) -> Iterator[Example]:
    """Yields every sentence of `data`, and refuses files whose labels would be misread.

    `blank_labels` says what a table's blank cell means. Without it the cell means no labels,
    unless the table looks unfinished.
    """
    check_choice(blank_labels)
    checks = FileChecks()
    doubts = 0

    def on_doubt(doubt: str) -> None:
        nonlocal doubts
        doubts += 1
        if doubts <= _MOST_DOUBTS:
            warn_doubtful(doubt)

    for record in records(data, on_doubt=on_doubt):
        if isinstance(record, Recipe):
            sentences = record.sentences()
            checks.add_recipe(record, has_sentences=bool(sentences))
            yield from (_example(sentence, lexicon, given=False) for sentence in sentences)
            continue
        checks.add_sentence(record)
        unknown = record.blank if record.blank and blank_labels == "unknown" else ()
        example = _example(record, lexicon, given=True, unknown=unknown)
        if record.blank is not None and blank_labels is None:
            checks.add_row(record, example.tokens)
        yield example
    checks.finish(paths_in(data))
    if doubts > _MOST_DOUBTS:
        more = f"{doubts - _MOST_DOUBTS:,} more doubts are not shown"
        warn_doubtful(f"{name_of(data)}: {more}; `pyrecipe predict` prints them all")


def action_name(token: str, lexicon: Lexicon) -> str:
    """Returns the action that `token` would name: its lemma, or itself if the lexicon lacks it."""
    return lexicon.lemma(token) or token


def batched(items: Iterable[T], size: int = _BATCH_SIZE) -> Iterator[list[T]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def batched_by_tokens(examples: Iterable[Example]) -> Iterator[list[Example]]:
    """Batches examples for a network, with fewer in a batch where they are very long."""
    batch, tokens = list[Example](), 0
    for example in examples:
        batch.append(example)
        tokens += len(example.tokens)
        if len(batch) == _BATCH_SIZE or tokens >= _BATCH_TOKENS:
            yield batch
            batch, tokens = [], 0
    if batch:
        yield batch


def paths_in(data: Data | None) -> list[str]:
    """Returns the paths in `data`, without consuming an iterator."""
    items = data if isinstance(data, list | tuple) else [data]
    return [os.fspath(item) for item in items if isinstance(item, str | os.PathLike)]


def name_of(data: Data) -> str:
    """Names the files in `data`, for a message."""
    return ", ".join(paths_in(data)) or "the records"


def _example(
    sentence: Sentence, lexicon: Lexicon, given: bool, unknown: tuple[str, ...] = ()
) -> Example:
    tokens = tuple(tokenize(sentence.text))
    labels = {}
    for kind in KINDS:
        names, among = getattr(sentence, kind), getattr(sentence, f"{kind}_among")
        is_judged = names is not None and (
            among != () if among is not None else kind not in unknown
        )
        if names or is_judged:
            judged = None if among is None else frozenset((*among, *names))
            labels[kind] = Labels(frozenset(names), judged)
    # Copies of one sentence must not straddle a split either.
    recipe = " ".join(tokens) if sentence.recipe is None else sentence.recipe
    narrowed = _without_prefixes(sentence, tokens, lexicon)
    positions = _locate_actions(narrowed, tokens, lexicon)
    origin = given, recipe, sentence.split, sentence.source
    spans = align_spans(narrowed, positions)
    changes, entities = align_changes(narrowed), _entity_labels(sentence)
    return Example(tokens, labels, positions, *origin, spans, sentence, changes, entities)


def _entity_labels(sentence: Sentence) -> EntityLabels | None:
    entities, among = sentence.entities, sentence.entities_among
    if entities is None or (among == () and not entities):
        return None
    judged = None if among is None else tuple(sorted({*among, *(e.type for e in entities)}))
    return EntityLabels(sentence.text, entities, judged)


def _without_prefixes(sentence: Sentence, tokens: Sequence[str], lexicon: Lexicon) -> Sentence:
    """Narrows each action like "stir-fry" to its last word, which is what the network tags."""
    if not sentence.actions or "-" not in tokens:
        return sentence
    offsets, actions, starts = token_spans(sentence.text), set(sentence.actions), {}
    for position, token in enumerate(tokens):
        lemma = action_name(token, lexicon)
        if compound_name(tokens, position, lemma) in sentence.actions:
            actions.add(lemma)
            starts[offsets[position - PREFIX_TOKENS][0]] = offsets[position][0]

    def narrow(span: Span) -> Span:
        start = starts.get(span[0], span[0])
        return (start, span[1]) if start < span[1] else span

    links = sentence.links and tuple(
        link._replace(action=narrow(link.action), argument=narrow(link.argument))
        for link in sentence.links
    )
    return replace(
        sentence,
        actions=tuple(actions),
        action_spans=sentence.action_spans and tuple(map(narrow, sentence.action_spans)),
        links=links,
        changes=tuple(each._replace(action=narrow(each.action)) for each in sentence.changes),
    )


def _locate_actions(
    sentence: Sentence, tokens: tuple[str, ...], lexicon: Lexicon
) -> tuple[int, ...]:
    """Finds the tokens that name given actions: by span, or as the only token with the lemma."""
    if not sentence.actions:
        return ()
    lemmas = [action_name(token, lexicon) for token in tokens]
    if sentence.action_spans:
        ends = [end for _, end in token_spans(sentence.text)]
        starts = {bisect_right(ends, start) for start, _ in sentence.action_spans}
        candidates = sorted(starts - {len(tokens)})
    else:
        counts = Counter(lemmas)
        candidates = [position for position, lemma in enumerate(lemmas) if counts[lemma] == 1]
    return tuple(position for position in candidates if lemmas[position] in sentence.actions)

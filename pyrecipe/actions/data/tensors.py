"""Encodes sentences and their labels as the tensors that training reads."""

from collections.abc import Iterable, Sequence

import numpy as np
import torch
from numpy.typing import NDArray

from pyrecipe.actions.data.batch import Corpus, CorpusLabels, LabelTable, Target
from pyrecipe.actions.data.change_tags import to_change_tags
from pyrecipe.actions.data.entity_tags import to_entity_tags
from pyrecipe.actions.data.examples import Example, Labels, action_name
from pyrecipe.actions.data.features import Encoding
from pyrecipe.actions.data.span_tags import SpanLabels, to_tags
from pyrecipe.actions.data.token_index import Tokens, index_tokens
from pyrecipe.actions.data.vocabulary import Vocabulary
from pyrecipe.actions.lexicon import Lexicon

_UNKNOWN = Labels(frozenset(), among=frozenset())


def encode_corpus(sentences: Sequence[Tokens], encoding: Encoding) -> Corpus:
    encoded = encoding.encode(index_tokens(sentences))
    arrays = encoded.lengths, encoded.types, encoded.features, encoded.named
    lengths, types, features, named = map(torch.from_numpy, arrays)
    return Corpus(lengths.cumsum(0) - lengths, lengths, types, features, named)


def encode_labels(examples: Sequence[Example], encoding: Encoding) -> CorpusLabels:
    tables = {
        kind: label_table([_taught(example, kind, encoding) for example in examples], vocabulary)
        for kind, vocabulary in encoding.labels.items()
    }
    tags = torch.from_numpy(np.concatenate([_tags(e, encoding.lexicon) for e in examples]))
    rows = {}
    if encoding.roles is not None:
        roles = encoding.roles
        rows["phrases"] = [to_tags(_learned_spans(e), len(e.tokens), roles) for e in examples]
    if encoding.changes:
        rows["changes"] = [_change_tags(example, encoding.changes) for example in examples]
    if types := encoding.entities:
        rows["entities"] = [to_entity_tags(e.entities, len(e.tokens), types) for e in examples]
    by_token = {name: torch.from_numpy(np.concatenate(each)) for name, each in rows.items()}
    return CorpusLabels(tables, Target(tags[:, :1], tags[:, 1:]), by_token)


def label_table(rows: Sequence[Labels | None], vocabulary: Vocabulary) -> LabelTable:
    """Encodes the labels of each row as ids, with UNK for any that the vocabulary lacks."""
    known = [_UNKNOWN if labels is None else labels for labels in rows]
    counts = _ids([len(labels.names) for labels in known])
    ids = _ids([vocabulary.id(name) for labels in known for name in labels.names])
    distinct: dict[frozenset[str] | None, int] = {}
    mask_ids = [distinct.setdefault(labels.among, len(distinct)) for labels in known]
    masks = torch.zeros(len(distinct), len(vocabulary))
    for mask, among in zip(masks, distinct, strict=True):
        mask[slice(None) if among is None else [vocabulary.id(name) for name in among]] = 1
    return LabelTable(
        counts.cumsum(0) - counts, counts, ids, masks, _ids(mask_ids), int(counts.max())
    )


def _taught(example: Example, kind: str, encoding: Encoding) -> Labels | None:
    """Returns the labels that the network should give: for "stir-fry", also its tagged `fry`."""
    labels = example.labels.get(kind)
    if labels is None or kind != "actions" or encoding.words_only or "-" not in example.tokens:
        return labels
    tagged = (action_name(example.tokens[p], encoding.lexicon) for p in example.positions)
    return labels._replace(names=labels.names.union(tagged))


def _tags(example: Example, lexicon: Lexicon) -> NDArray[np.bool_]:
    """Flags, for each token, whether it names an action, and whether that is known."""
    labels, tokens = example.labels.get("actions", _UNKNOWN), example.tokens
    tags = np.zeros((len(tokens), 2), np.bool_)
    tags[list(example.positions), 0] = tags[:, 1] = True
    # Of two tokens that could name a given action, the sentence's loss picks one.
    unplaced = labels.names - {action_name(tokens[p], lexicon) for p in example.positions}
    if unplaced or labels.among is not None:
        lemmas = (action_name(token, lexicon) for token in tokens)
        tags[:, 1] = [labels.judges(lemma) and lemma not in unplaced for lemma in lemmas]
    return tags


def _change_tags(example: Example, states: Sequence[str]) -> NDArray[np.int8]:
    given = example.labels.get("states", _UNKNOWN)
    return to_change_tags(example.changes, given.names, given.judges, len(example.tokens), states)


def _learned_spans(example: Example) -> SpanLabels | None:
    """Returns the spans, with links to be counted in the actions that training has kept."""
    if example.spans and "actions" in example.labels:
        return example.spans._replace(verbs=example.positions)
    return example.spans


def _ids(values: Iterable[int]) -> torch.Tensor:
    return torch.from_numpy(np.fromiter(values, np.int64))

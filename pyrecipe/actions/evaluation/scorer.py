"""Scores a model against labelled examples."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from pyrecipe.actions.data.examples import Example, Labels, batched_by_tokens
from pyrecipe.actions.data.tensors import label_table
from pyrecipe.actions.data.vocabulary import Vocabulary
from pyrecipe.actions.decoding.labels import Decoder
from pyrecipe.actions.evaluation.entity_metrics import EntityScorer
from pyrecipe.actions.evaluation.metrics import tally, total_error
from pyrecipe.actions.evaluation.rates import MISTAKES_KEPT, rates, ratio
from pyrecipe.actions.evaluation.span_metrics import SpanScorer
from pyrecipe.actions.gc_threshold import infrequent_gc
from pyrecipe.text import Sentence
from pyrecipe.text.label_keys import KINDS


class Scorer:
    """Running totals for one kind of label."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.sentences = 0
        self.error = 0.0
        self.matches = np.zeros(2, np.int64)
        self.counts: dict[str, NDArray[np.int64]] = defaultdict(lambda: np.zeros(3, np.int64))
        self.mistakes = defaultdict[str, list[dict[str, str]]](list)

    def add(
        self,
        given: Sequence[Labels],
        predicted: Sequence[Set[str]],
        probabilities: NDArray[np.float32],
    ) -> None:
        # Labels are compared by name, so one that the model does not know is a miss, never UNK.
        wanted = [labels.names for labels in given]
        found = [set(filter(g.judges, p)) for g, p in zip(given, predicted, strict=True)]
        names = Vocabulary(name for row in (*wanted, *found) for name in row)
        counts, matches = tally(_matrix(found, names), _matrix(wanted, names))
        for name in names.names:
            self.counts[name] += counts[names.id(name)]
        self.matches += matches
        self.sentences += len(given)

        table = label_table(given, self.vocabulary)
        target, judged = table.target(torch.arange(len(given)))
        self.error += total_error(probabilities, target.bool().numpy(), judged.bool().numpy())

    def note_mistakes(self, sentence: Sentence, given: Labels, predicted: Set[str]) -> None:
        for name in filter(given.judges, given.names ^ predicted):
            if len(kept := self.mistakes[name]) < MISTAKES_KEPT:
                error = "missed" if name in given.names else "extra"
                kept.append({"error": error, "text": sentence.text, "source": sentence.place})

    def summary(self) -> dict[str, Any]:
        total = rates(*sum(self.counts.values(), np.zeros(3, np.int64)).tolist())
        label_f1 = [label["f1"] for label in self.labels().values()]
        exact, one_missing = self.matches.tolist()
        return {
            "micro_f1": total["f1"],
            "macro_f1": ratio(sum(label_f1), len(label_f1)),
            "precision": total["precision"],
            "recall": total["recall"],
            "exact_match": exact / self.sentences,
            "one_missing": one_missing / self.sentences,
            "error": self.error / self.sentences,
        }

    def labels(self) -> dict[str, dict[str, Any]]:
        return {
            name: rates(*self.counts[name].tolist()) | {"mistakes": self.mistakes[name]}
            for name in sorted(self.counts)
        }


@infrequent_gc()
def score(model: Decoder, examples: Iterable[Example]) -> dict[str, dict[str, Any]]:
    """Scores the model, and an empty prediction, on each kind of label that `examples` have.

    Scores for phrases follow, where the model finds them and `examples` mark them. Entities
    come last.
    """
    ours = {kind: Scorer(model.encoding.labels[kind]) for kind in KINDS}
    empty = {kind: Scorer(model.encoding.labels[kind]) for kind in KINDS}
    phrases, entities = SpanScorer(), EntityScorer(model.encoding.entities)
    for batch in batched_by_tokens(examples):
        if texts := [example.entities.text for example in batch if example.entities]:
            entities.add([example for example in batch if example.entities], model.predict(texts))
        if not (batch := [example for example in batch if example.labels]):
            continue
        decoded = model.decode([example.tokens for example in batch])
        phrases.add(batch, decoded)
        for kind in KINDS:
            if rows := [row for row, example in enumerate(batch) if kind in example.labels]:
                given = [batch[row].labels[kind] for row in rows]
                probabilities = decoded.probabilities[kind][rows]
                ours[kind].add(given, [decoded.labels[kind][row] for row in rows], probabilities)
                empty[kind].add(given, [set()] * len(rows), np.zeros_like(probabilities))
                for row, labels in zip(rows, given, strict=True):
                    if sentence := batch[row].sentence:
                        ours[kind].note_mistakes(sentence, labels, decoded.labels[kind][row])
    scores = {
        kind: {
            "sentences": scorer.sentences,
            **scorer.summary(),
            "empty": empty[kind].summary(),
            "labels": scorer.labels(),
        }
        for kind, scorer in ours.items()
        if scorer.sentences
    }
    for name, counts in phrases.counts.items():
        own = rates(counts["right"], counts["extra"], counts["missing"])
        scores[name] = {"sentences": counts["sentences"], "micro_f1": own.pop("f1"), **own}
    return scores | ({"entities": entities.summary()} if entities.sentences else {})


def _matrix(rows: Sequence[Set[str]], names: Vocabulary) -> NDArray[np.bool_]:
    matrix = np.zeros((len(rows), len(names)), np.bool_)
    for cells, row in zip(matrix, rows, strict=True):
        cells[[names.id(name) for name in row]] = True
    return matrix

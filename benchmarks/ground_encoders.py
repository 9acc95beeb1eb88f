"""Whether a neural encoder would help grounding. The package uses none of these.

    python -m benchmarks.ground_encoders DEMOS

Cross-validates by room. Needs `transformers`, which downloads all-MiniLM-L6-v2.
"""

import sys
from dataclasses import replace
from functools import cache

import numpy as np
import torch

from pyrecipe.ground.decoding.beam_search import BeamSearch
from pyrecipe.ground.decoding.decoder import BEAM_WIDTH, Decoder
from pyrecipe.ground.decoding.rerank import NEIGHBOURS, minimum_bayes_risk, replayed
from pyrecipe.ground.evaluation.cross_validation import FOLDS, split_by_room
from pyrecipe.ground.evaluation.scorer import model_system, score
from pyrecipe.ground.semantics.parameters import Method
from pyrecipe.ground.semantics.task_parser import parse_task
from pyrecipe.ground.tasks import read_demonstrations
from pyrecipe.ground.training.induction import handled
from pyrecipe.ground.training.train import learn
from pyrecipe.ground.world.kinds import name_words
from pyrecipe.nn import GRU
from pyrecipe.text import tokenize
from pyrecipe.text.english.morphology import singular

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, EPOCHS = 64, 60
SIMILAR = 0.5  # the least cosine at which a word names an object


class UsagePredictor(torch.nn.Module):
    """Predicts from the text how early each object is handled, which `usage` only averages."""

    def __init__(self, training):
        super().__init__()
        words = dict.fromkeys(word for task in training for word in tokenize(task.text))
        self.ids = {word: number for number, word in enumerate(words, 1)}
        self.names = sorted({name for task in training for name in task.world.room.names})
        self.embedding = torch.nn.Embedding(len(words) + 1, WIDTH)
        self.gru = GRU(WIDTH, WIDTH, batch_first=True, bidirectional=True)
        self.head = torch.nn.Sequential(
            torch.nn.Dropout(0.3), torch.nn.Linear(2 * WIDTH, len(self.names))
        )

    def forward(self, tasks):
        rows = [torch.tensor([0, *(self.ids.get(w, 0) for w in tokenize(t.text))]) for t in tasks]
        lengths = torch.tensor([len(row) for row in rows])
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        states, _ = self.gru(self.embedding(padded), lengths=lengths)
        return self.head(states.amax(1))

    def fit(self, training):
        def earliness(task):
            first, count = handled(task), len(task.actions)
            return [1 - first[name] / count if name in first else 0.0 for name in self.names]

        targets = torch.tensor(list(map(earliness, training)))
        optimizer = torch.optim.AdamW(self.parameters(), lr=3e-3)
        for _ in range(EPOCHS):
            for batch in torch.randperm(len(training)).split(32):
                logits = self([training[index] for index in batch])
                optimizer.zero_grad()
                torch.nn.functional.binary_cross_entropy_with_logits(
                    logits, targets[batch]
                ).backward()
                optimizer.step()
        return self.eval()


def with_gru(parameters, training):
    predictor = UsagePredictor(training).fit(training)

    def system(task):
        with torch.no_grad():
            usage = dict(zip(predictor.names, predictor([task])[0].sigmoid().tolist(), strict=True))
        return Decoder(replace(parameters, usage=usage)).decode(task).actions

    return system


@cache
def minilm():
    from transformers import AutoModel, AutoTokenizer

    return AutoTokenizer.from_pretrained(MINILM), AutoModel.from_pretrained(MINILM)


@cache
def embed(text):
    tokenizer, encoder = minilm()
    with torch.no_grad():
        mean = encoder(**tokenizer(text, return_tensors="pt")).last_hidden_state[0].mean(0)
    return (mean / mean.norm()).numpy()


def with_word_similarity(parameters, _training):
    """Words that match no object get the objects whose names embed nearest."""

    def system(task):
        names = {name: embed(" ".join(name_words(name))) for name in task.world.room.names}
        table = dict(parameters.translations)
        for word in map(singular, filter(str.isalpha, tokenize(task.text))):
            cosines = {name: float(vector @ embed(word)) for name, vector in names.items()}
            table.setdefault(word, {n: x for n, x in cosines.items() if x > SIMILAR})
        return Decoder(replace(parameters, translations=table)).decode(task).actions

    return system


def with_sentence_retrieval(parameters, training):
    class Embedded:
        def nearest(self, task, _query, count):
            cosines = np.array([embed(each.text) @ embed(task.text) for each in training])
            near = ((cosines[i], training[i].actions) for i in np.argsort(-cosines)[:count])
            return [(x, seen) for x, actions in near if (seen := replayed(task, actions))]

    def system(task):
        hypotheses = BeamSearch(task, parse_task(task), parameters).beam(BEAM_WIDTH)
        return minimum_bayes_risk(task, hypotheses, Embedded()).actions

    return system


VARIANTS = {
    "default model": lambda parameters, _: model_system(parameters),
    "with a GRU's object scores": with_gru,
    "with MiniLM word similarity": with_word_similarity,
    f"with MiniLM's {NEIGHBOURS} nearest demonstrations": with_sentence_retrieval,
}

if __name__ == "__main__":
    torch.manual_seed(0)
    rows = {name: [] for name in VARIANTS}
    for training, test in split_by_room(read_demonstrations(sys.argv[1]), FOLDS):
        parameters = learn(training, Method())
        for name, variant in VARIANTS.items():
            rows[name].append(score(variant(parameters, training), test))
    for name, scores in rows.items():
        print(f"{name:45}IED {{:.1f}}  END {{:.1f}}".format(*np.concatenate(scores).mean(0)))

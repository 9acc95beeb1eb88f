"""The peers of `pyrecipe predict`: `python -m benchmarks.reading_peers PEER SENTENCES`.

Each reads JSON Lines of sentences, already split, and writes each one's verbs as JSON Lines. The
last line of standard error has the seconds that took, without imports and loading.
"""

import json
import os
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path

Reader = Callable[[list[str]], Iterable[list[str]]]

BATCH = 16  # Sentences of like length. A sample in larger batches would be much padding.


def spacy_reader(exclude: list[str], processes: int = 1) -> Reader:
    import spacy

    nlp = spacy.load("en_core_web_sm", exclude=exclude)
    return lambda texts: (
        [token.lemma_ for token in sentence if token.tag_ == "VB"]
        for sentence in nlp.pipe(texts, batch_size=256, n_process=processes)
    )


def roberta_reader(bfloat16: bool) -> Reader:
    """Fine-tuning does not change its speed, so the head is left as it starts."""
    import torch

    from pyrecipe.text import tokenize
    from rebuild.teacher import Teacher

    teacher = Teacher([], bfloat16=bfloat16)
    teacher.encoder.to(torch.bfloat16 if bfloat16 else torch.float32)
    return lambda texts: (
        [token for token, row in zip(tokenize(text), logits, strict=True) if row[0] > 0]
        for text, logits in zip(texts, teacher.read(texts, BATCH), strict=True)
    )


PEERS: dict[str, Callable[[], Reader]] = {
    "spaCy": lambda: spacy_reader([]),
    "spaCy, tagger only, all cores": lambda: spacy_reader(["parser", "ner"], os.cpu_count() or 1),
    "RoBERTa": lambda: roberta_reader(bfloat16=False),
    "RoBERTa, bfloat16": lambda: roberta_reader(bfloat16=True),
}

if __name__ == "__main__":
    read = PEERS[sys.argv[1]]()
    start = time.perf_counter()
    texts = [json.loads(line)["text"] for line in Path(sys.argv[2]).read_text().splitlines()]
    for text, verbs in zip(texts, read(texts), strict=True):
        print(json.dumps({"text": text, "actions": verbs}))
    print(time.perf_counter() - start, file=sys.stderr)

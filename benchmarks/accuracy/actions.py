"""Scores a model's actions against the English Recipe Flow Graph corpus.

python -m benchmarks.accuracy.actions DATA/flow/rfg-dev.jsonl [MODEL]
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import pyrecipe
from pyrecipe.actions.data.examples import action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import split_sentences, tokenize

# In "bring to the boil" the corpus marks the first verb, and we the last.
DISPUTED = {"bring", "let", "allow", "leave"}


def sentences(recipe: dict, lexicon: Lexicon) -> Iterator[dict]:
    """Yields each sentence, with the lemma of the first word of each of the cook's actions."""
    text, end = recipe["text"], 0
    spans = [node["span"] for node in recipe["nodes"] if node["kind"] == "Ac"]
    for sentence in split_sentences(text):
        start = text.index(sentence, end)
        end = start + len(sentence)
        words = (text[left:right].split()[0] for left, right in spans if start <= left < end)
        parts = ([action_name(token, lexicon) for token in tokenize(word)] for word in words)
        if DISPUTED.isdisjoint(tokenize(sentence)):
            yield {"text": sentence, "actions": sorted(set(map("".join, parts)))}


def main(path: str, model: str | None = None) -> None:
    recipes, lexicon = map(json.loads, Path(path).read_text("utf-8").splitlines()), Lexicon.load()
    given = [sentence for recipe in recipes for sentence in sentences(recipe, lexicon)]
    scores = pyrecipe.load(model).evaluate(given)["actions"]
    rates = (f"{name} {100 * scores[name]:.1f}" for name in ("micro_f1", "precision", "recall"))
    print(f"{len(given)} sentences:", ", ".join(rates))


if __name__ == "__main__":
    main(*sys.argv[1:])

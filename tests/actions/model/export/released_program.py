"""The program that the docs of 0.1.0 gave for running an export. It must keep working."""

# ruff: noqa: B905

import json
from pathlib import Path

import numpy as np
import onnxruntime

from pyrecipe.text import tokenize
from pyrecipe.text.spelling import Speller

session = onnxruntime.InferenceSession("actions.onnx")
vocabulary = json.loads(Path("actions.onnx.json").read_text())
labels, threshold = vocabulary["labels"], vocabulary["threshold"]
speller = Speller(vocabulary["spelling"])


def token_id(token):
    if token in vocabulary["words"]:
        return vocabulary["words"][token]
    shape = "word" if token.isalpha() else "number" if token[0].isnumeric() else "mark"
    return vocabulary["shapes"][shape] + vocabulary["endings"].get(token[-3:], 0)


def probabilities(sentences):
    lengths = np.array([len(tokens) for tokens in sentences], np.int64)
    ids = np.zeros((len(sentences), max(1, *lengths)), np.int64)
    for row, tokens in zip(ids, sentences):
        row[: len(tokens)] = [token_id(token) for token in tokens]
    names = [output.name for output in session.get_outputs()]
    return dict(zip(names, session.run(names, {"ids": ids, "lengths": lengths})))


def predict(texts):
    sentences = [[speller.correct(token) for token in tokenize(text)] for text in texts]
    found = {name: each > threshold for name, each in probabilities(sentences).items()}
    for row, (text, tokens) in enumerate(zip(texts, sentences)):
        actions, states = (
            {labels[kind][index] for index in np.flatnonzero(found[kind][row])}
            for kind in ("actions", "states")
        )
        for position in np.flatnonzero(found["tags"][row]) if "tags" in found else ():
            lemma = vocabulary["lemmas"].get(tokens[position], tokens[position])
            if lemma in labels["actions"] or (vocabulary["open_actions"] and lemma.isalpha()):
                actions.add(lemma)
        yield {"text": text, "actions": sorted(actions), "states": sorted(states)}

"""Labels states for the student: the lexicon, corrected on OpenPI by logistic regression.

OpenPI has 456 sentences. So most of what the model knows comes with its features: the lexicon's
answer, lists of keywords (model-labelled), and pretrained sentence embeddings.
"""

import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

from pyrecipe.actions.data.examples import action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.word_lists import WordLists
from rebuild.teacher import by_length

HOT, COLD = "temperature:hot", "temperature:cold"

# A feature's scale sets how little its weight is penalised.
EMBEDDERS = {
    "sentence-transformers/all-mpnet-base-v2": 1.7,
    "sentence-transformers/all-MiniLM-L6-v2": 1.2,
}
_OWN_KEYWORD, _OTHER_KEYWORD, _VERB = 1.5, 0.4, 0.5

# F1 is highest when a label is given from about half of the best F1 upwards.
_THRESHOLD = 0.35
_DOUBTFUL = 0.3

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_KEYWORDS = [(key.rpartition(" ")[0], words) for key, words in _LISTS.groups("keywords").items()]
_FALSE_KEYWORDS = re.compile(
    r"\b(?:(?:from|off|out of)(?: the)? (?:heat|oven|stove|grill|fire|flame|burner)|heat off"
    r"|(?:from|out of)(?: the)? (?:fridge|refrigerator|freezer)"
    r"|(?:hot|baking|cooking) (?:sauce|peppers?|dogs?|soda|powder|spray|sheets?|dish)"
    r"|brown (?:sugar|rice))\b"
)
_AT_ROOM_TEMPERATURE = re.compile(
    r"\b(?:bring|come|cool|stand|rest|sit|leave|rise|thaw)\b[^,;]* room temperature"
)
# Those that name or describe a thing. They are the keywords that Wikibooks has too seldom.
AUGMENTED_KEYWORDS = sorted(
    {word for state, words in _KEYWORDS if state in (HOT, COLD) for word in words if len(word) > 2}
    | {"blender", "processor", "knife", "pieces", "wedges", "halves", "strips", "chunks"}
)
ANNOTATED_STATES = list(dict.fromkeys(state for state, _ in _KEYWORDS if state))


class StateInput(NamedTuple):
    """What the state teacher is given of a sentence."""

    tokens: Sequence[str]
    verbs: Sequence[int]  # the positions of the actions
    embedding: NDArray[np.float32]


class StateTeacher:
    """One logistic regression for each of OpenPI's five states, fitted on construction."""

    def __init__(self, inputs: Sequence[StateInput], states: Sequence[Sequence[str]]) -> None:
        self.lexicon = Lexicon.load()
        self.vectorizer = DictVectorizer(sparse=False, dtype=np.float32)
        self.vectorizer.fit(map(self._features, inputs))
        matrix = self._matrix(inputs)
        self.models = {
            state: LogisticRegression(max_iter=500).fit(
                matrix * self._scales(state, matrix), [state in given for given in states]
            )
            for state in ANNOTATED_STATES
        }

    def label(self, inputs: Sequence[StateInput]) -> list[list[str]]:
        matrix = self._matrix(inputs)
        columns = [
            model.predict_proba(matrix * self._scales(state, matrix))[:, 1]
            for state, model in self.models.items()
        ]
        return [
            self._decide(each, dict(zip(ANNOTATED_STATES, row, strict=True)))
            for each, row in zip(inputs, np.column_stack(columns), strict=True)
        ]

    def _decide(self, sentence: StateInput, probabilities: dict[str, float]) -> list[str]:
        """Combines the lexicon's states with the regressions' probabilities."""
        if not sentence.verbs:
            return []
        features = self._features(sentence)
        caused = set(self.lexicon.states(sentence.tokens, sentence.verbs))
        # The crowd knew the whole recipe. A state needs a reason in the sentence itself.
        likely = {
            state
            for state, chance in probabilities.items()
            if chance > _THRESHOLD and any(name.startswith(state) for name in features)
        }
        # And it often says that a cooling cake warms its rack. A cook wants the cake's state.
        if caused & {HOT, COLD}:
            likely -= {HOT, COLD}
        elif likely >= {HOT, COLD}:
            likely.remove(min(HOT, COLD, key=probabilities.__getitem__))
        # "Sprinkle with parsley" mixes nothing, and "drain" cuts nothing.
        doubtful = {state for state, chance in probabilities.items() if chance < _DOUBTFUL}
        states = caused - (doubtful - {HOT, COLD}) | likely
        if _AT_ROOM_TEMPERATURE.search(" ".join(sentence.tokens)):
            states = states - {COLD} - (likely & {HOT}) | {"temperature:room"}
        return sorted(states)

    def _features(self, sentence: StateInput) -> dict[str, float]:
        """Returns a sentence's features.

        Each name starts with the state that it suggests, if any.
        """
        tokens, verbs, lexicon = sentence.tokens, sentence.verbs, self.lexicon
        words = _FALSE_KEYWORDS.sub("", " ".join(tokens)).split()
        names = [f"{state} caused" for state in lexicon.states(tokens, verbs)]
        names += [
            f"{s} named" for word in words for s in lexicon.verbs.get(lexicon.lemma(word), ())
        ]
        names += [
            f"{state} keyword {index}"
            for index, (state, keywords) in enumerate(_KEYWORDS)
            if not keywords.isdisjoint(words)
        ]
        names += [f"verb {action_name(tokens[position], lexicon)}" for position in verbs]
        return dict.fromkeys(names, 1.0) | {"length": math.log(len(tokens) / 12)}

    def _matrix(self, inputs: Sequence[StateInput]) -> NDArray[np.float32]:
        features = self.vectorizer.transform(map(self._features, inputs))
        return np.hstack([features, np.stack([each.embedding for each in inputs])])

    def _scales(self, state: str, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        scales = np.ones(matrix.shape[1], np.float32)
        by_start = {state: _OWN_KEYWORD, "verb": _VERB}
        for index, name in enumerate(self.vectorizer.feature_names_):
            scales[index] = by_start.get(name.split()[0], _OTHER_KEYWORD)
        return scales


@torch.no_grad()
def embed(texts: Sequence[str], *, bfloat16: bool) -> NDArray[np.float32]:
    """Returns each text's sentence embeddings from all the encoders, scaled and concatenated."""
    parts = []
    for name, scale in EMBEDDERS.items():
        tokenizer, encoder = AutoTokenizer.from_pretrained(name), AutoModel.from_pretrained(name)
        sums = torch.empty(len(texts), encoder.config.hidden_size)
        for batch in by_length([len(text) for text in texts], 64):
            chosen = [texts[index] for index in batch]
            pieces = tokenizer(chosen, padding=True, truncation=True, return_tensors="pt")
            with torch.autocast("cpu", torch.bfloat16, enabled=bfloat16):
                states = encoder(**pieces).last_hidden_state
            sums[batch] = (states.float() * pieces["attention_mask"][..., None]).sum(1)
        parts.append(scale * torch.nn.functional.normalize(sums))
    return torch.cat(parts, dim=1).numpy()

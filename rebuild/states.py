"""The teacher of states: the lexicon, corrected on OpenPI's five states by a logistic model.

OpenPI has 456 sentences. So most of what the model knows comes with its features: the lexicon's
answer, lists of telling words (model-labelled), and pretrained sentence embeddings.
"""

import math
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from transformers import AutoModel, AutoTokenizer

from pyrecipe.actions.data.examples import action_name
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text.english.word_lists import word_set
from rebuild.teacher import by_length

HOT, COLD = "temperature:hot", "temperature:cold"

# A feature's scale sets how little its weight is penalised.
EMBEDDERS = {
    "sentence-transformers/all-mpnet-base-v2": 1.7,
    "sentence-transformers/all-MiniLM-L6-v2": 1.2,
}
_OWN_CUE, _OTHER_CUE, _VERB = 1.5, 0.4, 0.5

# F1 is highest when a label is given from about half of the best F1 upwards.
_THRESHOLD = 0.35
_DOUBTFUL = 0.3

_CUES = {
    "composition:composed": [
        "together mixture combined mixed blended smooth incorporated ingredients evenly "
        "thoroughly dissolved",
        "mix stir whisk beat blend combine fold toss shake knead mixing stirring whisking beating "
        "blending combining",
    ],
    "cookedness:cooked": [
        "golden brown browned tender crisp crispy done cooked translucent soft softened",
    ],
    "shape:separated": [
        "blender processor blend pulse puree blitz liquidize grind crush mash",
        "pieces slices strips cubes chunks halves half wedges squares quarters knife bits",
    ],
    COLD: [
        "ice iced icy cubes sorbet sherbet gelato slush slushie smoothie milkshake frozen chilled "
        "cold popsicle popsicles sundae",
        "fridge refrigerator freezer icebox refrigerate refrigerated refrigeration freeze "
        "freezing chill chilling",
        "cool cools cooled cooling cooler",
        "shaker cocktail glass glasses vodka rum gin tequila liqueur soda highball martini",
    ],
    HOT: [
        "hot warm warmed boiling boiled melted heated simmering steaming molten soup tea coffee",
        "oven stove stovetop hob burner flame fire microwave grill broiler skillet saucepan wok "
        "fryer griddle toaster kettle heat",
        "degrees ° f c fahrenheit celsius",
    ],
    "": ["chopped sliced diced minced grated shredded crushed cut", "can may might will would if"],
}
_CUE_SETS = [(state, word_set(words)) for state, lists in _CUES.items() for words in lists]
_FALSE_CUES = re.compile(
    r"\b(?:(?:from|off|out of)(?: the)? (?:heat|oven|stove|grill|fire|flame|burner)|heat off"
    r"|(?:from|out of)(?: the)? (?:fridge|refrigerator|freezer)"
    r"|(?:hot|baking|cooking) (?:sauce|peppers?|dogs?|soda|powder|spray|sheets?|dish)"
    r"|brown (?:sugar|rice))\b"
)
_AT_ROOM_TEMPERATURE = re.compile(
    r"\b(?:bring|come|cool|stand|rest|sit|leave|rise|thaw)\b[^,;]* room temperature"
)
# Those that name or describe a thing. They are the cues that Wikibooks has too seldom.
CUE_WORDS = sorted(
    {word for state, words in _CUE_SETS if state in (HOT, COLD) for word in words if len(word) > 2}
    | {"blender", "processor", "knife", "pieces", "wedges", "halves", "strips", "chunks"}
)
JUDGED = [state for state in _CUES if state]


class Evidence(NamedTuple):
    tokens: Sequence[str]
    verbs: Sequence[int]  # the positions of the actions
    embedding: NDArray[np.float32]


class StateTeacher:
    def __init__(self, evidence: Sequence[Evidence], states: Sequence[Sequence[str]]) -> None:
        self.lexicon = Lexicon.load()
        self.vectorizer = DictVectorizer(sparse=False, dtype=np.float32)
        self.vectorizer.fit(map(self._features, evidence))
        matrix = self._matrix(evidence)
        self.models = {
            state: LogisticRegression(max_iter=500).fit(
                matrix * self._scales(state, matrix), [state in given for given in states]
            )
            for state in JUDGED
        }

    def label(self, evidence: Sequence[Evidence]) -> list[list[str]]:
        matrix = self._matrix(evidence)
        columns = [
            model.predict_proba(matrix * self._scales(state, matrix))[:, 1]
            for state, model in self.models.items()
        ]
        return [
            self._decide(each, dict(zip(JUDGED, row, strict=True)))
            for each, row in zip(evidence, np.column_stack(columns), strict=True)
        ]

    def _decide(self, evidence: Evidence, probabilities: dict[str, float]) -> list[str]:
        if not evidence.verbs:
            return []
        features = self._features(evidence)
        caused = set(self.lexicon.states(evidence.tokens, evidence.verbs))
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
        if _AT_ROOM_TEMPERATURE.search(" ".join(evidence.tokens)):
            states = states - {COLD} - (likely & {HOT}) | {"temperature:room"}
        return sorted(states)

    def _features(self, evidence: Evidence) -> dict[str, float]:
        """Each name starts with the state that it speaks for, if any."""
        tokens, verbs, lexicon = evidence.tokens, evidence.verbs, self.lexicon
        words = _FALSE_CUES.sub("", " ".join(tokens)).split()
        names = [f"{state} caused" for state in lexicon.states(tokens, verbs)]
        names += [
            f"{s} named" for word in words for s in lexicon.verbs.get(lexicon.lemma(word), ())
        ]
        names += [
            f"{state} cue {index}"
            for index, (state, cues) in enumerate(_CUE_SETS)
            if not cues.isdisjoint(words)
        ]
        names += [f"verb {action_name(tokens[position], lexicon)}" for position in verbs]
        return dict.fromkeys(names, 1.0) | {"length": math.log(len(tokens) / 12)}

    def _matrix(self, evidence: Sequence[Evidence]) -> NDArray[np.float32]:
        features = self.vectorizer.transform(map(self._features, evidence))
        return np.hstack([features, np.stack([each.embedding for each in evidence])])

    def _scales(self, state: str, matrix: NDArray[np.float32]) -> NDArray[np.float32]:
        scales = np.ones(matrix.shape[1], np.float32)
        by_start = {state: _OWN_CUE, "verb": _VERB}
        for index, name in enumerate(self.vectorizer.feature_names_):
            scales[index] = by_start.get(name.split()[0], _OTHER_CUE)
        return scales


@torch.no_grad()
def embed(texts: Sequence[str], *, bfloat16: bool) -> NDArray[np.float32]:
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

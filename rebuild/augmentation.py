"""Data augmentation: word substitution and punctuation dropout."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.lexicon_file import NAMED_PLACE
from pyrecipe.text.english.verbs import imperatives
from rebuild.state_teacher import AUGMENTED_KEYWORDS

_TEMPLATES_PER_WORD = 12
_MAX_TOKENS = 18
_WITHOUT_STOP, _WITHOUT_COMMAS = 0.2, 0.08  # Shares of the sentences.

Template = tuple[str, str]  # The text before a word, and after it.


def substitutions(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Sentences with another verb, place or food. They have no labels: the teachers give those."""
    lexicon, rng = Lexicon.load(), random.Random(0)
    templates: dict[str, list[Template]] = {"moves": [], "changes": [], "place": []}
    for text in dict.fromkeys(sentence.text for sentence in sentences):
        for kind, template in _templates(text, lexicon):
            templates[kind].append(template)
    words = [(verb, _kind(verb, lexicon)) for verb in imperatives()]
    words += [(place, "place") for place in lexicon.places]
    words += [
        (keyword, kind) for keyword in AUGMENTED_KEYWORDS for kind in ("food", "food", "place")
    ]
    templates["food"] = [
        template for sentence in sentences for template in _food_templates(sentence)
    ]
    return [
        Sentence(before + (word if before else word.title()) + after)
        for word, kind in words
        for before, after in rng.sample(templates[kind], _TEMPLATES_PER_WORD)
    ]


def with_punctuation_dropout(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Drops the last stop of some sentences, and the commas of some too. No span moves."""
    rng = random.Random(0)

    def dropped(sentence: Sentence) -> Sentence:
        chance, text = rng.random(), sentence.text
        if chance < _WITHOUT_STOP and text.endswith("."):
            text = text[:-1] + " "
        return replace(sentence, text=text.replace(",", " ") if chance < _WITHOUT_COMMAS else text)

    return list(map(dropped, sentences))


def _templates(text: str, lexicon: Lexicon) -> Iterator[tuple[str, Template]]:
    tokens = tokenize(text)
    if len(tokens) > _MAX_TOKENS:
        return
    verbs = lexicon.find_actions(tokens)
    states = lexicon.states(tokens, verbs)
    for position, (start, end) in enumerate(token_spans(text)):
        token, template = tokens[position], (text[:start], text[end:])
        if position in verbs and token in imperatives():
            yield _kind(token, lexicon), template
        elif f"location:{lexicon.places.get(token)}" in states:
            yield "place", template


def _food_templates(sentence: Sentence) -> Iterator[Template]:
    text = sentence.text
    if len(tokenize(text)) <= _MAX_TOKENS:
        for start, end in sentence.food_spans or ():
            yield f"{text[:start]}the ", text[end:]


def _kind(verb: str, lexicon: Lexicon) -> str:
    return "moves" if NAMED_PLACE in lexicon.verbs[lexicon.lemma(verb) or verb] else "changes"

"""Sentences that are changed a little, so that the student meets what the data seldom has."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.lexicon_file import NAMED_PLACE
from pyrecipe.text.english.verbs import imperatives
from rebuild.states import CUE_WORDS

_FOR_EACH = 12
_MOST_TOKENS = 18
_WITHOUT_STOP, _WITHOUT_COMMAS = 0.2, 0.08  # Shares of the sentences.

Frame = tuple[str, str]  # The text before a word, and after it.


def variations(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Sentences with another verb, place or food. They have no labels: the teachers give those."""
    lexicon, rng = Lexicon.load(), random.Random(0)
    frames: dict[str, list[Frame]] = {"moves": [], "changes": [], "place": []}
    for text in dict.fromkeys(sentence.text for sentence in sentences):
        for kind, frame in _frames(text, lexicon):
            frames[kind].append(frame)
    words = [(verb, _kind(verb, lexicon)) for verb in imperatives()]
    words += [(place, "place") for place in lexicon.places]
    words += [(cue, kind) for cue in CUE_WORDS for kind in ("food", "food", "place")]
    frames["food"] = [frame for sentence in sentences for frame in _food_frames(sentence)]
    return [
        Sentence(before + (word if before else word.title()) + after)
        for word, kind in words
        for before, after in rng.sample(frames[kind], _FOR_EACH)
    ]


def with_lax_punctuation(lessons: Sequence[Sentence]) -> list[Sentence]:
    """`lessons`, some without their last stop and some without commas too. No span moves."""
    rng = random.Random(0)

    def loosened(sentence: Sentence) -> Sentence:
        chance, text = rng.random(), sentence.text
        if chance < _WITHOUT_STOP and text.endswith("."):
            text = text[:-1] + " "
        return replace(sentence, text=text.replace(",", " ") if chance < _WITHOUT_COMMAS else text)

    return list(map(loosened, lessons))


def _frames(text: str, lexicon: Lexicon) -> Iterator[tuple[str, Frame]]:
    tokens = tokenize(text)
    if len(tokens) > _MOST_TOKENS:
        return
    verbs = lexicon.find_actions(tokens)
    states = lexicon.states(tokens, verbs)
    for position, (start, end) in enumerate(token_spans(text)):
        token, frame = tokens[position], (text[:start], text[end:])
        if position in verbs and token in imperatives():
            yield _kind(token, lexicon), frame
        elif f"location:{lexicon.places.get(token)}" in states:
            yield "place", frame


def _food_frames(sentence: Sentence) -> Iterator[Frame]:
    text = sentence.text
    if len(tokenize(text)) <= _MOST_TOKENS:
        for start, end in sentence.food_spans or ():
            yield f"{text[:start]}the ", text[end:]


def _kind(verb: str, lexicon: Lexicon) -> str:
    return "moves" if NAMED_PLACE in lexicon.verbs[lexicon.lemma(verb) or verb] else "changes"

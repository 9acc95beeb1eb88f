"""Makes sentences for every verb and place of the lexicon, since recipes have few of the rarer."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.lexicon_file import NAMED_PLACE
from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.schema import Span
from rebuild.editing import edited

_TEMPLATES_PER_WORD = 12
_MAX_TOKENS = 16


def substitutions(sentences: Sequence[Sentence]) -> list[Sentence]:
    """Returns `sentences` with another verb or place. Their states and links are unknown."""
    lexicon, rng = Lexicon.load(), random.Random(0)
    templates = defaultdict[str, list[tuple[Sentence, Span]]](list)
    for sentence in {each.text: each for each in sentences}.values():
        template = replace(sentence, links=None, states=None, states_among=None, changes=())
        for kind, span in _slots(sentence, lexicon):
            templates[kind].append((template, span))
    words = [(verb, _kind(verb, lexicon)) for verb in imperatives()]
    words += [(place, "place") for place in lexicon.places]
    return [
        edited(template, [(start, end, word if start else word.title())])
        for word, kind in words
        for template, (start, end) in rng.sample(templates[kind], _TEMPLATES_PER_WORD)
    ]


def _slots(sentence: Sentence, lexicon: Lexicon) -> Iterator[tuple[str, Span]]:
    tokens = tokenize(sentence.text)
    if len(tokens) > _MAX_TOKENS:
        return
    states = lexicon.states(tokens, lexicon.find_actions(tokens))
    objects = {
        start - 1 for start, _ in (*(sentence.food_spans or ()), *(sentence.tool_spans or ()))
    }
    for token, span in zip(tokens, token_spans(sentence.text), strict=True):
        if span in (sentence.action_spans or ()) and token in imperatives():
            if span[1] in objects:  # Few verbs would fit "top with" or "bring to a".
                yield _kind(token, lexicon), span
        elif f"location:{lexicon.places.get(token)}" in states:
            yield "place", span


def _kind(verb: str, lexicon: Lexicon) -> str:
    effects = lexicon.verbs[lexicon.lemma(verb) or verb]
    return "moves" if effects == (NAMED_PLACE,) else "changes"

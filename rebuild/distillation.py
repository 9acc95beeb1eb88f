"""Builds the student's training set: the gold labels, completed by the teachers' predictions."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.examples import action_name, read_examples
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL, from_tags
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.compound_verbs import PREFIXES
from pyrecipe.text.english.negation import NegationScope
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.schema import Link
from rebuild.english_vocabulary import english_words
from rebuild.state_teacher import StateInput, StateTeacher
from rebuild.teacher_outputs import TeacherOutputs

# Added to the teacher's logit where the lexicon finds an action, and taken off where it finds
# none. The two make different mistakes.
_LEXICON_BIAS = 2.0

# Of words that the lexicon lacks. The verb of "deep fry" is "fry", and "pairs" has no known lemma.
_NO_ACTIONS = PREFIXES | word_set("be become do have the")
_INFLECTED = re.compile(r"(?:ing|[^e]ed|[^s]s)$")


class DistillationSet:
    """Sentences whose missing labels are filled in from the teachers' outputs."""

    def __init__(self, outputs: TeacherOutputs, sentences: Sequence[Sentence]) -> None:
        """Completes the actions, spans and links of `sentences`."""
        self.outputs, self.lexicon = outputs, Lexicon.load()
        self.sentences = [self._with_spans(sentence) for sentence in sentences]

    def with_states(self, annotated: Sequence[Sentence]) -> list[Sentence]:
        """Labels these and `annotated` with states, from a teacher fitted to `annotated`.

        The crowd's own labels would teach the student its noise.
        """
        completed = [self._with_spans(sentence) for sentence in annotated]
        teacher = StateTeacher(self._state_inputs(completed), [s.states or () for s in annotated])
        sentences = self.sentences + completed
        return [
            replace(sentence, states=tuple(states), states_among=None)
            for sentence, states in zip(
                sentences, teacher.label(self._state_inputs(sentences)), strict=True
            )
        ]

    def _state_inputs(self, sentences: Sequence[Sentence]) -> list[StateInput]:
        return [
            StateInput(example.tokens, example.positions, self.outputs.embeddings[sentence.text])
            for sentence, example in zip(
                sentences, read_examples(sentences, self.lexicon), strict=True
            )
        ]

    def _with_spans(self, sentence: Sentence) -> Sentence:
        if sentence.links is not None:
            return sentence
        tokens, offsets = tokenize(sentence.text), token_spans(sentence.text)
        logits = self.outputs.logits[sentence.text]
        verbs = list(self._verbs(sentence, tokens, logits[:, 0]))
        is_verb = np.isin(np.arange(len(tokens)), verbs + self.lexicon.find_forbidden(tokens))
        starts, ends, kinds, roles, owners = (
            column.tolist()
            for column in from_tags(logits[:, 1:], is_verb, np.zeros(len(tokens), np.int64))
        )
        spans = [(offsets[s][0], offsets[e - 1][1]) for s, e in zip(starts, ends, strict=True)]

        def of_kind(wanted: int) -> tuple[tuple[int, int], ...]:
            return tuple(
                span
                for span, start, kind in zip(spans, starts, kinds, strict=True)
                if kind == wanted and (kind != ACTION or start in verbs)
            )

        return replace(
            sentence,
            actions=tuple({action_name(tokens[p], self.lexicon): None for p in verbs}),
            action_spans=of_kind(ACTION),
            food_spans=of_kind(FOOD),
            tool_spans=of_kind(TOOL),
            links=tuple(
                Link(spans[owner], self.outputs.roles[role], span)
                for span, role, owner in zip(spans, roles, owners, strict=True)
                if owner != NONE
            ),
        )

    def _verbs(
        self, sentence: Sentence, tokens: Sequence[str], logits: NDArray[np.float32]
    ) -> Iterator[int]:
        """Yields the positions of the action verbs: the gold ones, or else the teacher's."""
        if sentence.actions is not None:
            yield from next(read_examples([sentence], self.lexicon)).positions
            return
        found, scope = self.lexicon.find_actions(tokens), NegationScope(tokens)
        for position, (token, logit) in enumerate(zip(tokens, logits, strict=True)):
            if self.lexicon.lemma(token):
                logit += _LEXICON_BIAS if position in found else -_LEXICON_BIAS
            elif token in _NO_ACTIONS or _INFLECTED.search(token) or token not in english_words():
                continue
            else:
                logit -= _LEXICON_BIAS
            if logit > 0 and token.isalpha() and not scope.is_negated(position):
                yield position

"""Builds the student's training set: the given labels, completed by the teacher's predictions."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pyrecipe.actions.data.examples import action_name
from pyrecipe.actions.data.span_tags import ACTION, FOOD, NONE, TOOL, UNKNOWN, from_tags
from pyrecipe.actions.lexicon import Lexicon
from pyrecipe.text import Sentence, token_spans, tokenize
from pyrecipe.text.english.compound_verbs import PREFIXES
from pyrecipe.text.english.morphology import verb_stems
from pyrecipe.text.english.negation import NegationScope
from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.schema import Change, Link
from rebuild import tags
from rebuild.corpora import PLACE_ON_A_FOOD
from rebuild.english_vocabulary import english_words
from rebuild.teacher_outputs import Logits

# Added to the teacher's logit where the lexicon finds an action, and taken off where the word is
# none of its verbs. The two make different mistakes.
_LEXICON_BIAS = 1.0
# Added to the logits of the usual states of a verb that is labelled less often than `_RARE`.
_RARE_VERB_BIAS, _RARE = 3.0, 25
_SURE = 30.0
# The labels or the teacher have these as verbs, but they do nothing to a food.
_NO_STEPS = sorted(word_set("be enjoy enjoyed immediately out over then very watch"))
_NO_ACTIONS = PREFIXES | word_set("be become do have the")  # The verb of "deep fry" is "fry".


class Distiller:
    """Fills in what a sentence's labels leave unknown, from the teacher's `logits`."""

    def __init__(self, logits: Logits, labelled: Sequence[Sentence]) -> None:
        self.logits, self.roles, self.lexicon = logits, tags.roles_of(labelled), Lexicon.load()
        self._usual = _usual_states(labelled, self.lexicon)

    def complete(self, sentence: Sentence) -> Sentence:
        """Returns the sentence with all its spans, links and changes."""
        text = sentence.text
        tokens, offsets, known = (
            tokenize(text),
            token_spans(text),
            tags.known_tags(sentence, self.roles),
        )
        logits = self._with_lexicon(tokens, self.logits[text])
        logits = np.where(known == UNKNOWN, logits, np.where(known == 1, _SURE, -_SURE))
        logits[np.isin(tokens, _NO_STEPS), tags.VERB] = -_SURE
        verbs = np.flatnonzero(logits[:, tags.VERB] > 0).tolist()
        is_verb = np.isin(np.arange(len(tokens)), verbs + self.lexicon.find_forbidden(tokens))
        phrases = from_tags(logits[:, tags.SPANS], is_verb, np.zeros(len(tokens), np.int64))
        starts, ends, kinds, roles, owners = (column.tolist() for column in phrases)
        spans = [(offsets[s][0], offsets[e - 1][1]) for s, e in zip(starts, ends, strict=True)]

        def of_kind(wanted: int) -> tuple[tuple[int, int], ...]:
            return tuple(
                span
                for span, start, kind in zip(spans, starts, kinds, strict=True)
                if kind == wanted and (kind != ACTION or start in verbs)
            )

        links = zip(spans, roles, owners, strict=True)
        return Sentence(
            text,
            action_spans=of_kind(ACTION),
            food_spans=tuple(s for s in of_kind(FOOD) if not PLACE_ON_A_FOOD.fullmatch(text, *s)),
            tool_spans=of_kind(TOOL),
            links=tuple(Link(spans[o], self.roles[r], span) for span, r, o in links if o != NONE),
            changes=tuple(
                Change(offsets[verb], state)
                for verb in verbs
                for state, logit in zip(tags.STATE_NAMES, logits[verb, tags.CHANGES], strict=True)
                if logit > 0
            ),
        )

    def _with_lexicon(self, tokens: list[str], logits: NDArray[np.float32]) -> NDArray[np.float32]:
        logits, scope = logits.copy(), NegationScope(tokens)
        logits[self.lexicon.find_actions(tokens), tags.VERB] += _LEXICON_BIAS
        for position, (token, row) in enumerate(zip(tokens, logits, strict=True)):
            if not (lemma := self.lexicon.lemma(token)):
                is_word = token in english_words() and token not in _NO_ACTIONS
                row[tags.VERB] -= _LEXICON_BIAS if is_word else _SURE
            elif lemma in self._usual:
                row[tags.CHANGES] += _RARE_VERB_BIAS * self._usual[lemma]
            if row[tags.VERB] > 0 and scope.is_negated(position):
                row[tags.VERB] = -_SURE
        return logits


def _usual_states(labelled: Sequence[Sentence], lexicon: Lexicon) -> dict[str, NDArray[np.bool_]]:
    """Flags the states that each rare verb mostly causes. The lexicon has one vote."""
    votes = {verb: [effects] for verb, effects in lexicon.verbs.items()}
    for sentence in {each for each in labelled if each.states_among}:
        for start, end in sentence.action_spans or ():
            if verb := lexicon.lemma(tokenize(sentence.text[start:end])[0]):
                votes[verb].append(tuple(s for span, s in sentence.changes if span[0] == start))
    return {
        verb: np.mean([np.isin(tags.STATE_NAMES, states) for states in each], axis=0) > 0.5
        for verb, each in votes.items()
        if len(each) <= _RARE
    }


def with_names(sentence: Sentence, lexicon: Lexicon) -> Sentence | None:
    """Adds `actions` and `states`. The lexicon gives those states that the teacher has no tag for.

    A sentence with an inflected verb that the lexicon lacks gives None, as that would be a label.
    """
    tokens, offsets = tokenize(sentence.text), token_spans(sentence.text)
    starts = {start for start, _ in sentence.action_spans or ()}
    verbs = [position for position, (start, _) in enumerate(offsets) if start in starts]
    unlisted = (tokens[verb] for verb in verbs if not lexicon.lemma(tokens[verb]))
    if any(
        stem != word and stem in english_words() for word in unlisted for stem in verb_stems(word)
    ):
        return None
    states = set(lexicon.states(tokens, verbs)).difference(tags.STATE_NAMES)
    return replace(
        sentence,
        actions=tuple({action_name(tokens[verb], lexicon): None for verb in verbs}),
        states=tuple(sorted(states.union(change.state for change in sentence.changes))),
    )

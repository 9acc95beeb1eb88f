"""Cheap rules about English instructions, on tokens: what a word's neighbours say about it."""

from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import pairwise

from pyrecipe.text.english.word_lists import word_set

_REACH = 20  # tokens that a rule looks along, which keeps time linear in the sentence


_STOPS = word_set(". ; : ! ? (") | {""}  # "" lies beyond either end of the sentence
_JOINERS = word_set(", and or but & ) -")
_ADVERBS = word_set("again also always first just next now then well please meanwhile very even")
_ADVERBS |= word_set("once twice often ever halfway lengthwise crosswise")
_NOT_ADVERBS = word_set("apply belly chilly jelly")
PREFIXES = word_set(
    "air blind deep dry hand hard over pan par pre pressure re shallow slow soft stir"
)
_DETERMINERS = word_set("a an the each every all both your its their some this these those any")
_OBJECT_STARTS = _DETERMINERS | word_set("it them everything with")
_PREPOSITIONS = word_set("in into on onto to inside")  # those that name where a thing goes
_OTHER_PREPOSITIONS = word_set("from with of")
_PROHIBITIONS = word_set("not never don't dont cannot can't won't shouldn't mustn't needn't")
_PROHIBITIONS |= word_set("do'nt doesn't neither")
_AVOIDANCES = word_set("without avoid avoiding")  # those that take an -ing form
_CESSATIONS = word_set("stop no refrain")  # those that reach only the -ing form after them
NEGATIONS = _PROHIBITIONS | _AVOIDANCES | _CESSATIONS | {"need"}  # "no need to peel"
_REVERSALS = word_set("forget hesitate afraid fail only worry stop")  # "do not forget to stir"
_BEFORE_NOT = word_set("do does should shall must will would need can may is it's to")
_BEFORE_NOT |= _STOPS | word_set("are was has have")
_CONDITIONS = word_set("if until when unless once")
_ALTERNATIVES = word_set("or nor")
_AUXILIARIES = word_set("to be have let allow bring try attempt need want do")
_AFTER_NOT = _AUXILIARIES | word_set("allowing letting by")
_RESULTS = word_set("boil simmer")
_LEADING_TO_RESULT = word_set("bring come")
_LETTING = word_set("let letting")
_BEFORE_GERUND = word_set(", by continue keep begin start finish")
_BEFORE_INFINITIVE = word_set("allow allowing leave use using continue sure remember")
_FRONTED = word_set("in into on to with using for over from after when once if while")
_BEFORE_NON_VERB = _DETERMINERS | word_set("is are be when until")
_AFTER_NON_VERB = word_set("- : of side is are has will should")
_CLAUSES = word_set("until till when while so that as if because unless")
_DESTINATION_ENDS = (_STOPS | _CLAUSES) - {".", "("}  # "Put 1 tsp. salt (fine) in a bowl"
_NEGATION_ENDS = _STOPS | _CLAUSES | word_set("and but & ) then before after instead rather -")
_PHRASE_ENDS = (
    _STOPS | _JOINERS | _PREPOSITIONS | _CLAUSES | word_set("up out off down over for at")
)


class Context:
    """The token at one position of a sentence, and what lies around it."""

    def __init__(self, tokens: Sequence[str], position: int) -> None:
        self._tokens = tokens
        self._position = position
        self.word = tokens[position]
        # What precedes the word is read past its adverbs and prefix: "and [gently stir-]fry".
        self._head = position
        if self._at(position - 1) == "-" and self._at(position - 2) in PREFIXES:
            self._head -= 2
        while position - self._head < _REACH and is_adverb(self._at(self._head - 1)):
            self._head -= 1
        self._previous, self._next = self._at(self._head - 1), self._at(position + 1)

    def is_imperative(self, ambiguous: bool, first: bool) -> bool:
        """Whether a verb's base form tells the cook what to do.

        An `ambiguous` word, such as "butter", needs more evidence. `first` says that no action
        comes before it in the sentence.
        """
        previous = self._previous
        if self._is_auxiliary() or self._next in _AFTER_NON_VERB:
            return False
        if self._is_result():
            return True
        if previous in _BEFORE_NON_VERB:
            return False
        if previous == "-" or (ambiguous and previous in (".", "(")):
            return self._takes_object()  # "oven-proof dish", "1 tsp. brown sugar"
        if previous in _STOPS or "then" in self._tokens[self._head : self._position]:
            return True
        if previous == "to":
            return self._follows(_BEFORE_INFINITIVE) and self.word != "taste"
        if self._follows(_LETTING):
            return not ambiguous or self._ends_phrase()
        fronted = first and self._at(0) in _FRONTED  # "In a large bowl, cream butter and sugar"
        if previous in _JOINERS:
            if self._takes_object() or (fronted and previous == ","):
                return True
            return not (ambiguous or (self._ends_phrase() and self._follows({"until"})))
        return fronted and (self._next in _DETERMINERS or not (ambiguous or self._ends_phrase()))

    def is_gerund_action(self, ambiguous: bool) -> bool:
        """Whether an -ing form is something to do (", stirring often"), unlike ", baking soda"."""
        if self._previous == "," and ambiguous:
            return self._takes_object() or self._ends_phrase()
        return self._previous in _BEFORE_GERUND

    def is_negated(self) -> bool:
        """Whether the cook is told not to: "do not stir or shake", "without letting it boil"."""
        return self._negation() is not None

    def is_forbidden(self, is_verb: bool) -> bool:
        """Whether this is the very verb that is negated, unlike "brown" in "never add brown rice".

        `is_verb` says that the word is known as one. After "do not", any word is.
        """
        negation = self._negation()
        if negation is None or self.word in _AUXILIARIES | _REVERSALS or self._is_auxiliary():
            return False
        cue, previous = self._at(negation), self._previous
        if self._next == "-" or is_adverb(self.word) or self.word in ("over", "under"):
            return False
        is_first = self._head - 1 == negation or previous in ("over", "under")
        is_first |= self._before_aside() == negation
        opening = negation - (self._at(negation - 1) == "do")
        if is_first and self._at(opening) in ("do", "don't", "dont"):
            return self.word.isalpha() and self._at(opening - 1) in _STOPS | _JOINERS | _ADVERBS
        if cue in _CESSATIONS:
            return is_verb
        if not is_verb or self.word.endswith("ing") != (cue in _AVOIDANCES and not self._is_let()):
            return False
        if previous in _ALTERNATIVES or previous == ",":  # "do not add salt or pepper"
            return self._takes_object() or self._is_bare_list(negation)
        return is_first or previous == "to" or self._is_result() or self._is_let()

    def destination(self, places: Container[str], verbs: Container[int]) -> str | None:
        """The last of the `places` in the phrase that says where the verb puts its object.

        The search stops at the next of the positions in `verbs`.
        """
        end = self._position + 1
        while end - self._position < _REACH:
            if end in verbs or self._at(end) in _DESTINATION_ENDS:
                break
            end += 1
        found = _place(self._tokens[self._position + 1 : end], places)
        if found is None and self._position < _REACH and self._at(0) in _PREPOSITIONS:
            return _place(self._tokens[: self._position], places)  # "To the bowl, add ..."
        return found

    def _negation(self) -> int | None:
        """The position of the word that negates this one."""
        for near in (self._cessation(), self._before_aside()):
            if near is not None:
                return near
        for position in range(self._head - 1, max(self._head - _REACH, -1), -1):
            word = self._tokens[position]
            if word == "-" and self._at(position - 1) in PREFIXES:
                continue
            if word in _NEGATION_ENDS or word in _REVERSALS or (word == "," and not self._listed()):
                return None
            if word == "not" and not self._is_reached_by_not(position):
                return None
            is_needless = word == "need" and self._at(position - 1) == "no"
            if word in _PROHIBITIONS or word in _AVOIDANCES or is_needless:
                if word in _AVOIDANCES and not (self.word.endswith("ing") or self._is_let()):
                    return None  # "Without a lid simmer for an hour"
                return None if Context(self._tokens, position)._follows(_CONDITIONS) else position
        return None

    def _cessation(self) -> int | None:
        """The position of the cue in "stop stirring", "no stirring" or "refrain from stirring"."""
        position = self._head - 1 - (self._previous == "from")
        if self._at(position) not in _CESSATIONS or not self.word.endswith("ing"):
            return None
        is_verb = self._takes_object() or self._ends_phrase()  # unlike "no baking soda"
        is_reversed = self._at(position - 1) in _PROHIBITIONS  # "never stop whisking"
        return position if is_verb and not is_reversed else None

    def _before_aside(self) -> int | None:
        """The position of the negation in "do not, under any circumstances, stir"."""
        if self._previous != ",":
            return None
        for position in range(self._head - 2, max(self._head - _REACH, 0), -1):
            if self._tokens[position] == ",":
                cue = position - 1
                opening = cue - (self._at(cue) == "not")
                is_order = self._at(opening) in ("do", "don't", "never")
                is_order &= self._at(cue) != "do" and self._at(opening - 1) in _STOPS | _JOINERS
                return cue if is_order else None
        return None

    def _is_reached_by_not(self, position: int) -> bool:
        """A contrast covers one word: "when hot but not smoking add the onions"."""
        before = self._at(position - 1)
        if before == "why":
            return False
        goes_with_verb = before in _BEFORE_NOT or self._at(position + 1) in _AFTER_NOT
        # "not soft enough to mash"
        is_result = self._previous == "to" and self._follows({"enough"})
        return position == self._head - 1 or goes_with_verb or is_result

    def _listed(self) -> bool:
        """Whether the word is an item of a list like "stir, shake or cover"."""
        if self._previous in _ALTERNATIVES:
            return self._at(self._head - 3) == "," or self._at(self._head - 4) == ","
        position = self._position + 1
        while self._at(position) == "," and position - self._position < _REACH:
            position += 1 if self._at(position + 1) in _ALTERNATIVES else 2
        return self._previous == "," and self._at(position) in _ALTERNATIVES

    def _is_bare_list(self, negation: int) -> bool:
        """Whether the items since `negation` are single words, and so all verbs."""
        words = self._tokens[negation + 1 : self._head]
        is_joiner = [word in _ALTERNATIVES or word in (",", "to") for word in words]
        return all(first or second for first, second in pairwise(is_joiner))

    def _is_let(self) -> bool:
        """Whether this ends "let the sauce boil"."""
        return (
            self._follows(_LETTING) and self._previous not in _DETERMINERS and self._ends_phrase()
        )

    def _at(self, position: int) -> str:
        return self._tokens[position] if 0 <= position < len(self._tokens) else ""

    def _before(self, limits: Container[str]) -> Iterator[str]:
        """The words before this one, nearest first, up to one of the `limits`."""
        for position in range(self._position - 1, max(self._position - _REACH, -1), -1):
            if self._tokens[position] in limits:
                return
            yield self._tokens[position]

    def _follows(self, words: Container[str]) -> bool:
        return any(word in words for word in self._before(_STOPS | _JOINERS))

    def _is_auxiliary(self) -> bool:
        """Whether the word only leads to the real action, as in "bring to a boil"."""
        if self.word == "make":
            return self._next in ("sure", "certain")
        if self.word == "bring":
            return not _RESULTS.isdisjoint(self._tokens[self._position : self._position + _REACH])
        return self.word in _BEFORE_GERUND and self._next.endswith("ing")

    def _is_result(self) -> bool:
        return self.word in _RESULTS and not _LEADING_TO_RESULT.isdisjoint(self._before(_STOPS))

    def _takes_object(self) -> bool:
        return self._next in _OBJECT_STARTS or is_adverb(self._next)

    def _ends_phrase(self) -> bool:
        return self._next in _PHRASE_ENDS or is_adverb(self._next)


def unnegated(tokens: Sequence[str], positions: Iterable[int]) -> list[int]:
    if NEGATIONS.isdisjoint(tokens):
        return list(positions)
    return [position for position in positions if not Context(tokens, position).is_negated()]


def is_adverb(word: str) -> bool:
    return word in _ADVERBS or (word.endswith("ly") and word not in _NOT_ADVERBS)


def _place(phrase: Sequence[str], places: Container[str]) -> str | None:
    found, inside = None, False
    for position, word in enumerate(phrase):
        goes_on = any(each in places for each in phrase[position : position + 2])
        if found and (not goes_on or word in _PHRASE_ENDS or word in _OTHER_PREPOSITIONS):
            break  # "a glass baking dish" is a dish; "a bowl over a pan" is a bowl
        if word in _PREPOSITIONS or word in _OTHER_PREPOSITIONS:
            inside = word in _PREPOSITIONS
        elif inside and word in places and not _is_measure(phrase, position):
            found = word
    return found


def _is_measure(phrase: Sequence[str], position: int) -> bool:
    """Whether a cup is a quantity: "pour in 2 cups milk", "pour in a cup of milk"."""
    return phrase[position] in ("cup", "cups") and (
        phrase[position - 1][0].isdigit() or "of" in phrase[position + 1 : position + 2]
    )

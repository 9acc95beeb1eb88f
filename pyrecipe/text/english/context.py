"""A token's neighbours in its sentence, as the rules for imperatives and negation look at them."""

from collections.abc import Container, Iterator, Sequence

from pyrecipe.text.english import word_classes as classes
from pyrecipe.text.english.compound_verbs import PREFIXES
from pyrecipe.text.english.word_classes import is_adverb
from pyrecipe.text.english.word_lists import word_set

WINDOW = 20  # tokens that a rule looks along, which keeps time linear in the sentence

CLAUSE_STOPS = classes.STOPS | {"(", ""}  # "" lies beyond either end of the sentence
JOINERS = classes.COORDINATORS | word_set(", ) -")
PHRASE_ENDS = CLAUSE_STOPS | JOINERS | classes.GOAL_PREPOSITIONS | classes.SUBORDINATORS
PHRASE_ENDS |= word_set("up out off down over for at")
BEFORE_GERUND = word_set(", by continue keep begin start finish")

_BOUNDARIES = CLAUSE_STOPS | JOINERS
_OBJECT_STARTS = classes.DETERMINERS | word_set("it them everything with")
_RESULTS = word_set("boil simmer")
_LEADING_TO_RESULT = word_set("bring come")


class Context:
    """The token at one position of a sentence, and what lies around it."""

    def __init__(self, tokens: Sequence[str], position: int) -> None:
        self.tokens, self.position, self.word = tokens, position, tokens[position]
        # The word starts with its adverbs and prefix: "and [gently stir-]fry".
        self.start = position
        if self.at(position - 1) == "-" and self.at(position - 2) in PREFIXES:
            self.start -= 2
        while position - self.start < WINDOW and is_adverb(self.at(self.start - 1)):
            self.start -= 1
        self.previous, self.next = self.at(self.start - 1), self.at(position + 1)

    def at(self, position: int) -> str:
        """Returns the token at a position, or the empty string beyond either end."""
        return self.tokens[position] if 0 <= position < len(self.tokens) else ""

    def before(self, limits: Container[str] = _BOUNDARIES) -> Iterator[str]:
        """Yields the words before this one, nearest first, up to one of the `limits`."""
        for position in range(self.position - 1, max(self.position - WINDOW, -1), -1):
            if self.tokens[position] in limits:
                return
            yield self.tokens[position]

    def follows(self, words: Container[str]) -> bool:
        """Whether one of the `words` comes earlier, with no punctuation or conjunction between."""
        return any(word in words for word in self.before())

    def follows_let(self) -> bool:
        return self.follows(("let", "letting"))

    def is_light_verb(self) -> bool:
        """Whether the word only leads to the real action, as in "bring to a boil"."""
        if self.word == "make":
            return self.next in ("sure", "certain")
        if self.word == "bring":
            return not _RESULTS.isdisjoint(self.tokens[self.position : self.position + WINDOW])
        return self.word in BEFORE_GERUND and self.next.endswith("ing")

    def is_result(self) -> bool:
        """Whether the word ends a phrase like "bring it to a boil"."""
        return self.word in _RESULTS and bool(_LEADING_TO_RESULT & {*self.before(CLAUSE_STOPS)})

    def takes_object(self) -> bool:
        return self.next in _OBJECT_STARTS or is_adverb(self.next)

    def ends_phrase(self) -> bool:
        return self.next in PHRASE_ENDS or is_adverb(self.next)

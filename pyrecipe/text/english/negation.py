"""The scope of negation: which verbs each cue applies to, for the reader and the grounder."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import dropwhile, pairwise, takewhile

from pyrecipe.text.english import word_classes as classes
from pyrecipe.text.english.compound_verbs import PREFIXES
from pyrecipe.text.english.context import CLAUSE_STOPS, JOINERS, WINDOW, Context
from pyrecipe.text.english.morphology import is_gerund
from pyrecipe.text.english.negation_cues import (
    NEGATIONS,
    REASSURING,
    Cue,
    Kind,
    find_cues,
    standard_spelling,
)
from pyrecipe.text.english.word_classes import DISJUNCTIONS, is_adverb
from pyrecipe.text.english.word_lists import word_set

_FINITE = classes.AUXILIARIES | classes.COPULAS
_BEFORE_VERB = classes.MODALS | word_set("to you over under")
_PAIRS_BEFORE_VERB = {("try", "to"), ("attempt", "to"), (",", "ever")}
_LIGHT_VERBS = word_set("to be have let allow bring try attempt need want do")
_NEVER_FORBIDDEN = _LIGHT_VERBS | REASSURING | word_set("over under stop you")
_NEVER_FORBIDDEN |= classes.DETERMINERS | classes.PRONOUNS | classes.MODALS
_BEFORE_NOT = CLAUSE_STOPS | _FINITE | {"to", "ought"}
_AFTER_NOT = _LIGHT_VERBS | word_set("allowing letting by")
_ORDERS = word_set("do don't never must mustn't should shouldn't need needn't no")
_CLAUSE_ENDS = CLAUSE_STOPS | classes.SUBORDINATORS | {"then"}
_SCOPE_ENDS = _CLAUSE_ENDS | REASSURING | word_set("and but & ) - before after instead rather")
_SCOPE_ENDS |= word_set("only stop")


class NegationScope:
    """One sentence's cues, and the words that they apply to.

    A cue governs the verbs that it is about, as "never" governs "add" in "never add brown rice".
    It also covers the rest of its clause, in which no word is an action: "brown" is not.
    """

    def __init__(self, tokens: Sequence[str], verbs: Iterable[int] = ()) -> None:
        """Finds the cues. `verbs`, the positions of known verbs, show where list items begin."""
        self._tokens, self.cues = _spelling_and_cues(tuple(tokens))
        self._cue_at = {at: cue for cue in self.cues for at in range(cue.start, cue.end)}
        self._conditional = {cue for cue in self.cues if self._is_in_condition(cue)}
        self._listed: dict[int, Cue] = {}
        if self.cues:
            self._carry_along_lists(sorted(verbs))

    def governing_cue(self, position: int) -> Cue | None:
        """Returns the cue that comes just before the verb at `position`, or before its list."""
        if not self.cues or position in self._cue_at:
            return None
        before = self._before_lead_in(position)
        cue = self._cue_at.get(before) or self._before_aside(before)
        if cue is None:
            return self._listed.get(position)
        return cue if self._applies(cue, Context(self._tokens, position)) else None

    def is_negated(self, position: int) -> bool:
        """Whether the word is no action: "do not stir or shake", "without letting it boil"."""
        if own := self._cue_at.get(position):
            return position > own.start
        cue = self.governing_cue(position) or self._covering_cue(Context(self._tokens, position))
        return cue is not None and cue.negates

    def is_forbidden(self, position: int, *, is_verb: bool) -> bool:
        """Whether this is the very verb that is negated, unlike "brown" in "never add brown rice".

        `is_verb` says that the word is known as one. After "do not", any word is.
        """
        word = Context(self._tokens, position)
        if position in self._cue_at or not _may_be_main_verb(word):
            return False
        governing = self.governing_cue(position)
        cue = governing or self._covering_cue(word)
        if cue is None or not cue.negates or self._is_in_relative_clause(cue):
            return False
        if governing and self._is_do_not(cue):
            return word.word.isalpha()
        if not is_verb or is_gerund(word.word) != (cue.takes_gerund and not _ends_let(word)):
            return False
        return governing is not None or _is_dependent_verb(word, cue)

    def is_affirmed(self, position: int) -> bool:
        """Whether this is the verb of a phrase like "do not forget to stir"."""
        cue = self.governing_cue(position)
        return cue is not None and not cue.negates and self._tokens[cue.end - 1] != "only"

    def _applies(self, cue: Cue, word: Context) -> bool:
        """Whether the cue instructs, and the word has the form that the cue takes."""
        agrees = not cue.takes_gerund or is_gerund(word.word) or _ends_let(word)
        return agrees and cue not in self._conditional

    def _before_lead_in(self, position: int) -> int:
        """Steps back over a verb's adverbs, prefix and auxiliaries, stopping inside a cue."""
        for before in range(position - 1, max(position - WINDOW, -1), -1):
            word = self._tokens[before]
            is_lead_in = word in _BEFORE_VERB or is_adverb(word) or self._is_prefix(before)
            is_lead_in |= (word, self._tokens[before + 1]) in _PAIRS_BEFORE_VERB
            if before in self._cue_at or not is_lead_in:
                return before
        return -1

    def _is_prefix(self, position: int) -> bool:
        """Whether this is the "stir" or the hyphen of "stir-fry"."""
        first = position - (self._tokens[position] == "-")
        is_joined = first >= 0 and self._tokens[first + 1 : first + 2] == ["-"]
        return is_joined and self._tokens[first] in PREFIXES

    def _before_aside(self, comma: int) -> Cue | None:
        """Returns the cue of "do not, under any circumstances, stir", from the second comma."""
        if comma < 0 or self._tokens[comma] != ",":
            return None
        earlier = range(comma - 1, max(comma - WINDOW, 0), -1)
        cue = self._cue_at.get(next((at - 1 for at in earlier if self._tokens[at] == ","), -1))
        if cue is None or cue.kind == Kind.EXEMPTION or self._opening(cue) not in _ORDERS:
            return None
        return cue if {*Context(self._tokens, cue.start).before()} <= _ORDERS | {"you"} else None

    def _covering_cue(self, word: Context) -> Cue | None:
        """Returns the nearest cue before the word in its clause, if that reaches so far."""
        for position in range(word.start - 1, max(word.start - WINDOW, -1), -1):
            token = self._tokens[position]
            if cue := self._cue_at.get(position):
                return cue if self._applies(cue, word) and self._reaches(cue, word) else None
            ends = token in _SCOPE_ENDS and not (token == "-" and self._is_prefix(position))
            if ends or (token == "," and not _is_in_word_list(word)):
                return None
        return None

    def _reaches(self, cue: Cue, word: Context) -> bool:
        """Whether a cue covers more than one word, unlike "when hot but not smoking add oil"."""
        if cue.kind == Kind.CESSATION:
            return False
        if self._tokens[cue.start : cue.end] not in (["not"], ["nor"]):
            return True
        negative = Context(self._tokens, cue.start)
        has_verb = negative.at(cue.start - 1) in _BEFORE_NOT or negative.next in _AFTER_NOT
        return has_verb or (word.previous == "to" and word.follows({"enough"}))

    def _opening(self, cue: Cue) -> str:
        """Returns the cue's first word, or the auxiliary before its "not"."""
        follows_auxiliary = cue.start > 0 and self._tokens[cue.start] in ("not", "n't")
        return self._tokens[cue.start - follows_auxiliary]

    def _before_opening(self, cue: Cue) -> str:
        has_auxiliary = self._opening(cue) != self._tokens[cue.start]
        return Context(self._tokens, cue.start).at(cue.start - 1 - has_auxiliary)

    def _is_in_relative_clause(self, cue: Cue) -> bool:
        """Whether the cue only describes a thing: "discard any mussels that do not open"."""
        return self._before_opening(cue) in ("that", "which")

    def _is_do_not(self, cue: Cue) -> bool:
        """Whether the cue is an imperative's "do not" or "don't", which only a verb can follow."""
        opening, before = self._opening(cue), self._before_opening(cue)
        starts_clause = before in CLAUSE_STOPS or before in JOINERS or is_adverb(before)
        return opening in ("do", "don't") and starts_clause and not cue.takes_gerund

    def _is_in_condition(self, cue: Cue) -> bool:
        """Whether the cue is as in "if it does not set", and not as in "if it is set do not"."""
        negative = Context(self._tokens, cue.start)
        if cue.takes_gerund or not negative.follows(classes.CONDITIONALS):
            return False
        clause = takewhile(lambda word: word not in classes.CONDITIONALS, negative.before())
        earlier = dropwhile(lambda word: word in _FINITE or word == "you", clause)
        return not (self._opening(cue) in _ORDERS and _is_whole_condition([*earlier][::-1]))

    def _carry_along_lists(self, verbs: list[int]) -> None:
        """Applies a cue to each item of "do not open the oven, stir the rice or lift the lid"."""
        items: list[tuple[int, int]] = []
        for first, second in pairwise(verbs):
            link = self._link(first, second)
            items.append((first, second))
            for earlier, later in items if link in DISJUNCTIONS else ():
                cue = self.governing_cue(earlier) or self._cue_of_infinitive(earlier)
                if cue and cue.negates and cue.kind != Kind.CESSATION:
                    self._listed[later] = cue
            if link != ",":
                items.clear()

    def _cue_of_infinitive(self, position: int) -> Cue | None:
        """Returns the cue of "it is not safe to stir"."""
        word = Context(self._tokens, position)
        return self._covering_cue(word) if word.previous == "to" else None

    def _link(self, first: int, second: int) -> str:
        """Returns the word that joins two verbs' clauses, if they may be items of one list."""
        words = self._tokens
        if is_gerund(words[first]) != is_gerund(words[second]) or words[first] in REASSURING:
            return ""
        before = self._before_lead_in(second)
        is_one_sentence = before > first and _CLAUSE_ENDS.isdisjoint(words[first:second])
        return words[before] if is_one_sentence else ""


def unnegated(tokens: Sequence[str], verbs: Iterable[int]) -> list[int]:
    """Keeps the positions of the verbs that are not negated."""
    verbs = list(verbs)
    if NEGATIONS.isdisjoint(tokens):
        return verbs
    scope = NegationScope(tokens, verbs)
    return [position for position in verbs if not scope.is_negated(position)]


@lru_cache(maxsize=4)  # A sentence gets several scopes in a row, for different verbs.
def _spelling_and_cues(tokens: tuple[str, ...]) -> tuple[list[str], tuple[Cue, ...]]:
    words = list(map(standard_spelling, tokens))
    return words, tuple(find_cues(words))


def _may_be_main_verb(word: Context) -> bool:
    is_modifier = word.next == "-" or is_adverb(word.word)
    return not (is_modifier or word.word in _NEVER_FORBIDDEN or word.is_light_verb())


def _is_dependent_verb(word: Context, cue: Cue) -> bool:
    """Whether a word that a cue covers is a verb: "allow it to boil", "stir, shake or cover"."""
    if word.previous not in DISJUNCTIONS and word.previous != ",":
        return word.previous == "to" or word.is_result() or _ends_let(word)
    # Items that are all single words are all verbs, unlike those of "do not add salt or pepper".
    between = word.tokens[cue.end : word.start]
    is_joiner = [token in DISJUNCTIONS or token in (",", "to") for token in between]
    return word.takes_object() or all(first or second for first, second in pairwise(is_joiner))


def _is_in_word_list(word: Context) -> bool:
    """Whether the word is an item of a list like "stir, shake or cover"."""
    if word.previous in DISJUNCTIONS:
        return "," in (word.at(word.start - 3), word.at(word.start - 4))
    position = word.position + 1
    while word.at(position) == "," and position - word.position < WINDOW:
        position += 1 if word.at(position + 1) in DISJUNCTIONS else 2
    return word.previous == "," and word.at(position) in DISJUNCTIONS


def _ends_let(word: Context) -> bool:
    """Whether the word ends a phrase like "let the sauce boil"."""
    return word.follows_let() and word.previous not in classes.DETERMINERS and word.ends_phrase()


def _is_whole_condition(words: list[str]) -> bool:
    """Whether the words after "if" or "when" have a verb: "it boils", "the oil is hot", "done"."""
    if not words or words[-1] in classes.SUBJECT_PRONOUNS:
        return False
    is_participle = len(words) == 1 and words[0].endswith(("ing", "ed", "done"))
    return is_participle or words[0] in classes.SUBJECT_PRONOUNS or not _FINITE.isdisjoint(words)

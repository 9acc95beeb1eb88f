"""Tests on the text of one line: is it an instruction, a statement, an ingredient, a remark?"""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.english.word_classes import SUBJECT_PRONOUNS, is_adverb
from pyrecipe.text.english.word_lists import WordLists, word_set
from pyrecipe.text.sentences import strip_marker
from pyrecipe.text.tokens import tokenize

_MAX_READ = 200  # characters of a line that are read

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_GENERAL_VERBS = _LISTS["general_verbs"]
_OBJECTS = word_set("the a an it them your each all both everything")
_COMPLEMENTS = _OBJECTS | word_set("with into in on onto over until off up down out together")
_NOT_AFTER_VERB = word_set("of is are was were has have will : - time times")
_FRONTED = _LISTS["fronted_phrase_openers"]
_SUBJECTS = SUBJECT_PRONOUNS | _LISTS["statement_openers"]
_FUNCTION_WORDS = _FRONTED | _SUBJECTS | word_set("and or but of by about not all is are was were")
_FINITE = word_set("is are was were has have had will would can may shall")
_OBLIGATIONS = word_set("must should need")

_STOP = re.compile(r"""[.!?…。\uff01\uff1f।؟]["'\u2019\u201d)\]]{0,3}$""")
_NUMBERING = re.compile(
    r"(?:\#?\d{1,4}(?:[.)]| ?[-:\u2013\u2014](?= \D))|\(?[a-z]\)|\[\d{1,3}\]|[①-⑳]|\d\ufe0f?\u20e3"
    r"|step (?:one|two|three|four|five|six|seven|eight|nine|ten) ?[-.:]?)(?:\s++|$)|\d{1,2}、",
    re.IGNORECASE,
)
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\s++|$)")
_AMOUNT = re.compile(
    r"(?:about |approx\.? |~)?(?:[\d¼-¾⅐-⅞][\d¼-¾⅐-⅞/\u2044.,\s-]{0,12}+(?=[^\W\d]|\()"
    r"(?!(?:min|hour|hr|sec|day|week|degree)(?:ute|ond)?s?\b|(?:st|nd|rd|th)\b)"
    r"|(?:an? |one |two |three |four |half an? )?"
    r"(?:pinch|dash|handful|splash|knob|sprig|bunch|juice|zest|cup|t(?:ea|able)spoon)s? of )",
    re.IGNORECASE,
)
_LATE_AMOUNT = re.compile(
    r"[\d¼-¾] ?(?:k?g|[mcd]?l|oz|lbs?|cups?|tsp|tbsp|t(?:ea|able)spoons?)\.?\)?$", re.IGNORECASE
)
_METADATA = "|".join(sorted(_LISTS["metadata_labels"]))
_TIMES = r"(?:prep(?:aration)?|cook(?:ing)?|bak(?:e|ing)|total|active|rest(?:ing)?|chill(?:ing)?)"
_REMARK = re.compile(
    rf"""\W{{0,6}}+(?:
      (?: (?:cook's\ |chef's\ )?(?:notes?|tips?)(?:\ \d)? | n\.?b\.? | {_METADATA} )\ ?:
      | {_TIMES}\ time\ ?(?::|-|\d) | {_TIMES}\ ?:\ ?\d[\w\ ]{{0,12}}(?:$|[|,·•])
      | ready\ in:?\ \d
      | (?:serves|makes|yields?|servings)\ (?:about\ )?\d[^.]{{0,40}}+\.?$
      | \d[\d\ -]{{0,6}}(?:servings|portions)\.?$
      | (?:recipe\ (?:by|from|courtesy|adapted)|adapted\ from|originally\ published|photo\ by
          |(?:submitted|contributed|posted|written)\ (?:by|on)|all\ rights\ reserved)\b
      | by\ (?-i:[A-Z])[\w.'-]*+(?:\ (?-i:[A-Z])[\w.'-]*+){{0,3}}$ | copyright\ (?:©|\(c\)|\d)
      | (?:https?://|www\.)\S++$ | advertisement$ | .{{0,20}}\byour\ ad\ here\W*$
      | loading\W*$ | page\ \d+(?:\ of\ \d+)?$
      | (?:print|pin|save|share|rate|jump\ to)\ (?:this\ |the\ )?recipe\b
      | (?:subscribe|sign\ up)\ (?:to|for)\ (?:our|my)\b | follow\ (?:us|me)\ on\b
      | leave\ a\ (?:comment|reply|review)\b | back\ to\ top$
      | (?:did\ you\ (?:make|try|like|enjoy)|tried|made|loved?)\ this(?:\ recipe)?\?
      | tag\ (?:us|me)\b | cook\ mode(?:$|\ ?prevent) | mmmmm(?:$|-)
      | (?:hi|hello|hey|dear)(?:\ \w++){{0,2}}[,!]$
      | (?:love|cheers|thanks|(?:best\ |kind\ )?regards),(?:\ \w++)?$ | sent\ from\ my\b
    ) | © | (?:\#[^\W\d]\w*+\s*+)++$""",
    re.IGNORECASE | re.VERBOSE,
)
_PART = re.compile(
    r"(?:for|to|make|making|prepare|preparing|assemble|assembly|assembling|finishing|part|step)\b",
    re.IGNORECASE,
)
_PART_HEADING = re.compile(r"for the(?: [^\W\d]++){1,2}", re.IGNORECASE)


def strip_numbering(line: str) -> str:
    """Returns a line without its bullet or step number."""
    text = strip_marker(line)
    if number := _NUMBERING.match(text):
        return text[number.end() :]
    # "1 Melt the butter", but not "1 roast chicken".
    if number := _BARE_NUMBER.match(text):
        rest = text[number.end() :]
        if not rest or (rest[0].isupper() and (has_stop(rest) or has_object(rest))):
            return rest if not rest or is_instruction(rest) else text
    return text


def has_stop(text: str) -> bool:
    """Whether the line ends in a full stop, a question mark or the like, in any script."""
    return _STOP.search(text[-4:]) is not None


def has_object(text: str) -> bool:
    """Whether the line has an article or a pronoun, as few titles and ingredients do."""
    return not _OBJECTS.isdisjoint(text[:_MAX_READ].lower().split())


def is_remark(text: str) -> bool:
    """Whether the line is a note, a credit, a time or a yield, or part of a web site."""
    return _REMARK.match(text[:_MAX_READ]) is not None


def has_amount(text: str) -> bool:
    """Whether the line reads as an ingredient with its amount: "2 eggs", "Flour, 200 g"."""
    if has_stop(text) and not _FINITE.isdisjoint(text[:_MAX_READ].lower().split()[:6]):
        return False  # "2 eggs are beaten in."
    return bool(_AMOUNT.match(text) or (len(text) < 50 and _LATE_AMOUNT.search(text)))


def opens_with_noun_or_verb(text: str) -> bool:
    """Whether the first word may be a noun or a verb: "Butter for the tin", "Brown beef"."""
    return imperatives().get(text.partition(" ")[0].lower(), False)


def names_a_part(text: str) -> bool:
    """Whether a heading is for a part of the dish or of the work: "For the sauce", "Assembly"."""
    return _PART.match(text) is not None


def is_part_heading(text: str) -> bool:
    """Whether the line is "For the sauce" and no more, even without a colon."""
    return _PART_HEADING.fullmatch(text) is not None and not is_instruction(text)


def is_label(text: str) -> bool:
    """Whether the line only names what follows: "Sauce:", unlike "Add the following:"."""
    if not text.endswith((":", "\uff1a")) or len(text.split()) > 6:
        return False
    return names_a_part(text) or not is_instruction(text[:-1])


def is_instruction(text: str, in_kitchen: bool = False) -> bool:
    """Whether the line opens with a command, perhaps after a phrase such as "In a bowl,"."""
    tokens = [*tokenize(text[:_MAX_READ]), "", ""]
    is_sentence = has_stop(text)
    if _is_command(tokens, is_sentence, in_kitchen):
        return True
    if tokens[0] not in _FRONTED:
        return False
    verbs = imperatives()
    return any(
        _is_command(tokens[at + 1 : at + 7], is_sentence, in_kitchen)
        if token == ","
        else token in verbs and tokens[at + 1] in _OBJECTS and tokens[at - 1] != "to"
        for at, token in enumerate(tokens[:-2])
    )


def is_statement(text: str) -> bool:
    """Whether the line is English prose that mentions no action."""
    tokens = tokenize(text[:_MAX_READ])
    has_subject = bool(tokens) and (tokens[0] in _SUBJECTS or not _FINITE.isdisjoint(tokens[:12]))
    return has_subject and not mentions_action(text)


def mentions_action(text: str) -> bool:
    """Whether the line has an action that is no opening command: "The eggs are beaten"."""
    verbs = imperatives()
    for previous, word in pairwise(tokenize(text[:_MAX_READ])):
        if previous in _OBLIGATIONS or (previous in ("you", "we", "i", "then") and word in verbs):
            return True
        if previous in (",", ".", "and") and verbs.get(word) is False:
            return True
        is_passive = previous in ("is", "are", "be", "then") and word.endswith(("ed", "en"))
        if is_passive and not verbs.keys().isdisjoint((word[:-1], word[:-2], word[:-3])):
            return True
    return False


def _is_command(tokens: Sequence[str], is_sentence: bool, in_kitchen: bool) -> bool:
    """Whether the tokens start with an imperative; with `in_kitchen`, one from the lexicon."""
    words = [token for token in tokens[:6] if not is_adverb(token)]
    if words[:1] == [","]:  # "Next, ..."
        del words[0]
    verb, following, *_ = *words, "", ""
    if following in _NOT_AFTER_VERB and not (following == "-" and is_sentence):
        return False
    is_ambiguous = imperatives().get(verb)
    if is_ambiguous is not None:
        return not is_ambiguous or is_sentence or following in _COMPLEMENTS
    if in_kitchen:
        return False
    if verb in _GENERAL_VERBS:
        return True
    could_be_verb = (
        verb.isalpha() and verb not in _FUNCTION_WORDS and not verb.endswith(("ing", "ed"))
    )
    return could_be_verb and following in ("the", "it", "them", "your")

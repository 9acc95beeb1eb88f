"""Tests on the text of one line: is it an instruction, a statement, an ingredient, a label?"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from pathlib import Path

from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.english.word_classes import SUBJECT_PRONOUNS, is_adverb
from pyrecipe.text.english.word_lists import WordLists, word_set
from pyrecipe.text.sentences import split_sentences, strip_marker
from pyrecipe.text.tokens import tokenize

MAX_READ = 200  # characters of a line that are read

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))
_GENERAL_VERBS = _LISTS["general_verbs"]
_ADVICE_VERBS = _LISTS["advice_verbs"]
_PARTS = _LISTS["parts"]
_ONLY_PARTS = word_set("filling topping marinade batter layer mixture ingredients")
_OBJECTS = word_set("the a an it them your each all both everything")
_COMPLEMENTS = _OBJECTS | word_set("with into in on onto over until off up down out together")
_NOT_AFTER_VERB = word_set("of is are was were has have will should : - time times")
_FRONTED = _LISTS["fronted_phrase_openers"]
_SUBJECTS = SUBJECT_PRONOUNS | _LISTS["statement_openers"]
_FUNCTION_WORDS = _FRONTED | _SUBJECTS | word_set("and or but of by about not all is are was were")
_FINITE = word_set("is are was were has have had will would can may shall")
_BEFORE_VERB = word_set("you we i then now")
_SEQUENCE = word_set("then next now finally lastly meanwhile")
_FIRST_PERSON = word_set("me us my our")
_OBLIGATIONS = word_set("must should need")

_STOP = re.compile(r"""[.!?…。\uff01\uff1f।؟]["'\u2019\u201d)\]]{0,3}$""")
_NUMBERING = re.compile(
    r"(?:\#?\d{1,4}(?:[.)]| ?[-:|\u2013\u2014](?= \D))|\(?[a-z]\)|\[\d{1,3}\]|[①-⑳]|\d\ufe0f?\u20e3"
    r"|step (?:one|two|three|four|five|six|seven|eight|nine|ten) ?[-.:|]?"
    r"|(?:first|second|third|[a-z]{2,5}th|next|last|final) step ?[-:|]"
    r"|(?=[ivx])x?(?:i[vx]|v?i{0,3})[.)](?= ))(?:\s++|$)|\d{1,2}、",
    re.IGNORECASE,
)
_MAY_BE_NUMBERED = re.compile(r"(?:\w++ )?step|[ivx]++[.)]", re.IGNORECASE)
_BARE_NUMBER = re.compile(r"\d{1,2}(?:\s++|$)")
_AMOUNT = re.compile(
    r"(?:about |approx\.? |~)?(?:[\d¼-¾⅐-⅞][\d¼-¾⅐-⅞/\u2044.,\s\u2013-]{0,12}+(?=[^\W\d]|\()"
    r"(?!(?:min|hour|hr|sec|day|week|degree)(?:ute|ond)?s?\b|(?:st|nd|rd|th)\b)"
    r"|(?:an? |one |two |three |four |half an? )?"
    r"(?:pinch|dash|handful|splash|knob|sprig|bunch|juice|zest|cup|t(?:ea|able)spoon)s? of )",
    re.IGNORECASE,
)
_LATE_AMOUNT = re.compile(
    r"[\d¼-¾] ?(?:k?g|[mcd]?l|oz|lbs?|cups?|tsp|tbsp|t(?:ea|able)spoons?)\.?\)?$", re.IGNORECASE
)
_PART = re.compile(
    r"(?:for|to|make|making|prepare|preparing|assemble|assembly|assembling|finishing|part|step)\b",
    re.IGNORECASE,
)
_PART_HEADING = re.compile(r"for the(?: [^\W\d]++){1,2}", re.IGNORECASE)
_SURE_COMMAND = re.compile(rf"\S++ (?!(?:{'|'.join(sorted(_NOT_AFTER_VERB))})\b)[a-z\d]++ ")
_MAY_STATE = re.compile(rf"\b(?:{'|'.join(sorted(_FINITE))})\b", re.IGNORECASE)
_OPENING_LABEL = re.compile(r"[^\W\d][^:.,]{0,30}+: ")
_WORD = re.compile(r"[^\W\d_][\w'\u2019-]*+")
_JOINING = word_set("a and de for in la of on with")


def strip_numbering(line: str) -> str:
    """Returns a line without its bullet or step number."""
    if line[:2].isalpha() and not _MAY_BE_NUMBERED.match(line):
        return line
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
    last = text[-1:]
    return last == "." or (not last.isalnum() and _STOP.search(text[-4:]) is not None)


def has_object(text: str) -> bool:
    """Whether the line has an article or a pronoun, as few titles and ingredients do."""
    return not _OBJECTS.isdisjoint(text[:MAX_READ].lower().split())


def has_amount(text: str) -> bool:
    """Whether the line reads as an ingredient with its amount: "2 eggs", "Flour, 200 g"."""
    if has_stop(text) and not _FINITE.isdisjoint(text[:MAX_READ].lower().split()[:6]):
        return False  # "2 eggs are beaten in."
    return bool(_AMOUNT.match(text) or (len(text) < 50 and _LATE_AMOUNT.search(text)))


def opens_with_noun_or_verb(text: str) -> bool:
    """Whether the first word may be a noun or a verb: "Butter for the tin", "Brown beef"."""
    return imperatives().get(text.partition(" ")[0].lower(), False)


def names_a_part(text: str) -> bool:
    """Whether a heading is for a part of the dish or of the work: "For the sauce", "Assembly"."""
    return _PART.match(text) is not None


def names_a_stage(name: str) -> bool:
    """Whether a column's or a key's name is that of a part of the method: "To serve", "prep"."""
    text = name.replace("_", " ").strip().lower()
    is_verb = text == "prep" or text in imperatives()
    return is_verb or names_a_part(text.rstrip("0123456789")) or is_part_name(text)


def is_part_name(text: str) -> bool:
    """Whether a heading is the bare name of a dish's part: "Filling", "The pastry"."""
    return text.lower().rstrip(":").removeprefix("the ") in _PARTS


def ends_in_part_name(text: str) -> bool:
    """Whether a heading may name a dish's part: "Lemon icing", "Sauce (optional)"."""
    return not _PARTS.isdisjoint(words(text.partition(" (")[0])[-1:])


def is_only_a_part(text: str) -> bool:
    """Whether the text names what is neither bought nor made for itself: "Plum filling"."""
    name = words(text)
    return 0 < len(name) <= 3 and name[-1] in _ONLY_PARTS


def words(text: str) -> list[str]:
    """Returns the words of the text in lower case, without its numbers and punctuation."""
    return _WORD.findall(text.lower())


def is_title_case(text: str) -> bool:
    """Whether the line starts and ends on a capitalised word, with only small words between."""
    found = _WORD.findall(text)
    if len(found) < 2 or text.isupper() or not (found[0][0] + found[-1][0]).isupper():
        return False
    small = [word for word in found if word[0].islower()]
    if len(small) * 2 > len(found):
        return False
    if is_instruction(text):  # not "Add the Parmesan", nor "Bake at 350 F"
        return _JOINING.issuperset(small) and not any(map(str.isdigit, text))
    return all(len(word) <= 4 for word in small)


def is_part_heading(text: str) -> bool:
    """Whether the line is "For the sauce" and no more, even without a colon."""
    return _PART_HEADING.fullmatch(text) is not None and not is_instruction(text)


def is_label(text: str) -> bool:
    """Whether the line only names what follows: "Sauce:", unlike "Add the following:"."""
    if not text.endswith((":", "\uff1a")) or len(text.split()) > 6:
        return False
    name = text[:-1]
    if ends_in_part_name(name) and not has_object(name):
        return True
    *before, last = words(name) or [""]
    ends_in_verb = len(before) > 1 and last in imperatives() and not ends_in_part_name(name)
    if mentions_action(name) or (ends_in_verb and not imperatives()[last]):  # "To the pan add:"
        return False
    return (names_a_part(name) and last not in _COMPLEMENTS) or not is_instruction(name)


def tells_the_cook(text: str) -> bool:
    """Whether any sentence of the text is a command to work on the dish, and not small talk."""
    if _is_work(text):
        return True
    return any(map(_is_work, split_sentences(text[: 5 * MAX_READ])[1:]))


def _is_work(sentence: str) -> bool:
    verb, following, *others = *sentence[:40].lower().split()[:4], "", ""
    is_advised = verb.strip(".,!") in _ADVICE_VERBS
    if following in ("me", "us") or (is_advised and not _FIRST_PERSON.isdisjoint(others)):
        return False
    if is_instruction(sentence, in_kitchen=True):
        return True
    is_talk = is_advised and following not in ("it", "them", "warm", "a")
    return not (is_talk or following in ("this", "my")) and is_instruction(sentence)


def gives_work(text: str) -> bool:
    """Whether text is so plainly a step that leaving it out calls for a doubt."""
    text = strip_numbering(text)
    return " " in text and is_instruction(text, in_kitchen=True) and not is_advice(text)


def may_be_command(text: str) -> bool:
    """Whether a phrase is built like a command, whatever its verb: "Bedeck with sugar"."""
    first, second, *rest = *text[:MAX_READ].split(), "", ""
    is_name = first.endswith(("ing", "ed", "s")) or first.lower() in _FIRST_PERSON
    is_verb = first.isalpha() and not is_name and first.lower() not in _SUBJECTS
    return is_verb and second in _COMPLEMENTS and _FIRST_PERSON.isdisjoint(rest)


def is_advice(text: str) -> bool:
    """Whether the line opens as advice on a dish does: "Serve with", "Store in", "If you"."""
    return not _ADVICE_VERBS.isdisjoint(words(text[:MAX_READ])[:3]) or text[:3] in ("If ", "For")


def is_instruction(text: str, in_kitchen: bool = False) -> bool:
    """Whether the line opens with a command, perhaps after "In a bowl," or a label."""
    if text.partition(" ")[0].lower() in _sure_verbs() and _SURE_COMMAND.match(text):
        return True  # Most steps open like this, and need no closer look.
    if text[:1].isdigit() and ":" not in text:
        return False
    is_sentence = has_stop(text) or text.endswith(":")
    if _opens_with_command(text[:MAX_READ].removesuffix(":"), is_sentence, in_kitchen):
        return True
    label = _OPENING_LABEL.match(text)
    rest = text[label.end() : MAX_READ] if label and is_sentence else ""
    return " " in rest and _opens_with_command(rest, False, in_kitchen=True)


@cache
def _sure_verbs() -> frozenset[str]:
    return frozenset(verb for verb, is_ambiguous in imperatives().items() if not is_ambiguous)


@lru_cache(maxsize=256)  # each stage of the analysis asks again
def _opens_with_command(text: str, is_sentence: bool, in_kitchen: bool) -> bool:
    tokens = [*tokenize(text), "", ""]
    if _is_command(tokens, is_sentence, in_kitchen):
        return True
    if tokens[0] not in _FRONTED and tokens[0] not in _SEQUENCE:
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
    if text[:1].isdigit() and not _MAY_STATE.search(text, 0, MAX_READ):
        return False
    tokens = tokenize(text[:MAX_READ])
    has_subject = bool(tokens) and (tokens[0] in _SUBJECTS or not _FINITE.isdisjoint(tokens[:12]))
    return has_subject and not mentions_action(text)


def mentions_action(text: str) -> bool:
    """Whether the line has an action that is no opening command: "The eggs are beaten"."""
    verbs = imperatives()
    for previous, word in pairwise(tokenize(text[:MAX_READ])):
        if previous in _OBLIGATIONS or (previous in _BEFORE_VERB and word in verbs):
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

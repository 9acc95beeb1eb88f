"""Joins wrapped lines into steps, and splits steps into sentences.

Every decision looks at a few characters or lines on each side of a break, so time is linear.
"""

import re
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain, groupby, repeat
from pathlib import Path
from string import ascii_letters

from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.english.word_classes import is_adverb
from pyrecipe.text.english.word_lists import WordLists, word_set
from pyrecipe.text.tokens import tokenize

_CONTEXT = 24  # characters read on each side of a possible break
_RADIUS = 3  # lines read on each side of a line break
_MARGINS = range(40, 133)  # the columns at which editors wrap
_RAGGED = 0.85  # of the margin: wrapping by hand, or in a proportional font, is not exact

# It opens with a set of characters, not the look-behind, so that the search can skip ahead.
_STOP = re.compile(r"""([.!?…](?<![.!?…]{2})[.!?…]*+)(["'\u2019\u201d)\]]*+)(?: |(?=[A-Z][a-z]))""")
_LETTERS = re.compile(r"[^\W\d_]{2}")
_MARKER = re.compile(
    r"(?:[-*+\u2013\u2014] |[•·▪◦‣●▢□☐☑✓✔✅►▶➤➡→👉🔸🔹]\ufe0f? ?"
    r"|step ?\d{1,3}(?:(?: of |/)\d{1,3})?(?: ?[-.:)|>•·\u2013\u2014] ?|$| (?=(?-i:[A-Z])))"
    r"|\d{1,2}(?:: | [-\u2013\u2014] )(?=(?-i:[A-Z]))"
    r"|(?:\(|\.(?=\d\. ))?\d{1,2}(?:\.\)|[.)])(?: |$|(?=[a-z]{2})))++",
    re.IGNORECASE,
)
_OPENS_NO_MARKER = frozenset(ascii_letters) - set("sS")


_ABBREVIATIONS = WordLists(Path(__file__).with_suffix(".toml"))


_any_of = _ABBREVIATIONS.any_of


def _ending(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})$", re.IGNORECASE)


_START = r"(?<![^\W\d])"  # of a word, which may touch a number: "2tsp"
_NEVER_FINAL = _ending(rf"\b(?:{_any_of('never_final')}|e\.? ?g|i\.? ?e)")
_BEFORE_NUMBER = _ending(rf"\b{_any_of('before_number')}")
_NUMBER = r"[\d¼-¾⅐-⅞]"
# A measure is followed by its food, which may be a name: "1 tsp. Dijon mustard".
_MEASURE = _ending(
    rf"{_START}{_any_of('measures')}|(?:(?<!\d)\d|[¼-¾⅐-⅞]) ?[ct]|\d ?[gl]"
    rf"|{_NUMBER} ?(?!nd|rd|th)[b-df-hj-np-tv-xz]{{2,5}}"  # any word with no vowel: "1 ctn."
)
# Perhaps a measure ("1 bot. beer"), perhaps a whole word ("1 egg."), as plurals and times are.
_COUNTED = _ending(
    rf"(?:{_NUMBER}\)?|\b(?:one|two|three|half)) ?(?!hour|min|day)[a-z]{{2,6}}(?<!s)"
)
_LENGTH = _ending(rf"{_START}{_any_of('lengths')}|{_NUMBER}[ -]?in")
_TIME_OR_HEAT = _ending(
    rf"{_START}{_any_of('times_and_temperatures')}|(?<!\d )\b(?:to|at) \d ?(?-i:C)"
)
_ABBREVIATION = _ending(rf"{_START}(?<!['\u2019])(?:[a-z]|etc)|º[cf]")
_BEFORE_NOUN = _ending(r"\b(?:an?|the|in|into|on) \d+\D{1,10}")  # "in 350 F. oil"
_DANGLING = _ending(r"[,;(&]|\b(?:an?|the|of|and|or|to|with|into|for|at|until|about|some)")

# Besides the lexicon's verbs, these open a sentence. The leading ones do so in any letter case.
_LEADING = word_set("allow be begin continue do don't enjoy let meanwhile start try use")
_OPENERS = word_set("a after as at before for if in it once the then this using when while you")
# After a verb, these show that it is one: the objects even after "butter" or "slice".
_OBJECTS = word_set("the it them everything")
_COMPLEMENTS = word_set("a an all and at for in into off on out over to until up with . !")


def split_sentences(step: str) -> list[str]:
    """Splits a step into sentences, with single spaces and without step numbers or bullets."""
    sentences = []
    for line in logical_lines(step):
        for piece in _split_line(line):
            if piece[:1] in _OPENS_NO_MARKER or any(map(str.isalnum, piece := strip_marker(piece))):
                sentences.append(piece)
    return sentences


def logical_lines(text: str) -> Iterable[str]:
    """Returns the lines of `text` with single spaces, joined where they were wrapped."""
    if text.isprintable() and "  " not in text:  # its only white space is single spaces
        return (text.strip(),)
    return unwrap(text.splitlines())


def unwrap(lines: Iterable[str]) -> Iterator[str]:
    """Joins the lines that an editor wrapped; any other line break ends a step."""
    for has_text, paragraph in groupby((" ".join(line.split()) for line in lines), key=bool):
        if not has_text:
            continue
        held: list[str] = []
        cased = False
        for window in _windows(paragraph):
            line = window[_RADIUS]
            if not held:
                cased = _is_cased(line)
            held.append(line)
            if not (window[_RADIUS + 1] and _wraps(window, cased)):
                yield " ".join(held)
                held = []


def _windows(lines: Iterable[str]) -> Iterator[Sequence[str]]:
    """Yields each line in the middle of its neighbours, which are empty beyond the ends."""
    size = 2 * _RADIUS + 1
    window = deque(repeat("", _RADIUS), size)
    for line in chain(lines, repeat("", _RADIUS)):
        window.append(line)
        if len(window) == size:
            yield window


def _wraps(window: Sequence[str], cased: bool) -> bool:
    """Whether the next line carries on a sentence that the middle one leaves unfinished."""
    line, following = window[_RADIUS], window[_RADIUS + 1]
    before, after = line[-_CONTEXT:], following[:_CONTEXT]
    if _MARKER.match(after):
        return after[0].isdigit() and is_dangling(before)  # "gas mark 3 or\n4. Bake"
    for stop in _STOP.finditer(f"{before} {after}"):
        if stop.end() == len(before) + 1:
            return not _ends_sentence(stop, cased)
    if is_dangling(before):
        return True
    # An editor breaks a line only where the next word would pass the margin.
    margin = max(map(len, window))
    reach = len(line) + 1 + len(following.partition(" ")[0])
    full = margin in _MARGINS and reach > _RAGGED * margin
    word = _first_words(after)[0]
    is_verb = word in imperatives() or word in _LEADING
    if cased and after[0].islower():
        return full or not is_verb
    if not full or (after[:2].istitle() and (is_verb or word in _OPENERS)):
        return False
    # A writer who ends steps with a stop has not ended this one.
    if any(_ends_sentence(stop, cased) for stop in _STOP.finditer(" ".join([*window, ""]))):
        return True
    return not (after[:2].istitle() or is_verb or word in _OPENERS)


def _split_line(line: str) -> list[str]:
    """Splits a logical line after each stop that ends a sentence."""
    pieces, start = [], 0
    for stop in _STOP.finditer(line):
        at, end = stop.span()
        # Most stops come between an ordinary word and a capital, and need no closer look.
        is_plain = line[end].isupper() and _is_whole_word(
            line[max(at - _CONTEXT, 0) : at].rpartition(" ")[2]
        )
        if is_plain or _ends_sentence(stop, _is_cased(line)):
            pieces.append(line[start:end].rstrip())
            start = end
    pieces.append(line[start:])
    return pieces


@lru_cache(maxsize=1 << 13)
def _is_whole_word(word: str) -> bool:
    """Whether `word` is no abbreviation, even after a number."""
    endings = _NEVER_FINAL, _MEASURE, _TIME_OR_HEAT, _ABBREVIATION, _LENGTH
    return not any(ending.search(f"1 {word}") for ending in endings)


def _is_cased(text: str) -> bool:
    """Whether the writer starts sentences with a capital, and goes on in small letters."""
    letters = _LETTERS.search(text, 0, _CONTEXT)
    return letters is not None and letters[0].istitle()


def _ends_sentence(stop: re.Match[str], cased: bool) -> bool:
    """Whether a stop ends a sentence, rather than an abbreviation. See `_is_cased`."""
    marks, closers = stop.groups()
    before = stop.string[max(stop.start() - _CONTEXT, 0) : stop.start()]
    after = stop.string[stop.end() : stop.end() + _CONTEXT]
    if closers or marks != ".":
        return after.lstrip("(\"'\u201c")[:1].isupper() or _opens_sentence(after, cased)
    if _NEVER_FINAL.search(before) or (after[:1].isdigit() and _BEFORE_NUMBER.search(before)):
        return False
    # Only a capital before a small letter tells: in "350 F. FOR AN HOUR" it does not.
    capital = after.lstrip("(")[:2].istitle()
    if _MEASURE.search(before) and not (_TIME_OR_HEAT.search(before) or _LENGTH.search(before)):
        return _opens_sentence(after, cased)
    if capital:
        return True
    if _TIME_OR_HEAT.search(before) or _ABBREVIATION.search(before):
        is_verb = _first_words(after)[0] in imperatives()
        return (is_verb and not _BEFORE_NOUN.search(before)) or _opens_sentence(after, cased)
    if _LENGTH.search(before):
        return _opens_sentence(after, cased)
    if after[:1].islower() and _COUNTED.search(before):
        word = _first_words(after)[0]
        is_verb = imperatives().get(word) is False
        return is_verb or word in _OPENERS or _opens_sentence(after, cased=False)
    return True


def _opens_sentence(text: str, cased: bool) -> bool:
    """Whether `text` starts a sentence, in a place where a noun could follow instead."""
    word, following = _first_words(text)
    capital = text[:2].istitle()
    if word in _LEADING or (capital and word in _OPENERS) or _MARKER.match(text):
        return True
    ambiguous = imperatives().get(word)
    if ambiguous is None:
        return False
    if following in _OBJECTS:
        return True
    if not capital:
        return not (cased or ambiguous) and (following in _COMPLEMENTS or is_adverb(following))
    if ambiguous:
        return following in ("a", "an", "into") or is_adverb(following)
    is_name = following.isalpha() and text[len(word) + 1 :][:2].istitle()  # "8 oz. Cool Whip"
    return not is_name


def _first_words(text: str) -> tuple[str, str]:
    """Returns the first two tokens, after an adverb: "finely chop the" gives "chop" and "the"."""
    tokens = [*tokenize(text), "", "", ""]
    skip = is_adverb(tokens[0]) and tokens[1] in imperatives()
    return tokens[skip], tokens[skip + 1]


def is_dangling(line: str) -> bool:
    """Whether a line ends where no sentence can: on a comma, or a word such as "the"."""
    return _DANGLING.search(line[-_CONTEXT:]) is not None


def strip_marker(sentence: str) -> str:
    """Returns a sentence without its step number or bullet."""
    marker = _MARKER.match(sentence)
    return sentence[marker.end() :] if marker else sentence

"""Lines to steps, and steps to sentences.

Every decision looks at a few characters on each side of a break, so time is linear in the text.
"""

import re
from collections.abc import Iterable, Iterator

_CONTEXT = 24  # characters read on each side of a possible break
_WRAP_WIDTH = 40  # a shorter line was ended by its writer, not by an editor

_STOP = re.compile(r"""(?<![.!?…])([.!?…]++)(["'\u2019\u201d)\]]*+)(?: |(?=[A-Z][a-z]))""")
_MARKER = re.compile(
    r"(?:[-*+\u2013\u2014] |[•·▪◦‣●▢] ?"
    r"|step \d{1,3}(?: ?[-.:)\u2013\u2014] ?|$| (?=(?-i:[A-Z])))"
    r"|\(?\d{1,2}(?:\.\)|[.)])(?: |$|(?=[a-z]{2})))++",
    re.IGNORECASE,
)


def _ending(words: str) -> re.Pattern[str]:
    return re.compile(rf"(?:{words})$", re.IGNORECASE)


_START = r"(?<![^\W\d])"  # of a word, which may touch a number: "2tsp"
_NEVER_FINAL = _ending(r"\b(?:approx|appx|ca|cf|dr|e\.? ?g|esp|i\.? ?e|incl|mrs?|st|viz|vs)")
_BEFORE_NUMBER = _ending(r"\b(?:figs?|nos?|pp?|vol|max)")
# A measure is followed by its food, which may be a name: "1 tsp. Dijon mustard".
_MEASURE = _ending(
    rf"{_START}(?:tsps?|tbsps?|tbls?p?|tbs?|teasp|ozs?|fl|lbs?|pts?|qts?|gals?|pkgs?|pkts?|doz"
    r"|lge?|med|sm|sq|kg|ml|gms?)|(?:(?<!\d)\d|[¼-¾⅐-⅞]) ?[ct]|\d ?[gl]"
)
_ABBREVIATION = _ending(
    rf"{_START}(?<!['\u2019])(?:[a-z]|mins?|hrs?|secs?|deg|fahr|temp|etc|cm|mm|ft|diam)"
    r"|[\d¼-¾⅐-⅞][ -]?in|º[cf]"
)
_DANGLING = _ending(r"[,;(&]|\b(?:an?|the|of|and|or|to|with|into|for|at|until|about|some)")

# Words that open a sentence in any letter case, and seldom follow a measure as its food.
_IMPERATIVE = re.compile(
    r"(?:add|allow|arrange|bake|beat|blend|boil|bring|brush|chill|chop|combine|continue|cook|cool"
    r"|cover|cut|divide|drain|drizzle|fill|flip|fold|fry|garnish|grease|heat|knead|leave|let|melt"
    r"|mix|peel|place|pour|preheat|press|put|reduce|refrigerate|remove|repeat|return|rinse|season"
    r"|serve|set|sift|simmer|spread|sprinkle|stir|strain|take|toss|transfer|turn|wash|whisk)\b",
    re.IGNORECASE,
)
_OPENER = re.compile(r"(?:A|After|Do|For|If|In|It|Meanwhile|Once|The|Then|This|When|While|You)\b")


def split_sentences(step: str) -> list[str]:
    """The sentences of a step, with single spaces and without step numbers or bullets."""
    sentences = (
        _unmarked(piece) for passage in unwrap(step.splitlines()) for piece in _cut(passage)
    )
    return [sentence for sentence in sentences if any(map(str.isalnum, sentence))]


def unwrap(lines: Iterable[str]) -> Iterator[str]:
    """Join the lines that an editor wrapped; any other line break ends a step."""
    held: list[str] = []
    for raw in lines:
        line = " ".join(raw.split())
        if held and not (line and _wraps(held[-1], line)):
            yield " ".join(held)
            held = []
        if line:
            held.append(line)
    if held:
        yield " ".join(held)


def _wraps(line: str, following: str) -> bool:
    """Whether `following` carries on a sentence that `line` leaves unfinished."""
    before, after = line[-_CONTEXT:], following[:_CONTEXT]
    if _MARKER.match(after):
        return after[0].isdigit() and bool(_DANGLING.search(before))  # "gas mark 3 or\n4. Bake"
    for stop in _STOP.finditer(f"{before} {after}"):
        if stop.end() == len(before) + 1:
            return not _ends_sentence(stop)
    if _DANGLING.search(before):
        return True
    if after[0].islower():
        # In lower-case notes, a line that starts with a verb is the next step.
        return not (line[0].islower() and len(line) < _WRAP_WIDTH and _IMPERATIVE.match(after))
    return len(line) >= _WRAP_WIDTH and not _opens_sentence(after)


def _cut(passage: str) -> Iterator[str]:
    start = 0
    for stop in _STOP.finditer(passage):
        if _ends_sentence(stop):
            yield passage[start : stop.end()].rstrip()
            start = stop.end()
    yield passage[start:]


def _ends_sentence(stop: re.Match[str]) -> bool:
    marks, closers = stop.groups()
    before = stop.string[max(stop.start() - _CONTEXT, 0) : stop.start()]
    after = stop.string[stop.end() : stop.end() + _CONTEXT]
    if closers or marks != ".":
        return after.lstrip("(\"'\u201c")[:1].isupper() or bool(_IMPERATIVE.match(after))
    if _NEVER_FINAL.search(before) or (after[:1].isdigit() and _BEFORE_NUMBER.search(before)):
        return False
    if _MEASURE.search(before):
        return _opens_sentence(after)
    if _ABBREVIATION.search(before):
        # Only a capital before a small letter tells: in "350 F. FOR AN HOUR" it does not.
        return after.lstrip("(")[:2].istitle() or _opens_sentence(after)
    return True


def _opens_sentence(text: str) -> bool:
    return bool(_IMPERATIVE.match(text) or _OPENER.match(text) or _MARKER.match(text))


def _unmarked(sentence: str) -> str:
    marker = _MARKER.match(sentence)
    return sentence[marker.end() :] if marker else sentence

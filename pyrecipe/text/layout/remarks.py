"""Recognises the lines that say what they are: a note, a yield, a time, or furniture."""

import re
from pathlib import Path

from pyrecipe.text.english.word_lists import WordLists
from pyrecipe.text.layout.line_patterns import MAX_READ, is_advice, is_instruction, mentions_action
from pyrecipe.text.schema import Kind
from pyrecipe.text.sentences import split_sentences

REASONS = {
    Kind.NOTE: "it is labelled as a note",
    Kind.YIELD: "it says how much the recipe makes",
    Kind.TIME: "it says how long the recipe takes",
    Kind.FURNITURE: "it is a credit, a greeting or part of a web site",
}

_LISTS = WordLists(Path(__file__).with_suffix(".toml"))


_any_of = _LISTS.any_of


_STAGE = _any_of("stages")
_REMARK = re.compile(
    rf"""\W{{0,6}}(?:
      (?P<note> (?:{_any_of("note_prefixes")}(?:['\u2019]s)?[ -]?)?{_any_of("note_labels")}
        (?:\ \#?\d)? (?:\ ?[:!|\]]|\ [-\u2013\u2014]\ ) | n\.?b\.?[: ]
        | (?:nutrition(?:al)?\ (?:\w++\ )?)?per\ (?:serving|portion)(?:\ \([^()]*+\))?\ ?:
        | calories\ \d | \d{{2,4}}\ ?(?:calories|kcal)\b )
      | (?P<time> (?:{_STAGE}\ )?time\ ?: | {_STAGE}\ time\ ?[-\d]
        | {_STAGE}\ ?:\ ?\d[\w\ ]{{0,12}}(?:$|[|,·•]) | ready\ in:?\ \d )
      | (?P<yield> (?:yields?|servings?|serves|makes|portions?)\ ?:
        | (?:serves|makes|yields?|servings|feeds)\ (?:about\ )?
          (?:\d|{_any_of("counts")}\b)[^.;]{{0,40}}+\.?$
        | (?:(?:enough\ )?for\ |about\ )?\d[\d\ \u2013-]{{0,6}}
          (?:servings|portions|people|persons|pieces(?=\)))\W{{0,2}}$
        | (?<=\()(?:about\ )?\d[\d\ \u2013-]{{0,6}}(?!{_any_of("measures")})[a-z]{{4,}}\)$
        | (?<=\()for\ \d[\d\ \u2013-]{{0,6}}\)$ )
      | {_any_of("metadata_labels")}\ ?:
      | (?:recipe\ (?:by|from|courtesy|adapted)|adapted\ from|originally\ published|photo\ by
          |(?:submitted|contributed|posted|written)\ (?:by|on)|all\ rights\ reserved)\b
      | by\ (?-i:[A-Z])[\w.'-]*+(?:\ (?-i:[A-Z])[\w.'-]*+){{0,3}}$ | copyright\ (?:©|\(c\)|\d)
      | (?:https?://|www\.)\S++$ | advertisement$ | loading\W*$ | page\ \d+(?:\ of\ \d+)?$
      | (?:print|pin|save|share|rate|jump\ to)\ (?:this\ |the\ )?recipe\b
      | (?:subscribe|sign\ up)\ (?:to|for)\ (?:our|my)\b | follow\ (?:us|me)\ on\b
      | leave\ a\ (?:comment|reply|review)\b | back\ to\ top$
      | (?:did\ you\ (?:make|try|like|enjoy)|tried|made|loved?)\ this(?:\ recipe)?\?
      | tag\ (?:us|me)\b | cook\ mode(?:$|\ ?prevent) | mmmmm(?:$|-)
      | (?:hi|hello|hey|dear)(?:\ \w++){{0,2}}[,!]$
      | (?:love|cheers|thanks|(?:best\ |kind\ )?regards),(?:\ \w++)?$ | sent\ from\ my\b
    ) | .{{0,20}}\byour\ ad\ here\W*$ | ©
    | [\[(](?:photo|picture|image|video)(?:\ \d++|:[^\])]*+)?[\])]$ | (?:\#[^\W\d]\w*+\s*+)++$""",
    re.IGNORECASE | re.VERBOSE,
)


def remark_kind(text: str) -> Kind | None:
    """Returns the kind of a line that says what it is, as "Tip: ..." and "Serves 4" do."""
    remark = _REMARK.match(text[:MAX_READ])
    if remark is None:
        return None
    kind = Kind(remark.lastgroup or Kind.FURNITURE)
    value, is_label = text[remark.end() :].strip(), remark[0][-1] == ":"
    if kind is Kind.FURNITURE:  # not "Date: chop and add."
        is_step = is_label and value.endswith(".") and is_instruction(value, in_kitchen=True)
    elif kind in (Kind.YIELD, Kind.TIME):  # not "Serving: ladle into bowls"
        is_step = mentions_action(text) or (is_label and (is_instruction(value) or text[-1] == ":"))
    else:
        is_step = False
    return None if is_step else kind


def is_remark(text: str) -> bool:
    """Whether the line is a note, a credit, a time or a yield, or part of a web site."""
    return remark_kind(text) is not None


def after_label(remark: str) -> str:
    """Returns what a remark says, without a label such as "Tip:"."""
    label = _REMARK.match(remark[:MAX_READ])
    return remark[label.end() :].strip() if label else remark


def split_note(note: str) -> tuple[str, str]:
    """Returns a note, and any steps that follow it on its line: "Note: it is hot. Add the oil."."""
    for sentence in split_sentences(note[: 5 * MAX_READ])[1:]:
        is_step = is_instruction(sentence, in_kitchen=True) and not is_advice(sentence)
        if is_step and (at := note.find(f" {sentence}")) > 0:
            return note[:at], note[at + 1 :]
    return note, ""


def is_timed_command(text: str) -> bool:
    """Whether a line that reads as a time is also a command: "Bake: 20 minutes"."""
    label, _, value = text.partition(":")
    is_verb = label.isalpha() and label.lower() != "prep" and is_instruction(f"{label}.", True)
    return is_verb and ":" not in value

"""What an ingredient line or a phrase of a step names: "2 cups chopped red onion" is red onion."""

import re
from functools import lru_cache
from typing import NamedTuple

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.text.tokens import fold

_CACHED = 1 << 14
_LONGEST_TEXT = 200  # characters; a name comes early
_LONGEST_NAME = 4  # words

_ASIDE = r"\([^()]*\)?|\[[^\[\]]*\]?|<[^<>]*>|bone-in|skin-on"
_TOKEN = re.compile(rf"{_ASIDE}|([^\W\d_¼-¾⅐-⅞]+(?:['\u2019][a-z]+)?|[\d¼-¾⅐-⅞]+|[,;:&/])")
_REST = frozenset(["remaining", "rest", "other", "remainder"])
_EVERYDAY = words.STAPLES | words.FATS
_PRODUCTS = words.MIXTURES | words.DOUGHS | words.DRESSINGS | words.DISHES

# What a token does in a phrase.
_WORD, _DOUBTFUL, _AMOUNT, _END, _CHOICE, _FILLER = range(6)
# What a mention is.
NAME, PRODUCT, PRONOUN, GROUP = range(4)


class Mention(NamedTuple):
    kind: int
    name: str
    keys: tuple[str, ...]  # the name's words, in the singular; the last is its head
    aliases: tuple[str, ...]  # the words of its alternatives: "butter or margarine"
    is_portion: bool  # "1 cup of", "the remaining": not what is already in a mixture
    is_rest: bool
    is_definite: bool
    is_everyday: bool  # Salt and oil go into one mixture after another.
    is_part: bool  # "the skin", of a food that it does not name


_SOMETHING_IN_HAND = Mention(PRONOUN, "", (), (), False, False, True, False, False)
_SOME_PIECES = _SOMETHING_IN_HAND._replace(kind=PRODUCT, name="pieces", keys=("piece",))


class Vessel(NamedTuple):
    family: str  # empty for a spoon or an oven
    is_known: bool  # "the pan", but not "a pan" or "another pan"
    is_appliance: bool


@lru_cache(_CACHED)
def read_line(line: str) -> tuple[Mention, ...]:
    """The foods on a line of an ingredient list. A heading has none."""
    if line.rstrip().endswith(":"):
        return ()
    label, _, rest = line.partition(": ")  # "Topping: 1 cup cream", or "Flour: 200 g"
    return (_read(rest) if rest else ()) or _read(label)


@lru_cache(_CACHED)
def read_phrase(text: str) -> tuple[Mention, ...]:
    """The foods in a phrase of a step."""
    if mentions := _read(text):
        return mentions
    keys = set(map(_singular, _tokens(text)))
    if keys & words.PIECES:
        return (_SOME_PIECES,)
    if keys & words.PRONOUNS or keys & words.FORMS or keys & {"half", "rest", "remainder"}:
        return (_SOMETHING_IN_HAND,)
    return ()


@lru_cache(_CACHED)
def read_vessel(text: str) -> Vessel:
    keys = list(map(_singular, _tokens(text)))
    family = next((words.VESSELS[key] for key in reversed(keys) if key in words.VESSELS), "")
    if family == "pan" and not {"baking", "cake", "loaf", "pie", "prepared"}.isdisjoint(keys):
        family = "dish"
    elif "dutch" in keys:
        family = "pan"
    is_new = not {"a", "an", "another", "separate", "second", "clean"}.isdisjoint(keys)
    is_known = not is_new and (len(keys) == 1 or "the" in keys or "same" in keys)
    return Vessel(family, is_known, not family and not words.APPLIANCES.isdisjoint(keys))


def _tokens(text: str) -> list[str]:
    return [token for token in _TOKEN.findall(text[:_LONGEST_TEXT].lower()) if token]


def _read(text: str) -> tuple[Mention, ...]:
    """Up to the first comma or preposition that follows a name: "large, ripe pears, cored"."""
    mentions: list[Mention] = []
    name: list[str] = []
    others: list[str] = []
    part: list[str] = []  # "juice of", which goes after the name
    is_portion = False
    tokens = _tokens(text)
    for position, use in enumerate(map(_use, tokens)):
        token = tokens[position]
        if use == _WORD or (use == _DOUBTFUL and _is_in_name(tokens, position, not name)):
            name.append(token)
        elif use == _AMOUNT:
            is_portion = is_portion or not name
        elif not name:
            continue
        elif use == _END:
            break
        elif token == "of":
            if _singular(name[-1]) in words.PARTS:
                part, name = name[-1:], []
            elif name[-1] in ("cream", "bicarbonate"):
                name.append(token)
            else:
                name = []
        elif token == "and" or token == "&":
            if _singular(name[-1]) in words.PARTS and len(name) == 1 and "of" in tokens:
                name = []  # "zest and juice of a lemon"
                continue
            mentions.append(_mention(name + part, others, tokens, is_portion))
            name, others, part = [], [], []
        elif use == _CHOICE:
            others, name = others or name, []
    if name or others or part:
        mentions.append(_mention(name + part, others, tokens, is_portion))
    return tuple(mentions)


def _is_in_name(tokens: list[str], position: int, is_first: bool) -> bool:
    """Hot sauce is a name, and hot milk is not. Nor are cloves, if they are of garlic."""
    word = _singular(tokens[position])
    following = _singular(tokens[position + 1]) if position + 1 < len(tokens) else ""
    if word == "clove":
        return is_first and "garlic" not in tokens[position:][:4]
    return following in words.COMPOUNDS[word]


@lru_cache(_CACHED)
def _use(token: str) -> int:
    key = _singular(token)
    if token in ",;:" or token in words.CLAUSE_OPENERS:
        return _END
    if token in ("or", "/"):
        return _CHOICE
    if key in words.COMPOUNDS or key == "clove":
        return _DOUBTFUL
    if key in words.MEASURES or token.isnumeric():
        return _AMOUNT
    if (
        key in words.FORMS
        or token in words.DESCRIPTIONS
        or token in words.PRONOUNS
        or token in ("and", "&")
    ):
        return _FILLER
    is_description = token.endswith(("ed", "ly")) and token not in words.KEPT_DESCRIPTIONS
    return _FILLER if is_description or (len(token) == 1 and token.isascii()) else _WORD


def _mention(name: list[str], first: list[str], tokens: list[str], is_portion: bool) -> Mention:
    """`first` is the first of several choices, and `name` the last."""
    aliases: tuple[str, ...] = ()
    if first:
        aliases = tuple(map(_singular, name))
        # "Chicken or beef broth" shares its head, and "butter or olive oil" does not.
        is_whole = first[0] in _EVERYDAY or first[0].endswith("s")
        shares_head = len(first) == 1 < len(name) and not is_whole
        name = first + name[-1:] if shares_head else first
    name = name[-_LONGEST_NAME:]
    keys = tuple(map(_singular, name))
    head = keys[-1]
    if head in words.EGG_PARTS and len(keys) == 1:
        name, keys = ["egg", *name], ("egg", head)
    elif head in words.PARTS and len(keys) == 2 and name[0].endswith("s"):
        name = [keys[0], name[1]]  # "the juice of two lemons"
    is_product = head in _PRODUCTS or tokens[0] == "this"
    kind = GROUP if head == "ingredient" else PRODUCT if is_product else NAME
    is_rest, is_definite = not _REST.isdisjoint(tokens), tokens[0] == "the"
    is_everyday, is_part = head in _EVERYDAY, head in words.PARTS and len(keys) == 1
    return Mention(
        kind, " ".join(name), keys, aliases, is_portion, is_rest, is_definite, is_everyday, is_part
    )


@lru_cache(_CACHED)
def _singular(token: str) -> str:
    word = fold(token)
    if word in words.PLURALS:
        return words.PLURALS[word]
    if word.endswith("ies") and len(word) > 4:
        word = word[:-1] if word[:-1] in _PRODUCTS or word[:-1] in words.KINDS else word[:-3] + "y"
        word = "chili" if word == "chily" else word
    elif word.endswith(("oes", "ches", "shes", "sses", "xes")):
        word = word[:-2]
    elif word.endswith("s") and not word.endswith(("ss", "us")) and len(word) > 2:
        word = word[:-1].rstrip("'")
    return words.SYNONYMS.get(word, word)

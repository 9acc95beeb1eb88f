"""Parses ingredient lines and phrases into mentions: "2 cups chopped onion" names onion."""

import re
from dataclasses import dataclass
from functools import lru_cache

from pyrecipe.actions.tracking import kitchen_words as words
from pyrecipe.text.english.morphology import singular
from pyrecipe.text.tokens import fold

_CACHE_SIZE = 1 << 15
_MAX_TEXT = 200  # characters; a name comes early
_MAX_NAME = 4  # words

_ASIDE = r"\([^()]*\)?|\[[^\[\]]*\]?|<[^<>]*>|bone-in|skin-on"
_TOKEN = re.compile(rf"{_ASIDE}|([^\W\d_¼-¾⅐-⅞]+(?:['\u2019][a-z]+)?|[\d¼-¾⅐-⅞]+|[,;:&/])")
_IS_PLAIN = re.compile(r"(?:[0-9]++ )?[a-z ]*+").fullmatch  # Most are, and need only a split.
_REST = frozenset(["remaining", "rest", "other", "remainder"])
_STAPLES = words.STAPLES | words.FATS
_PRODUCTS = words.MIXTURES | words.DOUGHS | words.DRESSINGS | words.DISHES

# The classes of tokens in a phrase.
_WORD, _AMBIGUOUS, _AMOUNT, _END, _CHOICE, _FILLER = range(6)
# The kinds of mention: "onion", "the dough", "it", "the dry ingredients".
NAME, PRODUCT, PRONOUN, GROUP = range(4)


# Not named tuples, whose fields take twice as long to read. They are shared: change none.
@dataclass(slots=True)
class Mention:
    """A reference to a food, in an ingredient line or a step."""

    kind: int
    name: str
    keys: tuple[str, ...]  # the name's words, in the singular; the last is its head
    aliases: tuple[str, ...] = ()  # the words of its alternatives: "butter or margarine"
    is_portion: bool = False  # "1 cup of", "the remaining": not what is already in a mixture
    is_rest: bool = False
    is_definite: bool = False
    is_staple: bool = False  # Salt and oil go into one mixture after another.
    is_part: bool = False  # "the skin", of a food that it does not name


_ANAPHOR = Mention(PRONOUN, "", (), is_definite=True)
_SOME_PIECES = Mention(PRODUCT, "pieces", ("piece",), is_definite=True)


@dataclass(slots=True)
class Vessel:
    """A reference to a container, a utensil or an appliance."""

    family: str  # empty for a spoon or an oven
    is_known: bool  # "the pan", but not "a pan" or "another pan"
    is_appliance: bool


@lru_cache(_CACHE_SIZE)
def read_line(line: str) -> tuple[Mention, ...]:
    """Returns the foods on a line of an ingredient list. A heading has none."""
    if line.rstrip().endswith(":"):
        return ()
    label, _, rest = line.partition(": ")  # "Topping: 1 cup cream", or "Flour: 200 g"
    return (_read(rest) if rest else ()) or _read(label)


@lru_cache(_CACHE_SIZE)
def read_phrase(text: str) -> tuple[Mention, ...]:
    """Returns the foods in a phrase of a step."""
    if mentions := _read(text):
        return mentions
    keys = set(map(_key, _tokens(text)))
    if keys & words.PIECES:
        return (_SOME_PIECES,)
    if keys & words.PRONOUNS or keys & words.FORMS or keys & {"half", "rest", "remainder"}:
        return (_ANAPHOR,)
    return ()


@lru_cache(_CACHE_SIZE)
def read_vessel(text: str) -> Vessel:
    """Returns the vessel that a tool phrase refers to."""
    keys = list(map(_key, _tokens(text)))
    family = next((words.VESSELS[key] for key in reversed(keys) if key in words.VESSELS), "")
    if family == "pan" and not {"baking", "cake", "loaf", "pie", "prepared"}.isdisjoint(keys):
        family = "dish"
    elif "dutch" in keys:
        family = "pan"
    is_new = not {"a", "an", "another", "separate", "second", "clean"}.isdisjoint(keys)
    is_known = not is_new and (len(keys) == 1 or "the" in keys or "same" in keys)
    return Vessel(family, is_known, not family and not words.APPLIANCES.isdisjoint(keys))


def _tokens(text: str) -> list[str]:
    text = text[:_MAX_TEXT].lower()
    if _IS_PLAIN(text):
        return text.split()
    return [*filter(None, _TOKEN.findall(text))]


def _read(text: str) -> tuple[Mention, ...]:
    """Reads the foods before a comma or preposition ends a name: "large, ripe pears, cored"."""
    mentions: list[Mention] = []
    name: list[str] = []
    others: list[str] = []
    part: list[str] = []  # "juice of", which goes after the name
    is_portion = False
    tokens = _tokens(text)
    for position, token_class in enumerate(map(_token_class, tokens)):
        token = tokens[position]
        if token_class == _WORD or (
            token_class == _AMBIGUOUS and _is_in_name(tokens, position, not name)
        ):
            name.append(token)
        elif not name:
            is_portion = is_portion or token_class == _AMOUNT
        elif token_class == _END:
            break
        elif token == "of":
            name, part = _before_of(name, part)
        elif token in ("and", "&"):
            if _key(name[-1]) in words.PARTS and len(name) == 1 and "of" in tokens:
                name = []  # "zest and juice of a lemon"
                continue
            mentions.append(_mention(name + part, others, tokens, is_portion))
            name, others, part = [], [], []
        elif token_class == _CHOICE:
            others, name = others or name, []
    if name or others or part:
        mentions.append(_mention(name + part, others, tokens, is_portion))
    return tuple(mentions)


def _before_of(name: list[str], part: list[str]) -> tuple[list[str], list[str]]:
    """Returns the name and the part that "of" leaves: "juice of", "cream of", "a knob of"."""
    if _key(name[-1]) in words.PARTS:
        return [], name[-1:]
    return [*name, "of"] if name[-1] in ("cream", "bicarbonate") else [], part


def _is_in_name(tokens: list[str], position: int, is_first: bool) -> bool:
    """Whether an ambiguous word is part of the name: "hot sauce", but not "hot milk"."""
    word = _key(tokens[position])
    following = _key(tokens[position + 1]) if position + 1 < len(tokens) else ""
    if word == "clove":
        return is_first and "garlic" not in tokens[position:][:4]
    return following in words.COMPOUNDS[word]


@lru_cache(_CACHE_SIZE)
def _token_class(token: str) -> int:
    key = _key(token)
    if token in ",;:" or token in words.NAME_TERMINATORS:
        return _END
    if token in ("or", "/"):
        return _CHOICE
    if key in words.COMPOUNDS or key == "clove":
        return _AMBIGUOUS
    if key in words.MEASURES or token.isnumeric():
        return _AMOUNT
    if (
        key in words.FORMS
        or token in words.MODIFIERS
        or token in words.PRONOUNS
        or token in ("and", "&")
    ):
        return _FILLER
    is_modifier = token.endswith(("ed", "ly")) and token not in words.NOT_MODIFIERS
    return _FILLER if is_modifier or (len(token) == 1 and token.isascii()) else _WORD


def _mention(name: list[str], first: list[str], tokens: list[str], is_portion: bool) -> Mention:
    """Builds a mention. Of alternatives joined by "or", `first` is the first, `name` the last."""
    aliases: tuple[str, ...] = ()
    if first:
        aliases = tuple(map(_key, name))
        # "Chicken or beef broth" shares its head, and "butter or olive oil" does not.
        is_whole = first[0] in _STAPLES or first[0].endswith("s")
        shares_head = len(first) == 1 < len(name) and not is_whole
        name = first + name[-1:] if shares_head else first
    name = name[-_MAX_NAME:]
    keys = tuple(map(_key, name))
    head = keys[-1]
    if head in words.EGG_PARTS and len(keys) == 1:
        name, keys = ["egg", *name], ("egg", head)
    elif head in words.PARTS and len(keys) == 2 and name[0].endswith("s"):
        name = [keys[0], name[1]]  # "the juice of two lemons"
    is_product = head in _PRODUCTS or tokens[0] == "this"
    kind = GROUP if head == "ingredient" else PRODUCT if is_product else NAME
    is_rest, is_definite = not _REST.isdisjoint(tokens), tokens[0] == "the"
    is_staple, is_part = head in _STAPLES, head in words.PARTS and len(keys) == 1
    return Mention(
        kind, " ".join(name), keys, aliases, is_portion, is_rest, is_definite, is_staple, is_part
    )


@lru_cache(_CACHE_SIZE)
def _key(token: str) -> str:
    """Returns a word as it is compared: singular, without accents, and one for all its synonyms."""
    word = singular(fold(token))
    return words.SYNONYMS.get(word, word)

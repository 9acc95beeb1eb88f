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

# The last is a choice between two kinds of one food: "low-fat or whole milk".
_ASIDE = r"\([^()]*\)?|\[[^\[\]]*\]?|<[^<>]*>|bone-in|skin-on|[a-z]+-[a-z]+ or [a-z]+ (?=[a-z])"
_TOKEN = re.compile(rf"{_ASIDE}|([^\W\d_¼-¾⅐-⅞]+(?:['\u2019][a-z]+)?|[\d¼-¾⅐-⅞]+|[,;:&/])")
_IS_PLAIN = re.compile(r"(?:[0-9]++ )?[a-z ]*+").fullmatch  # Most are, and need only a split.
_PRODUCTS = words.MIXTURES | words.COMPONENTS | words.DISHES
_GROUPS = words.EVERYTHING.union(words.CATEGORIES)
_OWN_KINDS = _PRODUCTS.union(
    words.CATEGORIES_OF,
    words.DERIVED,
    words.GENERIC_HEADS,
    words.STAPLES,
    *words.CONSISTENCIES.values(),
)
_HEADING = re.compile(r"\W*(?:for |to (?:make|serve|finish|decorate|garnish)\b)", re.I)

# The classes of tokens in a phrase.
_WORD, _AMBIGUOUS, _AMOUNT, _END, _CHOICE, _FILLER = range(6)


# Not named tuples, whose fields take twice as long to read. They are shared: change none.
@dataclass(slots=True)
class Mention:
    """A reference to a food, in an ingredient line or a step."""

    name: str
    keys: tuple[str, ...]  # the name's words, in the singular; the last is its head
    kind: str  # the word that says what kind of food it is: "chicken", of "chicken thighs"
    aliases: tuple[str, ...] = ()  # the words of its alternatives: "butter or margarine"
    is_product: bool = False  # "the dough", which a recipe more often makes than lists
    is_group: bool = False  # "the spices", "the dry ingredients"


@lru_cache(_CACHE_SIZE)
def read_heading(line: str) -> tuple[str, ...] | None:
    """Returns the keys of a line that heads a part of an ingredient list; None for any other."""
    tokens = _tokens(line)
    if not line.rstrip(" *_").endswith(":"):
        if not tokens or ":" in tokens or _AMOUNT in map(_token_class, tokens):
            return None
        is_component = len(tokens) == 1 and word_key(tokens[0]) in words.COMPONENTS
        if not (is_component or _HEADING.match(line) or tokens[-1] == "ingredients"):
            return None
    return tuple(word_key(token) for token in tokens if _token_class(token) == _WORD)


@lru_cache(_CACHE_SIZE)
def read_line(line: str) -> tuple[Mention, ...]:
    """Returns the foods on a line of an ingredient list."""
    if line.rstrip().endswith(":"):
        return ()
    label, _, rest = line.partition(": ")  # "Topping: 1 cup cream", or "Flour: 200 g"
    return (_read(rest) if rest else ()) or _read(label)


@lru_cache(_CACHE_SIZE)
def read_phrase(text: str) -> tuple[Mention, ...]:
    """Returns the foods in a phrase of a step."""
    return _read("ingredients" if text.lower() in words.EVERYTHING else text)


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
    tokens = _tokens(text)
    for position, token_class in enumerate(map(_token_class, tokens)):
        token = tokens[position]
        if token_class == _WORD or (
            token_class == _AMBIGUOUS and _is_in_name(tokens, position, not name)
        ):
            name.append(token)
        elif not name:
            continue
        elif token_class == _END:
            break
        elif token == "of":
            name, part = _before_of(name, part)
        elif token in ("and", "&"):
            if word_key(name[-1]) in words.PARTS and len(name) == 1 and "of" in tokens:
                name = []  # "zest and juice of a lemon"
                continue
            mentions.append(_mention(name + part, others))
            name, others, part = [], [], []
        elif token_class == _CHOICE:
            others, name = others or name, []
    if name or others or part:
        mentions.append(_mention(name + part, others))
    return tuple(mentions)


def _before_of(name: list[str], part: list[str]) -> tuple[list[str], list[str]]:
    """Returns the name and the part that "of" leaves: "juice of", "cream of", "a knob of"."""
    if word_key(name[-1]) in words.PARTS:
        return [], name[-1:]
    return [*name, "of"] if name[-1] in ("cream", "bicarbonate") else [], part


def _is_in_name(tokens: list[str], position: int, is_first: bool) -> bool:
    """Whether an ambiguous word is part of the name: "hot sauce", but not "hot milk"."""
    word = word_key(tokens[position])
    following = word_key(tokens[position + 1]) if position + 1 < len(tokens) else ""
    if word == "clove":
        return is_first and "garlic" not in tokens[position:][:4]
    return following in words.COMPOUNDS[word]


@lru_cache(_CACHE_SIZE)
def _token_class(token: str) -> int:
    key = word_key(token)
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


def _mention(name: list[str], first: list[str]) -> Mention:
    """Builds a mention. Of alternatives joined by "or", `first` is the first, `name` the last."""
    aliases: tuple[str, ...] = ()
    if first:
        aliases = tuple(map(word_key, name))
        # "Chicken or beef broth" shares its head, and "butter or olive oil" does not.
        is_whole = first[0] in words.STAPLES or first[0].endswith("s")
        shares_head = len(first) == 1 < len(name) and not is_whole
        name = first + name[1:] if shares_head else first
    name = name[-_MAX_NAME:]
    keys = tuple(map(word_key, name))
    head = keys[-1]
    if head in words.EGG_PARTS and len(keys) == 1:
        name, keys = ["egg", *name], ("egg", head)
    elif head in words.PARTS and len(keys) == 2 and name[0].endswith("s"):
        name = [keys[0], name[1]]  # "the juice of two lemons"
    is_group = head in _GROUPS and (len(keys) == 1 or keys[0] == "dry" or head in words.EVERYTHING)
    return Mention(" ".join(name), keys, _kind(keys), aliases, head in _PRODUCTS, is_group)


def _kind(keys: tuple[str, ...]) -> str:
    head = keys[-1]
    if "bell" in keys:  # The one pepper that is a vegetable.
        return "bell"
    if head in _OWN_KINDS and head not in words.PARTS:
        return head
    return next((key for key in keys if key in words.CATEGORIES_OF), head)  # "penne rigate"


@lru_cache(_CACHE_SIZE)
def word_key(token: str) -> str:
    """Returns a word as it is compared: singular, without accents, and one for all its synonyms."""
    word = singular(fold(token))
    return words.SYNONYMS.get(word, word)

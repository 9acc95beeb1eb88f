"""Identifies text that is not English, from its script and its commonest words."""

import re
import unicodedata
from collections import Counter
from functools import cache
from pathlib import Path

from pyrecipe.text.english.verbs import imperatives
from pyrecipe.text.english.word_lists import word_set

_SAMPLE = 2_000  # characters that are judged

_ENGLISH_SPACING = 200  # characters; English has "the" or "and" far more often

# Words that no language in languages.txt uses, and that no dish's name contains.
_ONLY_ENGLISH = word_set(
    "the and with until into from then about each when them it you your this that should which "
    "add stir put cook bake heat boil mix"
)
_WORD = re.compile(r"[^\W\d_¼-¾⅐-⅞¹²³ºªµ]+")
# English borrows "à la", and gives a dish's foreign name in brackets.
_BORROWED = re.compile(
    r"\b[àa] l[a'\u2019]\s?(?=(?-i:[A-Z]))|(?<=\w)[ ,.]*+\([^()]*+\)?", re.IGNORECASE
)
_SCRIPTS = {
    "ARABIC": "ar",
    "ARMENIAN": "hy",
    "BENGALI": "bn",
    "CJK": "zh",
    "CYRILLIC": "ru",
    "DEVANAGARI": "hi",
    "GEORGIAN": "ka",
    "GREEK": "el",
    "HANGUL": "ko",
    "HEBREW": "he",
    "HIRAGANA": "ja",
    "KATAKANA": "ja",
    "TAMIL": "ta",
    "THAI": "th",
}
# Letters that tell a language from the commonest one in its script.
_DISTINCTIVE_LETTERS = {
    "ru": {"uk": "їєґ\u0456", "sr": "ђћџ\u0458"},
    "ar": {"ur": "ٹڈڑںے", "fa": "پچژگی"},
}
_LATIN = word_set("LATIN FULLWIDTH MATHEMATICAL MODIFIER")


def foreign_language(text: str) -> str | None:
    """Returns the ISO 639-1 code of the language of `text`, or "und" for an unknown one.

    None for English, and where there is too little to tell.
    """
    if len(text) <= _ENGLISH_SPACING:
        if " the " in text or " and " in text or _is_plainly_english(text.lower().split()):
            return None
    elif _is_dense_with_english(text := text[:_SAMPLE]):
        return None
    if not text.isascii():
        text = unicodedata.normalize("NFC", text).replace("İ", "i")
        if code := _by_script(_WORD.findall(text.lower())):
            return code
    return _by_words(_WORD.findall(_BORROWED.sub(" ", text)))


def _is_plainly_english(words: list[str]) -> bool:
    return not words or words[0] in _english_openers() or not _ONLY_ENGLISH.isdisjoint(words)


def _is_dense_with_english(text: str) -> bool:
    """Whether English function words are frequent. A foreign recipe may quote a few."""
    if (text.count(" the ") + text.count(" and ")) * _ENGLISH_SPACING > len(text):
        return True
    return sum(map(_ONLY_ENGLISH.__contains__, text.lower().split())) * _ENGLISH_SPACING > len(text)


def _by_script(words: list[str]) -> str | None:
    """Returns the language that the script shows, if most of the letters are not Latin."""
    scripts: Counter[str] = Counter()
    letters = Counter("".join(words))
    for letter, count in letters.items():
        scripts[unicodedata.name(letter, "").partition(" ")[0]] += count
    latin = sum(scripts.pop(name, 0) for name in _LATIN)
    if scripts.total() <= max(latin, 1) or (words[0].isascii() and words[0] in imperatives()):
        return None
    if scripts["HIRAGANA"] or scripts["KATAKANA"]:
        return "ja"
    code = _SCRIPTS.get(scripts.most_common(1)[0][0], "und")
    others = _DISTINCTIVE_LETTERS.get(code, {})
    return next((other for other in others if letters.keys() & others[other]), code)


def _by_words(written: list[str]) -> str | None:
    """Returns the language whose common words the text has, if they outweigh its English ones."""
    words = set(map(str.lower, written))
    english, weights = _vocabularies()
    foreign = words - english
    is_name = all(word.istitle() for word in written if len(word) > 3)
    if weights.keys().isdisjoint(foreign):
        accented = sum(not word.isascii() for word in foreign)
        return "und" if len(foreign) == len(words) >= 5 and accented >= 3 and not is_name else None
    scores: Counter[str] = Counter()
    for word in weights.keys() & words:
        for code, weight in weights[word].items():
            scores[code] += 1 if word in english else 2 * weight  # "in" and "a" are English too
    code, score = max(scores.items(), key=lambda item: (item[1], item[0]))
    has_verb = any(weights[word].get(code, 0) > 1 for word in foreign & weights.keys())
    # Small words alone are weak: "pollo a la brasa" and "aglio e olio" turn up in English.
    needed = 6 if has_verb else 12 if is_name else 7
    against = sum(word in english and word not in weights for word in words)
    return code if score >= needed + 4 * against else None


@cache
def _english_openers() -> frozenset[str]:
    english, weights = _vocabularies()
    return frozenset(word for word in english if len(word) > 2 and word not in weights)


@cache
def _vocabularies() -> tuple[frozenset[str], dict[str, dict[str, int]]]:
    """Loads common English words, and each foreign word's weight in the languages that use it."""
    english = set(imperatives())
    weights: dict[str, dict[str, int]] = {}
    for line in Path(__file__).with_name("languages.txt").read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            code, weight, *words = line.split()
            if code == "en":
                english.update(words)
                continue
            for word in words:
                for form in word, word.upper().lower():  # capitals lose ß and the dotless i
                    weights.setdefault(form, {})[code] = int(weight)
    return frozenset(english), weights

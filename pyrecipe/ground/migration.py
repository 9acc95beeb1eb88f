"""Upgrades the parameters of a model that was saved in format version 1.

Version 1 keyed its tables by singulars that were sometimes wrong: "potatoe", "penknif". Each such
key is copied to the singular that the parser gives now, so the model still knows its words.
"""

from collections.abc import Iterator
from dataclasses import replace

from pyrecipe.ground.semantics.parameters import Parameters
from pyrecipe.text.english.morphology import singular

# Each ending that version 1 gave a singular, and the end of the plural that it stood for.
_PLURAL_ENDINGS = {"f": "ves", "y": "ies", "ch": "ches", "sh": "shes", "x": "xes", "ss": "sses"}
_WORD_FEATURES = ("+word ", "+amount ")  # a word of the text follows these in a feature's name


def upgrade_from_version_1(parameters: Parameters) -> Parameters:
    """Adds the present spelling of each word to the translations and the weights."""
    translations, weights = dict(parameters.translations), dict(parameters.weights)
    for old, row in parameters.translations.items():
        for word in _present_spellings(old):
            translations.setdefault(word, row)
    for name, weight in parameters.weights.items():
        if name.startswith(_WORD_FEATURES):
            template, old, *rest = name.split(" ")
            for word in _present_spellings(old):
                weights.setdefault(" ".join([template, word, *rest]), weight)
    return replace(parameters, translations=translations, weights=weights)


def _present_spellings(old: str) -> Iterator[str]:
    """Yields the singulars of the words that version 1 reduced to `old`."""
    yield singular(old)
    if len(old) > 1 and not old.endswith(("s", "u")):
        yield singular(f"{old}s")
    for ending, plural in _PLURAL_ENDINGS.items():
        if old.endswith(ending):
            yield singular(old.removesuffix(ending) + plural)

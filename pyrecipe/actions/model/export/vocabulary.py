"""The JSON file beside an exported network, which gives every possible token one id.

To the tagger, a token that no vocabulary holds is its shape and its last three characters. So the
ids are a block for each shape, with a place in it for each known ending, and then the words.
"""

import hashlib
import json
from collections.abc import Mapping
from typing import Any, NamedTuple

from pyrecipe.actions.data.features import Encoding
from pyrecipe.storage import Format

VOCABULARY = Format("pyrecipe vocabulary", 3)
DIGEST_KEY = "pyrecipe vocabulary"  # In the network's metadata.

# These stand for unknown tokens, and so they do before any ending. No word has three clicks.
_CLICKS = "\N{LATIN LETTER ALVEOLAR CLICK}" * 3
_STAND_INS = {"word": _CLICKS, "number": f"0{_CLICKS}", "mark": f"'{_CLICKS}"}


class Numbering(NamedTuple):
    tokens: list[str]  # One that has each id. Id 0 is an unknown word.
    words: dict[str, int]
    shapes: dict[str, int]
    endings: dict[str, int]
    lemmas: dict[str, str]

    @property
    def tables(self) -> dict[str, object]:
        return {name: table for name, table in self._asdict().items() if name != "tokens"}


def number_tokens(encoding: Encoding) -> Numbering:
    names = encoding.inputs.names
    if encoding.words_only:
        ids = {word: encoding.inputs.id(word) for word in names}
        return Numbering([_STAND_INS["word"], *names], ids, dict.fromkeys(_STAND_INS, 0), {}, {})

    known = [name.removeprefix("ending ") for name in names if name.startswith("ending ")]
    endings = [ending for ending in known if len(ending) == 3]
    candidates = {
        *names,
        *encoding.lexicon.forms,
        *encoding.lexicon.places,
        *(ending for ending in known if len(ending) < 3),  # It is a whole token.
        *encoding.labels["actions"].names,
        *(state.rpartition(":")[2] for state in encoding.labels["states"].names),
    }
    candidates |= _inflected(encoding)
    words = sorted(word for word in candidates if word and " " not in word)
    unknown = [start + ending for start in _STAND_INS.values() for ending in ("", *endings)]
    return Numbering(
        unknown + words,
        {word: index for index, word in enumerate(words, start=len(unknown))},
        {shape: unknown.index(token) for shape, token in _STAND_INS.items()},
        {ending: index for index, ending in enumerate(endings, start=1)},
        {word.token: word.action for word in encoding.words(words) if word.token != word.action},
    )


def _inflected(encoding: Encoding) -> set[str]:
    """Returns the forms that name an action, though the lexicon may not know their verb."""
    actions = encoding.labels["actions"]
    stems = (stem for name in actions.names for stem in (name, name[:-1], name + name[-1:]))
    words = encoding.words(
        [stem + end for stem in stems for end in ("ing", "s", "es", "ed", "ies", "ied")]
    )
    return {word.token for word in words if word.action in actions}


def token_id(token: str, tables: Mapping[str, Mapping[str, int]]) -> int:
    """Returns the id of a folded and corrected token, from a `Numbering`'s tables."""
    if token in tables["words"]:
        return tables["words"][token]
    shape = "word" if token.isalpha() else "number" if token[:1].isnumeric() else "mark"
    return tables["shapes"][shape] + tables["endings"].get(token[-3:], 0)


def digest(document: Mapping[str, Any]) -> str:
    """Hashes a vocabulary, so that a network can name the one that it belongs with."""
    return hashlib.sha256(json.dumps(document, sort_keys=True).encode()).hexdigest()

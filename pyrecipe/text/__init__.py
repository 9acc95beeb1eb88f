"""From files to recipes, sentences and tokens. Imports neither torch nor numba."""

from pyrecipe.errors import NoRecipe
from pyrecipe.text.files import Data, read, records
from pyrecipe.text.schema import (
    SPLITS,
    Entity,
    Kind,
    Recipe,
    Record,
    Sentence,
    SourceLine,
    as_record,
)
from pyrecipe.text.sentences import split_sentences
from pyrecipe.text.tokens import token_spans, tokenize

__all__ = [
    "SPLITS",
    "Data",
    "Entity",
    "Kind",
    "NoRecipe",
    "Recipe",
    "Record",
    "Sentence",
    "SourceLine",
    "as_record",
    "read",
    "records",
    "split_sentences",
    "token_spans",
    "tokenize",
]

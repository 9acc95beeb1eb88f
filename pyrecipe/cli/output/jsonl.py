"""Writes records as JSON Lines, each as `predict` returns it."""

import codecs
import json

import msgspec

from pyrecipe.cli.output import Record, TextWriter

_encode_lines = msgspec.json.Encoder().encode_lines
_JSON_ESCAPES = "pyrecipe.json"


def _escape(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


codecs.register_error(_JSON_ESCAPES, _escape)


Writer = TextWriter


def render(records: list[Record]) -> str:
    try:
        text = _encode_lines(records).decode()
    except UnicodeEncodeError:  # A file's name may hold a lone surrogate, which msgspec refuses.
        text = "".join(f"{json.dumps(record, separators=(',', ':'))}\n" for record in records)
    # ASCII survives any encoding of the output, and holds no U+2028 for a reader to split at.
    text = text if text.isascii() else text.encode("ascii", _JSON_ESCAPES).decode()
    return text.replace("\x7f", "\\u007f")

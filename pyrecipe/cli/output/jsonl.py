"""Writes records as JSON Lines, each as `predict` returns it."""

import json

import msgspec

from pyrecipe.cli.output import Record

_encode = msgspec.json.Encoder().encode
# ASCII survives any encoding of the output, and holds no U+2028 for a reader to split at.
_encode_as_ascii = json.JSONEncoder(ensure_ascii=True, check_circular=False).encode


def head() -> str:
    return ""


def render(records: list[Record]) -> str:
    return b"\n".join([*map(_line, records), b""]).decode()


def foot() -> str:
    return ""


def _line(record: Record) -> bytes:
    """Returns what `json.dumps` would. msgspec is three times as fast, but escapes less."""
    try:
        line = _encode(record)
        if line.isascii() and 0x7F not in line:
            return msgspec.json.format(line, indent=0)
    except UnicodeEncodeError:  # A file's name may hold a lone surrogate.
        pass
    return _encode_as_ascii(record).encode()

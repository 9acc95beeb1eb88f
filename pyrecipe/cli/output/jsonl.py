"""Writes records as JSON Lines, each as `predict` returns it."""

import json

from pyrecipe.cli.output import Record

# ASCII survives any encoding of the output, and holds no U+2028 for a reader to split at.
_encode = json.JSONEncoder(ensure_ascii=True, check_circular=False).encode


def head() -> str:
    return ""


def render(records: list[Record]) -> str:
    return "\n".join([*map(_encode, records), ""])


def foot() -> str:
    return ""

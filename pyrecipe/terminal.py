"""Keeps users' text from driving their terminal."""

import re
import sys

# Control characters, line separators, direction overrides and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """Returns `text` on one line, with anything that a terminal would obey as an escape."""
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def report(message: str) -> None:
    """Prints one line on standard error."""
    print(f"pyrecipe: {printable(message)}", file=sys.stderr)

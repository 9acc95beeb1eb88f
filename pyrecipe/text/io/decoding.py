"""Turns bytes into text as they arrive."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain

from pyrecipe.errors import InputError

# Given more code pages to choose from, every detector misreads some short English recipes.
_ENCODINGS = ("utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251", "cp1253")
_MIXED = "part of the file is UTF-8 and part is not; save it as UTF-8"
_NOT_TEXT = "not text in UTF-8, UTF-16 or Windows-1252; if it is text, save it as UTF-8"
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")  # in text that another command printed


def decoded(pieces: Iterator[bytes], source: str, as_written: bool = False) -> Iterator[str]:
    """Yields the text of `pieces`, with any line ending as a newline. Empty pieces are passed on.

    The text before a fault is yielded before the error is raised. `as_written` keeps every
    character, for a format that counts them.
    """
    decoder, newlines = _Decoder(), io.IncrementalNewlineDecoder(None, translate=True)
    line = 1
    for data in chain(pieces, [None]):
        text, fault = decoder.decode(data or b"", final=data is None)
        if not as_written:
            # Files joined with `cat` keep a byte-order mark at the start of each part.
            text = newlines.decode(text, final=data is None or bool(fault)).replace("\ufeff", "")
            text = _COLOUR.sub("", text) if "\x1b" in text else text
        if text or data == b"":
            yield text
        line += text.count("\n")
        if fault:
            raise InputError(f"{source}:{line}: {fault}")


class _Decoder:
    """Reads UTF-8, unless the first bytes beyond ASCII are not: then chardet names the encoding."""

    def __init__(self) -> None:
        self._encoding = "utf-8"
        self._decoder = codecs.getincrementaldecoder(self._encoding)()
        self._is_ascii = True  # so far, which leaves the encoding open
        self._before = b""  # the last piece, since a few bytes say little of their language

    def decode(self, data: bytes, final: bool) -> tuple[str, str]:
        """Returns the text up to the first fault, and that fault."""
        held, before, self._before = self._decoder.getstate()[0], self._before, data
        text, fault = self._until_fault(data, final)
        self._is_ascii = self._is_ascii and text.isascii()
        if fault and self._is_ascii:
            self._is_ascii = False
            if not (encoding := _detect(before + data)):
                return text, _NOT_TEXT
            self._encoding, self._decoder = encoding, codecs.getincrementaldecoder(encoding)()
            return self._until_fault(held + data, final)
        return text, fault

    def _until_fault(self, data: bytes, final: bool) -> tuple[str, str]:
        fault = ""
        try:
            text = self._decoder.decode(data, final)
        except UnicodeDecodeError as error:
            text = error.object[: error.start].decode(self._encoding, "ignore")
            fault = _MIXED if self._encoding == "utf-8" else _NOT_TEXT
        except UnicodeError:  # UTF-16 that has lost its byte-order mark
            return "", _NOT_TEXT
        return (text.partition("\0")[0], _NOT_TEXT) if "\0" in text else (text, fault)


def _detect(data: bytes) -> str | None:
    import chardet

    return chardet.detect(data, include_encodings=_ENCODINGS, compat_names=False)["encoding"]

"""Files to records: tell which format a file is in, and hand it to that format's reader."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, dropwhile
from pathlib import Path

from pyrecipe.errors import InputError
from pyrecipe.text.bosselut import bosselut_files, bosselut_sentences, is_bosselut
from pyrecipe.text.fields import show
from pyrecipe.text.lines import MAX_LINE, STDIN, Line, PathName, parse_json, read_lines, source_name
from pyrecipe.text.plain import read_plain
from pyrecipe.text.schema import Record, as_record

Item = PathName | Mapping[str, object] | Record
Data = PathName | Iterable[Item]

_JSON_LINES_SUFFIXES = (".jsonl", ".ndjson")
_JSON_OBJECT = re.compile(r'\[?\s*+\{\s*+(?:"[^"]*+"\s*+:|$)')

# Formats that would otherwise pass for plain text: their suffixes, and how their first line starts.
_UNREAD = {
    "HTML or XML": (".html .htm .xhtml .xml", r"<[!?a-z]"),
    "CSV": (
        ".csv .tsv",
        r'(?:[\w" ]*+[,;\t])*"?(?:title|text|steps|directions|instructions)"?[,;\t]"?\w+"?'
        r"(?:[,;\t]|$)",
    ),
    "Cooklang": (".cook", r">> ?\w[\w ]*:|[^@{]*@[^@{]+\{"),
    "Markdown": (".md .markdown", r"---$"),
    "YAML": (".yaml .yml", None),
    "PDF": (".pdf", r"%PDF-"),
    "RTF": (".rtf", r"\{\\rtf"),
    "a JSON list": ("", r'\[\s*(?:[\[\]{"]|$)'),
}


def read(path: PathName) -> list[Record]:
    """The records of a file, or of a folder in Bosselut et al.'s layout. "-" is standard input.

    `records` streams them instead.
    """
    return list(_read_path(path))


def records(data: Data) -> Iterator[Record]:
    """The records of a path, or of any mix of paths, dictionaries and records, as they are read."""
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InputError(f"expected a path, or a list of paths and records; found {show(data)}")
    for number, item in enumerate(data, 1):
        if isinstance(item, str | os.PathLike):
            yield from _read_path(item)
        else:
            yield from _from_value(item, f"record {number}", "")


def _read_path(path: PathName) -> Iterator[Record]:
    # Path.is_dir raises for a name that is too long, which `read_lines` reports better.
    if path != STDIN and os.path.isdir(path):  # noqa: PTH112
        return _read_folder(Path(path))
    return _read_file(path)


def _read_folder(folder: Path) -> Iterator[Record]:
    paths = bosselut_files(folder)
    if not paths:
        raise InputError(
            f"{folder}: no .json file in this folder. A folder is read only in Bosselut et al.'s "
            "layout; name other files one by one"
        )
    for path in paths:
        yield from _read_file(path)


def _read_file(path: PathName) -> Iterator[Record]:
    source, suffix = source_name(path), Path(path).suffix.lower()
    rest = dropwhile(lambda line: not line[1], read_lines(path))
    if (first := next(rest, None)) is None:
        return
    number, opening = first
    lines = chain([first], rest)
    if name := _unread_format(suffix, opening):
        raise InputError(f"{source}:{number}: cannot read {name}; give JSON Lines or plain text")
    if suffix in _JSON_LINES_SUFFIXES or (opening.startswith("{") and opening.endswith("}")):
        yield from _read_json_lines(lines, source)
    elif opening.startswith("{") or suffix == ".json":
        yield from _read_json_document(lines, source, number)
    else:
        yield from read_plain(_without_json(lines, source, number), source)


def _unread_format(suffix: str, opening: str) -> str | None:
    for name, (suffixes, start) in _UNREAD.items():
        if suffix in suffixes.split() or (start and re.match(start, opening[:200], re.IGNORECASE)):
            return name
    return None


def _without_json(lines: Iterable[Line], source: str, start: int) -> Iterator[Line]:
    """Refuse a record among lines of prose: read as a step, it would lose its labels."""
    for number, text in lines:
        if _JSON_OBJECT.match(text):
            raise InputError(
                f"{source}:{number}: found JSON, but line {start} is plain text; "
                "JSON Lines has a record on every line, with no title or comment"
            )
        yield number, text


def _read_json_lines(lines: Iterable[Line], source: str) -> Iterator[Record]:
    for number, text in lines:
        if text:
            yield from _from_value(parse_json(text, source, number), f"{source}:{number}", source)


def _read_json_document(lines: Iterable[Line], source: str, start: int) -> Iterator[Record]:
    texts, size = [], 0
    for number, text in lines:
        texts.append(text)
        size += len(text) + 1
        if size > MAX_LINE:
            raise InputError(f"{source}:{number}: the JSON is longer than {MAX_LINE:,} characters")
    yield from _from_value(parse_json("\n".join(texts), source, start), f"{source}:{start}", source)


def _from_value(value: object, place: str, source: str) -> Iterator[Record]:
    if is_bosselut(value):
        yield from bosselut_sentences(value, place, source)
    else:
        yield as_record(value, place, source)

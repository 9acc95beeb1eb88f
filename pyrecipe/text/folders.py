"""Lists the files of a folder or an archive that may hold recipes."""

import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path, PurePosixPath

from pyrecipe.errors import InputError
from pyrecipe.text.corpora import STANDOFF, partner
from pyrecipe.text.formats.bosselut import is_bosselut
from pyrecipe.text.formats.detect import ARCHIVES, READERS, UNSUPPORTED
from pyrecipe.text.io.json_stream import json_values
from pyrecipe.text.io.lines import Stream

# A document that cannot be read is worth a message. Settings are not, nor images and the like.
# Most .mm files are mind maps or programs.
_SUFFIXES = {*READERS, *ARCHIVES, *UNSUPPORTED, STANDOFF} - {".xml", ".mm"}
# Hidden files, editors' locks, what macOS adds to an archive, and the papers of a repository.
_IGNORED = re.compile(
    r"\.|~\$|__MACOSX$|(?:licen[cs]e|copying|notice)(?:\.txt|\.md)?$|(?:readme|makefile)$",
    re.IGNORECASE,
)
_DIGITS = re.compile(r"(\d+)")


def folder_files(folder: Path, on_error: Callable[[InputError], None]) -> Iterator[Path]:
    """Yields the files under `folder`, at any depth, in the order of their names."""
    pending = [_bosselut_recipes(folder) or folder]
    visited: set[Path] = set()  # links can lead in a circle
    while pending:
        path = pending.pop()
        if not os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises where access is denied)
            yield path
        elif (real := path.resolve()) not in visited:
            visited.add(real)
            try:
                pending += reversed(_entries(path))
            except OSError as error:
                on_error(InputError(f"{path}: cannot be read: {error.strerror or error}"))


def may_hold_recipes(member: str) -> bool:
    """Whether to read a file of an archive, by the rules for a folder."""
    path = PurePosixPath(member.replace("\\", "/"))
    is_ignored = any(_IGNORED.match(part) for part in path.parts if part != "..")
    is_beside_page = path.parent.name.endswith("_files") and path.suffix in ("", ".html")
    return path.suffix.lower() in _SUFFIXES and not (is_ignored or is_beside_page)


def _bosselut_recipes(folder: Path) -> Path | None:
    """Finds the `recipes` folder of Bosselut's data set, whose other files are vocabularies."""
    recipes = folder / "recipes"
    try:
        first = next(filter(Path.is_file, recipes.rglob("[!.]*.json")), None)
        value, _ = next(json_values(Stream(first))) if first else (None, "")
    except (OSError, InputError, StopIteration):
        return None
    return recipes if is_bosselut(value) else None


def _entries(folder: Path) -> list[Path]:
    with os.scandir(folder) as scan:
        entries = [entry for entry in scan if not _IGNORED.match(entry.name)]
    # A browser saves a page's images and frames in a folder beside it.
    beside_pages = {f"{Path(e.name).stem}_files" for e in entries if ".htm" in e.name.lower()}
    names = [
        entry.name
        for entry in entries
        if (entry.name not in beside_pages if entry.is_dir() else _is_readable(entry))
    ]
    return [folder / name for name in sorted(names, key=_natural_order)]


def _is_readable(entry: os.DirEntry[str]) -> bool:
    """Whether to read a file. A named pipe would wait for ever; a broken link is reported."""
    is_special = not entry.is_file() and Path(entry).exists()
    suffix = Path(entry.name).suffix.lower()
    goes_with_text = suffix == STANDOFF and partner(Path(entry))
    return suffix in _SUFFIXES and not (is_special or goes_with_text)


def _natural_order(name: str) -> tuple[list[str], str]:
    """Returns a sort key that puts 2.md before 10.md, and ignores letter case."""
    parts = _DIGITS.split(name.casefold())
    return [part.zfill(20) if part.isdecimal() else part for part in parts], name

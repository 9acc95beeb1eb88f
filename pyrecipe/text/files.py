"""Paths to records: find the files, and hand each to its format's reader."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from importlib import import_module
from pathlib import Path

from pyrecipe.errors import InputError, NoRecipe, SkippedFile
from pyrecipe.storage import PathName
from pyrecipe.text.folders import folder_files
from pyrecipe.text.formats.detect import reader_name
from pyrecipe.text.formats.json.objects import object_records
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import STDIN, Stream, Waiting
from pyrecipe.text.schema import Record

Item = PathName | Mapping[str, object] | Record
Data = PathName | Iterable[Item]
OnError = Callable[[InputError], None]


def read(path: PathName) -> list[Record]:
    """Reads the records of a file or a folder, in any format. "-" is standard input.

    `records` streams them instead.
    """
    return list(records([path]))


def records(
    data: Data, on_error: OnError | None = None, before_waiting: Waiting | None = None
) -> Iterator[Record]:
    """Yields the records of a path, or of any mix of paths, dictionaries and records.

    A file that is faulty or holds no recipe is passed to `on_error`, and reading goes on with the
    next. Without `on_error` it raises, or gives a warning if it was found in a folder.
    `before_waiting` is called whenever a pipe has no more input for the moment.
    """
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InputError(f"expected a path, or a list of paths and records; found {show(data)}")
    for number, item in enumerate(data, 1):
        if not isinstance(item, str | os.PathLike):
            place = f"record {number}"
            yield from _at_least_one(object_records(item, place, ""), place)
        # Path.is_dir raises for a name that is too long, which reading reports better.
        elif item != STDIN and os.path.isdir(item):  # noqa: PTH112
            yield from _reporting(_read_folder(Path(item), on_error or warn_skipped), on_error)
        else:
            yield from _reporting(_read_file(item, before_waiting), on_error)


def _read_folder(folder: Path, on_error: OnError) -> Iterator[Record]:
    paths = folder_files(folder, on_error)
    found = (record for path in paths for record in _reporting(_read_file(path), on_error))
    return _at_least_one(found, str(folder), "no file in this folder has one")


def _read_file(path: PathName, before_waiting: Waiting | None = None) -> Iterator[Record]:
    stream = Stream(path, before_waiting)
    name = reader_name(stream, Path(path).suffix.lower())
    reader = import_module(f"pyrecipe.text.formats.{name}")
    yield from _at_least_one(reader.read(stream), stream.source, "it has no steps")


def _at_least_one(found: Iterable[Record], place: str, cause: str = "") -> Iterator[Record]:
    rest = iter(found)
    if (first := next(rest, None)) is None:
        raise NoRecipe(place, cause)
    yield first
    yield from rest


def _reporting(found: Iterator[Record], on_error: OnError | None) -> Iterator[Record]:
    try:
        yield from found
    except InputError as error:
        if on_error is None:
            raise
        on_error(error)


def warn_skipped(error: InputError) -> None:
    """Reports a faulty file as a `SkippedFile` warning, which gives a command the status 1."""
    warnings.warn(str(error), SkippedFile, stacklevel=2)

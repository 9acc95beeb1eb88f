"""Paths to records: find the files, and hand each to its format's reader."""

import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from pyrecipe.errors import DoubtfulReading, InputError, NoRecipe, SkippedFile
from pyrecipe.storage import PathName
from pyrecipe.text.corpora import STANDOFF, TEXT, Source, in_archive, on_disk, split_of
from pyrecipe.text.folders import folder_files, may_hold_recipes
from pyrecipe.text.formats.detect import COMPRESSED, packing, reader_name
from pyrecipe.text.formats.json.objects import object_records
from pyrecipe.text.io.fields import show
from pyrecipe.text.io.lines import STDIN, Stream, Waiting
from pyrecipe.text.schema import Record

if TYPE_CHECKING:
    from pyrecipe.text.io.archives import Unpacker

Item = PathName | Mapping[str, object] | Record
Data = PathName | Iterable[Item]
OnError = Callable[[InputError], None]
OnDoubt = Callable[[str], None]


def read(path: PathName, *, by_line: bool = False) -> list[Record]:
    """Reads the records of a file, a folder or an archive, in any format. "-" is standard input.

    `records` streams them instead, and describes `by_line`.
    """
    return list(records([path], by_line=by_line))


def records(
    data: Data,
    on_error: OnError | None = None,
    before_waiting: Waiting | None = None,
    on_doubt: OnDoubt | None = None,
    *,
    by_line: bool = False,
) -> Iterator[Record]:
    """Yields the records of a path, or of any mix of paths, dictionaries and records.

    A file that is faulty or holds no recipe is passed to `on_error`, and reading goes on with the
    next. Without `on_error` it raises, or gives a warning if it was found in a folder or archive.
    Each doubt about a reading is passed to `on_doubt`, or else is a `DoubtfulReading` warning.
    `before_waiting` is called whenever a pipe has no more input for the moment.
    `by_line` is for text that is no recipe: each line of plain text or Markdown is a sentence.
    """
    if isinstance(data, str | os.PathLike):
        data = [data]
    elif isinstance(data, Mapping | bytes) or not isinstance(data, Iterable):
        raise InputError(f"expected a path, or a list of paths and records; found {show(data)}")
    reading = _Reading(on_error or warn_skipped, on_doubt or warn_doubtful, by_line)
    for number, item in enumerate(data, 1):
        if isinstance(item, Record):  # Its doubts were given when it was read.
            yield item
        elif not isinstance(item, str | os.PathLike):
            yield from reading.value(item, f"record {number}")
        # Path.is_dir raises for a name that is too long, which reading reports better.
        elif item != STDIN and os.path.isdir(item):  # noqa: PTH112
            yield from _reporting(reading.folder(Path(item)), on_error)
        else:
            yield from _reporting(reading.file(on_disk(item, before_waiting)), on_error)


@dataclass(frozen=True)
class _Reading:
    """Reads folders, archives and files. `on_skipped` hears of faulty files among others."""

    on_skipped: OnError
    on_doubt: OnDoubt
    by_line: bool

    def value(self, value: object, place: str) -> Iterator[Record]:
        return self._with_doubts(_at_least_one(object_records(value, place, ""), place))

    def folder(self, folder: Path) -> Iterator[Record]:
        found = (
            record
            for path in folder_files(folder, self.on_skipped)
            for record in _reporting(
                self.file(on_disk(path), within=path.relative_to(folder)), self._skip
            )
        )
        return _at_least_one(found, str(folder), "no file in this folder has one")

    def file(
        self,
        source: Source,
        unpacker: "Unpacker | None" = None,
        depth: int = 0,
        within: PurePath | None = None,
    ) -> Iterator[Record]:
        """Reads one file. `within` is its path in the folder or archive where it was found."""
        name, stream, _ = source
        suffix = name.suffix.lower()
        kind = packing(stream, suffix)
        if kind is None:
            found = _at_least_one(self._parse(source, within), stream.source, "it has no steps")
            yield from self._with_doubts(found)
            return
        from pyrecipe.text.io.archives import Unpacker

        unpacker = unpacker or Unpacker(stream.source)
        if kind in ("zip", "tar"):
            found = self._members(stream, kind, unpacker, depth)
            yield from _at_least_one(found, stream.source, "no file in this archive has one")
        else:
            name = PurePath(name.stem) if suffix in COMPRESSED else name
            content = unpacker.decompressed(stream, kind, depth)
            yield from self.file(Source(name, content), unpacker, depth + 1, within)

    def _parse(self, source: Source, within: PurePath | None) -> Iterable[Record]:
        name, stream, standoff = source
        if name.suffix.lower() == STANDOFF:
            raise InputError(
                f"{stream.source}: its text, {name.stem}{TEXT}, was not found beside it"
            )
        reader = "brat" if standoff else reader_name(stream, name.suffix.lower(), self.by_line)
        streams = filter(None, (stream, standoff))
        found: Iterable[Record] = import_module(f"pyrecipe.text.formats.{reader}").read(*streams)
        # These two formats have no place for a split but the path.
        if within and reader in ("brat", "conll.rows"):
            split = split_of(within, is_document=reader == "brat")
            return (replace(record, split=split) for record in found)
        return found

    def _members(
        self, stream: Stream, kind: str, unpacker: "Unpacker", depth: int
    ) -> Iterator[Record]:
        from pyrecipe.text.io.archives import OverLimit

        for member in in_archive(unpacker.members(stream, kind, depth, may_hold_recipes)):
            try:
                yield from self.file(member, unpacker, depth + 1, member.name)
            except OverLimit:
                raise
            except NoRecipe as error:
                # Exports hold settings, and recipes that are only a link. Nobody can mend those.
                if not _needs_no_recipe(error):
                    self.on_doubt(str(error))
            except InputError as error:
                self.on_skipped(error)

    def _skip(self, error: InputError) -> None:
        if not _needs_no_recipe(error):
            self.on_skipped(error)

    def _with_doubts(self, found: Iterator[Record]) -> Iterator[Record]:
        for record in found:
            for doubt in record.doubts:
                self.on_doubt(doubt)
            yield record


def _needs_no_recipe(error: InputError) -> bool:
    """Whether an error says only that a YAML file or a README has no recipe, as most have not."""
    if not isinstance(error, NoRecipe):
        return False
    name = PurePath(error.args[0].lower())
    return name.suffix in (".yaml", ".yml") or name.stem == "readme"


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


def warn_doubtful(doubt: str) -> None:
    """Reports a doubt as a `DoubtfulReading` warning, which leaves a command's status at 0."""
    # With no registry, since `warnings.warn` would keep the text of every doubt in a corpus.
    warnings.warn_explicit(doubt, DoubtfulReading, __file__, 0, __name__, registry=None)

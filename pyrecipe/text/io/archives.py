"""Reads the files in zip and tar archives, and compressed files, without unpacking them to disk."""

import bz2
import gzip
import io
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, TYPE_CHECKING, cast

from pyrecipe.errors import InputError
from pyrecipe.text.io.lines import CHUNK, Stream

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

MAX_FILES = 200_000
MAX_NESTING = 5  # a Paprika export that was mailed as a .tar.gz has 4
# Text shrinks to a tenth or so, and photos do not shrink at all.
MAX_RATIO = 100
MAX_AT_ANY_RATIO = 100_000_000  # bytes

_IN_MEMORY = 1 << 24  # bytes of a zip that cannot be read where it lies
_DECOMPRESSORS: dict[str, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    "gzip": lambda file: gzip.GzipFile(fileobj=file),
    "bzip2": bz2.BZ2File,
    "xz": lzma.LZMAFile,
}
_DAMAGE = (
    *(OSError, EOFError, ValueError, OverflowError, NotImplementedError, RecursionError),
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
)

Wanted = Callable[[str], bool]


class OverLimit(InputError):
    """An archive exceeds a limit, which ends the reading of all of it."""


@dataclass
class Unpacker:
    """Opens one archive and those inside it, which count towards the same limits."""

    source: str
    packed: int = 0
    unpacked: int = 0
    files: int = 0

    def decompressed(self, stream: Stream, kind: str, depth: int) -> Stream:
        """Returns the content of a gzip, bzip2 or xz file, under the same name."""
        file = self._as_file(stream, depth)
        if kind == "gzip" and not depth and stream.is_on_disk:
            self._check_declared_size(Path(stream.source))
        return self._stream(stream.source, lambda: _DECOMPRESSORS[kind](file))

    def members(
        self, stream: Stream, kind: str, depth: int, wanted: Wanted
    ) -> Iterator[tuple[str, Stream]]:
        """Yields the name and content of each wanted file of a zip or tar, in the stored order."""
        read = self._zip_members if kind == "zip" else self._tar_members
        with _reporting_damage(stream.source):
            yield from read(stream, depth, wanted)

    def _zip_members(
        self, stream: Stream, depth: int, wanted: Wanted
    ) -> Iterator[tuple[str, Stream]]:
        with self._seekable(stream, depth) as file, zipfile.ZipFile(file) as archive:
            self._count(files=len(archive.infolist()))
            files = (entry for entry in archive.infolist() if not entry.filename.endswith("/"))
            entries = [entry for entry in files if wanted(entry.filename)]
            self._check_size(self.unpacked + sum(entry.file_size for entry in entries))
            for entry in entries:
                source = _member_source(stream, entry.filename)
                yield entry.filename, self._stream(source, _zip_opener(archive, entry))

    def _tar_members(
        self, stream: Stream, depth: int, wanted: Wanted
    ) -> Iterator[tuple[str, Stream]]:
        with tarfile.open(fileobj=self._as_file(stream, depth), mode="r|") as archive:
            while entry := archive.next():
                self._count(files=1)
                if entry.isfile() and wanted(entry.name):
                    self._check_size(entry.size)
                    source = _member_source(stream, entry.name)
                    yield entry.name, self._stream(source, _tar_opener(archive, entry))
            # tarfile takes a damaged or missing header for the end, which is marked by zeros.
            end = cast(IO[bytes], archive.fileobj).read(CHUNK)
            if not end or end.strip(b"\0"):
                raise tarfile.ReadError("a file's header is broken or missing")

    def _stream(self, source: str, opener: Callable[[], object]) -> Stream:
        def pieces() -> Iterator[bytes]:
            with _reporting_damage(source), cast(IO[bytes], opener()) as file:
                while data := file.read(CHUNK):
                    self._count(unpacked=len(data))
                    yield data

        return Stream(source, pieces=pieces())

    def _as_file(self, stream: Stream, depth: int) -> IO[bytes]:
        if depth >= MAX_NESTING:
            raise OverLimit(f"{stream.source}: archives are nested more than {MAX_NESTING} deep")

        def pieces() -> Iterator[bytes]:
            for data in filter(None, stream.pieces()):
                self.packed += 0 if depth else len(data)
                yield data

        return io.BufferedReader(_PiecesFile(pieces()))

    @contextmanager
    def _seekable(self, stream: Stream, depth: int) -> Iterator[IO[bytes]]:
        """A zip lists its files at its end, so one from a pipe or an archive is copied first."""
        if stream.is_on_disk:
            self.packed = Path(stream.source).stat().st_size
            with Path(stream.source).open("rb") as file:
                yield file
            return
        with SpooledTemporaryFile(_IN_MEMORY) as copy:
            original = self._as_file(stream, depth)
            while data := original.read(CHUNK):
                copy.write(data)
            yield copy

    def _check_declared_size(self, path: Path) -> None:
        """A gzip file ends with its size, so most that are too large are refused unparsed."""
        with suppress(*_DAMAGE), path.open("rb") as file:
            packed = file.seek(0, os.SEEK_END)
            limit = max(MAX_AT_ANY_RATIO, MAX_RATIO * packed)
            file.seek(-4, os.SEEK_END)
            if int.from_bytes(file.read(), "little") <= limit:
                return
            file.seek(0)  # A file that was cut short ends in any number, so make sure.
            if gzip.GzipFile(fileobj=file).seek(limit + 1) <= limit:
                return
            self.unpacked = limit + 1
        self._check_size(self.unpacked)

    def _count(self, files: int = 0, unpacked: int = 0) -> None:
        self.files += files
        self.unpacked += unpacked
        if self.files > MAX_FILES:
            raise OverLimit(f"{self.source}: the archive has more than {MAX_FILES:,} files")
        self._check_size(self.unpacked)

    def _check_size(self, unpacked: int) -> None:
        if unpacked > max(MAX_AT_ANY_RATIO, MAX_RATIO * self.packed):
            raise OverLimit(
                f"{self.source}: the archive unpacks to more than {MAX_AT_ANY_RATIO:,} bytes, and "
                f"to more than {MAX_RATIO} times its size; if you trust it, unpack it yourself"
            )


def _member_source(archive: Stream, name: str) -> str:
    printable = "".join(letter if letter.isprintable() else "?" for letter in name)
    return f"{archive.source}/{printable.removeprefix('./')}"


def _zip_opener(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> Callable[[], object]:
    def opener() -> object:
        if entry.flag_bits & 1:
            raise NotImplementedError("it has a password; unpack it")
        # zipfile unpacks the other methods with no bound on memory.
        if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise NotImplementedError("it is not compressed with Deflate; unpack it")
        return archive.open(entry)

    return opener


def _tar_opener(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> Callable[[], object]:
    return lambda: archive.extractfile(entry)


@contextmanager
def _reporting_damage(source: str) -> Iterator[None]:
    try:
        yield
    except InputError:
        raise
    except _DAMAGE as error:
        is_damage = not (isinstance(error, NotImplementedError) or getattr(error, "errno", None))
        what = "the archive is damaged or cut short" if is_damage else "cannot be read"
        raise InputError(f"{source}: {what}: {repr(str(error))[1:-1][:200]}") from None


class _PiecesFile(io.RawIOBase):
    """Pieces of bytes as a file, which the standard library's readers need."""

    def __init__(self, pieces: Iterator[bytes]) -> None:
        self._pieces, self._held = pieces, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer", /) -> int:
        target = memoryview(buffer)
        held = self._held or memoryview(next(self._pieces, b""))
        size = min(len(target), len(held))
        target[:size], self._held = held[:size], held[size:]
        return size

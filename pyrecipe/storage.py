"""Model folders. Each file is replaced atomically, and only if pyrecipe wrote it."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, Any, ClassVar, NamedTuple

from pyrecipe.errors import InputError

PathName = str | os.PathLike[str]


class Format(NamedTuple):
    """A kind of JSON document, with its latest version. Every earlier one is read too."""

    name: str
    version: int

    def header(self) -> dict[str, Any]:
        return {"format": self.name, "version": self.version}

    def parse(self, text: str | bytes, path: Path) -> dict[str, Any]:
        """Returns a document that starts with this header, or with that of an older version."""
        try:
            document = json.loads(text)
        except (ValueError, RecursionError):
            raise InputError(f"{path}: is truncated or damaged") from None
        if not isinstance(document, dict) or document.get("format") != self.name:
            raise InputError(f"{path}: is not a {self.name}")
        if type(version := document.get("version")) is not int or version < 1:
            raise InputError(f"{path}: is damaged: it has no format version")
        if version > self.version:
            raise InputError(
                f"{path}: has format version {version!r}, and this pyrecipe reads version "
                f"{self.version}; upgrade pyrecipe"
            )
        return document


class Folder:
    """A folder to write a model into. A subclass names the files."""

    # What the first bytes of each file hold if it is ours, and not a user's file of that name.
    signatures: ClassVar[Mapping[str, bytes]]

    def __init__(self, path: PathName) -> None:
        if not os.fspath(path):
            raise InputError("the name of the model folder is empty")
        self.path = Path(path)

    def has(self, name: str) -> bool:
        return os.path.lexists(self.path / name)

    def has_checkpoint(self) -> bool:
        return False

    def is_used(self) -> bool:
        return any(map(self.has, self.signatures))

    def check(self, *, overwrite: bool, resume: bool = False) -> None:
        """Raise unless writing here is safe, and allowed to replace what it would."""
        if os.path.lexists(self.path) and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file, and a model needs a folder")
        nearest = next(filter(os.path.exists, (self.path, *self.path.absolute().parents)))
        if nearest.is_dir() and not os.access(nearest, os.W_OK | os.X_OK):
            raise InputError(f"{nearest}: is read-only, so no model can be written there")
        present = [name for name in self.signatures if self.has(name)]
        for name in present:
            if self.signatures[name] not in _first_bytes(self.path / name):
                raise InputError(
                    f"{self.path / name}: is damaged or not pyrecipe's, and will not be "
                    "overwritten; move it or choose another folder"
                )
        can_resume = self.has_checkpoint()
        if present and not overwrite and not (resume and can_resume):
            advice = "--resume continues its training" if can_resume else "it has no checkpoint"
            raise InputError(
                f"{self.path}: holds an earlier model; {advice}, and --overwrite "
                "(overwrite=True) replaces it"
            )

    @contextmanager
    def claim(self, *, overwrite: bool, resume: bool = False) -> Iterator[None]:
        """Hold the folder against other writers. The lock goes with the process if that dies."""
        from filelock import FileLock, Timeout  # Imports asyncio, which reading a model can spare.

        self.check(overwrite=overwrite, resume=resume)
        self.path.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self.path / ".pyrecipe-lock").acquire(blocking=False)
        except Timeout:
            raise InputError(f"{self.path}: another run is writing to this folder") from None
        with lock:
            self.check(overwrite=overwrite, resume=resume)
            yield

    def write(self, name: str, content: bytes) -> None:
        with self.staged(name, content):
            pass

    def staged(self, name: str, content: bytes) -> AbstractContextManager[None]:
        return staged(self.path / name, content, self.path / ".pyrecipe-partial")


@contextmanager
def staged(path: Path, content: bytes, partial: Path) -> Iterator[None]:
    """Put `content` on the disk as `partial`, run the block, and only then rename it to `path`."""
    try:
        with _blaming(path):
            partial.unlink(missing_ok=True)
            with partial.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        yield
        with _blaming(path):
            partial.replace(path)
    finally:
        with suppress(OSError):  # Must not hide the first error.
            partial.unlink()


def append_temporary(file: IO[bytes], content: bytes) -> None:
    """Adds to a temporary file, whose disk may well be another than the model's."""
    with _blaming(f"temporary files in {tempfile.gettempdir()} (TMPDIR chooses the folder)"):
        try:
            file.write(content)
            file.flush()
        except OSError:
            file.close()  # Or it would try again, and complain, when it is collected.
            raise


@contextmanager
def _blaming(place: PathName) -> Iterator[None]:
    """Names `place` in an OSError, which would name no file, or one that the user never chose."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(place)) from None


def _first_bytes(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(256)

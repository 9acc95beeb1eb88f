import io
import sys

import pytest

from pyrecipe.text import read
from tests.paths import PUBLIC_DATA


@pytest.fixture
def shared():
    """The folder of public data."""
    folder = PUBLIC_DATA
    if not folder.is_dir():
        pytest.skip("the public data is not in ../shared/data")
    return folder


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes a file in the working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


@pytest.fixture
def piped(monkeypatch):
    """Reads text as standard input, where only its content can tell its format."""

    def piped(content):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
        return read("-")

    return piped

import bz2
import gzip
import io
import json
import lzma
import random
import sys
import tarfile
import tracemalloc
import zipfile

import pytest

from pyrecipe.errors import DoubtfulReading, InputError, NoRecipe, SkippedFile
from pyrecipe.text import read, records
from pyrecipe.text.io import archives
from tests.text.formats.helpers import zipped

FILES = {"box/tea.md": "# Tea\n\nBoil water.", "box/toast.json": '{"steps": ["Toast it."]}'}
CLUTTER = {"box/": "", "box/tea.jpg": b"\xff\0", "__MACOSX/box/._tea.md": b"\0", "LICENSE": "Go."}


def tarred(files):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w") as archive:
        for name, content in files.items():
            content = content if isinstance(content, bytes) else content.encode()
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            entry.type = tarfile.DIRTYPE if name.endswith("/") else tarfile.REGTYPE
            archive.addfile(entry, io.BytesIO(content))
    return data.getvalue()


PACKERS = {
    "a.zip": zipped,
    "a.tar": tarred,
    "a.tgz": lambda files: gzip.compress(tarred(files), mtime=0),
    "a.tar.bz2": lambda files: bz2.compress(tarred(files)),
    "a.tar.xz": lambda files: lzma.compress(tarred(files)),
}


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_is_read_as_a_folder_is(write, name):
    found = read(write(name, PACKERS[name](CLUTTER | FILES)))
    assert [(r.place, r.steps) for r in found] == [
        (f"{name}/box/tea.md:1", ("Boil water.",)),
        (f"{name}/box/toast.json:1", ("Toast it.",)),
    ]


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_on_standard_input(monkeypatch, name):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(PACKERS[name](FILES))))
    assert [r.source for r in read("-")] == [f"<stdin>/{member}" for member in FILES]


def test_archives_in_an_archive_in_a_folder(write):
    inner = zipped({"tea.csv.gz": gzip.compress("steps\nSauté it.".encode("cp1252"))})
    write("box/a.zip", zipped({"b.zip": inner}))
    (found,) = read("box")
    assert (found.place, found.steps) == ("box/a.zip/b.zip/tea.csv.gz:2", ("Sauté it.",))


def test_a_faulty_member_does_not_stop_the_rest(write):
    name = write("a.zip", zipped({"bad\n.json": "{", "a.docx": zipped(FILES)} | FILES))
    with pytest.warns(SkippedFile) as caught:
        assert len(read(name)) == 2
    assert [str(each.message).split(":")[0] for each in caught] == [
        "a.zip/bad?.json",
        "a.zip/a.docx",
    ]


def test_a_member_with_no_steps_is_only_a_doubt(write):
    name = write("a.zip", zipped({"link.json": '{"name": "Pie", "directions": ""}'} | FILES))
    with pytest.warns(DoubtfulReading, match=r"^a\.zip/link\.json.*no recipe found"):
        assert len(read(name)) == 2


@pytest.mark.parametrize("files", [{}, CLUTTER])
def test_an_archive_with_no_recipe_says_so(write, files):
    with pytest.raises(NoRecipe, match=r"^a\.zip: no recipe found: no file in this archive"):
        read(write("a.zip", zipped(files)))


def problems(name):
    messages = []
    found = list(records(name, lambda e: messages.append(str(e)), on_doubt=messages.append))
    return found, messages


@pytest.mark.parametrize("name", PACKERS)
def test_a_cut_archive_loses_nothing_in_silence(write, name):
    data = PACKERS[name](FILES)
    for size in [*range(300, len(data), 97), *range(8, min(len(data), 250), 7), 1024]:
        found, messages = problems(write(name, data[:size]))
        assert messages or len(found) == 2, size


@pytest.mark.parametrize("name", PACKERS)
def test_a_damaged_archive_gives_records_or_one_line(write, name):
    chance = random.Random(name)
    for _ in range(200):
        data = bytearray(PACKERS[name](FILES | {"b.zip": zipped(FILES)}))
        for _ in range(chance.randint(1, 4)):
            data[chance.randrange(min(len(data), 2_000))] = chance.randrange(256)
        found, messages = problems(write(name, bytes(data)))
        assert found or messages
        assert all(message.startswith(name) and message.isprintable() for message in messages)


def test_a_password_is_named(write):
    data = bytearray(zipped({"a.txt": "Stir."}))
    data[data.index(b"PK\1\2") + 8] |= 1
    assert (
        "a.zip/a.txt: cannot be read: it has a password"
        in problems(write("a.zip", bytes(data)))[1][0]
    )


@pytest.mark.parametrize("name", ["a.zip", "a.tgz", "a.txt.gz"])
def test_a_bomb_is_refused_before_any_of_it_is_parsed(write, monkeypatch, name):
    monkeypatch.setattr(archives, "MAX_AT_ANY_RATIO", 100_000)
    text = b"Stir.\n" * 200_000
    data = PACKERS[name]({"a.txt": text}) if name in PACKERS else gzip.compress(text)
    with pytest.raises(InputError, match=f"^{name}: the archive unpacks to more than 100,000"):
        next(records(write(name, data)))


def test_inner_archives_count_towards_the_same_limits(write, monkeypatch):
    inner = zipped({"a.json": '{"steps": ["Stir."]}' + " " * 900_000})
    name = write("a.zip", zipped({f"{number}.zip": inner for number in range(20)}))
    monkeypatch.setattr(archives, "MAX_AT_ANY_RATIO", 2_000_000)
    found, (message,) = problems(name)
    assert (len(found), "unpacks to more than" in message) == (2, True)
    monkeypatch.setattr(archives, "MAX_FILES", 21)
    assert problems(name)[1] == ["a.zip: the archive has more than 21 files"]


def test_nesting_is_limited(write):
    data = zipped(FILES)
    for _ in range(archives.MAX_NESTING - 1):
        data = zipped({"a.zip": data})
    assert len(read(write("a.zip", data))) == 2
    with pytest.raises(InputError, match="archives are nested more than 5 deep"):
        read(write("a.zip", zipped({"a.zip": data})))


def test_photos_do_not_count(write):
    photo = "A" * 12_000_000
    recipe = json.dumps({"name": "Tea", "directions": "Boil.", "photo_data": photo})
    files = {"a.jpg": bytes(110_000_000), "a.paprikarecipe": gzip.compress(recipe.encode(), 1)}
    assert read(write("a.paprikarecipes", zipped(files)))[0].steps == ("Boil.",)


def test_a_method_with_no_bound_on_memory_is_refused(write):
    data = zipped({"a.txt": "Stir."}, zipfile.ZIP_BZIP2)
    assert "not compressed with Deflate" in problems(write("a.zip", data))[1][0]


@pytest.mark.parametrize("name", ["a.zip", "a.tgz"])
def test_memory_stays_flat(write, name):
    line = json.dumps({"text": "Stir " * 400}) + "\n"
    write(name, PACKERS[name]({"a.jsonl": line * 2_000}))
    next(records(name))  # imports the readers
    tracemalloc.start()
    count = sum(1 for _ in records(name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (count, peak < 2_000_000) == (2_000, True)

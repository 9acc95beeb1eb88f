import random

import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import read
from pyrecipe.text.io.lines import Stream

SHORT = [
    "Sauté the onion.",
    "Sauté",
    "Add ½cup.",
    "Bake at 350°F.",
    "Stir until it\u2019s “done”.",
    "Crème brûlée\nChill for 10\u201312 hours…",
    "• Add the jalapeño.",
]
FILLER = "Stir well.\n" * 20_000


def text_of(data, size=1 << 16):
    pieces = (data[at : at + size] for at in range(0, len(data), size))
    return Stream("a", pieces=pieces).whole(10**7)


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
@pytest.mark.parametrize("text", SHORT)
def test_short_text_is_decoded_exactly(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
@pytest.mark.parametrize("size", [5, 6, 7])
def test_a_character_may_be_cut_between_reads(encoding, size):
    assert text_of("Sauté ½ of it.\r\nPurée.".encode(encoding), size) == "Sauté ½ of it.\nPurée."


def test_the_first_accent_may_come_late():
    text = f"{FILLER}Sauté at 350°F.\n{FILLER}Purée."
    assert text_of(text.encode("cp1252")) == text


@pytest.mark.parametrize("filler", ["", FILLER], ids=["near", "far"])
def test_utf_8_that_turns_into_another_encoding_is_refused_at_its_line(filler):
    data = f"Sauté.\n{filler}".encode() + "Purée.".encode("cp1252")
    with pytest.raises(InputError, match=f"^a:{filler.count(chr(10)) + 2}: part of the file is"):
        text_of(data)


@pytest.mark.parametrize(
    "data",
    [b"\x89PNG\r\n\x1a\n\0", b"\0" * 99, b"Stir.\n\0", random.Random(0).randbytes(999)],
    ids=["picture", "zeros", "one zero", "noise"],
)
def test_a_binary_file_is_refused(data):
    with pytest.raises(InputError, match=r"^a:\d: not text in"):
        text_of(data)


@pytest.mark.parametrize(("text", "encoding"), [("Нарежьте", "cp1251"), ("Ψήστε", "cp1253")])
def test_another_alphabets_code_page_is_read(text, encoding):
    assert text_of(text.encode(encoding)) == text


@pytest.mark.parametrize(("encoding", "separator"), [("cp1252", ","), ("utf-16", "\t")])
def test_tables_as_excel_saves_them(write, encoding, separator):
    content = f"Title{separator}Directions\r\nCrêpes{separator}Sauté ½ of it.\r\n"
    (found,) = read(write("a.csv", content.encode(encoding)))
    assert (found.title, found.steps) == ("Crêpes", ("Sauté ½ of it.",))


def test_bytes_can_be_had_after_a_look_at_the_text():
    stream = Stream("a", pieces=[b"<p>", b"\xe9", b"</p>"])
    assert (stream.first_bytes(), stream.peek()) == (b"<p>", "<p>")
    assert stream.raw(99) == b"<p>\xe9</p>"

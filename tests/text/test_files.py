import io
import json
import re
import sys

import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import Recipe, Sentence, read, records

LINES = '{"text": "Sauté it.", "actions": ["saute"]}\n{"steps": ["Stir. Serve."]}\n'
TEXTS = ["Sauté it.", "Stir.", "Serve."]


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    return write


def texts(found):
    return [s.text for r in found for s in (r.sentences() if isinstance(r, Recipe) else [r])]


@pytest.mark.parametrize("name", ["a.jsonl", "a.JSON", "a.txt"])
@pytest.mark.parametrize(
    "content",
    [
        LINES,
        LINES.rstrip(),
        "\ufeff" + LINES.replace("\n", "\r\n"),
        "\n" + LINES.replace("\n", "  \n\n"),
        LINES.replace("\n", "\r"),
        LINES.replace("\n", "\n\ufeff"),
    ],
)
def test_json_lines_as_people_save_them(write, name, content):
    assert texts(read(write(name, content))) == TEXTS


def test_records_know_their_place(write):
    found = read(write("a.jsonl", "\n" + LINES))
    assert [(r.source, r.place) for r in found] == [("a.jsonl", f"a.jsonl:{n}") for n in (2, 3)]


def test_what_read_returns_can_be_used_twice(write):
    found = read(write("a.jsonl", LINES))
    assert texts(found) == texts(found) == TEXTS


def test_a_repeated_key_that_is_not_read_is_ignored(write):
    line = '{"text": "a", "id": 1, "ID": 2, "x": 1, "x": {"text": 1, "text": 2}}'
    assert texts(read(write("a.jsonl", line))) == ["a"]


@pytest.mark.parametrize(("number", "name"), [("1", "1"), ("1.0", "1"), ("1.5", "1.5")])
def test_a_recipe_may_be_named_by_any_number(write, number, name):
    assert read(write("a.jsonl", f'{{"text": "a", "recipe": {number}}}'))[0].recipe == name


def test_json_after_a_title_is_refused_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(f"Mine\n{LINES}".encode())))
    with pytest.raises(InputError, match=r"^<stdin>:2: found JSON, but line 1 is plain text"):
        read("-")


def test_braces_in_prose_are_not_json(write):
    assert texts(read(write("a.txt", "Stir.\n{Optional} Serve."))) == ["Stir.", "{Optional} Serve."]


def test_records_stream_out_before_a_later_fault(write):
    found = records(write("a.jsonl", LINES + "oops"))
    assert next(found).actions == ("saute",)
    with pytest.raises(InputError, match=r"^a\.jsonl:3: not valid JSON"):
        list(found)


@pytest.mark.parametrize("content", [LINES, "\ufeffSauté it. Stir.\r\nServe."])
def test_standard_input(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content.encode()), "ascii"))
    found = read("-")
    assert texts(found) == TEXTS
    assert found[0].place == "<stdin>:1"
    assert not sys.stdin.closed


def test_each_paragraph_of_plain_text_is_a_recipe(write):
    found = read(write("a.txt", "1. Melt the\n   butter.\n2. Stir.\n\n\nServe\n"))
    assert [(texts([recipe]), recipe.place) for recipe in found] == [
        (["Melt the butter.", "Stir."], "a.txt:1"),
        (["Serve"], "a.txt:6"),
    ]


def test_a_long_paragraph_comes_in_parts(write):
    lines = [f"Add {n} eggs." for n in range(120)]
    found = read(write("a.txt", "\n".join(lines)))
    assert [len(recipe.steps) for recipe in found] == [50, 50, 20]
    assert texts(found) == lines


def test_an_empty_file_has_no_records(write):
    assert read(write("a.txt", " \n")) == []


def test_any_mix_of_paths_and_records(write, tmp_path):
    name = write("a.jsonl", LINES)
    found = list(records([name, {"text": "Wait."}, Sentence("Eat."), tmp_path / name]))
    assert texts(found) == [*TEXTS, "Wait.", "Eat.", *TEXTS]
    assert found[2].place == "record 2"
    assert texts(records(name)) == TEXTS


@pytest.mark.parametrize("data", [{"text": "Stir."}, Sentence("Stir."), None, b"a.jsonl"])
def test_data_is_a_path_or_a_list(data):
    with pytest.raises(InputError, match="expected a path, or a list"):
        list(records(data))


FAULTS = [
    ("a.jsonl", "Stir well.", "1: not valid JSON"),
    ("a.jsonl", LINES + '{"text": "a", "text": "b"}', "3: the key 'text' appears twice"),
    ("a.jsonl", '{"text": "\\ud83d"}', "1: 'text' must be valid Unicode"),
    ("a.jsonl", '{"a": ' + "[" * 64 + "]" * 64 + "}", "1: nested more than 64"),
    ("a.jsonl", '{"a": ' + "[" * 200_000, "1: nested more than 64"),
    ("a.json", '{\n"text":\n}', "3: not valid JSON"),
    ("a.json", "{\n" + '"a": "bcdefghijklm",\n' * 50_000, "47620: the JSON is longer"),
    ("a.json", '{\n"@type": "Recipe"\n}', "1: a sentence needs 'text'"),
    ("a.json", '[\n{"text": "Stir."}]', "1: cannot read a JSON list"),
    ("a.txt", "Stir.\nSauté.".encode("cp1252"), "2: not UTF-8 text (byte 0xe9)"),
    ("a.txt", "Stir.".encode("utf-16"), "1: not UTF-8 text"),
    ("a.txt", "a" * 1_000_001, "1: the line is longer"),
    ("a.txt", "stir in the\n" * 100_000, "90910: the paragraph is longer"),
    ("a.txt", "# labelled\n" + LINES, "2: found JSON, but line 1 is plain text"),
    ("a.txt", '\nMine\n\n{\n"text": "Stir."}', "4: found JSON, but line 2 is plain text"),
    ("a.jsonl", '{"text": "a", "recipe": NaN}', "1: 'recipe' must be a string"),
    ("a.jsonl", '{"id": 1, "ID": 2}', "1: a sentence needs 'text' and"),
    ("a.png", b"\x89PNG\r\n\x1a\n\0", "1: not UTF-8 text"),
    ("a.html", "Stir.", "1: cannot read HTML"),
    ("a", "\n<!DOCTYPE html>", "2: cannot read HTML"),
    ("a.csv", "a,b", "1: cannot read CSV"),
    ("a", ",title,ingredients,directions", "1: cannot read CSV"),
    ("a.cook", "Stir.", "1: cannot read Cooklang"),
    ("a", "Crack @eggs{3} into a bowl.", "1: cannot read Cooklang"),
    ("a.md", "# Tea", "1: cannot read Markdown"),
    ("a", "---\ntitle: Tea\n---", "1: cannot read Markdown"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_is_named_by_file_and_line(write, name, content, cause):
    with pytest.raises(InputError, match="^" + re.escape(f"{name}:{cause}")):
        read(write(name, content))


def test_a_missing_file_and_an_empty_folder(tmp_path):
    with pytest.raises(InputError, match=r"nope\.jsonl: cannot be read: No such file"):
        read(tmp_path / "nope.jsonl")
    with pytest.raises(InputError, match=r"no \.json file in this folder"):
        read(tmp_path)


BOSSELUT = {
    "id": "toffee",
    "split": "dev",
    "text": {"10": ["enjoy"], "2": ["wait", "."], "0": ["melt", "-lrb-", "gently", "-rrb-"]},
    "verb": {"0": ["melt"], "2": ["<NO_CHANGE>"]},
    "events": {"0": {"temperature": ["hot"], "location": ["pan"]}},
    "ingredient_list": ["brown_sugar"],
}


@pytest.mark.parametrize("indent", [None, 2])
def test_bosselut_layout(write, indent):
    found = read(write("a.json", json.dumps(BOSSELUT, indent=indent)))
    assert [(s.text, s.actions, s.states) for s in found] == [
        ("melt ( gently )", ("melt",), ("location:pan", "temperature:hot")),
        ("wait .", (), ()),
        ("enjoy", (), ()),
    ]
    assert {(s.recipe, s.split) for s in found} == {("toffee", "dev")}


def test_bosselut_folder(write):
    write("data/recipes/b/2.json", json.dumps(BOSSELUT))
    write("data/recipes/a/1.json", json.dumps(BOSSELUT | {"id": "fudge", "split": "train"}))
    write("data/recipes/a/._1.json", b"\0")
    write("data/vocabulary.json", "[]")
    splits = [(s.recipe, s.split) for s in read("data")]
    assert splits == [("fudge", "train")] * 3 + [("toffee", "dev")] * 3


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"verb": None}, "needs 'verb'"),
        ({"text": {"first": []}}, "in 'text': keys must be step numbers"),
        ({"verb": {"0": "melt"}}, "in 'verb': '0' must be a list"),
        ({"events": {"0": ["hot"]}}, "in 'events': in '0': expected an object"),
    ],
)
def test_bosselut_faults(write, change, cause):
    with pytest.raises(InputError, match=rf"^a\.json:1: .*{cause}"):
        read(write("a.json", json.dumps(BOSSELUT | change)))

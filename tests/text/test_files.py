import io
import json
import os
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text import Recipe, Sentence, read, records

LINES = '{"text": "Sauté it.", "actions": ["saute"]}\n{"steps": ["Stir. Serve."]}\n'
TEXTS = ["Sauté it.", "Stir.", "Serve."]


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


def test_blank_lines_do_not_divide_bare_steps(write):
    (recipe,) = read(write("a.txt", "\n1. Melt the\n   butter.\n2. Stir.\n\n\nServe\n"))
    assert (recipe.steps, recipe.place) == (("Melt the butter.", "Stir.", "Serve"), "a.txt:2")


def test_a_long_paragraph_comes_in_parts(write):
    lines = [f"Add {n} eggs." for n in range(120)]
    found = read(write("a.txt", "\n".join(lines)))
    assert [len(recipe.steps) for recipe in found] == [50, 50, 20]
    assert texts(found) == lines


@contextmanager
def slow_pipe(monkeypatch):
    """Standard input, kept open; and a function that sends text and waits for one record."""
    reading, writing = os.pipe()
    with (
        os.fdopen(reading) as stdin,
        ThreadPoolExecutor(1) as pool,
        os.fdopen(writing, "wb", 0) as sender,
    ):
        monkeypatch.setattr(sys, "stdin", stdin)
        found = records("-")

        def exchange(text):
            sender.write(text.encode())
            return texts([pool.submit(next, found).result(timeout=10)])

        exchange.pipe = writing
        yield exchange


@pytest.mark.skipif(os.name == "nt", reason="Windows cannot tell that a pipe has paused")
@pytest.mark.parametrize(
    ("start", "record"),
    [
        ("", '{"text": "%s"}\n'),
        ("", "%s\n"),
        ("[", '{"instructions": [{"text": "%s"}]},'),
        ("text,actions\n", "%s,stir\n"),
        ("title,directions\n", 'Tea,"[""%s""]"\n'),
    ],
    ids=["JSON Lines", "plain", "JSON list", "sentences", "RecipeNLG"],
)
def test_records_come_out_while_the_pipe_is_open(monkeypatch, start, record):
    with slow_pipe(monkeypatch) as exchange:
        assert exchange(start + record % "Stir well.") == ["Stir well."]
        assert exchange(record % "Serve.") == ["Serve."]


def test_a_pause_does_not_cut_a_recipe_that_has_a_title(monkeypatch):
    with slow_pipe(monkeypatch) as exchange:
        first = "Tea\n\n1 tea bag\n\nBoil water.\n"
        threading.Timer(
            0.5, os.write, [exchange.pipe, b"Pour.\n\nToast\n\n1 bun\n\nCut.\n"]
        ).start()
        assert exchange(first) == ["Boil water.", "Pour."]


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
    (
        "a.json",
        '[{"text": "a"},\n {"text": "b"} {}]',
        "2: not valid JSON: Expecting ',' or ']' at column 16",
    ),
    ("a.json", '[{"text": "a"},\n{"text": "b', "2: not valid JSON: Unterminated string"),
    ("a.json", '[{"text": "a"}, {"text": 1}]', "1: item 2: 'text' must be a string"),
    ("a.json", '{"directions": "Stir.", "directions": "Go."}', "1: the key 'directions' appears"),
    ("a.csv", 'title,steps\n\nTea,"Boil.\nToast,Cut.', "3: not valid CSV: a quote is never closed"),
    ("a.csv", "title,steps\nTea,Boil, then pour.", "2: the row has 3 cells and the header 2"),
    ("a.csv", 'title,steps\nTea,"[""Boil."", ""Po"', "2: a cell starts as a list"),
    ("a.csv", "text,split\nStir.,valid", "2: 'split' must be train, dev or test"),
    ("a.html", '\n<script type="application/ld+json">\n{"@type": "Recipe",}', "3: not valid JSON"),
    ("a.pdf", "Stir.", " cannot read .pdf files; save it as plain text"),
    ("a", "{\\rtf1 Stir.}", " cannot read .rtf files"),
    ("a.xlsx", b"PK\3\4\0", " cannot read .xlsx files; save it as CSV"),
    ("a.txt", "Labelled\n" + LINES, "2: found JSON, but line 1 is plain text"),
    ("a.txt", '\nMine\n\n{\n"text": "Stir."}', "4: found JSON, but line 2 is plain text"),
    ("a.jsonl", '{"text": "a", "recipe": NaN}', "1: 'recipe' must be a string"),
    ("a.jsonl", '{"id": 1, "ID": 2}', "1: no recipe found: a sentence needs 'text' and"),
    ("a.png", b"\x89PNG\r\n\x1a\n\0", "1: not text in UTF-8"),
]


@pytest.mark.parametrize(("name", "content", "cause"), FAULTS, ids=[f[2] for f in FAULTS])
def test_a_fault_is_named_by_file_and_line(write, name, content, cause):
    with pytest.raises(InputError, match="^" + re.escape(f"{name}:{cause}")):
        read(write(name, content))


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match=r"nope\.jsonl: cannot be read: No such file"):
        read(tmp_path / "nope.jsonl")


NO_RECIPES = {
    "empty.txt": " \n",
    "letter.txt": "Dear Sam,\n\nThe meeting is on Tuesday. We will be late.\n\nThanks\nAlex",
    "shopping.txt": "Shopping\n\n2 eggs\nmilk\nbutter\n1 kg flour\n",
    "minutes.txt": "Meeting notes\n\nBudget approved.\nNext meeting on Friday.\n",
    "words.txt": "eggs\nmilk\nbread\n",
    "unfinished.md": "# Pie\n\n## Ingredients\n\n- 2 leeks\n- Salt\n",
    "about.md": "# About\n\nThis site is a hobby. It has no adverts.\n\n## History\n\nIt is old.",
    "news.html": "<h1>News</h1><p>Read all about it.</p><ol><li>Open the door.</li></ol>",
    "empty.html": "<!-- nothing -->",
    "site.json": '{"@type": "WebSite", "name": "Blog", "text": "Stir."}',
    "stub.json": '{"@type": "Recipe", "name": "Pie"}',
    "package.json": '{\n"name": "app",\n"scripts": {"test": "run"}\n}',
    "list.json": "[]",
    "numbers.json": "[1, 2]",
    "prices.csv": "item,price\neggs,2\n",
    "header.csv": "title,directions\n",
    "notes.cook": "-- to do\n",
}


@pytest.mark.parametrize("name", NO_RECIPES)
def test_a_file_with_no_recipe_says_so(write, name):
    with pytest.raises(NoRecipe, match=rf"^{name}[:\w ]*: no recipe found: "):
        read(write(name, NO_RECIPES[name]))


@pytest.fixture
def folder(write):
    write("box/10.txt", "Serve.")
    write("box/2.md", "# Tea\n\nBoil water.")
    write("box/3.jsonl", "oops")
    write("box/4.txt", "It is late.")
    write("box/5.docx", b"PK\0")
    write("box/recipes/a.cook", "Add @salt.")
    write("box/recipes/b.json", '{"steps": ["Stir."]}')
    write("box/z.html", "<h2>Method</h2><p>Chill.</p>")
    for name in ".hidden.txt", ".git/a.txt", "LICENSE", "2.jpg", "z_files/frame.html", "~$5.docx":
        write(f"box/{name}", b"\xff")
    return "box"


IN_FOLDER = ["Boil water.", "Serve.", "Add salt.", "Stir.", "Chill."]


def test_a_bad_file_does_not_stop_a_folder(folder):
    errors = []
    assert texts(records(folder, errors.append)) == IN_FOLDER
    assert [(str(error)[4:9], type(error)) for error in errors] == [
        ("3.jso", InputError),
        ("4.txt", NoRecipe),
        ("5.doc", InputError),
    ]


def test_without_a_handler_a_folders_faults_are_warnings(folder):
    with pytest.warns(UserWarning, match="^box") as caught:
        assert texts(read(folder)) == IN_FOLDER
    assert len(caught) == 3


@pytest.mark.skipif(os.name == "nt", reason="needs links and named pipes")
def test_a_folder_with_a_loop_and_a_pipe_is_read_once(write, tmp_path):
    write("box/a.txt", "Stir.")
    (tmp_path / "box" / "again").symlink_to(".")
    os.mkfifo("box/pipe")
    assert texts(read("box")) == ["Stir."]


def test_a_handler_carries_on_past_named_files_and_empty_folders(write, tmp_path):
    (tmp_path / "empty").mkdir()
    errors = []
    found = records(["nope.txt", "empty", write("a.txt", "Stir.")], errors.append)
    assert texts(found) == ["Stir."]
    assert [type(error) for error in errors] == [InputError, NoRecipe]
    with pytest.raises(NoRecipe, match=r"^empty: no recipe found"):
        read("empty")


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

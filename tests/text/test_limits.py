"""Size, depth and damaged input: a quick one-line refusal, never a crash or a hang."""

import json
import random
import subprocess
import sys
import time
import tracemalloc

import pytest

from pyrecipe.errors import InputError
from pyrecipe.text import read, records

LOOP = {"@type": "Recipe", "step": {"@id": "a"}, "x": {"@id": "a", "step": {"@id": "a"}}}
DOUBLING = [{"@id": str(n), "step": [{"@id": str(n + 1)}] * 2} for n in range(25)]
DOUBLING += [{"@id": "25", "text": "a" * 50_000}, {"@type": "Recipe", "step": {"@id": "0"}}]
UNCLOSED = "<p>" + "".join(f"<b id={n}>" for n in range(20))

TOO_MUCH = [
    ("a.txt", lambda: "a" * 1_000_001, "the line is longer than 1,000,000"),
    ("a.txt", lambda: "Stir " * 20_001, "at most 100,000 characters"),
    ("a.json", lambda: '[{"a": "' + "b" * 100_100_000 + '"}]', "longer than 100,000,000"),
    ("a.json", lambda: '{"a": [' + "1," * 7_000_000 + "1]}", "more than 3,000,000 parts"),
    ("a.json", lambda: "[" * 200_000, "nested more than 64"),
    ("a.json", lambda: json.dumps(LOOP), "nested more than 64"),
    ("a.json", lambda: json.dumps({"@graph": DOUBLING}), "longer than 10,000,000"),
    ("a.csv", lambda: "title,steps\n" + f'"{"a" * 999}\n",' * 11_000, "the row is longer"),
    ("a.csv", lambda: "title,steps\nTea," + "Stir. " * 200_000, "the cell of the steps is longer"),
    ("a.md", lambda: "Stir.\n" * 400_000, "the file is longer than 2,000,000"),
    ("a.md", lambda: "- a\n" * 100_001, "more than 100,000 lines"),
    ("a.md", lambda: ">" * 100 + " Stir.", "nested more than 64"),
    ("a.md", lambda: "[" * 100_001, "the paragraph is longer"),
    ("a.cook", lambda: "Stir.\n" * 200_000, "the file is longer than 1,000,000"),
    ("a.html", lambda: "<p>" * 500_001, "more than 500,000 tags"),
    # Each paragraph opens all of the unclosed tags again.
    ("a.html", lambda: UNCLOSED + "<p>a" * 30_000, "the page has more than 500,000 tags"),
    ("a.html", lambda: "<div itemscope itemprop=step>" * 65, "nested more than 64"),
]


@pytest.mark.parametrize(("name", "content", "cause"), TOO_MUCH, ids=[t[2] for t in TOO_MUCH])
def test_too_much_is_refused_quickly(write, name, content, cause):
    write(name, content())
    start = time.process_time()
    with pytest.raises(InputError, match=f"^{name}.*{cause}"):
        read(name)
    assert time.process_time() - start < 2


@pytest.mark.parametrize(
    ("name", "start", "row"),
    [
        ("a.json", "[", '{"instructions": [{"text": "Stir %s."}]},'),
        ("a.csv", "title,steps\n", ",Stir %s.\n"),
        ("a.txt", "", "Stir %s.\n"),
    ],
)
def test_memory_stays_flat(write, name, start, row):
    end = '{"steps": ["Serve."]}]' if start == "[" else ""
    write(name, start + row % ("well " * 400) * 1_500 + end)
    next(records(name))  # imports the reader
    tracemalloc.start()
    steps = sum(len(recipe.steps) for recipe in records(name))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert steps >= 1_500
    assert peak < 1_500_000  # half of the file


@pytest.mark.parametrize("shift", range(0, 60, 3))
def test_a_json_list_may_be_cut_anywhere_between_reads(write, shift):
    item = '{"text": "Saut\\u00e9 é \\ud83d\\ude00", "x": [true, -1.5e3, null]}'
    found = read(write("a.json", "[" + " " * (65_536 - 60 + shift) + f"{item},\r\n{item}]"))
    assert [s.text for s in found] == ["Sauté é 😀"] * 2


SEEDS = {
    "a.txt": "Tea\n\nIngredients: 1 bag, milk\n\nMethod\n1. Boil the\nwater.\n\nNote: hot\n",
    "a.md": "---\ntitle: T\n---\n## Ingredients\n- 1 *bag*\n\n|a|\n|-|\n|b|\n## Steps\n1. Boil.\n",
    "a.cook": "Boil @water{1%l}(cold) in a #pot for ~{2%min}. -- or less\n\n= End\nPour.",
    "a.csv": 'title,ingredients,steps\nTea,"[""1 bag""]","Boil.\nPour."\n,,Stir.\n',
    "a.json": '[{"@type": "Recipe", "name": "T", "step": [{"@id": "a", "text": "<p>Boil."}]}]',
    "a.html": '<div itemscope itemtype="Recipe"><p itemprop="step">Boil.</div><h2>Method</h2>Pour.',
}
PIECES = [*"\n\r\t \"',:;|#-*@~{}[]()<>\\&=.\0\x1b\x85é²", "\n\n", "1. ", "Method", "<li>", "null"]


@pytest.mark.parametrize("name", SEEDS)
def test_damaged_files_give_records_or_one_line(write, name):
    chance = random.Random(name)
    for _ in range(300):
        text = SEEDS[name]
        for _ in range(chance.randint(1, 6)):
            at = chance.randrange(len(text) + 1)
            text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 9]) :]
        errors = []
        found = list(records(write(name, text), errors.append))
        assert found or errors
        assert all(str(error).startswith(name) and str(error).isprintable() for error in errors)


def test_parsers_are_imported_only_for_their_formats(write):
    code = "import sys, pyrecipe; pyrecipe.read('a.txt'); print(*sys.modules)"
    write("a.txt", "Stir.")
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    parsers = {"chardet", "json_repair", "markdown_it", "tarfile", "turbohtml", "yaml"}
    assert not parsers & set(modules)

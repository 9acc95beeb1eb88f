import io
import re

import pytest
from rich.cells import cell_len

from pyrecipe.cli.output import table
from tests.cli.output.helpers import (
    MIXED,
    PIE,
    PROTOCOL,
    RECIPE,
    TIMED,
    UNSPANNED,
    event,
    place,
    sentence,
    written,
)


def test_a_narrow_table_puts_events_under_their_sentence():
    assert written(table, RECIPE).splitlines() == [
        "step  sentence",
        "        action        food                     tool           change",
        "─" * 80,
        "White sauce" + "sauce.md:3".rjust(69),
        "",
        "   1  🧈 Melt the butter in a pan.",
        "        melt          the butter               a pan          → hot, in pan",
        "      Do not stir.",
        "        NOT stir",
        "",
        "   2  Enjoy the smell.",
        "",
        "   3  Chill.",
        "        chill         (butter, milk)                          → cold",
        "",
    ]


def test_a_wide_table_puts_events_beside_their_sentence(monkeypatch):
    monkeypatch.setenv("COLUMNS", "160")
    line = next(line for line in table.render(RECIPE).splitlines() if "Melt" in line)
    assert cell_len(line[: line.index("melt")]) == written(table, []).index("action")


@pytest.mark.parametrize("width", [40, 80, 130, 160])
def test_the_table_wraps_wide_characters_and_loses_none(monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    long = sentence("豆" * 200 + " " + "q" * 300, event("cut", [0, 70], ["腐" * 50]), **place(1, 1))
    shown = written(table, [*MIXED, long | {"title": "麻" * 90}])
    assert max(map(cell_len, shown.splitlines())) == width
    assert [shown.count(character) for character in "豆q腐麻"] == [200, 300, 50, 90]


def test_colour_marks_the_words_and_changes_nothing_else(monkeypatch):
    plain = written(table, MIXED)
    monkeypatch.setenv("FORCE_COLOR", "1")
    coloured = written(table, MIXED)
    assert "🧈 \x1b[1;33mMelt\x1b[0m \x1b[32mthe butter\x1b[0m" in coloured
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured).split() == plain.split()
    monkeypatch.setenv("NO_COLOR", "1")
    assert written(table, MIXED) == plain


def test_the_table_draws_in_ascii_where_it_must(monkeypatch):
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(io.BytesIO(), "ascii"))
    assert written(table, [*RECIPE[1:], UNSPANNED]).isascii()


def test_times_and_choices_go_under_their_action():
    lines = table.render([TIMED]).splitlines()
    assert lines[-2].split() == ["bake"]
    assert lines[-1].strip() == "alternative · an hour · 350 F · until set"


def test_the_table_says_what_an_action_follows_unless_that_is_the_one_before():
    lines = table.render(PIE).splitlines()
    assert [line.strip() for line in lines if re.match(r" {22}[^ (]", line)] == [
        "200 C",
        "new branch",
        "30 minutes",
        "new branch · 20 minutes",
        "after rest (step 3), stew (step 5)",
        "after preheat (step 1), fill (step 6) · 45 minutes · until",
        "golden",
        "optional · 5 minutes",
    ]
    assert lines[-2].strip() == "Listed, but found in no step: salt, cream"


def test_entities_are_listed_by_type():
    lines = written(table, [PROTOCOL], entities_only=True).splitlines()
    assert [line.split(maxsplit=1) for line in lines[1:]] == [
        ["type", "entities"],
        ["·", "Add 5 ml of buffer."],
        ["Amount", "5 ml"],
        ["Reagent", "buffer"],
    ]
